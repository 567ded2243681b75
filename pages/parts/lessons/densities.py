"""Lesson 2: why π?"""

from dataclasses import replace

import pandas as pd

from imbforest_core.figures.lessons.densities import boundaries_figure, kinds_figure
from imbforest_core.formatting import percent
from imbforest_core.lessons.densities import along_the_line, kinds_of_imbalance
from imbforest_core.lessons.worlds import World
from pages.parts.lessons.lesson import Control, Lesson, Scene, Slide, gap_control

MATHEMATICS = r"""
Let $f_1$ and $f_0$ be the densities of events and non-events, $\pi$ the share of rows that are
events, and $p(x)$ the true risk at $x$. By Bayes' theorem,

$$
\frac{p(x)}{1 - p(x)} = \frac{\pi}{1 - \pi} \cdot \frac{f_1(x)}{f_0(x)}
\qquad\text{so}\qquad
p(x) \ge \pi \iff f_1(x) \ge f_0(x)
$$

Flagging a point adds $f_1(x)$ to the sensitivity (the share of events found) and takes $f_0(x)$
from the
specificity (the share of non-events cleared). So the sum is highest when just the points with
$f_1 \ge f_0$ are flagged. That is the rule $q^* = \pi$ (O'Brien and Ishwaran, 2019, **Theorem 2**).

For two unit normals a gap $\Delta$ apart, the rule at $q$ flags everything to the right of

$$
x_q = \frac{\Delta}{2} + \frac{1}{\Delta} \log \frac{q \, (1 - \pi)}{(1 - q) \, \pi}
$$

The logarithm is 0 at $q = \pi$. At $q = 0.5$ it grows without limit as $\pi$ shrinks.

Data are **marginally imbalanced** when $p(x)$ is far below 0.5 everywhere (Definition 3), and
**conditionally imbalanced** when it is near 1 in some region and far below 0.5 elsewhere
(Definition 4). The prevalence cannot tell the two apart.
"""
_SOURCE = "Exact, from the two normal densities. Each is drawn with area 1, however rare its class."


def _boundaries(prevalence: float, gap: float) -> Slide:
    line = along_the_line(World(prevalence, gap))
    usual, best = line.at_half, line.at_prevalence
    contrast = (
        "and with equal classes the two rules are one"
        if prevalence == 0.5
        else f"while 0.5 cuts at x = {usual.boundary:.2f} and finds **{percent(usual.tpr, 0)}**"
    )
    return Slide(
        "The rule at π cuts where the densities cross, the peak of sensitivity + specificity, "
        f"and finds **{percent(best.tpr, 0)}** of events, {contrast}.",
        boundaries_figure(line),
        line.curves,
        f"{_SOURCE} A rule flags everything to its right.",
    )


def _kinds(prevalence: float) -> Slide:
    kinds = kinds_of_imbalance(prevalence)
    marginal, conditional = kinds["marginal"], kinds["conditional"]
    return Slide(
        f"Where the risk never passes {percent(marginal.highest_risk)} (left), 0.5 finds "
        f"**{marginal.at_half.tpr:.0%}** of events and π finds "
        f"**{marginal.at_prevalence.tpr:.0%}**, but where equally rare events have a "
        f"region of their own (right), 0.5 finds **{percent(conditional.at_half.tpr, 0)}**.",
        kinds_figure(kinds),
        pd.concat([line.curves.assign(imbalance=kind) for kind, line in kinds.items()]),
        _SOURCE,
    )


_RARE = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1)
_PREVALENCE = Control(
    "prevalence",
    "Prevalence π",
    (*_RARE, 0.2, 0.3, 0.4, 0.5),
    0.02,
    "The share of rows that are events.",
    show=lambda share: f"{100 * share:g}%",
)
_GAP = gap_control((1.25, 1.5, 2, 2.5, 3, 4), 2)
LESSON = Lesson(
    "prevalence",
    "Why π?",
    "Why π?",
    "Where should the boundary go as events get rarer?",
    (
        Scene("boundaries", "Two boundaries", (_PREVALENCE, _GAP), _boundaries),
        Scene("kinds", "Two kinds of imbalance", (replace(_PREVALENCE, options=_RARE),), _kinds),
    ),
    MATHEMATICS,
    ("Prevalence", "Sensitivity", "Specificity"),
)
