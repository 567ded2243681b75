"""Each column as small integers, made once for the whole forest, for the split search to tally."""

from typing import NamedTuple

import numpy as np

from imbforest_core.threads import run_batches
from imbforest_core.trees.compiling import Array, Word, helper, kernel, signed, unsigned

MAX_BINS = 4096
"""A column's tallies then fit the fastest cache, and two levels of 64 bits can index them."""
MISSING = MAX_BINS
MAX_BANDS = 63
"""A band is a run of bins. Tallies of bands are small enough to keep for every column at once."""
MISSING_BAND = MAX_BANDS
WORD_COLUMNS = 8
SEARCH_STEPS = 20
SEARCH_ROWS = 2048
TELLING_EVENTS = 3
"""Blanks that hold fewer events, and would at the prevalence, say nothing of risk: by the rule
of three, even finding none among them could be chance."""
COLUMN = np.dtype(
    [
        ("bins", "i4"),
        ("is_category", "?"),
        # Whether it has enough blanks to learn their meaning from.
        ("blanks_tell", "?"),
        # Each band's first bin, and then the number of bins.
        ("band_starts", "u2", (MAX_BANDS + 1,)),
    ],
    align=True,
)


class CodedTable(NamedTuple):
    """Training rows."""

    values: Array
    """(columns, rows) of float64; a category is its level's number; NaN is missing."""
    codes: Array
    """(columns, rows) of uint16: bins in the order of the values, or MISSING."""
    bands: Array
    """(rows, words) of uint64, a byte for each column, so that one read brings all of a row."""
    spans: Array
    """(columns, bins, 2): each bin's least and greatest value."""
    columns: Array
    """A COLUMN for each."""
    is_event: Array
    real_rows: int
    """Any rows after these are synthetic. They shape the trees, but are no part of their cover."""


