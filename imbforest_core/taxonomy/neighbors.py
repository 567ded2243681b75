"""The space in which the taxonomy measures distance, and exact nearest neighbours in it.

scikit-learn's searches leave ties to chance, and would need a column for every category level.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core import progress
from imbforest_core.blas import one_blas_thread
from imbforest_core.models.columns import holds_numbers
from imbforest_core.models.wild import fences
from imbforest_core.threads import each, run_batches, thread_count

# Two one-hot rows that differ do so in two places.
MISMATCH = 2.0
_BLOCK_ROWS, _BLOCK_CELLS = 256, 30_000_000
_TILE_CELLS = 100_000
"""Pairs that are measured and compared while they are still in the processor's cache."""
_SAMPLE_PER_ROOT = 16
"""A sample of this many times the root of the rows costs about what its shortlists then do."""
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Space:
    """Rows as z-scores and category codes, which stand for one-hot columns."""

    terms: NDArray[np.float64]
    """Numeric columns by rows, and last the sum of their squares."""
    codes: NDArray[np.int32]
    """Categorical columns by rows. Missing is a level of its own."""

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Space":
        numeric, codes = [], []
        for _, column in frame.items():
            if holds_numbers(column):
                numeric.append(column)
            else:
                codes.append(pd.factorize(column, use_na_sentinel=False)[0])
        terms = np.zeros((len(numeric) + 1, len(frame)))
        with progress.stage(0, 0):
            for place, scores in enumerate(each(_z_scores, numeric, len(frame))):
                terms[place] = scores
                terms[-1] += scores**2
        return cls(terms, np.array(codes, dtype=np.int32).reshape(len(codes), len(frame)))

    @property
    def numbers(self) -> NDArray[np.float64]:
        """Rows by numeric columns. A missing value is the column's median."""
        return self.terms[:-1].T

    def take(self, rows: NDArray[np.intp] | slice) -> "Space":
        return Space(self.terms[:, rows], self.codes[:, rows])

    def rough_distances(self, others: "Space") -> NDArray[np.float64]:
        """Squared, and less our own sums of squares. A matrix product is quick, but it rounds."""
        rough = np.column_stack([-2 * self.numbers, np.ones(len(self.numbers))]) @ others.terms
        if len(self.codes):
            mismatches = np.zeros(rough.shape, dtype=np.uint16)
            for ours, theirs in zip(self.codes, others.codes, strict=True):
                mismatches += ours[:, None] != theirs
            rough += MISMATCH * mismatches
        return rough

    def squared_distances(self, row: int, others: NDArray[np.intp]) -> NDArray[np.float64]:
        mismatches = (self.codes[:, others] != self.codes[:, [row]]).sum(axis=0)
        return ((self.numbers[others] - self.numbers[row]) ** 2).sum(axis=1) + MISMATCH * mismatches


def _z_scores(column: pd.Series) -> NDArray[np.float64]:
    values = column.to_numpy(np.float64, na_value=np.nan)
    low, high = fences(values)
    known = np.isfinite(values) & (low <= values) & (values <= high)
    if not known.any() or values[known].min() == values[known].max():
        return np.zeros(len(values))
    filled = np.where(known, values, np.median(values[known]))
    filled /= np.abs(filled).max()  # Squares of very large or small values would leave the range.
    return (filled - filled.mean()) / filled.std()


