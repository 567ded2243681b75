"""Each column as small integers, made once for the whole forest, for the split search to tally."""

from typing import NamedTuple

import numpy as np

from imbforest_core.trees.compiling import Array, helper, kernel
from imbforest_core.trees.threads import run_batches

MAX_BINS = 4096
"""A column's tallies then fit the fastest cache, and two levels of 64 bits can index them."""
MISSING = MAX_BINS
SORT_STEPS = 20


class CodedTable(NamedTuple):
    """Training rows. Both matrices are (columns, rows), so that a column is contiguous."""

    values: Array
    """float64; a category is its level's number; NaN is missing."""
    codes: Array
    """uint16 bins in the order of the values, or MISSING."""
    bins: Array
    """How many bins each column has."""
    is_category: Array
    is_event: Array


def code_table(
    values: Array, levels: Array, is_event: Array, *, merge_runs: bool, threads: int
) -> CodedTable:
    """Code `values`; `levels` counts each column's categories, and is 0 for a numeric one.

    `merge_runs` gives neighbouring bins that hold no event one code. When leaves may hold a single
    row, the best cut always lies beside an event (Fayyad and Irani, 1992), so this changes no
    tree. It only shrinks the search, to at most 2 N₁ + 1 bins however many rows there are.
    """
    columns, rows = values.shape
    codes = np.empty(values.shape, np.uint16)
    bins = levels.astype(np.int64)
    is_category = levels > 0

    def code(batch: slice) -> None:
        order = np.argsort(values[batch], axis=1)
        _code_columns(
            values[batch], order, is_category[batch], is_event, merge_runs,
            codes[batch], bins[batch], np.empty(MAX_BINS + 1, np.uint16),
        )  # fmt: skip

    run_batches(code, columns, rows * SORT_STEPS, threads)
    return CodedTable(values, codes, bins, is_category, is_event)


@kernel
def _code_columns(
    values: Array,
    order: Array,
    is_category: Array,
    is_event: Array,
    merge_runs: bool,
    codes: Array,
    bins: Array,
    spare: Array,
) -> None:
    for column in range(len(values)):
        if is_category[column]:
            for row in range(values.shape[1]):
                level = values[column, row]
                codes[column, row] = int(level) if level == level else MISSING
            continue
        bins[column] = _rank(values[column], order[column], codes[column])
        if merge_runs:
            bins[column] = _merge_runs(codes[column], bins[column], is_event, spare)


@helper
def _rank(values: Array, order: Array, codes: Array) -> int:
    """Give each distinct value its own bin or, past MAX_BINS of them, share the bins.

    Shared bins end on a cosine curve: single values in both tails, where a rare class is most
    often found, and 1.6 times the average width in the middle.
    """
    distinct, previous = 0, np.nan
    for row in order:
        value = values[row]
        distinct += (value != previous) & (value == value)
        previous = value

    code, seen, bin_end, edge, previous = -1, 0, 0.0, 0, np.nan
    for row in order:
        value = values[row]
        if value != value:
            codes[row] = MISSING
            continue
        if value != previous:
            if distinct <= MAX_BINS:
                code += 1
            elif seen >= bin_end:
                code += 1
                while bin_end <= seen:
                    edge += 1
                    bin_end = distinct * (1 - np.cos(np.pi * edge / MAX_BINS)) / 2
            seen += 1
            previous = value
        codes[row] = code
    return code + 1


@helper
def _merge_runs(codes: Array, bins: int, is_event: Array, merged: Array) -> int:
    """Recode so that bins with events `. . E . . . E E .` become `0 0 1 2 2 2 3 4 5`."""
    for code in range(bins):
        merged[code] = 0
    for row in range(len(codes)):
        if is_event[row]:
            merged[codes[row]] = 1
    count, after_event = 0, True
    for code in range(bins):
        has_event = merged[code] == 1
        count += has_event | after_event
        merged[code] = count - 1
        after_event = has_event
    merged[MISSING] = MISSING
    for row in range(len(codes)):
        codes[row] = merged[codes[row]]
    return count
