"""A board on a page. `report.boards.control` says what a board is.

Python hears of q on release, and at once when a value is typed; the next table then holds that
value too. A page's board.html, .css and .js lie among its parts. Make its `Board` in a module that
is imported, since a page's script would register it on every run.
"""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from imbforest_core.report.boards.control import with_control
from pages.shell import assets, state


class Board:
    """The q control with the board of the page `name`, which draws on the shared `panels`."""

    def __init__(self, name: str, *panels: str) -> None:
        whole = with_control(assets.board(name), *panels)
        self._key = f"{name}_board"
        self._component = st.components.v2.component(
            self._key,
            html=whole["html"],
            css=whole["css"],
            js=f"{whole['js']}\n{assets.read('board.js')}",
        )

    def show(self, data: Mapping[str, Any]) -> None:
        """`data` is from `control_data`."""

        def moved() -> None:
            if move := self._last_move():
                state.set_q(move["q"])

        answered = {**data, "answers": self._last_move().get("id")}
        self._component(key=self._key, on_move_change=moved, data=answered)

    def _last_move(self) -> dict[str, float]:
        return st.session_state.get(self._key, {}).get("move") or {}
