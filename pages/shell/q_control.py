"""The draggable q control, and boards: panels that follow it while it is being dragged.

Python computes a table with a row for each value that q can be dragged to, and the browser only
looks rows up. So every figure is exact for the q shown, the table's size does not depend on the
data's, and no statistics are written in JavaScript. Python hears of q on release, and at once when
a value is typed; the next table then holds that value too.

To make a board, put board.html, .css and .js among a page's parts, as `threshold` does, and in a
that is imported (a page's script would register it on every run):

    _BOARD = Board("PAGE")

    def show(held_out):
        q = results.current_threshold()
        stops = held_out.ranked.curve_at(q_grid(held_out, q))  # add any columns
        _BOARD.show(stops, held_out, q, [Mark("π̂", held_out.prevalence)], data={...})

board.html places the control's parts, and may need no script at all:

    <div data-q-bar></div>      the typed value, and a button for each mark
    <div data-q-track></div>    the slider and its logarithmic axis
    <div data-q-drag>...</div>  anything as wide as the track that should drag q too
    <b data-show="tp"></b>      the column's value at q. data-format is a key of FORMATS in
                                q_control.js: count (the default), percent, decimal, tenth or text
    <b data-text="event"></b>   that entry of `data`, as plain text
    <b data-term="AUC"></b>     gets that definition from the glossary on hover

board.js defines `function drawPanels(root, board)`. It is called whenever the data or the size
change, and returns `(stop) => {...}`, which is called for every q. `board` has `stops` (the rows,
with null for NaN), `marks`, `data`, and `scale`: `x(q)`, `left`, `right`, `width`, `zero`, `start`
and `ticks`, in the track's pixels. It can use `svg`, `FORMATS` and `drawMarks` of q_control.js.
Put users' text in with `textContent` only. The styles can use `--event`, `--other`, `--g-mean`,
`--muted` and the `.card` and `.label` classes.
"""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd
import streamlit as st

from imbforest_core.figures import theme
from imbforest_core.glossary import TERMS
from imbforest_core.threshold.q_scale import lowest_decade, roundest_equivalent
from imbforest_core.validation.held_out import HeldOutScores
from pages.shell import assets, state

_COLORS = {
    "event": theme.EVENT_COLOR,
    "other": theme.OTHER_COLOR,
    "g-mean": theme.RATE_COLORS["g_mean"],
}


@dataclass(frozen=True)
class Mark:
    """A threshold with a name and a button. Its q is one of the table's."""

    label: str
    q: float
    help: str = ""


class Board:
    """The q control with the panels in board.html, .css and .js of the page `name`."""

    def __init__(self, name: str) -> None:
        own = assets.board(name)
        colors = "".join(f"--{role}: {color};" for role, color in _COLORS.items())
        self._key = f"{name}_board"
        self._component = st.components.v2.component(
            self._key,
            html=f'<div class="board">\n{_with_definitions(own["html"])}</div>',
            css=f".board {{{colors}}}\n{assets.read('q_control.css')}\n{own['css']}",
            js=f"{assets.read('q_control.js')}\n{own['js']}",
        )

    def show(
        self,
        stops: pd.DataFrame,
        held_out: HeldOutScores,
        q: float,
        marks: Sequence[Mark],
        *,
        data: Mapping[str, Any] | None = None,
    ) -> None:
        """Draw the board at `q`, one of the ascending `stops.q`. `data` holds JSON types only."""
        named = {q, *(mark.q for mark in marks)}
        table = stops.astype(object).where(stops.notna() & (stops != float("inf")), None)
        # What is shown for π̂ or the like is short, yet gives the same counts when typed back in.
        table["q_shown"] = [
            _shown(value, held_out) if value in named else value for value in stops.q
        ]

        def moved() -> None:
            if move := self._last_move():
                state.set_q(move["q"])

        self._component(
            key=self._key,
            on_move_change=moved,
            data={
                "stops": table.to_dict("list"),
                "q": q,
                "decade": lowest_decade(held_out),
                "marks": [asdict(mark) for mark in marks],
                "data": data or {},
                "answers": self._last_move().get("id"),
            },
        )

    def _last_move(self) -> dict[str, float]:
        return st.session_state.get(self._key, {}).get("move") or {}


def _with_definitions(board: str) -> str:
    return re.sub('data-term="(.*?)"', lambda term: f'title="{html.escape(TERMS[term[1]])}"', board)


def _shown(q: float, held_out: HeldOutScores) -> float:
    return q if float(f"{q:.6g}") == q else roundest_equivalent(q, held_out.ranked.around(q), 3)
