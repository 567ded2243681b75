"""The space in which the taxonomy measures distance, and exact nearest neighbours in it.

scikit-learn's searches leave ties to chance, and would need a column for every category level.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core import progress
from imbforest_core.models.columns import holds_numbers
from imbforest_core.models.wild import fences

# Two one-hot rows that differ do so in two places.
MISMATCH = 2.0
_BLOCK_CELLS = 8_000_000
_SAMPLE_ROWS = 1000
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Space:
    """Rows as z-scores and category codes, which stand for one-hot columns."""

    numbers: NDArray[np.float64]
    """Rows by numeric columns. A missing value is the column's median."""
    codes: NDArray[np.int32]
    """Categorical columns by rows. Missing is a level of its own."""

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Space":
        numbers, codes = [], []
        for _, column in frame.items():
            if holds_numbers(column):
                numbers.append(_z_scores(column.to_numpy(np.float64, na_value=np.nan)))
            else:
                codes.append(pd.factorize(column, use_na_sentinel=False)[0])
        return cls(
            np.array(numbers, dtype=np.float64).reshape(len(numbers), len(frame)).T,
            np.array(codes, dtype=np.int32).reshape(len(codes), len(frame)),
        )

    def squared_distances(self, row: int, others: NDArray[np.intp]) -> NDArray[np.float64]:
        mismatches = (self.codes[:, others] != self.codes[:, [row]]).sum(axis=0)
        return ((self.numbers[others] - self.numbers[row]) ** 2).sum(axis=1) + MISMATCH * mismatches


def _z_scores(values: NDArray[np.float64]) -> NDArray[np.float64]:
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
    pool = Space(space.numbers[searched], space.codes[:, searched]) if is_thinned else space
    norms, pool_groups = np.einsum("ij,ij->i", pool.numbers, pool.numbers), own_rows[searched]
    positions = np.empty((len(rows), k), dtype=np.intp)
    distances = np.empty((len(rows), k))
    block_rows = max(1, _BLOCK_CELLS // len(norms))
    products = np.empty((min(block_rows, len(rows)), len(norms)))
    for start in range(0, len(rows), block_rows):
        progress.report(start / len(rows))
        block = rows[start : start + block_rows]
        # A matrix product shortlists quickly but rounds, so the shortlist is measured again.
        rough = np.matmul(-2 * space.numbers[block], pool.numbers.T, out=products[: len(block)])
        rough += norms
        if len(space.codes):
            mismatches = np.zeros(rough.shape, dtype=np.uint16)
            for column, pool_column in zip(space.codes, pool.codes, strict=True):
                mismatches += column[block, None] != pool_column
            rough += MISMATCH * mismatches
        for place, (row, line) in enumerate(zip(block, rough, strict=True), start):
            norm = space.numbers[row] @ space.numbers[row]
            shortlist = searched[_shortlist(line, norm, pool_groups, own_rows[row], k)]
            stands_for = np.ones(len(shortlist), np.intp)
            if is_thinned:
                own = kinds[[row] if groups is None else groups == groups[row]]
                stands_for = _rows_stood_for(kinds[shortlist], copies, own)
            squared = space.squared_distances(row, shortlist)
            chosen = _choose(squared, classes[shortlist] != classes[row], stands_for, k)
            positions[place], distances[place] = shortlist[chosen], np.sqrt(squared[chosen])
    return positions, distances


def _shortlist(
    rough: NDArray[np.float64], norm: float, groups: NDArray[np.integer], own: int, k: int
) -> NDArray[np.intp]:
    """The places outside the `own` group that could be among the `k` nearest, given rounding."""

    def reach(places: NDArray[np.intp]) -> float:
        found = np.append(rough[places[groups[places] != own]], np.full(k, np.inf))
        kth = np.partition(found, k - 1)[k - 1]
        return float(kth + 4 * _ROUNDING * (1 + norm + abs(kth)))

    # The k nearest of a sample are no nearer than those of all, so few rows need ranking.
    near = np.flatnonzero(rough <= reach(np.arange(0, len(rough), 1 + len(rough) // _SAMPLE_ROWS)))
    return near[(rough[near] <= reach(near)) & (groups[near] != own)]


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
