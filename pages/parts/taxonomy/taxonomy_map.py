"""The Taxonomy page's map, and the event that is chosen on it or in the table."""

import numpy as np
import pandas as pd
import streamlit as st

from imbforest_core.data.dataset import Dataset
from imbforest_core.figures.taxonomy import map_figure
from imbforest_core.taxonomy import event_map, event_types
from imbforest_core.taxonomy.event_map import Axis
from pages.shell import charts, state, view

VIEWS = ("Principal components", "Two columns")


def _choose(position: int) -> None:
    st.session_state["chosen_event"] = state.current_dataset().key, int(position)


def choose_ticked(key: str, positions: pd.Index) -> None:
    """Not in the page's script: Streamlit keeps each table's callback, and so all that it holds."""
    for place in st.session_state[key].selection.rows:
        _choose(positions[place])


def table_key(table: pd.DataFrame) -> str:
    """It changes with the table or a click on the map, which clears a tick that no longer holds."""
    found, clicks = table["found"].sum(), st.session_state.get("map_clicks", 0)
    return f"events_{state.visit().model_key}_{found}_{clicks}"


def chosen_position(typed: pd.DataFrame) -> int:
    """The visitor's choice in these data, and until then an event of the commonest type."""
    key, position = st.session_state.get("chosen_event", (None, None))
    if key == state.current_dataset().key:
        return position
    return int(typed.index[typed["type"] == typed["type"].mode()[0]][0])


def _choose_axes(dataset: Dataset, components: tuple[Axis, Axis]) -> tuple[Axis, Axis]:
    shown = view.one(
        st.segmented_control, "Map", "map", VIEWS, required=True, label_visibility="collapsed"
    )
    if shown == VIEWS[0]:
        return components
    names = list(dataset.X.columns)
    numeric_first = sorted(names, key=lambda name: dataset.X[name].dtype == "category")
    x, y = (
        event_map.column_axis(
            dataset.X[view.one(place.selectbox, label, label.lower(), names, first=first)], seed
        )
        for seed, (place, label, first) in enumerate(
            zip(st.columns(2), ("Across", "Up"), numeric_first * 2, strict=False)
        )
    )
    return x, y


def show_map(
    dataset: Dataset, typed: pd.DataFrame, components: tuple[Axis, Axis], neighbors: pd.DataFrame
) -> None:
    axes = _choose_axes(dataset, components)
    drawn = np.concatenate(event_map.drawn_rows(typed.index.to_numpy(), dataset.rows))
    points, chosen = (
        event_map.map_table(axes, dataset, typed, rows)
        for rows in (np.union1d(drawn, neighbors.index), neighbors.index.to_numpy())
    )

    def clicked() -> None:
        for point in st.session_state["taxonomy_map"].selection.points[:1]:
            _choose(point["customdata"][0])
            st.session_state["map_clicks"] = st.session_state.get("map_clicks", 0) + 1

    figure = map_figure(points, axes, chosen)
    charts.show_chart(
        figure,
        lambda: event_types.with_predictors(points, dataset, 0),
        "taxonomy_map",
        on_select=clicked,
        selection_mode="points",
        alt="A map of the rows, with each event marked as safe, borderline or rare",
    )
    note = f"It draws {len(points):,} of {dataset.rows:,} rows."
    more = "Neighbours were found in all the columns, so on this flat map they can look far apart."
    if len(drawn) < dataset.rows:
        all_typed = len(typed) <= event_map.MAX_TYPED_POINTS
        more += f" It draws {'every event, and other ' * all_typed}rows at random."
    if unplaced := int(points[["x", "y"]].isna().any(axis=1).sum()):
        note += f" Left off for a missing value: {unplaced:,}."
    if figure.layout.xaxis.range or figure.layout.yaxis.range:
        more += " A few far rows lie outside; double-click the map to see them."
    st.caption(note, help=more)