def nearest(
    space: Space,
    rows: NDArray[np.intp],
    classes: NDArray[np.integer],
    k: int,
    groups: NDArray[np.integer] | None,
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """For each of `rows`, the positions and distances of the `k` nearest outside its group."""
    own_rows = np.arange(len(classes)) if groups is None else groups
    # Of identical rows only the first few can be chosen, so the rest are merely counted.
    kinds = _identical_rows(space, classes)
    copies = np.bincount(kinds)
    needed = k + np.bincount(own_rows).max()
    searched = np.flatnonzero(pd.Series(kinds).groupby(kinds).cumcount() < needed)
    is_thinned = len(searched) < len(kinds)
    pool, pool_groups = space.take(searched) if is_thinned else space, own_rows[searched]
    positions = np.empty((len(rows), k), dtype=np.intp)
    distances = np.empty((len(rows), k))
    block_rows = min(_BLOCK_ROWS, 1 + _BLOCK_CELLS // len(searched))
    for start in range(0, len(rows), block_rows):
        block = rows[start : start + block_rows]
        with progress.stage(start / len(rows), (start + len(block)) / len(rows)):
            near = _shortlists(space.take(block), own_rows[block], pool, pool_groups, k)
        for place, row in enumerate(block, start):
            shortlist = searched[np.flatnonzero(near[place - start])]
            shortlist = shortlist[own_rows[shortlist] != own_rows[row]]
            stands_for = np.ones(len(shortlist), np.intp)
            if is_thinned:
                own = kinds[[row] if groups is None else groups == groups[row]]
                stands_for = _rows_stood_for(kinds[shortlist], copies, own)
            squared = space.squared_distances(row, shortlist)
            chosen = _choose(squared, classes[shortlist] != classes[row], stands_for, k)
            positions[place], distances[place] = shortlist[chosen], np.sqrt(squared[chosen])
        del near  # Before the next is made.
    return positions, distances


@one_blas_thread()
def _shortlists(
    block: Space, own: NDArray[np.integer], pool: Space, groups: NDArray[np.integer], k: int
) -> NDArray[np.bool_]:
    """For each row of `block`, the rows of `pool` that may be its nearest outside its `own` group.

    The k nearest of a sample are no nearer than those of all. Still, each pair is looked at: among
    30 columns a k-d tree rules out so few rows that it is a hundred times slower.
    """
    count = len(groups)
    size = min(count, max(k, _SAMPLE_PER_ROOT * math.isqrt(count)))
    sample = np.random.default_rng(0).choice(count, size, replace=False)
    rough = block.rough_distances(pool.take(sample))
    rough[own[:, None] == groups[sample]] = np.inf
    # The k-th of the least of a few parts is hardly further, and far quicker to find.
    least = np.minimum.reduceat(rough, np.arange(0, size, max(1, size // (4 * k))), axis=1)
    kth = np.sort(least)[:, [k - 1]]
    reach = kth + 4 * _ROUNDING * (1 + block.terms[-1, :, None] + np.abs(kth))
    near, width = np.empty((len(own), count), bool), _TILE_CELLS // len(own)

    def compare(batch: slice) -> None:
        for first in range(batch.start, batch.stop, width):
            tile = slice(first, min(first + width, batch.stop))
            np.less_equal(block.rough_distances(pool.take(tile)), reach, out=near[:, tile])

    columns = len(pool.terms) + len(pool.codes)
    run_batches(compare, count, len(own) * (1 + columns / 30), thread_count(-1))
    return near


def _identical_rows(space: Space, classes: NDArray[np.integer]) -> NDArray[np.intp]:
    """A number for each row, which rows share if their values and their class are the same."""
    kinds = pd.factorize(classes)[0]
    for column in (*space.numbers.T, *space.codes):
        places, distinct = pd.factorize(column)
        kinds = pd.factorize(kinds * len(distinct) + places)[0]
        if kinds.max() == len(kinds) - 1:
            break
    return np.asarray(kinds, np.intp)


def _rows_stood_for(
    kinds: NDArray[np.intp], copies: NDArray[np.intp], own: NDArray[np.intp]
) -> NDArray[np.intp]:
    """The first of each kind stands for all its `copies`, less those in the row's `own` group."""
    present, first = np.unique(kinds, return_index=True)
    own, counts = np.sort(own), np.zeros(len(kinds), np.intp)
    counts[first] = copies[present] - (
        own.searchsorted(present, "right") - own.searchsorted(present)
    )
    return counts


def _choose(
    squared: NDArray[np.float64], is_other: NDArray[np.bool_], stands_for: NDArray[np.intp], k: int
) -> NDArray[np.intp]:
    """The `k` nearest. Rows tied for the last places share them in proportion to their classes.

    Taking the first of them would make the types depend on how the file happens to be sorted.
    """
    kth = np.partition(squared, k - 1)[k - 1]
    tied = np.abs(squared - kth) <= _ROUNDING * kth
    nearer = np.flatnonzero((squared < kth) & ~tied)
    others, alike = np.flatnonzero(tied & is_other), np.flatnonzero(tied & ~is_other)
    places, rivals = k - len(nearer), stands_for[tied].sum()
    # A half rounds up.
    for_others = (2 * places * stands_for[others].sum() + rivals) // (2 * rivals)
    chosen = np.concatenate([nearer, alike[: places - for_others], others[:for_others]])
    return chosen[np.argsort(squared[chosen], kind="stable")]
