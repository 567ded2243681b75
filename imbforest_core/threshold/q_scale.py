"""The logarithmic scale along which q is moved, with a bounded number of points on it."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.metrics.thresholds import Counts
from imbforest_core.models.method import USUAL_Q
from imbforest_core.validation.held_out import HeldOutScores

BINS_PER_DECADE = 6
_LOWEST_DECADE = -8
# Round values, in finer steps where a logarithmic scale spreads them out.
_HUNDREDTHS = (*range(100, 300, 5), *range(300, 1000, 10))


@dataclass(frozen=True)
class Landmark:
    q: float
    counts: Counts


@dataclass(frozen=True)
class Landmarks:
    """The three thresholds that the others are judged against."""

    prevalence: Landmark
    peak: Landmark
    """The highest G-mean. It is optimistic, being chosen on the rows that score it."""
    usual: Landmark


def landmarks(held_out: HeldOutScores) -> Landmarks:
    thresholds = held_out.prevalence, _peak_q(held_out), USUAL_Q
    return Landmarks(*(Landmark(q, held_out.ranked.counts_at(q)) for q in thresholds))


def _peak_q(held_out: HeldOutScores) -> float:
    ranked, prevalence = held_out.ranked, held_out.prevalence
    # Raising q to the next event's score loses no event, so the peak is at one of those.
    curve = ranked.curve_at(np.append(np.unique(ranked.events), prevalence))
    # Whole numbers tie exactly.
    product = curve.g_mean if ranked.weights_below else curve.tp * curve.tn
    best = curve.q[product == product.max()].to_numpy()
    q = float(best[np.abs(best - prevalence).argmin()])
    return q if q == prevalence else roundest_equivalent(q, ranked.around(q), digits=2)


def roundest_equivalent(q: float, scores: NDArray[np.float64], digits: int) -> float:
    """`q` rounded to `digits` digits, or to as few more as it takes to flag the same rows.

    >>> roundest_equivalent(0.04567, np.array([0.01, 0.04567]), digits=2)
    0.045
    >>> roundest_equivalent(0.04567, np.array([0.0452, 0.04567]), digits=2)
    0.0456
    """
    below = scores[scores < q].max(initial=-math.inf)
    above = scores[scores >= q].min(initial=math.inf)
    for places in range(digits - 1, 15):
        mantissa, exponent = f"{q:.{places}e}".split("e")
        whole = int(mantissa.replace(".", ""))
        for candidate in (whole, whole - 1, whole + 1):
            if below < (rounded := float(f"{candidate}e{int(exponent) - places}")) <= above:
                return rounded
    return q


def lowest_decade(held_out: HeldOutScores) -> int:
    """The power of ten at which the scale starts: well below π̂, and below nearly every score."""
    lowest = held_out.prevalence / 10
    for side in (held_out.ranked.events, held_out.ranked.others):
        if len(positive := side[np.searchsorted(side, 0, "right") :]):
            lowest = min(lowest, held_out.share_of_trees * positive[len(positive) // 100])
    return max(_LOWEST_DECADE, math.floor(math.log10(lowest)))


def q_grid(held_out: HeldOutScores, *extra: float) -> NDArray[np.float64]:
    """Ascending thresholds: 0, round values up to 1 at 110 a decade, π̂ and `extra`."""
    decades = range(lowest_decade(held_out), 0)
    rounds = [
        float(f"{hundredths}e{decade - 2}") for decade in decades for hundredths in _HUNDREDTHS
    ]
    return np.unique([0.0, *rounds, 1.0, held_out.prevalence, *extra])


def score_bins(held_out: HeldOutScores) -> pd.DataFrame:
    """Each class's scores in bins of equal width on the scale. The first bin is all below it."""
    decade = lowest_decade(held_out)
    edges = np.append(0.0, np.logspace(decade, 0, -decade * BINS_PER_DECADE + 1))
    bins = pd.DataFrame({"score_from": edges[:-1], "score_below": edges[1:]})
    for name, side in (("events", held_out.y), ("others", ~held_out.y)):
        places = np.searchsorted(edges[1:-1], held_out.scores[side], "right")
        weights = held_out.per_row.each_weight[side]
        bins[name] = np.bincount(places, minlength=len(bins))
        bins[f"share_of_{name}"] = np.bincount(places, weights, len(bins)) / weights.sum()
    return bins
