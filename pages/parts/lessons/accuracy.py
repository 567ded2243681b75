"""Lesson 1: 98% accurate and useless."""

from imbforest_core.figures.lessons.accuracy import flagging_figure
from imbforest_core.lessons.accuracy import EVENTS, OTHERS, PREVALENCE, flag_new_rows
from imbforest_core.text import counted
from pages.parts.lessons.lesson import RATES, Control, Lesson, Scene, Shortcut, Slide, gap_control

MATHEMATICS = r"""
A forest gives each row a **score** from 0 to 1, and a row is **flagged** when its score is at
least the threshold $q$. Moving $q$ refits nothing.

**Sensitivity** is the share of events found, and **specificity** the share of non-events cleared.
With a share
$\pi$ of the rows being events,

$$
\text{accuracy} = \pi \, \text{sensitivity} + (1 - \pi) \, \text{specificity}
\qquad\qquad
\text{G-mean} = \sqrt{\text{sensitivity} \times \text{specificity}}
$$

When $\pi$ is small, accuracy is nearly all specificity: flagging no one scores $1 - \pi$. The
G-mean gives
that rule 0.

A plain random forest flags at 0.5. **RFQ** is the same forest flagging at $\hat\pi$, the share of
events in its training rows (O'Brien and Ishwaran, 2019). It pays for the events it finds in false
alarms; lesson 3 says at what price.

Widen the gap, and 0.5 does well too. Rarity hurts where the classes overlap.
"""


def _slide(threshold: float, gap: float) -> Slide:
    flagging, usual = flag_new_rows(threshold, gap), flag_new_rows(0.5, gap)
    counts = flagging.counts
    contrast = (
        f"flagging nobody is {1 - PREVALENCE:.1%} accurate"
        if threshold == 0.5
        else f"0.5 is {usual.accuracy:.1%} accurate and finds {usual.counts.tp}"
    )
    return Slide(
        f"At q = {_name(threshold)} the forest is **{flagging.accuracy:.1%} accurate** and finds "
        f"**{counts.tp} of {EVENTS} events** with {counted(counts.fp, 'false alarm')}, "
        f"while {contrast}.",
        flagging_figure(flagging),
        flagging.rows,
        f"Measured on {EVENTS + OTHERS:,} new simulated rows, with π̂ = {PREVALENCE:.0%} events. "
        "Hollow marks are misses.",
    )


def _name(q: float) -> str:
    return f"π̂ = {q:g}" if q == PREVALENCE else f"{q:g}"


_THRESHOLD = Control(
    "threshold",
    "Threshold q",
    (0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5),
    0.5,
    "A row is flagged when its score is at least q. π̂ is the share of events in the training rows.",
    show=_name,
)
LESSON = Lesson(
    "accuracy",
    "Accuracy",
    "98% accurate and useless",
    "Can a forest be right about nearly everyone, yet miss the people who matter?",
    (
        Scene(
            "scores",
            "Scores",
            (_THRESHOLD, gap_control((0.5, 1, 1.5, 2, 2.5, 3, 4, 5), 1.5)),
            _slide,
            Shortcut("Move q to π̂", lambda _: {"threshold": PREVALENCE}),
        ),
    ),
    MATHEMATICS,
    ("Prevalence", *RATES),
)
