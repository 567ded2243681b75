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
    origins: Array
    """Each row's place in `values`, which is large, seldom read and so never reordered."""

    def in_order(self, order: Array) -> "CodedTable":
        return self._replace(
            codes=self.codes.take(order, axis=1),
            bands=self.bands.take(order, axis=0),
            is_event=self.is_event[order],
            origins=self.origins[order],
        )


class _Cells(NamedTuple):
    """Scratch space. A column's anchors are the values at which a bin may end.

    Cell 2i - 1 holds the rows at anchor i, cell 2i those from there to the next, and one more the
    blanks. So only the anchors are sorted, and those are few when they are the events' values.
    """

    anchors: Array
    of_row: Array
    least: Array
    greatest: Array
    others: Array
    """Whether it holds a row that is no event."""
    run: Array
    bin: Array
    """By run."""


def _new_cells(rows: int, anchors: int) -> _Cells:
    size = 2 * anchors + 2
    return _Cells(
        anchors=np.empty(size),
        of_row=np.empty(rows, np.uint32),
        least=np.empty(size),
        greatest=np.empty(size),
        others=np.empty(size, bool),
        run=np.empty(size, np.uint32),
        bin=np.empty(size, np.uint16),
    )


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
    merging = is_event & beside_events
    anchors = np.flatnonzero(merging) if merging.any() else np.arange(rows)

    def code(batch: slice) -> None:
        scratch = _new_cells(rows, len(anchors)), np.empty(MISSING + 1, np.uint8)
        width = max(1, 32 * SEARCH_ROWS // rows)
        for first in range(batch.start, batch.stop, width):
            part = slice(first, min(batch.stop, first + width))
            _code_columns(
                values[part], np.sort(values[part].take(anchors, axis=1)), merging,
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
    return CodedTable(
        values, codes, by_row, spans, columns, is_event, real, np.arange(rows, dtype="u4")
    )


@kernel
def _code_columns(
    values: Array,
    anchors: Array,
    is_event: Array,
    columns: Array,
    codes: Array,
    bands: Array,
    spans: Array,
    cells: _Cells,
    band_of: Array,
) -> None:
    """`anchors` are sorted, blanks last."""
    rows = values.shape[1]
    for at in range(len(columns)):
        column = columns[at]
        if column["is_category"]:
            for row in range(rows):
                codes[at, row] = int(values[at, row]) if values[at, row] >= 0 else MISSING
        else:
            blank = _find_cells(values[at], anchors[at], cells)
            runs = _find_runs(values[at], is_event, blank, cells)
            column["bins"] = _bin_runs(runs, cells, spans[at])
            for row in range(rows):
                codes[at, row] = cells.bin[cells.run[cells.of_row[row]]]
        starts, bins = column["band_starts"], signed(column["bins"])
        for band in range(MAX_BANDS):
            starts[band + 1] = _narrow_tails(band + 1, signed(MAX_BANDS), bins)
            for code in range(starts[band], starts[band + 1]):
                band_of[code] = band
        band_of[MISSING] = MISSING_BAND
        for row in range(rows):
            bands[at, row] = band_of[codes[at, row]]


@helper
def _find_cells(values: Array, anchors: Array, cells: _Cells) -> int:
    """Place each row, by a binary search that many rows step through. Gives the blanks' cell.

    One bit of every place is settled in each pass, so no row waits for its own last comparison.
    """
    edges, places, count, bits = cells.anchors, cells.of_row, 0, 0
    edges[0] = -np.inf
    for anchor in anchors:
        if anchor > edges[count]:
            count += 1
            edges[count] = anchor
    while 1 << bits <= count:
        bits += 1
    for at in range(count + 1, 1 << bits):
        edges[at] = np.inf
    for row in range(len(values)):
        places[row] = 0
    for first in range(0, len(values), SEARCH_ROWS):
        for bit in range(bits - 1, -1, -1):
            for at in range(min(SEARCH_ROWS, len(values) - first)):
                row = unsigned(first + at)
                # A shift: an `if` or a product would be compiled to a branch, six times slower.
                places[row] |= (values[row] >= edges[unsigned(places[row] + (1 << bit))]) << bit
    for row in range(len(values)):
        cell = 2 * places[row] - (values[row] == edges[places[row]])
        places[row] = cell if values[row] == values[row] else 2 * count + 1
    return 2 * count + 1


@helper
def _find_runs(values: Array, is_event: Array, blank: Word, cells: _Cells) -> int:
    """Close up the cells that hold rows, joining neighbours that hold events alone; count them."""
    least, greatest = cells.least, cells.greatest
    for cell in range(blank + 1):
        least[cell], greatest[cell], cells.others[cell] = np.inf, -np.inf, False
    for row in range(len(values)):
        place, value = cells.of_row[row], values[row]
        least[place], greatest[place] = min(least[place], value), max(greatest[place], value)
        cells.others[place] |= not is_event[row]
    runs, had_others = 0, True
    for cell in range(blank):
        if least[cell] <= greatest[cell]:
            if had_others or cells.others[cell]:
                least[runs] = least[cell]
                runs += 1
            greatest[runs - 1], had_others = greatest[cell], cells.others[cell]
            cells.run[cell] = runs - 1
    cells.run[blank], cells.bin[runs] = runs, MISSING
    return runs


@helper
def _bin_runs(runs: Word, cells: _Cells, spans: Array) -> int:
    """A bin for each run or, past MAX_BINS of them, shared bins; gives their number."""
    first = 0
    for code in range(min(runs, MAX_BINS)):
        last = _narrow_tails(code + 1, signed(MAX_BINS), runs)
        spans[code, 0], spans[code, 1] = cells.least[first], cells.greatest[last - 1]
        for run in range(first, last):
            cells.bin[run] = code
        first = last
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
