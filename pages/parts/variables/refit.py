"""Would fewer columns do?"""

import pandas as pd
import streamlit as st

from imbforest_core.data.dataset import Dataset
from imbforest_core.formatting import percent, with_interval
from imbforest_core.metrics.bootstrap import Estimate
from imbforest_core.text import counted
from imbforest_core.variables.ranking import (
    refit_source,
    refit_verdict,
    suggested_columns,
)
from pages.shell import charts, results, state, text, view


def _cell(row: pd.Series, name: str, *, signed: bool = False) -> str:
    estimate = Estimate(*(row[name + end] for end in ("", "_low", "_high")))
    return with_interval(estimate, signed=signed)


def _show_refit(table: pd.DataFrame, size: int, dataset: Dataset, folds: int) -> None:
    rows = table.set_index("columns")
    st.markdown(refit_verdict(table, size))
    labels = {
        "all": f"All {dataset.X.shape[1]:,}",
        "ranked": f"Best {size:,}, ranked on training rows only",
        "chosen": f"Your {size:,}",
    }
    st.table(
        {
            "Columns": [labels[way] for way in rows.index],
            "G-mean (95% interval)": [_cell(row, "g_mean") for _, row in rows.iterrows()],
            "Change": ["", *(_cell(rows.loc[w], "change", signed=True) for w in rows.index[1:])],
            "Sensitivity": [percent(share) for share in rows["tpr"]],
            "Specificity": [percent(share) for share in rows["tnr"]],
        },
        border="horizontal",
    )
    note = text.literal(refit_source(dataset, folds))
    if dataset.groups is not None:
        note += " These trees draw whole groups, so “All” can differ a little from other pages."
    note += (
        " A choice made from the chart has seen every row, so its figure is optimistic. "
        "The middle line repeats the choosing inside each training fold."
    )
    st.caption(note)
    charts.download_table(table, "refit")


def offer_refit(ranking: pd.DataFrame) -> None:
    dataset = state.current_dataset()
    chosen = view.several(
        st.multiselect,
        "Columns to keep",
        "columns",
        list(ranking["column"]),
        suggested_columns(ranking),
    )
    if not chosen:
        st.caption("Choose at least one column.")
        return
    folds = state.current_analysis().validation.folds
    button = f"Refit on {counted(len(chosen), 'column')}"
    table = results.get(state.current_study().refit_on(chosen), button=button)
    if table is not None:
        _show_refit(table, len(chosen), dataset, folds)
