"""What a threshold q does to labelled scores. A row is flagged when its score is at least q."""

import math
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from imbforest_core.data.labels import event_mask, is_reordered
from imbforest_core.data.rows import Rows, checked_weights
from imbforest_core.errors import DataError, SettingError
from imbforest_core.text import quoted

_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


def _rate(part: Any, whole: Any) -> Any:
    with np.errstate(invalid="ignore"):
        return np.divide(part, whole)


@dataclass(frozen=True)
class Counts:
    """The confusion counts at one threshold. A rate with nothing to count is NaN.

    The counts are of real patients. The rates go by their weights, if they have any.
    """

    tp: int
    fp: int
    tn: int
    fn: int
    weights: tuple[float, ...] = field(default=(), repr=False)
    """The sum of the weights in each of `cells`."""
    squares: tuple[float, ...] = field(default=(), repr=False)
    """The sum of their squares, from which intervals follow."""

    @classmethod
    def of(cls, rows: Rows, flagged: NDArray[np.bool_]) -> "Counts":
        cell = 2 * rows.y.astype(np.int8) + flagged
        tn, fp, fn, tp = np.bincount(cell, minlength=4).tolist()
        if rows.weights is None:
            return cls(tp, fp, tn, fn)
        sums = (tuple(np.bincount(cell, rows.weights**power, 4).tolist()) for power in (1, 2))
        return cls(tp, fp, tn, fn, *sums)

    @property
    def cells(self) -> tuple[float, ...]:
        """What the rates are made of, as (tn, fp, fn, tp)."""
        return self.weights or (self.tn, self.fp, self.fn, self.tp)

    @property
    def patients(self) -> dict[str, int]:
        return {"tp": self.tp, "fp": self.fp, "tn": self.tn, "fn": self.fn}

    @property
    def tpr(self) -> float:
        _, _, fn, tp = self.cells
        return float(_rate(tp, tp + fn))

    @property
    def tnr(self) -> float:
        tn, fp, _, _ = self.cells
        return float(_rate(tn, tn + fp))

    @property
    def g_mean(self) -> float:
        return math.sqrt(self.tpr * self.tnr)

    @property
    def ppv(self) -> float:
        _, fp, _, tp = self.cells
        return float(_rate(tp, tp + fp))

    @property
    def npv(self) -> float:
        tn, _, fn, _ = self.cells
        return float(_rate(tn, tn + fn))

    @property
    def error_rate(self) -> float:
        _, fp, fn, _ = self.cells
        return float(_rate(fp + fn, sum(self.cells)))


