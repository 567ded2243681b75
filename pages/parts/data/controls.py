"""What the Data page's controls share."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.shell import sources, text
from pages.shell.linking import linked
from pages.shell.sources import in_use


def showing(name: str, value: Any, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments for a widget that shows what is loaded, so that a refused choice springs back."""
    request = in_use().request
    return linked(name, value, on_change, hold=request is not None and not request.error)


def show_refusal_at(place: str) -> None:
    """Why the last choice made with `at=place` was not taken, beside the control that made it."""
    request = in_use().request
    if request is not None and request.error and request.at == place and not request.question:
        text.show_error(f"{request.error} Nothing was changed.")
        st.button("Dismiss", key="data_dismiss", on_click=sources.ask, args=(None,))
