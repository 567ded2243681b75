"""Whether risks come true: the calibration curve, slope, observed/expected and Brier score."""

import math
from dataclasses import astuple, dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit, logit

from imbforest_core.data.rows import Rows
from imbforest_core.metrics.bootstrap import Estimate
from imbforest_core.metrics.calibration_curve import (
    class_scaled_weights,
    risk_log_odds,
    risk_spread,
    smooth_curve,
)
from imbforest_core.metrics.intervals import (
    UNDEFINED,
    Z,
    reach_among,
    share_of_events,
    with_prevalence,
)
from imbforest_core.metrics.recalibration import Floats, fit_logistic

MOST_BINS = 10
FEWEST_BINS = 3
EVENTS_PER_BIN = 8


@dataclass(frozen=True, eq=False)
class Calibration:
    bins: pd.DataFrame
    """Ascending: score_from, score_to, rows, events, predicted, observed, low and high."""
    curve: pd.DataFrame | None
    spread: pd.DataFrame
    """From `smooth_curve` and `risk_spread`."""
    intercept: Estimate
    slope: Estimate
    observed_over_expected: Estimate
    brier: float
    baseline_brier: float
    """Of giving every patient the prevalence."""
    is_weighted: bool
    """Whether the rows were made to stand for another prevalence than their own."""

    def bin_near(self, q: float) -> pd.Series:
        return self.bins.iloc[min(int(self.bins.score_to.searchsorted(q)), len(self.bins) - 1)]

    def holds_near(self, q: float) -> bool:
        near = self.bin_near(q)
        return bool(near.low <= near.predicted <= near.high)


def check_calibration(
    rows: Rows,
    risks: Floats,
    bin_of_row: NDArray[np.intp],
    scores: Floats,
    prevalence: float | None = None,
) -> Calibration:
    """Judge `risks` on rows of both classes, weighted to stand for `prevalence` if it is given."""
    y, own = rows.y, rows.prevalence
    wanted = prevalence or own
    weights = rows.each_weight * np.where(y, wanted / own, (1 - wanted) / (1 - own))
    moved, bins = replace(rows, weights=weights), []
    for place in np.unique(bin_of_row):
        inside = np.flatnonzero(bin_of_row == place)
        observed = share_of_events(rows.take(inside)).moved(
            lambda share: with_prevalence(share, own, wanted)
        )
        predicted = np.average(risks[inside], weights=weights[inside])
        extent = scores[inside].min(), scores[inside].max()
        bins.append((*extent, len(inside), int(y[inside].sum()), predicted, *astuple(observed)))
    columns = ["score_from", "score_to", "rows", "events", "predicted", "observed", "low", "high"]
    return Calibration(
        pd.DataFrame(bins, columns=columns),
        smooth_curve(moved, risks),
        risk_spread(rows, risks),
        calibration_intercept(moved, risks),
        calibration_slope(rows, risks),
        observed_over_expected(moved, risks),
        float(np.average((risks - y) ** 2, weights=weights)),
        wanted * (1 - wanted),
        wanted != own,
    )


def calibration_bins(y: NDArray[np.bool_], scores: Floats, risks: Floats) -> NDArray[np.intp]:
    """Each row's bin of neighbouring scores. Tied scores share one.

    Equal numbers of rows would spend nearly every bin on risks too low to act on, so half of the
    weight goes by expected events.
    """
    count = int(np.clip(min(y.sum(), (~y).sum()) // EVENTS_PER_BIN, FEWEST_BINS, MOST_BINS))
    level_of_row = np.unique(scores, return_inverse=True)[1]
    weight = np.bincount(level_of_row, 1 / len(y) + risks / (risks.sum() or 1)) / 2
    return ((np.cumsum(weight) - weight / 2) * count).astype(np.intp)[level_of_row]


def _spread(influence: Floats, rows: Rows, by_model: float) -> float:
    """The half-width of a 95% interval, from each row's influence on the estimate.

    Rows that happen to hold no surprise have little influence, so the variance is never less than
    `by_model`: what it would be if the fitted risks were true.
    """
    own, sites, reach = float(influence @ influence), rows.site_codes, Z
    together = own
    if rows.groups is not None:
        together = max(together, float(np.sum(np.bincount(rows.groups, influence) ** 2)))
    variance = max(own, by_model) * (together / own if own else 1)
    if sites is not None:
        sizes = np.bincount(sites, rows.each_weight)
        count = float(sizes.sum() ** 2 / (sizes @ sizes))
        between = float(np.sum(np.bincount(sites, influence) ** 2)) * count / max(count - 1, 1)
        variance, reach = max(variance, between), reach_among(count)
    return reach * math.sqrt(variance)


def observed_over_expected(rows: Rows, risks: Floats) -> Estimate:
    """The events seen over those that `risks` predict. With none seen, it has an upper limit."""
    y, weights = rows.y, rows.each_weight
    observed, expected = float(weights @ y), float(weights @ risks)
    if expected == 0:
        return UNDEFINED
    if observed == 0:
        most = share_of_events(rows).high
        return Estimate(0.0, 0.0, most * float(weights.sum()) / expected)
    ratio = observed / expected
    fitted = np.minimum(ratio * risks, 1)
    # A patient or two, all with the event, are fitted with certainty, which they do not show.
    spared = 1 - np.minimum(fitted, risks)
    by_model = float(weights @ (fitted * spared) * np.mean(weights[y])) / observed**2
    spread = math.exp(_spread(weights * (y - ratio * risks) / observed, rows, by_model))
    return Estimate(ratio, ratio / spread, min(ratio * spread, float(weights.sum()) / expected))


def calibration_intercept(rows: Rows, risks: Floats) -> Estimate:
    """What added to every log odds would make the events expected those seen, in both classes."""
    y, weights, x = rows.y, class_scaled_weights(rows), risk_log_odds(risks)
    level = logit(rows.prevalence)
    shift = brentq(
        lambda each: weights @ (y - expit(x + each)), level - x.max() - 1, level - x.min() + 1
    )
    fitted = expit(x + shift)
    variance = 1 / float(weights @ (fitted * (1 - fitted)))
    half = _spread(weights * (y - fitted) * variance, rows, variance)
    return Estimate(shift, shift - half, shift + half)


def calibration_slope(rows: Rows, risks: Floats) -> Estimate:
    y, weights, x = rows.y, class_scaled_weights(rows), risk_log_odds(risks)
    # Where the classes do not overlap, the likeliest slope is infinite.
    if x[y].min() >= x[~y].max() or x[y].max() <= x[~y].min():
        return UNDEFINED
    intercept, slope = fit_logistic(x, weights * y, weights)
    fitted, design = expit(intercept + slope * x), np.column_stack([np.ones(len(y)), x])
    curvature = (design.T * (weights * fitted * (1 - fitted))) @ design
    covariance = np.linalg.pinv(curvature)
    half = _spread(weights * (y - fitted) * (design @ covariance[1]), rows, covariance[1, 1])
    return Estimate(slope, slope - half, slope + half)