@dataclass(frozen=True, eq=False)
class RankedScores:
    """Each class's scores, ascending. Once they are sorted, a threshold costs a binary search."""

    events: NDArray[np.float64]
    others: NDArray[np.float64]
    weights_below: tuple[NDArray[np.float64], ...] = ()
    """For events and for others, the weight of the lowest 0, 1, 2, ... rows, if weights differ."""

    @classmethod
    def of(
        cls,
        y: ArrayLike,
        scores: ArrayLike,
        pos_label: object = True,
        weights: ArrayLike | None = None,
    ) -> "RankedScores":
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
        if is_reordered(y, scores):
            warnings.warn(
                "The labels and scores have one index in two orders, and were matched by position. "
                "To match them by index, give scores.loc[y.index].",
                stacklevel=3,
            )
        if unusable := int((~np.isfinite(values)).sum()):
            raise DataError(f"{unusable:,} scores are missing or infinite. Leave those rows out.")
        ranked = cls(np.sort(values[is_event]), np.sort(values[~is_event]))
        if (given := checked_weights(weights, len(values))) is not None:
            in_order = (given[side][np.argsort(values[side])] for side in (is_event, ~is_event))
            below = tuple(np.append(0.0, np.cumsum(side)) for side in in_order)
            ranked = replace(ranked, weights_below=below)
        if pos_label is None and ranked.lead_on_guessing < -3:
            event = np.asarray(y, dtype=object)[is_event][0]
            warnings.warn(
                f"The event was taken to be the rarer class, {quoted(event)}, but its rows score "
                "clearly lower than the others. Give its own scores, or set pos_label.",
                stacklevel=3,
            )
        return ranked

    @cached_property
    def _below(self) -> tuple[NDArray, ...]:
        sides = self.events, self.others
        return self.weights_below or tuple(np.arange(len(side) + 1) for side in sides)

    @property
    def prevalence(self) -> float:
        events, others = self._below
        return float(events[-1] / (events[-1] + others[-1]))

    @cached_property
    def auc(self) -> float:
        events, others = self._below
        beaten = np.add(*(others[self.others.searchsorted(self.events, side)] for side in _SIDES))
        return float(_rate(np.diff(events) @ beaten / 2, events[-1] * others[-1]))

    @property
    def lead_on_guessing(self) -> float:
        """How many standard errors (Mann and Whitney's) the AUC lies above one half."""
        events, others = len(self.events), len(self.others)
        return (self.auc - 0.5) * math.sqrt(12 * events * others / (events + others + 1))

    def curve_at(self, thresholds: ArrayLike) -> pd.DataFrame:
        q = np.asarray(thresholds, dtype=np.float64)
        if np.isnan(q).any():
            raise SettingError("A threshold is missing. Give a number.")
        fn, tn = np.searchsorted(self.events, q), np.searchsorted(self.others, q)
        tp, fp = len(self.events) - fn, len(self.others) - tn
        counts = {"q": q, "tp": tp, "fp": fp, "tn": tn, "fn": fn}
        tn, fp, fn, tp = self._weights_at(q)
        tpr, tnr = _rate(tp, self._below[0][-1]), _rate(tn, self._below[1][-1])
        rates = {"tpr": tpr, "tnr": tnr, "g_mean": np.sqrt(tpr * tnr)}
        return pd.DataFrame(counts | rates | {"ppv": _rate(tp, tp + fp), "npv": _rate(tn, tn + fn)})

    def counts_at(self, q: float) -> Counts:
        row = self.curve_at([q]).iloc[0]
        weights = tuple(map(float, self._weights_at(q))) if self.weights_below else ()
        return Counts(int(row.tp), int(row.fp), int(row.tn), int(row.fn), weights)

    def _weights_at(self, q: Any) -> tuple[Any, ...]:
        events, others = self._below
        fn, tn = events[self.events.searchsorted(q)], others[self.others.searchsorted(q)]
        return tn, others[-1] - tn, fn, events[-1] - fn

    def around(self, q: float) -> NDArray[np.float64]:
        """Each class's nearest scores on either side of `q`."""
        sides = [(side, np.searchsorted(side, q)) for side in (self.events, self.others)]
        return np.concatenate([side[max(0, place - 1) : place + 1] for side, place in sides])


def threshold_curve(
    y: ArrayLike,
    scores: ArrayLike,
    pos_label: object = None,
    *,
    sample_weight: ArrayLike | None = None,
) -> pd.DataFrame:
    """Counts and rates at every threshold that makes a difference.

    Parameters
    ----------
    y : array-like
        The true classes.
    scores : array-like
        From any model, on rows that it did not learn from; higher for the event.
    pos_label : optional
        The event. By default it is the rarer class, and there is a warning if the scores clearly
        belong to the other, as `predict_proba(X)[:, 1]` may.
    sample_weight : array-like, optional
        How many patients each row stands for. The rates use it, and the counts stay those of rows.

    Returns
    -------
    DataFrame
        A row for each distinct score, ascending, and a last one for q = inf, which flags nothing.
        The columns are `q`, `tp`, `fp`, `tn`, `fn`, `tpr` (sensitivity), `tnr` (specificity),
        `g_mean`, `ppv` and `npv`. A rate with nothing to count is NaN.

    Examples
    --------
    >>> threshold_curve([0, 0, 0, 1], [0.1, 0.1, 0.4, 0.4])[["q", "tp", "fp", "ppv"]]
         q  tp  fp   ppv
    0  0.1   1   3  0.25
    1  0.4   1   1  0.50
    2  inf   0   0   NaN
    """
    ranked = RankedScores.of(y, scores, pos_label, sample_weight)
    return ranked.curve_at(np.append(np.union1d(ranked.events, ranked.others), np.inf))


def curve_at(y: ArrayLike, scores: ArrayLike, thresholds: ArrayLike) -> pd.DataFrame:
    """The columns of `threshold_curve` at the given thresholds. `y` is true for an event."""
    return RankedScores.of(y, scores).curve_at(thresholds)


def counts_at(y: ArrayLike, scores: ArrayLike, q: float) -> Counts:
    """The confusion counts at `q`. `y` is true for an event.

    >>> counts_at([False, False, True], [0.1, 0.4, 0.4], 0.4)
    Counts(tp=1, fp=1, tn=1, fn=0)
    """
    return RankedScores.of(y, scores).counts_at(q)
