"""The cumulative risk over time of the patients whom a threshold flags, and of those it clears."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from imbforest_core.data.cohort.follow_up import read_horizon
from imbforest_core.metrics.recalibration import Floats
from imbforest_core.threshold.consequences import Scenario

POINTS = 240
SIDES = ("Flagged", "Cleared")


@dataclass(frozen=True, eq=False)
class RiskOverTime:
    table: pd.DataFrame
    """patients (one of SIDES), time, risk and at_risk. A side that holds nobody has no rows."""
    unit: str
    marks: Floats
    """Round times among those of `table`, from 0 to the horizon."""

    @property
    def at_horizon(self) -> dict[str, float]:
        return self.table.groupby("patients", sort=False)["risk"].last().to_dict()


def risk_over_time(scenario: Scenario, lost_scores: Floats) -> RiskOverTime:
    """The risks use the weights of every other figure, and so end at the PPV and at 1 − NPV.

    The numbers at risk are of real patients, among them the lost, whose scores are given.
    """
    held_out = scenario.calibrated.held_out
    rows, endpoint = held_out.per_row, held_out.dataset.schema.follow_up
    assert rows.follow_up is not None and endpoint is not None
    length, unit = read_horizon(endpoint.worded) or (endpoint.horizon, endpoint.unit)
    marks = _round_times(length)
    shown = np.union1d(np.linspace(0, length, POINTS + 1), marks)
    times = shown / length * endpoint.horizon if endpoint.worded else shown
    own, parts = rows.follow_up.times[rows.follow_up.places], []
    for side, flag in zip(SIDES, (True, False), strict=True):
        if (among := scenario.flagged == flag).any():
            events, weights = among & rows.y, rows.each_weight
            by_time = np.bincount(times.searchsorted(own[events]), weights[events], len(times))
            lost = rows.follow_up.lost_times[(lost_scores >= scenario.q) == flag]
            everyone = np.sort(np.append(own[among], lost))
            risk = by_time.cumsum() / weights[among].sum()
            at_risk = len(everyone) - everyone.searchsorted(times)
            parts.append(
                pd.DataFrame({"patients": side, "time": shown, "risk": risk, "at_risk": at_risk})
            )
    return RiskOverTime(pd.concat(parts, ignore_index=True), unit, marks)


def _round_times(horizon: float) -> Floats:
    """
    >>> _round_times(10).tolist(), _round_times(1095).tolist()
    ([0.0, 2.0, 4.0, 6.0, 8.0, 10.0], [0.0, 200.0, 400.0, 600.0, 800.0, 1095.0])
    """
    steps = 10.0 ** np.floor(np.log10(horizon)) * np.array([0.2, 0.5, 1, 2])
    step = steps[np.argmax(horizon / steps <= 6)]
    return np.append(np.arange(0, horizon - 0.6 * step, step).round(12), horizon)
