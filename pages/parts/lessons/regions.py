"""Lesson 4: rebalance, or move the threshold?"""

from imbforest_core.figures.lessons import regions as figures
from imbforest_core.lessons import regions
from imbforest_core.lessons.regions import SAMPLING_IR, Plane
from imbforest_core.text import counted
from pages.parts.lessons.lesson import RATES, Control, Lesson, Scene, Slide, Values, gap_control

MATHEMATICS = rf"""
**RF** is a plain random forest flagging at 0.5, and **RFQ** the same forest at the prevalence
$\hat\pi$. **BRF** gives each tree as many events as non-events, and **ETE** adds synthetic events
(lesson 6); both flag at 0.5.

Keep every event and a share $s$ of the non-events. In that sample the odds of an event are larger
by $1/s$, at every $x$ and overall (O'Brien and Ishwaran, 2019, equation 8):

$$
\frac{{p^S(x)}}{{1 - p^S(x)}} = \frac{{1}}{{s}} \cdot \frac{{p(x)}}{{1 - p(x)}}
\qquad\qquad
\frac{{\pi^S}}{{1 - \pi^S}} = \frac{{1}}{{s}} \cdot \frac{{\pi}}{{1 - \pi}}
$$

The factor is the same on both sides, so $p^S(x) \ge \pi^S$ just where $p(x) \ge \pi$: the
$q^*$ rule is unmoved by the sampling rate (**Theorem 4**). A balanced sample has $\pi^S = 0.5$,
so flagging it at 0.5 is the $q^*$ rule too (**Theorem 3**).

RFQ and BRF thus aim at one rule, but only RFQ's score aims at the risk. A score is **calibrated**
when, of the rows that score 30%, 30% are events. BRF's odds are too high by the imbalance ratio.

The theorems are about the true $p(x)$. A forest estimates it, most roughly where rows are few, so
its region only comes near the true one. These forests have leaves of at least {regions.LEAF} rows.
ETE is outside both theorems, since its synthetic events do not follow the real ones' density.
"""
_PI = "pi"


def _source(plane: Plane) -> str:
    return (
        f"Forests grown on {plane.events:,} events and {regions.OTHERS:,} non-events, and judged "
        "against the true densities."
    )


def _regions_source(plane: Plane) -> str:
    return f"{_source(plane)} Not every row is drawn."


def _methods(threshold: float | str, ir: float, gap: float) -> Slide:
    plane = Plane(ir, gap)
    found = regions.method_regions(plane, None if threshold == _PI else float(threshold))
    rf, rfq, brf, ete = (f"{region.g_mean:.2f}" for region in found)
    moved = "moving the threshold to π̂" if threshold == _PI else f"a threshold of {threshold}"
    return Slide(
        f"Against the true q\\* rule's G-mean of **{plane.best_g_mean:.2f}**, {moved} (RFQ) gives "
        f"**{rfq}**, undersampling (BRF) **{brf}**, synthetic events (ETE) {ete} and a plain "
        f"forest (RF) {rf}.",
        figures.methods_figure(plane, found),
        regions.region_table(found),
        _regions_source(plane),
    )


def _sampling(ratio: float, gap: float) -> Slide:
    plane = Plane(SAMPLING_IR, gap)
    seen, found = regions.undersampled_regions(plane, ratio)
    at_half, at_prevalence = found
    contrast = (
        "and which is 0.5 here: this is BRF"
        if ratio == 1
        else f"against **{at_half.tpr:.0%}** at 0.5"
    )
    return Slide(
        f"Trees that draw {counted(int(ratio), 'non-event')} per event find "
        f"**{at_prevalence.tpr:.0%}** of events at their sample's prevalence, whose true boundary "
        f"never moves, {contrast}.",
        figures.sampling_figure(plane, seen, found),
        regions.region_table(found),
        _regions_source(plane),
    )


def _calibration(ir: float, gap: float) -> Slide:
    plane = Plane(ir, gap)
    bins = regions.calibration(plane)
    rfq, brf = (regions.mean_score(bins, method) for method in ("rfq", "brf"))
    is_inflated = brf > 1.1 * plane.world.prevalence
    return Slide(
        f"With **{plane.world.prevalence:.1%}** events, RFQ's scores average "
        f"**{rfq:.1%}** and BRF's **{brf:.1%}**: undersampling aims at the same rule, "
        f"{'but its scores overstate the risk' if is_inflated else 'and here it distorts little'}.",
        figures.calibration_figure(plane, bins),
        bins,
        f"{_source(plane)} Scores are in ten bins; a calibrated score lies on the diagonal.",
    )


def _as_number(threshold: float | str, values: Values) -> float:
    plane = Plane(values["ir"], values["gap"])
    return plane.world.prevalence if threshold == _PI else float(threshold)


_THRESHOLD = Control(
    "threshold",
    "RFQ's threshold q",
    (_PI, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5),
    _PI,
    "π̂ is the share of events in the training rows, and follows the imbalance ratio.",
    show=lambda q: "π̂" if q == _PI else f"{q:g}",
    rank=_as_number,
)
_IR = Control("ir", "Imbalance ratio", (2, 5, 10, 20, 50, 100), 20, "IR: non-events per event.")
_RATIO = Control(
    "ratio",
    "Non-events drawn per event",
    (1, 2, 5, 10, 25, SAMPLING_IR),
    10,
    f"By each tree. The table has {SAMPLING_IR} per event, and 1 is a balanced sample.",
)
_GAP = gap_control((1, 1.5, 2, 2.5, 3, 4), 2)
LESSON = Lesson(
    "rebalance",
    "Rebalance",
    "Rebalance, or move the threshold?",
    "Do the two cures end at the same rule?",
    (
        Scene("regions", "Regions", (_THRESHOLD, _IR, _GAP), _methods),
        Scene("sampling", "Sampling rate", (_RATIO, _GAP), _sampling),
        Scene("calibration", "Calibration", (_IR, _GAP), _calibration),
    ),
    MATHEMATICS,
    ("Prevalence", "q\\*", *RATES),
)
