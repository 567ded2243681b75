"""A figure on a page, to be downloaded as a picture or as the table behind it."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from imbforest_core.figures import static
from imbforest_core.writing.tables import to_csv_bytes
from pages.shell import assets

Table: TypeAlias = pd.DataFrame | Callable[[], pd.DataFrame]

# A long toolbar would cover a title. A drag zooms, and the pictures are in the menu beneath.
_UNNEEDED = ["toImage", "zoom", "pan", "select", "lasso", "zoomIn", "zoomOut", "autoScale"]
_CONFIG = {"displaylogo": False, "showSendToCloud": False, "modeBarButtonsToRemove": _UNNEEDED}
_PROJECTOR_WIDTH = 1100
_ICON = ":material/download:"
_PICTURES: dict[static.Form, tuple[str, str]] = {
    "svg": ("Figure as SVG", "image/svg+xml"),
    "png": ("Figure as PNG, for print", "image/png"),
}


_DOWNLOAD_GUARD = st.components.v2.component("downloads", js=assets.read("downloads.js"))


def guard_downloads() -> None:
    """End a run. Every download button that has a key then waits for an edit still on its way."""
    asked = st.session_state.get("downloads", {}).get("asked", 0)
    _DOWNLOAD_GUARD(key="downloads", data=asked, on_asked_change=lambda: None)


def download_table(table: Table, name: str, label: str = "Download table") -> None:
    """A quiet button for `name`.csv. The file is only made on a click, outside the script."""
    st.download_button(
        label,
        lambda: to_csv_bytes(table if isinstance(table, pd.DataFrame) else table()),
        file_name=f"{name}.csv",
        mime="text/csv",
        key=f"download_{name}",
        on_click="ignore",
        type="tertiary",
        icon=_ICON,
    )


def download_chart(
    figure: Callable[[], go.Figure],
    table: Table,
    name: str,
    label: str = "Download",
    width: int = static.WIDTH,
) -> None:
    """One quiet control for `name`.svg, .png and .csv, each made only on a click."""

    def picture(form: static.Form) -> bytes:
        return static.picture_bytes(figure(), form, width)

    with st.popover(label, type="tertiary", icon=_ICON, key=f"downloads_{name}"):
        menu = st.container(gap=None)
    with menu:
        for form, (words, mime) in _PICTURES.items():
            st.download_button(
                words,
                partial(picture, form),
                f"{name}.{form}",
                mime,
                key=f"download_{name}_{form}",
                on_click="ignore",
                type="tertiary",
                icon=_ICON,
            )
        download_table(table, name, "Table as CSV")


def show_chart(
    figure: go.Figure,
    table: Table,
    name: str,
    *,
    for_projector: bool = False,
    is_wide: bool = False,
    **options: Any,
) -> Any:
    """Show `figure`, and offer it and its `table` as files called `name`.

    `name` is also the chart's key, so it is unique on the page. `options` go to
    `st.plotly_chart`, such as `alt=` and `on_select=`, and its result is returned. In a narrow
    window, one that `is_wide` or is `for_projector` scrolls sideways, so its words keep their size.
    """
    width = _PROJECTOR_WIDTH if for_projector else static.WIDTH
    with st.container(gap=None, key=f"wide_{name}" if is_wide or for_projector else None):
        shown = st.plotly_chart(figure, key=name, config=_CONFIG, **options)
        download_chart(lambda: figure, table, name, width=width)
    return shown
