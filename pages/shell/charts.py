"""A figure on a page, with the table behind it."""

from collections.abc import Callable
from typing import Any, TypeAlias

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from imbforest_core.data.export import to_csv_bytes

Table: TypeAlias = pd.DataFrame | Callable[[], pd.DataFrame]

_CONFIG = {
    "displaylogo": False,
    "showSendToCloud": False,
    # Listed in full, or the picture's download would go with Streamlit's own exports.
    "modeBarButtons": [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
}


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
        icon=":material/download:",
    )


def show_chart(figure: go.Figure, table: Table, name: str, **options: Any) -> Any:
    """Show `figure` and offer `table` as `name`.csv.

    `name` is also the chart's key, so it is unique on the page. `options` go to
    `st.plotly_chart`, such as `alt=` and `on_select=`, and its result is returned.
    """
    with st.container(gap=None):
        shown = st.plotly_chart(figure, key=name, config=_CONFIG, **options)
        download_table(table, name)
    return shown
