"""The smooth calibration curve with its band, and how the risks are spread beneath it."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from imbforest_core.data.rows import Rows
from imbforest_core.metrics.intervals import Z
from imbforest_core.metrics.recalibration import Floats
from imbforest_core.models.linear.solving import newton
from imbforest_core.models.linear.splines import Spline

FEWEST_EVENTS, EVENTS_FOR_FOUR_KNOTS = 20, 100
POINTS, SPREAD_BINS = 60, 50
_STEADYING = 1e-3
"""A ridge too slight to show, which keeps the curve finite where the classes do not overlap."""


def risk_log_odds(risks: Floats) -> Floats:
    """A risk of 0 or 1 goes just beyond the most extreme of the others."""
    inside = risks[(risks > 0) & (risks < 1)]
    edge = max(np.minimum(inside, 1 - inside).min(initial=0.5) / 2, 1e-12)
    return logit(np.clip(risks, edge, 1 - edge))


def class_scaled_weights(rows: Rows) -> Floats:
    """On this scale, the variance that a fit implies is no more than the true one."""
    weights = rows.each_weight
    return weights / min(weights[rows.y].mean(), weights[~rows.y].mean())


def smooth_curve(rows: Rows, risks: Floats) -> pd.DataFrame | None:
    """`predicted`, `observed`, `low` and `high`, by a logistic spline on the risk's log odds.

    None if the events or the distinct risks are too few. Half of the say in where the knots lie
    goes to the events, or a rare event would have them all at risks too low to act on.
    """
    y, x, marks = rows.y, risk_log_odds(risks), np.linspace(0, 1, 201)
    fewer = min(y.sum(), (~y).sum())
    typical = np.concatenate([np.quantile(x[side], marks, method="nearest") for side in (y, ~y)])
    spline = Spline.learn(typical, 4 if fewer >= EVENTS_FOR_FOUR_KNOTS else 3)
    if spline is None or fewer < FEWEST_EVENTS:
        return None
    first, last = np.sqrt(expit(np.quantile(typical, [0.005, 0.995])))
    predicted = np.linspace(first, last, POINTS) ** 2
    design, along = (np.insert(spline.at(at), 0, 1, axis=1) for at in (x, risk_log_odds(predicted)))
    weights = class_scaled_weights(rows)
    solution = newton(design, y, _STEADYING, weights=weights)
    reach = along @ solution.covariance()
    pulls = design * (weights * (y - expit(design @ solution.coefficients)))[:, None]

    def sandwich(parts: Floats) -> Floats:
        return np.einsum("ij,jk,ik->i", reach, parts.T @ parts, reach)

    variance = np.maximum(own := sandwich(pulls), np.sum(reach * along, axis=1))
    if rows.groups is not None:
        variance *= np.maximum(
            1, sandwich(pd.DataFrame(pulls).groupby(rows.groups).sum().to_numpy()) / own
        )
    middle, half = along @ solution.coefficients, Z * np.sqrt(variance)
    bounds = {"low": expit(middle - half), "high": expit(middle + half)}
    return pd.DataFrame({"predicted": predicted, "observed": expit(middle)} | bounds)


def risk_spread(rows: Rows, risks: Floats) -> pd.DataFrame:
    """The shares of the `events` and of the `others` in even steps of the risk's square root."""
    edges = np.linspace(0, np.sqrt(risks.max()) or 1, SPREAD_BINS + 1)
    spread = {"risk_from": edges[:-1] ** 2, "risk_to": edges[1:] ** 2}
    for name, side in (("events", rows.y), ("others", ~rows.y)):
        weights = rows.each_weight[side]
        spread[name] = np.histogram(np.sqrt(risks[side]), edges, weights=weights / weights.sum())[0]
    return pd.DataFrame(spread)
