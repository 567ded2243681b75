"""Lesson 7: the best threshold is luck."""

from functools import partial

from imbforest_core.figures.lessons.luck import luck_figure
from imbforest_core.lessons import luck
from imbforest_core.lessons.luck import STUDIES
from pages.parts.lessons.lesson import RATES, Control, Lesson, Scene, Shortcut, Slide

MATHEMATICS = r"""
The **tuned** threshold is the $q$ at which a study's own G-mean,
$\hat G(q) = \sqrt{\text{sensitivity} \times \text{specificity}}$, is highest. The study's curve is
the true one,
$G(q)$, plus noise: with $N_1$ events, the sensitivity at any $q$ has a standard error of

$$
\sqrt{\text{sensitivity} \, (1 - \text{sensitivity}) \, / \, N_1}
$$

The true curve is flat near its top, so the noise decides where the peak falls. And the peak is
where the noise happened to be kindest, so it overstates what that threshold will do on new rows:

$$
\mathbb{E} \max_q \hat G(q) \;\ge\; \max_q \mathbb{E} \, \hat G(q)
$$

The prevalence $\hat\pi = N_1 / N$ cannot move while the number of events is fixed. When that is
left to chance it varies too, but it never looks at the scores, so it cannot chase their noise.

Here the score is the true risk, for which $\pi$ is the best threshold. A real forest's scores are
rougher, and its best $q$ can lie some way from $\hat\pi$. With many events tuning can then pay, so
long as the result is judged on rows that did not choose it.
"""


def _slide(events: int, study: int, *, by_chance: bool) -> Slide:
    design = luck.StudySize(events, by_chance)
    studies = luck.repeat_study(design)
    this = studies.set_index(["study", "rule"]).loc[study, "tuned"]
    summary = luck.summarise(studies)
    tuned, prevalence = summary.loc["tuned"], summary.loc["prevalence"]
    moves = (
        f"runs from {prevalence.lowest:.2g} to {prevalence.highest:.2g}"
        if by_chance
        else f"stays at {prevalence.lowest:.2g}"
    )
    return Slide(
        f"This study's tuned q claims a G-mean of **{this.claimed:.3f}** and delivers "
        f"**{this.delivered:.3f}**; over {STUDIES} studies that q runs from "
        f"**{tuned.lowest:.2g} to {tuned.highest:.2g}**, while π̂ {moves}.",
        luck_figure(luck.study_curve(design, study), studies, study),
        studies,
        f"Each study has {design.rows:,} rows, {'about' if by_chance else 'exactly'} {events} of "
        "them events, scored by their true risk. The tuned q is the peak of the study's own curve. "
        "What a q delivers on new rows is exact.",
    )


_CONTROLS = (
    Control(
        "events",
        "Events in a study",
        (10, 30, 100, 300),
        10,
        "With 19 non-events for each.",
        as_buttons=True,
    ),
    Control("study", "Study", tuple(range(1, STUDIES + 1)), 1, "Each is a fresh draw of rows."),
)
_REDRAW = Shortcut("Redraw", lambda values: {"study": values["study"] % STUDIES + 1})
LESSON = Lesson(
    "luck",
    "Luck",
    "The best threshold is luck",
    "Why not simply pick the q that scores best?",
    (
        Scene("fixed", "Events fixed", _CONTROLS, partial(_slide, by_chance=False), _REDRAW),
        Scene("chance", "Events by chance", _CONTROLS, partial(_slide, by_chance=True), _REDRAW),
    ),
    MATHEMATICS,
    ("Prevalence", *RATES),
)
