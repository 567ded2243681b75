"""A stratified bootstrap of rows or groups, drawn once so that every method's draws are paired.

Resampling alone cannot show what never happened: 10 events found of 10 would give 100% to 100%. So
each class gets one more patient, the *next* one, of a random (exponential) weight. Every resample
is measured twice: once with that patient judged rightly, and once wrongly. For a share this comes
close to the mid-p interval, and its effect fades as the rows grow.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from imbforest_core.data.checks import FEW_GROUPS
from imbforest_core.data.labels import Indices, stratified_units
from imbforest_core.data.rows import Rows

RESAMPLES = 1000
CONFIDENCE = 0.95
TAILS = ((1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2)
MAX_BLOCKS = 10_000
FEW_SITES = 20
FEWEST_FOR_A_VERDICT = 10
"""Rows, or groups, of the rarest class. A bootstrap of fewer is far too sure of itself."""
TOO_FEW = f"fewer than {FEWEST_FOR_A_VERDICT} independent cases of the rarest class"
LUCK = 1.5
"""How many times its interval's lower arm a figure must lie above guessing. That is about three
standard errors, since it is the best of several and its folds learnt from each other."""
LUCK_OF_THE_BEST = 1.2
"""The same for an interval that already allows for the learning."""
_CHUNK_VALUES = 2_000_000

Draws = NDArray[np.float64]
"""A measure on the rows as they are, then on each resample, then on each resample's twin."""
Measures = dict[Hashable, Draws]


