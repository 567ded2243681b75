"""Held-out scores made ready for choosing a threshold: ranked once, and turned into risks.

They may come from anything that orders patients: a forest, a logistic regression, or a column that
holds a score already in use. Nothing here depends on the threshold.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imbforest_core import progress
from imbforest_core.data.folds import Split, folds_within_reach, make_folds
from imbforest_core.data.rows import Rows
from imbforest_core.errors import DataError
from imbforest_core.metrics.learning import NO_LEARNING, Learning
from imbforest_core.metrics.recalibration import Floats, Recalibration, fit_recalibration
from imbforest_core.models.methods import METHODS
from imbforest_core.text import quoted
from imbforest_core.validation.held_out import HeldOutScores

OWN = "own"
"""The key of scores that are a column of the user's."""
FOLDS = 10
REPEATS = 10
REPEATED_UP_TO_ROWS = 20_000
MAX_LEVELS = 4000


@dataclass(frozen=True, eq=False)
class CountsByLevel:
    """The distinct scores, ascending, and the events and others that reach each.

    `tp` and `fp` have one more entry, 0, for a threshold above every score.
    """

    levels: Floats
    tp: Floats
    fp: Floats

    @classmethod
    def of_counts(cls, levels: Floats, events: Floats, others: Floats) -> "CountsByLevel":
        held = events + others > 0
        tp, fp = (np.append(np.cumsum(side[held][::-1])[::-1], 0.0) for side in (events, others))
        return cls(levels[held], tp, fp)

    def rates(self, q: ArrayLike) -> tuple[Floats, Floats]:
        """The shares of events and of others that score at least `q`."""
        place = np.searchsorted(self.levels, np.asarray(q))
        return self.tp[place] / self.tp[0], self.fp[place] / self.fp[0]


