"""A test's accuracy at one threshold, with 95% intervals that respect groups of rows.

Rows of one patient are not independent. With groups, a variance is taken between whole groups
(the sandwich estimate), and an interval is never made narrower than for independent rows. Unequal
weights enter the same estimate, which gives each share an effective size. Named sites are a
second, coarser grouping, and whichever leaves the smaller size counts.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtrit

from imbforest_core.data.rows import Rows
from imbforest_core.metrics.bootstrap import TAILS, Estimate
from imbforest_core.metrics.learning import NO_LEARNING, Learning
from imbforest_core.metrics.thresholds import Counts

Z = float(ndtri(TAILS[1]))
UNDEFINED = Estimate(math.nan, math.nan, math.nan)
FEWEST_DEGREES = 4
"""With fewer groups than this allows for, their rows' own variation is most of what is known."""
# Sums of these pick cells of the confusion table.
TN, FP, FN, TP = np.eye(4)


def student_reach(degrees: float) -> float:
    """What takes the place of Z when a standard error is itself an estimate.

    >>> round(student_reach(9), 2)
    2.26
    """
    return float(stdtrit(degrees, TAILS[1]))


def reach_among(groups: float) -> float:
    """Few groups show only roughly how alike their rows are (Korn and Graubard, 1998)."""
    return student_reach(max(groups - 1, FEWEST_DEGREES))


def wilson(hits: float, total: float) -> Estimate:
    """A share with Wilson's score interval. `total` may be an effective, fractional, size.

    >>> interval = wilson(18, 20)
    >>> round(interval.low, 2), round(interval.high, 2)
    (0.7, 0.97)
    """
    if total == 0:
        return UNDEFINED
    centre = (hits + Z**2 / 2) / (total + Z**2)
    half = Z * math.sqrt(hits * (total - hits) / total + Z**2 / 4) / (total + Z**2)
    low, high = 0.0 if hits == 0 else centre - half, 1.0 if hits == total else centre + half
    return Estimate(hits / total, low, high)


def with_prevalence(share: ArrayLike, was: float, now: float) -> NDArray[np.float64]:
    """A risk where the prevalence is `now` and not `was`: its odds times the ratio of theirs.

    >>> round(float(with_prevalence(0.8, was=0.5, now=0.2)), 6)
    0.5
    """
    share = np.asarray(share, dtype=np.float64)
    if was == now:
        return share
    raised = share * now * (1 - was)
    return raised / (raised + (1 - share) * was * (1 - now))


