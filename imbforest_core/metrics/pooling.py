"""Several sites' results as one: a random-effects mean, and the range to expect at a new site.

The variance between sites is Paule and Mandel's, and the mean has a t interval, which is Hartung
and Knapp's never narrowed. The range for a new site is that of Higgins et al., JRSS A, 2009. The
scales are those of Snell et al., Statistical Methods in Medical Research, 2018.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import betainc, chdtrc, expit, gammaln, logit, xlogy

from imbforest_core.metrics.bootstrap import CONFIDENCE, Estimate
from imbforest_core.metrics.intervals import Z, student_reach
from imbforest_core.metrics.recalibration import Floats

CHANCE = 1 - CONFIDENCE
_AUC_EDGE = 0.005


@dataclass(frozen=True)
class Pooled:
    mean: Estimate
    expected: tuple[float, float] | None
    """Where 95% of new sites would lie. It takes three sites."""
    sites: int
    between: float
    """The variance between sites, on the scale of the pooling."""
    p_alike: float
    """The chance of such a spread if the sites were all alike."""


def pool(
    values: Floats, variances: Floats, back: Callable[[float], float] = float
) -> Pooled | None:
    """None for fewer than two. `back` undoes the scale that `values` are on."""
    if (count := len(values)) < 2:
        return None

    def spread(between: float) -> float:
        weights = 1 / (variances + between)
        return float(weights @ (values - np.average(values, weights=weights)) ** 2)

    between = 0.0
    if spread(0) > count - 1:
        between = brentq(lambda each: spread(each) - (count - 1), 0, 2 * np.var(values, ddof=1))
    weights = 1 / (variances + between)
    mean, variance = float(np.average(values, weights=weights)), 1 / weights.sum()

    def around(half: float) -> tuple[float, float]:
        with np.errstate(over="ignore"):
            return float(back(mean - half)), float(back(mean + half))

    interval = around(student_reach(count - 1) * math.sqrt(variance))
    reach = student_reach(count - 2) * math.sqrt(variance + between)
    estimate, p_alike = Estimate(float(back(mean)), *interval), float(chdtrc(count - 1, spread(0)))
    return Pooled(estimate, around(reach) if count > 2 else None, count, between, p_alike)


def _as_array(estimates: Sequence[Estimate]) -> Floats:
    """(value, low, high) by site, without the sites at which it is undefined."""
    table = np.array([[each.value, each.low, each.high] for each in estimates]).reshape(-1, 3)
    return table[np.isfinite(table).all(axis=1) & (table[:, 1] < table[:, 2])].T


def pool_aucs(aucs: Sequence[Estimate]) -> Pooled | None:
    values, low, high = logit(_as_array(aucs).clip(_AUC_EDGE, 1 - _AUC_EDGE))
    return pool(values, np.maximum((high - low) / (2 * Z), _AUC_EDGE) ** 2, expit)


def pool_slopes(slopes: Sequence[Estimate]) -> Pooled | None:
    values, low, high = _as_array(slopes)
    return pool(values, ((high - low) / (2 * Z)) ** 2)


def pool_ratios(ratios: Sequence[Estimate]) -> Pooled | None:
    """Observed over expected, of sites whose risks were each learnt from the other sites.

    A variance follows the events expected, since one from the events seen would favour the sites
    that had many by luck. A site's luck counts twice, as it is also missing from the events that
    set its risks. Small counts mislead Cochran's Q, so the test of their likeness is Pearson's.
    """
    observed, expected = _worth(ratios)
    if len(observed) < 2 or not (total := observed.sum()):
        return None
    shares = expected / (expected + total - observed + 0.5)
    alike = total * shares / shares.sum()
    variances = _log_count_variance(alike) / (1 - alike / total) ** 2
    pooled = pool(np.log((observed + 0.5) / expected), variances, np.exp)
    pearson = np.sum((observed - alike) ** 2 / alike)
    return pooled and replace(pooled, p_alike=float(chdtrc(len(observed) - 1, pearson)))


def _log_count_variance(means: Floats) -> Floats:
    """Of log(count + ½), for Poisson counts. At least 1 / mean, so a tiny site weighs little."""
    counts = np.arange(100)[:, None]
    chances = np.exp(xlogy(counts, means) - means - gammaln(counts + 1))
    first, second = (np.sum(chances * np.log(counts + 0.5) ** k, axis=0) for k in (1, 2))
    return np.maximum(np.where(means < 40, second - first**2, 0), 1 / means)


def odd_ratios(ratios: Sequence[Estimate], *, learnt_from_the_others: bool) -> list[int]:
    """The places of those that differ from the rest, allowing for how many are looked at.

    Given the events of all, one part's are binomial if every part has the same true ratio. Risks
    that were learnt from the others expect there just what was seen.
    """
    places = [place for place, each in enumerate(ratios) if math.isfinite(each.high)]
    observed, expected = _worth([ratios[place] for place in places])
    if len(observed) < 2 or len(observed) < len(places):
        return []
    rest = observed.sum() - observed
    share = expected / (expected + (rest if learnt_from_the_others else expected.sum() - expected))
    # Half an event on each side gives nearly the mid-p value, and takes fractional counts.
    below = betainc(observed + 0.5, rest + 0.5, share)
    is_odd = 2 * np.minimum(below, 1 - below) < CHANCE / len(places)
    return [place for place, odd in zip(places, is_odd, strict=True) if odd]


def _worth(ratios: Sequence[Estimate]) -> tuple[Floats, Floats]:
    """The Poisson counts, seen and expected, that would give these intervals.

    So whatever widened an interval, such as groups or weights, is allowed for here too.
    """
    values, low, high = _as_array(ratios)
    with np.errstate(divide="ignore", invalid="ignore"):
        observed = np.where(values > 0, (Z / np.log(values / low)) ** 2, 0)
        return observed, np.where(values > 0, observed / values, Z**2 / high)
