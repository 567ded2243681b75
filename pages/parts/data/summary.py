"""Whether there are enough events, and Table 1."""

import pandas as pd
import streamlit as st

from imbforest_core.data.dataset import Dataset
from imbforest_core.report import enough_events, table_one
from pages.shell import charts, jobs, text
from pages.shell.tables import show_table

MOST_ROWS_UNSCROLLED = 30


def show_verdict(dataset: Dataset) -> None:
    sentences = [enough_events.development_verdict(dataset)]
    if dataset.test is not None:
        sentences.append(enough_events.cohort_verdict(dataset.test))
    keys = [enough_events.DEVELOPMENT_KEY, enough_events.VALIDATION_KEY][: len(sentences)]
    st.caption(text.literal(" ".join(sentences)), help="\n\n".join(keys))


def show_summary(dataset: Dataset) -> None:
    test = dataset.test
    found = jobs.run(
        "table_one",
        lambda: (table_one.by_outcome(dataset), test and table_one.by_cohort(dataset, test)),
        title="Summing up the columns",
        dataset=dataset,
    )
    if found is None:
        return
    by_outcome, by_cohort = found
    st.markdown(f"**By outcome.** The event is “{text.literal(dataset.schema.event_words)}”.")
    _show_rows(by_outcome, "table_1")
    st.caption(table_one.key(dataset))
    if by_cohort is not None:
        st.markdown("**By cohort.** A positive difference is a higher value in the test set.")
        _show_rows(by_cohort, "table_1_by_cohort")
    st.markdown("**Are there enough events?**")
    show_table(enough_events.development_table(dataset), "sample_size")
    st.caption(enough_events.DEVELOPMENT_KEY)


def _show_rows(table: pd.DataFrame, name: str) -> None:
    with st.container(gap=None):
        st.dataframe(
            table, hide_index=True, height="content" if len(table) <= MOST_ROWS_UNSCROLLED else 600
        )
        charts.download_table(table, name)