def supports_a_verdict(rows: Rows) -> bool:
    """Whether an interval on these rows may be used to call a difference clear."""
    strata = stratified_units(rows.y, rows.groups)[1]
    return bool((strata == 0).sum() >= FEWEST_FOR_A_VERDICT)


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval; NaN where undefined."""

    value: float
    low: float
    high: float

    @classmethod
    def from_draws(cls, draws: Draws) -> "Estimate":
        defined = draws[1:][~np.isnan(draws[1:])]
        if np.isnan(draws[0]) or not len(defined):
            return cls(float(draws[0]), np.nan, np.nan)
        low, high = np.quantile(defined, TAILS)
        return cls(float(draws[0]), float(min(low, draws[0])), float(max(high, draws[0])))

    @classmethod
    def of_difference(cls, first: Draws, second: Draws) -> "Estimate":
        """`first` minus `second`, both measured with the same `Bootstrap`."""
        return cls.from_draws(difference(first, second))

    def moved(self, rising: Callable[[NDArray[np.float64]], NDArray[np.float64]]) -> "Estimate":
        """The value and both limits, taken through a function that keeps their order."""
        return Estimate(*rising(np.array([self.value, self.low, self.high])).tolist())

    def as_columns(self, name: str) -> dict[str, float]:
        """
        >>> Estimate(0.8, 0.7, 0.9).as_columns("auc")
        {'auc': 0.8, 'auc_low': 0.7, 'auc_high': 0.9}
        """
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def excludes(self, value: float) -> bool:
        return self.low > value or self.high < value

    def beats(self, guess: float, luck: float = LUCK) -> bool:
        return self.value - luck * (self.value - self.low) > guess


def difference(first: Draws, second: Draws) -> Draws:
    """The draws of `first` minus `second`, along the last axis.

    Two methods that agree on every row so far may still differ on the next, so each resample of
    the one is set against its twin in the other.
    """
    if first is second:
        return first - second
    value, resamples, twins = np.split(second, [1, (second.shape[-1] + 1) // 2], axis=-1)
    return first - np.concatenate([value, twins, resamples], axis=-1)


@dataclass(frozen=True)
class NextPatient:
    """The cells in which one more patient of a class would fall, at best and at worst."""

    best: int
    worst: int
    rows: float = 1.0
    turns: float = 1.0
    """The share of resamples in whose twin this patient has the opposite fate."""


class Bootstrap:
    """Resamples of the rows, or of whole groups, within each class.

    A class of more than `MAX_BLOCKS` units is first dealt at random into that many blocks, which
    are then resampled. Sums over random blocks vary as sums over their units do, and the cost of
    drawing stops growing with the table.

    A handful of groups, such as hospitals, has too few resamples to show the luck of its rows, and
    one group has none. So with fewer than `FEW_GROUPS`, each group's rows are resampled as well.

    Named sites are resampled whole in the same way, and with fewer than `FEW_SITES`, so are the
    patients within each.
    """

    def __init__(self, rows: Rows, seed: int = 0) -> None:
        self.rows, y, sites, self._seed = rows, rows.y, rows.site_codes, seed
        groups, few = (rows.groups, FEW_GROUPS) if sites is None else (sites, FEW_SITES)
        units, strata = stratified_units(y, groups)
        dealt, self._weights, rng = _first_resamples(_sizes(strata), MAX_BLOCKS, seed)
        self._block_of_row = _blocks(strata, dealt)[units]
        self._strata, self._stratum_of_row = np.bincount(strata), strata[units]
        if groups is not None and len(strata) < few:
            patients = None if sites is None or rows.groups is None else rows.groups * few + units
            members, classes = stratified_units(y, patients)
            within = classes * len(strata) + units[np.unique(members, return_index=True)[1]]
            dealt, weights = _resample(_sizes(within), MAX_BLOCKS // len(strata), deepcopy(rng))
            block_of_row = _blocks(within, dealt)[members]
            a_row_of_each = np.unique(block_of_row, return_index=True)[1]
            self._weights = weights * self._weights[self._block_of_row[a_row_of_each]]
            self._block_of_row = block_of_row

    def rows_per_patient(self, among: NDArray[np.bool_], values: NDArray) -> float:
        """The weight of the rows `among` that tells as much about the mean of `values` as one."""
        if not among.any() or (self.rows.groups is None and self.rows.weights is None):
            return 1.0
        weights = self.rows.each_weight[among]
        typical = float(np.average(weights, weights=weights))
        if self.rows.groups is None:
            return typical
        residuals = values[among] - np.average(values[among], weights=weights)
        if np.ptp(residuals) == 0:
            # Nothing varies, so assume the worst: that a group's rows always agree.
            residuals = np.ones(len(residuals))
        residuals = weights * residuals
        between_groups = np.sum(np.bincount(self.rows.groups[among], residuals) ** 2)
        return typical * max(1.0, float(between_groups / (residuals @ residuals)))

    def measure(
        self,
        cells: NDArray[np.integer],
        cell_count: int,
        statistic: Callable[[NDArray[np.float64]], Mapping[Hashable, Draws]],
        next_patients: Sequence[NextPatient] = (),
    ) -> Measures:
        """The draws of measures that depend only on the weight of the rows in each cell.

        `cells` gives each row's cell. `statistic` gets counts shaped (cell, resample), and may
        divide by zero to say that a measure is undefined. An interval needs `next_patients`, one
        for each class; without them the draws are the bare resamples, with no twins.
        """
        # Each stratum is counted apart, so that its size scales a few counts and not every block.
        shape = len(self._strata) * cell_count, len(self._weights)
        places = self._stratum_of_row * cell_count + cells, self._block_of_row
        # Whole numbers of half the width are summed in half the time, to the same totals.
        kind = np.int32 if self.rows.weights is None else np.float64
        membership = csr_array((self.rows.each_weight.astype(kind), places), shape=shape)
        sizes, weights, *fates = self._luck(next_patients)
        # The counts are copied several times over, and the blocks' weights only once.
        width = max(1, _CHUNK_VALUES // max(shape[0], shape[1] * membership.dtype.itemsize // 16))
        chunks: list[Mapping[Hashable, Draws]] = []
        twins: list[Mapping[Hashable, Draws]] = []
        with np.errstate(invalid="ignore", divide="ignore"):
            for start in range(0, 1 + RESAMPLES, width):
                part = slice(start, start + width)
                drawn = (membership @ self._weights[:, part].astype(kind)).astype(float)
                by_stratum = drawn.reshape(len(sizes), cell_count, -1)
                if not next_patients:
                    chunks.append(statistic(by_stratum.sum(axis=0)))
                    continue
                counts = np.einsum("scr,sr->cr", by_stratum, sizes[:, part])
                for found, is_best in zip((chunks, twins), fates, strict=True):
                    more = _with(counts, next_patients, weights[:, part], is_best[:, part])
                    found.append(statistic(more))
        draws = {
            name: np.concatenate([each[name] for each in chunks + twins]) for name in chunks[0]
        }
        # The rows as they are have no twin.
        return {n: np.delete(d, 1 + RESAMPLES) for n, d in draws.items()} if twins else draws

    def _luck(self, patients: Sequence[NextPatient]) -> tuple[NDArray, ...]:
        """By resample: each stratum's relative size, and each next patient's weight and two fates.

        Another sample would hold another number of events, which moves precision though not rates.
        """
        rng = np.random.default_rng([self._seed, 1])
        units = np.maximum(self._strata, 1)[:, None]
        sizes = rng.gamma(units, 1 / units, (len(units), 1 + RESAMPLES))
        weights = rng.exponential(size=(len(patients), 1 + RESAMPLES))
        sizes[:, 0], weights[:, 0] = 1, 0
        is_best = rng.random(weights.shape) < 0.5
        turns = rng.random(weights.shape) < np.array([each.turns for each in patients])[:, None]
        return sizes, weights, is_best, is_best ^ turns


def _with(
    counts: Draws, patients: Sequence[NextPatient], weights: Draws, is_best: NDArray[np.bool_]
) -> Draws:
    counts = counts.copy()
    for patient, weight, lucky in zip(patients, weights, is_best, strict=True):
        counts[patient.best] += patient.rows * weight * lucky
        counts[patient.worst] += patient.rows * weight * ~lucky
    return counts


def _sizes(strata: Indices) -> tuple[int, ...]:
    return tuple(np.unique(strata, return_counts=True)[1].tolist())


def _blocks(strata: Indices, dealt: Indices) -> Indices:
    """Each unit's block, from those `dealt` to the units of one stratum after another."""
    blocks = np.empty_like(strata)
    blocks[np.argsort(strata, kind="stable")] = dealt
    return blocks


