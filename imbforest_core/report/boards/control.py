"""The draggable q control, and boards: panels that follow it while it is being dragged.

Python computes a table with a row for each value that q can be dragged to, and the browser only
looks rows up. So every figure is exact for the q shown, the table's size does not depend on the
data's, and no statistics are written in JavaScript.

A board is some HTML, styles and a script. The HTML places the control's parts:

    <div data-q-bar></div>      the typed value, and a button for each mark
    <div data-q-track></div>    the slider and its logarithmic axis
    <div data-q-drag>...</div>  anything as wide as the track that should drag q too
    <b data-show="tp"></b>      the column's value at q. data-format is a key of FORMATS in
                                q_control.js: count (the default), percent, decimal, tenth or text
    <b data-text="event"></b>   that entry of `data`, as plain text
    <b data-term="AUC"></b>     gets that definition from the glossary on hover
    <!-- faces.html -->         that file of this folder

The script defines `function drawPanels(root, board)`. It is called whenever the data or the size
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

from imbforest_core.figures import theme
from imbforest_core.glossary import TERMS
from imbforest_core.report.document.web import source
from imbforest_core.threshold.q_scale import lowest_decade, roundest_equivalent
from imbforest_core.validation.held_out import HeldOutScores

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


def with_control(own: Mapping[str, str], *panels: str) -> dict[str, str]:
    """A board's html, css and js, joined to the control's and to those of the shared `panels`."""

    def joined(kind: str) -> str:
        shared = (f"{name}.{kind}" for name in ("q_control", *panels))
        return f"{source(__package__, *shared)}\n{own[kind]}"

    whole = re.sub(r"<!-- (\w+\.html) -->", lambda name: source(__package__, name[1]), own["html"])
    whole = re.sub(
        'data-term="(.*?)"', lambda term: f'title="{html.escape(TERMS[term[1]])}"', whole
    )
    colors = "".join(f"--{role}: {color};" for role, color in _COLORS.items())
    return {
        "html": f'<div class="board">\n{whole}</div>',
        "css": f".board {{{colors}}}\n{joined('css')}",
        "js": joined("js"),
    }


def control_data(
    stops: pd.DataFrame,
    held_out: HeldOutScores,
    q: float,
    marks: Sequence[Mark],
    data: Mapping[str, Any],
) -> dict[str, Any]:
    """What draws a board at `q`, one of the ascending `stops.q`. `data` holds JSON types only."""
    named = {q, *(mark.q for mark in marks)}
    table = stops.astype(object).where(stops.notna() & (stops != float("inf")), None)
    # What is shown for π̂ or the like is short, yet gives the same counts when typed back in.
    table["q_shown"] = [_shown(value, held_out) if value in named else value for value in stops.q]
    return {
        "stops": table.to_dict("list"),
        "q": q,
        "decade": lowest_decade(held_out),
        "marks": [asdict(mark) for mark in marks],
        "data": data,
    }


def _shown(q: float, held_out: HeldOutScores) -> float:
    return q if float(f"{q:.6g}") == q else roundest_equivalent(q, held_out.ranked.around(q), 3)