@dataclass(frozen=True, eq=False)
class Tally:
    """The confusion table as (tn, fp, fn, tp), and how it is spread over groups."""

    cells: NDArray[np.float64]
    products: NDArray[np.float64]
    """The sum, over groups, of the outer product of each group's own cells."""
    counts: Counts
    site_products: NDArray[np.float64] | None = None
    """The same sum over sites, if there are any."""
    learning: Learning = NO_LEARNING

    @classmethod
    def of(cls, rows: Rows, flagged: NDArray[np.bool_]) -> "Tally":
        cell, tally = 2 * rows.y.astype(np.int8) + flagged, cls.of_counts(Counts.of(rows, flagged))

        def products(groups: NDArray[np.integer]) -> NDArray[np.float64]:
            # Among a few rows of a big table, most of its groups would be counted as empty.
            codes = groups if groups.max() < 2 * len(groups) else pd.factorize(groups)[0]
            sums = np.bincount(4 * codes + cell, rows.weights, minlength=4 * (codes.max() + 1))
            each = sums.reshape(-1, 4).astype(float)
            return each.T @ each

        if rows.groups is not None and len(rows):
            tally = replace(tally, products=products(rows.groups))
        sites = rows.site_codes
        return tally if sites is None else replace(tally, site_products=products(sites))

    @classmethod
    def of_counts(cls, counts: Counts) -> "Tally":
        """Of independent rows."""
        return cls(np.array(counts.cells, float), np.diag(counts.squares or counts.cells), counts)

    def worsened(self, sensitivity: float, specificity: float) -> "Tally":
        """With each of the two rates lower by so much."""
        missed = min(sensitivity * ((TP + FN) @ self.cells), TP @ self.cells)
        alarms = min(specificity * ((TN + FP) @ self.cells), TN @ self.cells)
        return replace(self, cells=self.cells + missed * (FN - TP) + alarms * (FP - TN))

    def effective_size(self, part: NDArray, whole: NDArray) -> float:
        """How many independent rows would tell as much about the share `part` / `whole`."""
        size = self._size_by_patients(part, whole)
        if self.site_products is None or size == 0:
            return size
        total, hits = float(whole @ self.cells), float(part @ self.cells)
        sites = total**2 / float(whole @ self.site_products @ whole)
        residual = part - whole * hits / total
        between = float(residual @ self.site_products @ residual) * sites / max(sites - 1, 1)
        by_sites = hits * (total - hits) / between if between > 1e-12 else size
        return max(min(size, by_sites) * (Z / reach_among(sites)) ** 2, min(size, sites))

    def _size_by_patients(self, part: NDArray, whole: NDArray) -> float:
        hits = float(part @ self.cells)
        total = hits + float((whole - part) @ self.cells)
        if total == 0:
            return 0.0
        # What the rows are worth at the worst: if those of a group always agree.
        groups = total**2 / float(whole @ self.products @ whole)
        if hits in (0, total):
            return groups
        binomial = hits * (total - hits) / total
        residual = part - whole * hits / total
        independent = float(residual**2 @ self.counts.squares) if self.counts.squares else binomial
        size = total * binomial / max(independent, float(residual @ self.products @ residual))
        return max(size * (Z / reach_among(groups)) ** 2, min(size, groups))

    def share(self, part: NDArray, whole: NDArray) -> Estimate:
        size = self.effective_size(part, whole) / self.learning.variance
        if size == 0:
            return UNDEFINED
        value = float(part @ self.cells / (whole @ self.cells))
        interval = wilson(value * size, size)
        return Estimate(value, interval.low, interval.high)

    def likelihood_ratio(self, in_events: NDArray, in_others: NDArray) -> Estimate:
        """The share of events in one cell over that of the others in another.

        Its limits combine those of the two shares on the log scale (Zou and Donner, 2008). A
        variance from the counts would vanish when every event, however few, fell in one cell.
        """
        events, others = self.share(in_events, TP + FN), self.share(in_others, TN + FP)
        if not events.value + others.value > 0:
            return UNDEFINED
        # An empty cell has no logarithm, so the two shares' own limits bound the ratio.
        if others.value == 0:
            return Estimate(math.inf, events.low / others.high, math.inf)
        if events.value == 0:
            return Estimate(0.0, 0.0, events.high / others.low)
        ratio = events.value / others.value
        down = math.hypot(math.log(events.value / events.low), math.log(others.high / others.value))
        up = math.hypot(math.log(events.high / events.value), math.log(others.value / others.low))
        return Estimate(ratio, ratio * math.exp(-down), ratio * math.exp(up))


def share_of_events(rows: Rows) -> Estimate:
    return Tally.of(rows, rows.y).share(TP, TP + TN)


@dataclass(frozen=True)
class Accuracy:
    counts: Counts
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    positive_ratio: Estimate
    negative_ratio: Estimate

    def about(self, other: "Accuracy") -> "Accuracy":
        """These intervals around the values of `other`, stretched if need be to hold them."""
        moved: dict[str, Any] = {}
        for name, own in vars(self).items():
            if isinstance(own, Estimate):
                value = getattr(other, name).value
                moved[name] = Estimate(value, min(own.low, value), max(own.high, value))
        return replace(self, **moved)


def accuracy(tally: Tally, prevalence: float | None = None, was: float | None = None) -> Accuracy:
    """At another `prevalence`, each predictive value and both of its limits move by Bayes' rule.

    They move from the tally's own prevalence or, for a subgroup, from `was`: that of all the rows.
    """
    positive, negative = tally.likelihood_ratio(TP, FP), tally.likelihood_ratio(FN, TN)
    ppv, npv = tally.share(TP, TP + FP), tally.share(TN, TN + FN)
    if prevalence is not None:
        was = tally.share(TP + FN, TP + FN + TN + FP).value if was is None else was
        ppv, npv = _moved(ppv, was, prevalence), _moved(npv, 1 - was, 1 - prevalence)
    rates = tally.share(TP, TP + FN), tally.share(TN, TN + FP)
    sensitivity, specificity = map(tally.learning.outwards, rates)
    return Accuracy(tally.counts, sensitivity, specificity, ppv, npv, positive, negative)


def _moved(share: Estimate, was: float, now: float) -> Estimate:
    if not 0 < was < 1:
        return UNDEFINED
    return share.moved(lambda each: with_prevalence(each, was, now))
