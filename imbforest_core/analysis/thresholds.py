"""What a threshold q does to labelled scores. A row is flagged when its score is at least q."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from imbforest_core.analysis.labels import event_mask
from imbforest_core.errors import DataError, SettingError


def _rate(part: Any, whole: Any) -> Any:
    with np.errstate(invalid="ignore"):
        return np.divide(part, whole)


@dataclass(frozen=True)
class Counts:
    """The confusion counts at one threshold. A rate with nothing to count is NaN."""

    tp: int
    fp: int
    tn: int
    fn: int

    @property
    def tpr(self) -> float:
        return float(_rate(self.tp, self.tp + self.fn))

    @property
    def tnr(self) -> float:
        return float(_rate(self.tn, self.tn + self.fp))

    @property
    def g_mean(self) -> float:
        return math.sqrt(self.tpr * self.tnr)

    @property
    def ppv(self) -> float:
        return float(_rate(self.tp, self.tp + self.fp))

    @property
    def npv(self) -> float:
        return float(_rate(self.tn, self.tn + self.fn))

    @property
    def error_rate(self) -> float:
        return float(_rate(self.fp + self.fn, self.tp + self.fp + self.tn + self.fn))


def _checked(
    y: ArrayLike, scores: ArrayLike, pos_label: object
) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    is_event = event_mask(y, pos_label)
    try:
        values = np.asarray(scores, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise DataError("The scores must be numbers, higher for the event.") from error
    if values.shape != is_event.shape:
        raise DataError(
            f"There are {len(is_event):,} labels but the scores have shape {values.shape}. "
            "Give one score per row: the event's."
        )
    if unusable := int((~np.isfinite(values)).sum()):
        raise DataError(f"{unusable:,} scores are missing or infinite. Leave those rows out.")
    return is_event, values


def _curve(
    is_event: NDArray[np.bool_], scores: NDArray[np.float64], thresholds: ArrayLike
) -> pd.DataFrame:
    q = np.asarray(thresholds, dtype=np.float64)
    events, others = np.sort(scores[is_event]), np.sort(scores[~is_event])
    fn, tn = np.searchsorted(events, q), np.searchsorted(others, q)
    tp, fp = len(events) - fn, len(others) - tn
    tpr, tnr = _rate(tp, len(events)), _rate(tn, len(others))
    counts = {"q": q, "tp": tp, "fp": fp, "tn": tn, "fn": fn}
    rates = {"tpr": tpr, "tnr": tnr, "g_mean": np.sqrt(tpr * tnr)}
    return pd.DataFrame(counts | rates | {"ppv": _rate(tp, tp + fp), "npv": _rate(tn, tn + fn)})


def threshold_curve(y: ArrayLike, scores: ArrayLike, pos_label: object = None) -> pd.DataFrame:
    """Counts and rates at every threshold that makes a difference.

    There is a row for each distinct score, ascending, and a last one for q = inf, which flags
    nothing. The columns are q, tp, fp, tn, fn, tpr, tnr, g_mean, ppv and npv; a rate with nothing
    to count is NaN. The event is `pos_label`, by default the rarer class.

    >>> threshold_curve([0, 0, 0, 1], [0.1, 0.1, 0.4, 0.4])[["q", "tp", "fp", "ppv"]]
         q  tp  fp   ppv
    0  0.1   1   3  0.25
    1  0.4   1   1  0.50
    2  inf   0   0   NaN
    """
    is_event, values = _checked(y, scores, pos_label)
    return _curve(is_event, values, np.append(np.unique(values), np.inf))


def curve_at(y: ArrayLike, scores: ArrayLike, thresholds: ArrayLike) -> pd.DataFrame:
    """The columns of `threshold_curve` at the given thresholds. `y` is true for an event."""
    if np.isnan(np.asarray(thresholds, dtype=np.float64)).any():
        raise SettingError("A threshold is missing. Give a number.")
    return _curve(*_checked(y, scores, True), thresholds)


def counts_at(y: ArrayLike, scores: ArrayLike, q: float) -> Counts:
    """The confusion counts at `q`. `y` is true for an event.

    >>> counts_at([False, False, True], [0.1, 0.4, 0.4], 0.4)
    Counts(tp=1, fp=1, tn=1, fn=0)
    """
    row = curve_at(y, scores, [q]).iloc[0]
    return Counts(int(row.tp), int(row.fp), int(row.tn), int(row.fn))