@dataclass(frozen=True, eq=False)
class Cells:
    """Each row's cell, 2 × the place of its score in `levels` + whether it is an event."""

    levels: Floats
    of_row: NDArray[np.intp]
    weights: Floats | None

    @classmethod
    def of(cls, rows: Rows, scores: Floats, most: int | None = None) -> "Cells":
        """Past `most` distinct scores, each is rounded down to a quantile of its own class."""
        y, levels = rows.y, np.unique(scores)
        if most is not None and len(levels) > most:
            marks = np.linspace(0, 1, most // 2)
            ranked = [np.sort(scores[side]) for side in (y, ~y)]
            levels = np.unique([side[(marks * (len(side) - 1)).astype(int)] for side in ranked])
        return cls(levels, 2 * (np.searchsorted(levels, scores, "right") - 1) + y, rows.weights)

    def counts(self, rows: NDArray[np.intp] | slice = slice(None)) -> tuple[Floats, Floats]:
        """The weight of the events and of the others at each level, among `rows`."""
        weights = None if self.weights is None else self.weights[rows]
        counts = np.bincount(self.of_row[rows], weights, minlength=2 * len(self.levels)).astype(
            float
        )
        return counts[1::2], counts[::2]


@dataclass(frozen=True, eq=False)
class CalibratedScores:
    key: str
    """A key of METHODS, or OWN."""
    label: str
    held_out: HeldOutScores
    """Its scores are higher for the event."""
    sign: int
    """−1 where the user's score is lower for the event, and was negated."""
    is_share: bool
    """Whether its scores run from 0 to 1, and so could be mistaken for risks."""
    counts: CountsByLevel
    cells: Cells
    recalibration: Recalibration
    """Fitted to all the rows: the one to apply to new patients."""
    risks: Floats
    """Cross-fitted, each from a curve that never saw its row or group: the ones to judge."""
    seed: int

    @property
    def prevalence(self) -> float:
        return self.recalibration.prevalence

    @cached_property
    def learning(self) -> Learning:
        """A column of the user's learnt nothing from these rows."""
        held_out = self.held_out
        if self.key == OWN:
            return NO_LEARNING
        return Learning.of(held_out.ranked.auc, held_out.per_row, held_out.dataset.X.shape[1])

    @cached_property
    def fold_counts(self) -> Floats:
        """The `cells` of each fold on which a rule is tried, as (fold, events or others, level)."""
        repeats = REPEATS if len(self.held_out.y) <= REPEATED_UP_TO_ROWS else 1
        folds = cross_fitting_folds(self.held_out, repeats, self.seed)
        return np.array([self.cells.counts(test) for _, test in folds])

    @cached_property
    def is_whole(self) -> bool:
        """Whether it is a score in points, such as NEWS, whose cut-off is a whole number too."""
        return self.key == OWN and bool(np.all(self.counts.levels % 1 == 0))


def calibrate_method(
    held_out: HeldOutScores, method: str, seed: int = 0, *, is_judged: bool = True
) -> CalibratedScores:
    """Unless it `is_judged`, its `risks` are NaN, which spares most of the work."""
    return _calibrated(method, METHODS[method].label, held_out, 1, seed, is_judged)


def calibrate_column(
    beside: HeldOutScores, column: str, higher_is_event: bool, seed: int = 0
) -> CalibratedScores:
    """A numeric column of the rows behind `beside`. Rows where it is missing are left out."""
    sign = 1 if higher_is_event else -1
    values = sign * beside.dataset.table[column].to_numpy(np.float64)[beside.rows]
    known = np.isfinite(values)
    y = beside.y[known]
    if min(y.sum(), (~y).sum()) < 2 or np.ptp(values[known]) == 0:
        raise DataError(
            f"{quoted(column)} cannot serve as a score: it needs two different values, and a value "
            f"for at least 2 events and 2 other rows (it has {y.sum():,} and {(~y).sum():,}). "
            "Choose another column."
        )
    source = f"the column {quoted(column)}"
    held_out = replace(beside, scores=values, source=source).take(known)
    return _calibrated(OWN, column, held_out, sign, seed)


def on_rows_of(calibrated: CalibratedScores, other: CalibratedScores) -> CalibratedScores:
    """`calibrated`, recalibrated on only the rows for which `other` has a score."""
    held_out = calibrated.held_out
    kept = np.isin(held_out.rows, other.held_out.rows, kind="table")
    fewer = held_out.take(kept)
    return _calibrated(calibrated.key, calibrated.label, fewer, calibrated.sign, calibrated.seed)


def cross_fitting_folds(held_out: HeldOutScores, repeats: int, seed: int) -> list[Split]:
    """Up to FOLDS folds of rows or whole groups, for each repeat in turn."""
    y, groups = held_out.y, held_out.per_row.groups
    count = folds_within_reach(y, groups, FOLDS)
    return [split for repeat in make_folds(y, groups, count, repeats, seed) for split in repeat]


def _span(scores: Floats) -> tuple[float, float]:
    """Without wild values, beside which all the others would get one risk."""
    from imbforest_core.models.wild import fences  # Late: the first page must not wait for Numba.

    low, high = fences(scores)
    tame = scores[(low <= scores) & (scores <= high)]
    return float(tame.min()), float(tame.max())


def _calibrated(
    key: str, label: str, held_out: HeldOutScores, sign: int, seed: int, is_judged: bool = True
) -> CalibratedScores:
    rows, scores = held_out.per_row, held_out.scores
    exact, cells = Cells.of(rows, scores), Cells.of(rows, scores, MAX_LEVELS)
    low, high = float(exact.levels[0]), float(exact.levels[-1])
    is_share = sign > 0 and low >= 0 and high <= 1
    span = None if is_share else _span(scores)
    folds = cross_fitting_folds(held_out, 1, seed) if is_judged else []
    risks = np.full(len(rows), np.nan)
    for index, (train, test) in enumerate(folds):
        progress.report(index / len(folds))
        curve = fit_recalibration(cells.levels, *cells.counts(train), span)
        risks[test] = curve.risk(scores[test])
    counts = CountsByLevel.of_counts(exact.levels, *exact.counts())
    recalibration = fit_recalibration(cells.levels, *cells.counts(), span)
    return CalibratedScores(
        key, label, held_out, sign, is_share, counts, cells, recalibration, risks, seed
    )
