"""Lesson 5: safe, borderline, rare."""

import pandas as pd

from imbforest_core.figures.lessons.event_types import types_figure
from imbforest_core.lessons.event_types import OTHERS, type_events
from imbforest_core.text import joined
from pages.parts.lessons.lesson import Control, Lesson, Scene, Slide, gap_control

MATHEMATICS = r"""
Take an event's five nearest rows, and count the non-events among them (O'Brien and Ishwaran, 2019,
**Definition 2**).

| Non-events among the five | 0 or 1 | 2 or 3 | 4 or 5 |
|---|---|---|---|
| The event is | safe | borderline | rare |

Distance is Euclidean, with each column $j$ scaled by its standard deviation $s_j$:

$$
d(x, x')^2 = \sum_j \left( \frac{x_j - x'_j}{s_j} \right)^2
$$

The imbalance ratio is the same in every picture here. What makes events hard to find is the company
they keep.

Every column counts equally in that sum, so noise columns drown the one that matters, and an event
can be rare although it looks safe in the two columns drawn. A forest chooses its columns, and
suffers less. A table of rare events may have overlapping classes, or merely many useless columns.
"""


def _listed(counts: pd.Series) -> str:
    return joined(f"{count} {kind}" for kind, count in counts.items() if count) or "none"


def _slide(gap: float, noise: int) -> Slide:
    typed = type_events(gap, noise)
    types = typed.by_type
    return Slide(
        f"Of **{_listed(types.events)}** events, flagging at π̂ misses "
        f"**{_listed(types.events - types.found_at_prevalence)}**, with **{typed.false_alarms}** "
        f"false alarms among {OTHERS}.",
        types_figure(typed),
        typed.events,
        "Out-of-bag scores. An event with 0-1, 2-3 or 4-5 non-events "
        f"among its five nearest rows, in all {2 + noise} columns, is safe, borderline or rare.",
    )


_NOISE = Control(
    "noise",
    "Noise columns added",
    (0, 2, 5, 10, 20, 50, 100),
    0,
    "Columns of random numbers, beyond the two that are drawn.",
)
_GAP = gap_control((0.5, 1, 1.5, 2, 2.5, 3, 4, 5), 2.5)
LESSON = Lesson(
    "types",
    "Types",
    "Safe, borderline, rare",
    "Which events get found, and which are lost in the crowd?",
    (Scene("plane", "Types", (_GAP, _NOISE), _slide),),
    MATHEMATICS,
    ("Prevalence", "Out-of-bag"),
)
