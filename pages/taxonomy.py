"""Are the events safe, borderline or rare?"""

from functools import partial

import pandas as pd
import streamlit as st

from imbforest_core.figures.taxonomy import found_figure, shares_figure
from imbforest_core.formatting import as_set, percent
from imbforest_core.models.methods import METHODS
from imbforest_core.taxonomy import event_types
from imbforest_core.taxonomy.event_map import Axis, principal_axes
from imbforest_core.taxonomy.kinds import NEIGHBORS, Taxonomy
from imbforest_core.validation.held_out import HeldOutScores
from pages.parts.taxonomy import taxonomy_map
from pages.shell import assets, charts, jobs, results, state, text
from pages.shell.event_choice import ask_for_event
from pages.shell.sections import section

MOST_ROWS_LISTED = 2000
MOST_PREDICTORS_LISTED = 40
DEFINITION = (
    "Among an event's five nearest rows, those of another class: **safe** 0–1, **borderline** 2–3, "
    "**rare** 4–5."
)
EXPLANATION = """
- **Distance** is Euclidean, over every predictor. Numbers are put on one scale (z-scores, with the
  median for a missing value), and each category is a set of 0/1 columns.
- Every column counts alike, so columns that are only noise make events look rarer than they are to
  a forest, which can ignore them.
- Rows tied for the last places share them in proportion to their classes, so the order of the file
  does not matter. With a group column, a row's own group is never among its neighbours.
- **Principal components** are the two directions in which the rows differ most.
- Rare events are the hard ones. A plain forest, flagging at 0.5, misses nearly all of them
  (O'Brien and Ishwaran, 2019).
"""
COLUMNS = {
    "row": st.column_config.NumberColumn("Row", help="Its place in the file", pinned=True),
    "class": st.column_config.Column("Class"),
    "type": st.column_config.Column("Type"),
    "majority_neighbors": st.column_config.NumberColumn(
        "Unlike neighbours", help="How many of its five neighbours are of another class"
    ),
    "score": st.column_config.NumberColumn("Score", format="%.4f"),
    "found": st.column_config.CheckboxColumn("Found", help="Its score is at least q"),
    "distance": st.column_config.NumberColumn("Distance", format="%.2f"),
}

dataset, method = state.current_dataset(), state.current_analysis().method


def show_answer(shares: pd.DataFrame) -> None:
    by_type = shares[shares["class"] == dataset.event].set_index("type")
    safe, borderline, rare = (
        f"**{rows:,} {kind}** ({percent(share, 0)})"
        for kind, rows, share in zip(by_type.index, by_type.rows, by_type.share, strict=True)
    )
    outlook = event_types.outlook(by_type.share)
    text.answer(
        f"The events ({text.literal(dataset.schema.event_words)}) are {safe}, {borderline} and "
        f"{rare}: {outlook[0].lower()}{outlook[1:]}"
    )
    st.caption(DEFINITION)
    if dataset.all_classes:
        charts.show_chart(shares_figure(shares), shares, "types_by_class", alt="Each class's types")
        ask_for_event()


def show_found(shares: pd.DataFrame, held_out: HeldOutScores) -> None:
    of_event = shares[shares["class"] == dataset.event]
    charts.show_chart(found_figure(of_event), of_event, "found_by_type", alt="Events found by type")
    results.show_source(held_out)
    st.page_link(assets.page("threshold"), label="Move q", icon=":material/linear_scale:")


def show_neighbors(typed: pd.DataFrame, neighbors: pd.DataFrame) -> None:
    event = typed.loc[neighbors.index[0]]
    st.subheader(f"Row {event.row} is {event.type}", anchor=False)
    st.caption(
        f"Of its {NEIGHBORS} neighbours, listed below it, {event.majority_neighbors} "
        f"{'is' if event.majority_neighbors == 1 else 'are'} of another class. To see another "
        "event's, click it on the map or tick it in the table of events."
    )
    table = event_types.with_predictors(neighbors, dataset, MOST_PREDICTORS_LISTED)
    st.dataframe(table, hide_index=True, column_config=COLUMNS, placeholder="", key="neighbors")
    charts.download_table(lambda: event_types.with_predictors(neighbors, dataset), "neighbors")


def show_events(typed: pd.DataFrame) -> None:
    st.subheader("The smaller classes' rows" if dataset.all_classes else "All events", anchor=False)
    table = typed if dataset.all_classes else typed.drop(columns="class")
    listed, key = table.head(MOST_ROWS_LISTED), taxonomy_map.table_key(table)
    st.dataframe(
        event_types.with_predictors(listed, dataset, MOST_PREDICTORS_LISTED),
        height=min(320, 38 + 35 * len(listed)),
        hide_index=True,
        column_config=COLUMNS,
        placeholder="",
        key=key,
        on_select=partial(taxonomy_map.choose_ticked, key, listed.index),
        selection_mode="single-row",
    )
    if len(listed) < len(table) or dataset.X.shape[1] > MOST_PREDICTORS_LISTED:
        st.caption(
            f"These tables list at most {MOST_ROWS_LISTED:,} rows and {MOST_PREDICTORS_LISTED} "
            "predictors. The download has them all."
        )
    charts.download_table(lambda: event_types.with_predictors(table, dataset), "events")


def show_page(taxonomy: Taxonomy, components: tuple[Axis, Axis]) -> None:
    lead = st.container(gap="xsmall")
    left, right = st.container(key="stacking_map").columns([2, 1], gap="medium")
    with right:
        heading, held_out = st.empty(), results.current_scores()
        q = None if held_out is None else results.current_threshold()
        at_q = "" if q is None else f" at q = {'π̂ = ' * (q == dataset.prevalence)}{as_set(q)}"
        heading.markdown(
            f"**What {METHODS[method].label} finds{at_q}**", help=text.method_key([method])
        )
        held_out = None if q is None else held_out
        typed = event_types.typed_table(dataset, taxonomy, held_out, q or 0.0)
        shares = event_types.type_shares(typed)
        if held_out is not None:
            show_found(shares, held_out)
    with lead:
        show_answer(shares)
    neighbors = event_types.neighbor_table(dataset, taxonomy, taxonomy_map.chosen_position(typed))
    with left:
        taxonomy_map.show_map(dataset, typed, components, neighbors)
    if place := section("Which events, and which neighbours?"):
        with place:
            show_neighbors(typed, neighbors)
            show_events(typed)
    if place := section("How are the types found?"):
        place.markdown(EXPLANATION)


st.title("Taxonomy", anchor=False)
found = jobs.run(
    "taxonomy",
    lambda: (event_types.type_dataset(dataset), principal_axes(dataset.X)),
    title="Finding each event's neighbours",
    dataset=dataset,
)
if found is not None:
    show_page(*found)
