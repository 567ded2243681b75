"""The threshold at which a floor on a rate holds in new patients, with a stated confidence.

Thresholds are tried in an order fixed beforehand, from the safest, and the search stops at the
first whose exact one-sided binomial bound falls below the floor. For sensitivity and specificity
that is the order statistic of Tong, Feng and Li (2018). For predictive values it is the fixed
sequence of Angelopoulos et al. (2021).
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaincinv, ndtr, ndtri

from imbforest_core.metrics.intervals import FN, FP, TN, TP, Tally, with_prevalence
from imbforest_core.metrics.learning import NO_LEARNING, Learning
from imbforest_core.metrics.recalibration import Floats

MOST_TRIED = 300
"""Thresholds in the sequence for a predictive value."""
FEW_ROWS = 20
MOST_NEEDED = 10**7
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Rates:
    """What each threshold does, from the lowest to one that flags nobody."""

    tpr: Floats
    fpr: Floats
    prevalence: float

    @property
    def flagged(self) -> Floats:
        return self.prevalence * self.tpr + (1 - self.prevalence) * self.fpr

    def expected(self, risks: Floats) -> "Rates":
        """What they would be if the patients at each score had the event as its risk says."""
        held = -np.diff(self.flagged)
        tp, fp = (np.append(np.cumsum((held * x)[::-1])[::-1], 0) for x in (risks, 1 - risks))
        return Rates(tp / (tp[0] or 1), fp / (fp[0] or 1), self.prevalence)


class Worth(NamedTuple):
    """How many independent patients of equal weight each class's rows are worth."""

    events: float
    others: float
    least_spread: float = 1.0
    """That of their `Learning`."""


@dataclass(frozen=True, eq=False)
class Floor:
    """A rate of the confusion table, hit / (hit + miss), that is kept from falling."""

    hit: NDArray[np.float64]
    miss: NDArray[np.float64]

    @property
    def is_predictive(self) -> bool:
        return bool((self.hit + self.miss) @ (TP + FN) == 1)

    @property
    def limits_misses(self) -> bool:
        """Whether it is made safer by flagging more patients."""
        return self.miss is FN

    def worth(self, tally: Tally, learning: Learning = NO_LEARNING) -> Worth:
        """`tally` is at the threshold that only just keeps the floor, where the test is decided."""
        alone, rate = Tally.of_counts(tally.counts), (self.hit, self.hit + self.miss)
        ungrouped = alone.effective_size(*rate)
        kept = min(tally.effective_size(*rate) / ungrouped, 1) if ungrouped else 1
        # These rest on how well the model ranks, which is where learning brings its luck.
        kept /= learning.variance if self.is_predictive else 1
        events, others = _class_worth(alone, TP, FN), _class_worth(alone, TN, FP)
        return Worth(kept * events, kept * others, learning.least_spread)

    def counts(self, rates: Rates, worth: Worth) -> tuple[Floats, Floats]:
        """The hits and the misses at each threshold, in independent patients."""
        shares = 1 - rates.fpr, rates.fpr, 1 - rates.tpr, rates.tpr
        sizes = worth.others, worth.others, worth.events, worth.events
        hit, miss = int(self.hit.argmax()), int(self.miss.argmax())
        return shares[hit] * sizes[hit], shares[miss] * sizes[miss]

    def moved(self, rate: float, prevalence: float, worth: Worth, *, back: bool = False) -> float:
        """What the `counts` must show for new patients to have `rate`, or `back` the other way."""
        if self.is_predictive:
            own = worth.events / (worth.events + worth.others)
            ends = (prevalence, own) if (self.hit is TP) != back else (own, prevalence)
            return float(with_prevalence(rate, *ends))
        # A final model whose scores are less spread raises a rate above one half, and lowers this.
        return (
            rate if rate >= 0.5 else float(ndtr(ndtri(rate) * worth.least_spread ** (1 - 2 * back)))
        )


def _class_worth(tally: Tally, right: Floats, wrong: Floats) -> float:
    """A few rows show only roughly how the weights bear on a rate, so Kish's size is then a cap."""
    counts, whole = tally.counts, right + wrong
    rows = np.array([counts.tn, counts.fp, counts.fn, counts.tp])
    size = tally.effective_size(right, whole)
    is_rough = min(right @ rows, wrong @ rows) < FEW_ROWS
    return min(size, tally.effective_size(whole, whole)) if is_rough else size