def code_table(
    values: Array,
    levels: Array,
    is_event: Array,
    *,
    beside_events: bool,
    threads: int,
    synthetic_rows: int = 0,
) -> CodedTable:
    """Code `values`; `levels` counts each column's categories, and is 0 for a numeric one.

    When a leaf may hold a single row, the best cut never lies inside a run of values that belong
    to one class (Fayyad and Irani, 1992). `beside_events` says so: then each run is one bin. The
    trees are those of an exact search, from at most 2 N₁ + 1 bins however many rows there are.
    """
    count, rows = values.shape
    codes, bands = np.empty(values.shape, np.uint16), np.empty(values.shape, np.uint8)
    spans, columns = np.empty((count, min(rows, MAX_BINS), 2)), np.zeros(count, COLUMN)
    columns["bins"], columns["is_category"] = levels, levels > 0
    events = np.flatnonzero(is_event if beside_events else [])

    def code(batch: slice) -> None:
        scratch = np.empty(rows), np.empty(MAX_BINS), np.empty(MISSING + 1, np.uint8)
        width = max(1, 32 * SEARCH_ROWS // rows)
        for first in range(batch.start, batch.stop, width):
            part = slice(first, min(batch.stop, first + width))
            _code_columns(
                values[part], np.sort(values[part]), np.sort(values[part].take(events, axis=1)),
                columns[part], codes[part], bands[part], spans[part], *scratch,
            )  # fmt: skip

    run_batches(code, count, rows * SEARCH_STEPS, threads)
    real = rows - synthetic_rows
    has_blanks = bands.max(axis=1) == MISSING_BAND
    blanks = bands[has_blanks, :real] == MISSING_BAND
    found, expected = blanks[:, is_event[:real]].sum(1), blanks.sum(1) * is_event[:real].mean()
    columns["blanks_tell"][has_blanks] = np.maximum(found, expected) >= TELLING_EVENTS
    by_row = np.zeros((rows, -(-count // WORD_COLUMNS)), "<u8")
    by_row.view(np.uint8)[:, :count] = bands.T
    return CodedTable(values, codes, by_row, spans, columns, is_event, real)


@kernel
def _code_columns(
    values: Array,
    ordered: Array,
    events: Array,
    columns: Array,
    codes: Array,
    bands: Array,
    spans: Array,
    greatest: Array,
    edges: Array,
    band_of: Array,
) -> None:
    """`ordered` holds each column's values sorted, and `events` those of the events, if any."""
    rows = values.shape[1]
    for at in range(len(columns)):
        column = columns[at]
        if column["is_category"]:
            for row in range(rows):
                codes[at, row] = int(values[at, row]) if values[at, row] >= 0 else MISSING
        else:
            runs = _find_runs(ordered[at], events[at], greatest)
            column["bins"] = _bin_runs(ordered[at], greatest, runs, edges, spans[at])
            _find_bins(values[at], edges, column["bins"] - 1, codes[at])
        starts, bins = column["band_starts"], signed(column["bins"])
        for band in range(MAX_BANDS):
            starts[band + 1] = _narrow_tails(band + 1, signed(MAX_BANDS), bins)
            for code in range(starts[band], starts[band + 1]):
                band_of[code] = band
        band_of[MISSING] = MISSING_BAND
        for row in range(rows):
            bands[at, row] = band_of[codes[at, row]]


@helper
def _find_runs(ordered: Array, events: Array, greatest: Array) -> int:
    """Move each run's least value to the front of `ordered`, and count the runs.

    A value that both classes have is a run by itself, as is every value if there are no `events`.
    """
    runs, at, event, was_events = 0, 0, 0, False
    while at < len(ordered) and ordered[at] == ordered[at]:
        value, first, first_event = ordered[at], at, event
        while event < len(events) and events[unsigned(event)] == value:
            event += 1
        if event == first_event and len(events):
            is_more = event < len(events) and events[event] == events[event]
            limit = events[event] if is_more else np.inf
            while at < len(ordered) and ordered[unsigned(at)] < limit:
                at += 1
        while at < len(ordered) and ordered[unsigned(at)] == value:
            at += 1
        is_events = at - first == event - first_event
        runs -= is_events & was_events
        greatest[runs] = ordered[at - 1]
        ordered[runs] = ordered[runs] if is_events & was_events else value
        runs, was_events = runs + 1, is_events
    return runs


@helper
def _bin_runs(least: Array, greatest: Array, runs: Word, edges: Array, spans: Array) -> int:
    """A bin for each run or, past MAX_BINS of them, shared bins; gives their number.

    An edge is the least value of the bin after it.
    """
    first = 0
    for code in range(min(runs, MAX_BINS)):
        last = _narrow_tails(code + 1, signed(MAX_BINS), runs)
        spans[code, 0], spans[code, 1] = least[first], greatest[last - 1]
        edges[code], first = least[min(last, runs - 1)], last
    return max(1, min(runs, MAX_BINS))


@helper
def _narrow_tails(part: Word, parts: Word, items: Word) -> int:
    """How many `items` the first so many of `parts` hold, when each part has at least one.

    They end on a cosine curve: single items in both tails, where a rare class is most often found,
    and 1.6 times the average in the middle.
    """
    if items <= parts:
        return min(part, items)
    on_curve = int(items * (1 - np.cos(np.pi * part / parts)) / 2 + 0.5)
    return min(max(on_curve, part), items - (parts - part))


@helper
def _find_bins(values: Array, edges: Array, count: Word, codes: Array) -> None:
    """Count the edges at or below each value, by a binary search that many rows step through.

    One bit of every code is settled in each pass, so no row waits for its own last comparison.
    """
    bits = 0
    while 1 << bits <= count:
        bits += 1
    for at in range(count, 1 << bits):
        edges[at] = np.inf
    for row in range(len(values)):
        codes[row] = 0
    for first in range(0, len(values), SEARCH_ROWS):
        for bit in range(bits - 1, -1, -1):
            for at in range(min(SEARCH_ROWS, len(values) - first)):
                row = unsigned(first + at)
                # A shift: an `if` or a product would be compiled to a branch, six times slower.
                codes[row] |= (values[row] >= edges[unsigned(codes[row] + (1 << bit) - 1)]) << bit
    for row in range(len(values)):
        if values[row] != values[row]:
            codes[row] = MISSING