@lru_cache(maxsize=4)
def _first_resamples(
    sizes: tuple[int, ...], most_blocks: int, seed: int
) -> tuple[Indices, NDArray[np.uint8], np.random.Generator]:
    """Kept, since a page resamples the same rows at every move of q. They owe nothing to data."""
    rng = np.random.default_rng(seed)
    return *_resample(sizes, most_blocks, rng), rng


def _resample(
    sizes: tuple[int, ...], most_blocks: int, rng: np.random.Generator
) -> tuple[Indices, NDArray[np.uint8]]:
    """The units' blocks, and the times each is drawn as (block, resample); first, once each."""
    dealt: list[Indices] = []
    weights: list[NDArray[np.uint8]] = []
    for size in sizes:
        blocks, first = min(size, most_blocks), sum(part.shape[1] for part in weights)
        dealt.append(first + np.argsort(rng.permutation(size)) % blocks)
        times_drawn = np.ones((1 + RESAMPLES, blocks), dtype=np.uint8)
        for batch in np.array_split(times_drawn[1:], 1 + blocks // 50):
            drawn = rng.integers(blocks, size=batch.shape) + blocks * np.arange(len(batch))[:, None]
            batch[:] = np.bincount(drawn.ravel(), minlength=batch.size).reshape(batch.shape)
        weights.append(times_drawn)
    return np.concatenate(dealt), np.ascontiguousarray(np.hstack(weights).T)


def mean_of_repeats(repeats: Sequence[Measures]) -> Measures:
    """Each draw's mean over the repeats in which it is defined."""
    means = {}
    for name in repeats[0]:
        draws = np.ma.masked_invalid([repeat[name] for repeat in repeats])
        means[name] = draws.mean(axis=0).filled(np.nan)
    return means