SENSITIVITY, SPECIFICITY, PPV, NPV = Floor(TP, FN), Floor(TN, FP), Floor(TP, FP), Floor(TN, FN)


@dataclass(frozen=True)
class Promise:
    place: int
    """Of its threshold, among the Rates."""
    least: float
    """The floor that was asked for or, if that is out of reach, the highest that is not."""
    is_as_asked: bool = True
    growth: float = 1.0
    """How many times as many such patients would bring it within reach. It may be infinite."""
    is_flawless: bool = False
    """Whether the safest threshold has no miss, so that only the number of patients is short."""


def make_promise(
    floor: Floor, least: float, confidence: float, rates: Rates, risks: Floats, worth: Worth
) -> Promise:
    """`risks` are those of each score. Flagging everyone, or nobody, is never the safe choice."""
    doubt = 1 - confidence
    wanted, top = floor.moved(least, rates.prevalence, worth), len(rates.tpr) - 1
    order = np.arange(1, top + 1) if floor.limits_misses else np.arange(top)[::-1]
    if floor.is_predictive:
        hoped = (side[order] for side in floor.counts(rates.expected(risks), worth))
        first = _likeliest_to_pass(*hoped, wanted=wanted, confidence=confidence)
        order = order[np.unique(np.geomspace(first + 1, top, MOST_TRIED).round().astype(int)) - 1]
    hits, misses = (side[order] for side in floor.counts(rates, worth))

    def last_to_keep(rate: float) -> int:
        if floor.is_predictive:
            passed = int(np.append(_fails(hits, misses, rate, doubt), True).argmax())
        else:  # These only fall along the order.
            places = range(len(order))
            passed = bisect_left(
                places, True, key=lambda at: bool(_fails(hits[at], misses[at], rate, doubt))
            )
        return int(order[max(passed - 1, 0)])

    if not _fails(hits[0], misses[0], wanted, doubt):
        return Promise(last_to_keep(wanted), least)
    bound = float(betaincinv(hits[0], misses[0] + 1, doubt)) if hits[0] > 0 else 0.0
    most = _rounded_down(floor.moved(bound, rates.prevalence, worth, back=True))
    place = last_to_keep(floor.moved(most, rates.prevalence, worth)) if most else int(order[0])
    short = Promise(place, most, is_as_asked=False, is_flawless=bool(misses[0] == 0))
    return replace(short, growth=_growth(hits[0], misses[0], wanted, doubt))


def _fails(hits: Floats, misses: Floats, rate: float, doubt: float) -> NDArray[np.bool_]:
    """Whether a true `rate` would give so many hits with a chance of more than `doubt`."""
    return betainc(np.maximum(hits, 1e-300), misses + 1, rate) > doubt + _ROUNDING


def _likeliest_to_pass(hits: Floats, misses: Floats, *, wanted: float, confidence: float) -> int:
    """Where a sequence starts: too few patients cannot pass, however well they do.

    The counts are those that the smooth risks expect, so that no lucky run of patients decides.
    """
    size, z = np.maximum(hits + misses, _ROUNDING), ndtri(confidence)
    bounds = (hits + z**2 / 2 - z * np.sqrt(hits * misses / size + z**2 / 4)) / (size + z**2)
    return int(np.argmax((hits - min(wanted, bounds.max()) * size) / np.sqrt(size)))


def _growth(hits: Floats, misses: Floats, rate: float, doubt: float) -> float:
    if hits <= rate * (hits + misses):
        return math.inf
    low, high = 1.0, MOST_NEEDED / float(hits + misses)
    if _fails(high * hits, high * misses, rate, doubt):
        return math.inf
    while high > low * 1.0001:
        middle = math.sqrt(low * high)
        is_short = _fails(middle * hits, middle * misses, rate, doubt)
        low, high = (middle, high) if is_short else (low, middle)
    return high


def _rounded_down(rate: float) -> float:
    """To what a user would type.

    >>> _rounded_down(0.8609), _rounded_down(0.99712), _rounded_down(0.0347)
    (0.86, 0.9971, 0.034)
    """
    if not 1e-9 < rate < 1:
        return 0.0
    scale = 10 ** (1 - math.floor(math.log10(min(rate, 1 - rate))))
    return math.floor(rate * scale) / scale
