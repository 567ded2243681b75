"""The columns by importance: the page's answer, and its first tab."""

import pandas as pd
import streamlit as st

from imbforest_core.errors import LimitError
from imbforest_core.figures.variables import importance_figure
from imbforest_core.models.importance import FEWEST_FOR_INTERVALS
from imbforest_core.models.methods import METHODS
from imbforest_core.study.study import Study
from imbforest_core.text import counted
from imbforest_core.variables.ranking import (
    INTERVALS_KEY,
    is_ranked_out_of_bag,
    measure_of,
    shuffling_source,
)
from imbforest_core.variables.shuffling import columns_shuffled
from pages.shell import charts, jobs, state, text
from pages.shell.sections import section

MOST_BARS = 25
OUT_OF_BAG = """
- Each tree leaves some rows out. One column is **shuffled** among those rows, which breaks its link
  with the outcome, and they are scored again. Importance is how much worse the result is.
- For RFQ, worse means a lower **G-mean** (the square root of sensitivity times specificity) in
  blocks of 20 trees. BRF uses single trees' G-mean, and the plain forest single trees' error rate,
  which hardly notices a rare event (O'Brien and Ishwaran, 2019).
- The **95% intervals** come from refitting on 25 subsamples (Ishwaran and Lu, 2019).
"""
IN_FOLDS = """
- The model is fitted without some rows. One column is **shuffled** among those rows, which breaks
  its link with the outcome, and they are scored again.
- Importance is the fall in **AUC**: the chance that an event scores above a non-event. It does not
  depend on the threshold.
- The **95% intervals** allow for which rows were at hand, and hold the fitted models fixed.
"""
FOR_BOTH = """\
- Among many columns, some pass by luck. So the more columns there are, the wider each interval.
  **Clearly used** also needs at least 10 events, and a model whose held-out AUC is clearly above
  chance.
- Importance says what the model uses, **not what causes the event**. Columns that carry the same
  information share their importance, and each can then look small.
"""


def current_ranking() -> tuple[pd.DataFrame | None, bool]:
    """The ranking so far, and whether it is final."""
    study = state.current_study()
    dataset, method = study.dataset, study.analysis.method
    try:
        METHODS[method].check_size(*dataset.X.shape)
        button = None
    except LimitError:
        button = f"{METHODS[method].label} is slow on a table this big: rank the columns anyway"
    rankings, done = jobs.stream(
        "importance",
        study.rank_columns,
        title="Ranking the columns",
        dataset=dataset,
        settings=study.analysis.method_settings,
        inputs=Study.ranking.of(study).key,
        button=button,
    )
    return rankings[-1] if rankings else None, done


def show_answer(ranking: pd.DataFrame, method: str) -> None:
    label, first = METHODS[method].label, f"**{text.literal(ranking['column'].iloc[0])}**"
    event = text.literal(state.current_dataset().schema.event_words)
    sentence = f"{label} leans most on {first} to find the event ({event})."
    if ranking["importance"].iloc[0] <= 0:
        sentence = f"No column helps {label} to find the event ({event})."
    elif not ranking["model_beats_chance"].iloc[0]:
        sentence = (
            f"{label} does not clearly beat chance at finding the event ({event}), so no column "
            "can be said to help it. The order below could be chance."
        )
    elif "significant" in ranking:
        clear, columns = int(ranking["significant"].sum()), counted(len(ranking), "column")
        if clear:
            sentence = f"{sentence[:-1]}, and clearly uses **{clear:,} of {columns}**."
        else:
            sentence = (
                f"No one column clearly helps {label} to find the event ({event}). The first, "
                f"{first}, could be chance."
            )
    text.answer(sentence)


def show_ranking(ranking: pd.DataFrame, method: str) -> None:
    dataset, note = state.current_dataset(), _source(method)
    figure = importance_figure(ranking.head(MOST_BARS), method, measure_of(dataset, method))
    charts.show_chart(figure, ranking, "importance", alt="Columns by importance")
    if "low" in ranking and ranking["low"].isna().all():
        note += f" Intervals need at least {FEWEST_FOR_INTERVALS} independent events."
    elif "low" in ranking:
        note += " Lines are 95% intervals."
    if len(ranking) > MOST_BARS:
        note += f" The chart has the first {MOST_BARS} columns, and the download all."
    st.caption(note + text.leak_caution(dataset), help=INTERVALS_KEY if "low" in ranking else None)


def explain(method: str) -> None:
    if place := section("How is it measured?"):
        is_out_of_bag = is_ranked_out_of_bag(state.current_dataset(), method)
        place.markdown((OUT_OF_BAG if is_out_of_bag else IN_FOLDS) + FOR_BOTH)


def _source(method: str) -> str:
    dataset = state.current_dataset()
    if is_ranked_out_of_bag(dataset, method):
        groups = text.literal(dataset.groups_name)
        whole = f", leaving out whole groups of {groups}" if groups else ""
        return f"Measured on out-of-bag rows{whole}."
    note = text.literal(shuffling_source(dataset, state.current_analysis().validation.folds))
    if (count := columns_shuffled(*dataset.X.shape)) < dataset.X.shape[1]:
        note += (
            f" To save time, each fold shuffles only the {count} columns that a small forest of "
            "its training rows uses most, and the others count as 0."
        )
    return note
