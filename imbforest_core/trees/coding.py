"""Each column as small integers, made once for the whole forest, for the split search to tally."""

from typing import NamedTuple

import numpy as np

from imbforest_core.threads import run_batches
from imbforest_core.trees.compiling import Array, Word, helper, kernel, routine, signed, unsigned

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

    edges: Array
    """What is being searched: the anchors, and later each bin's least value."""
    places: Array
    least: Array
    greatest: Array
    apart: Array
    """Whether it holds a row that may not share a run with its neighbours."""
    run: Array
    bin: Array
    """By run."""


def _new_cells(rows: int, anchors: int) -> _Cells:
    size = 2 * anchors + 2
    return _Cells(
        edges=np.empty(2 * size),
        places=np.empty(rows, np.uint32),
        least=np.empty(size),
        greatest=np.empty(size),
        apart=np.empty(size, bool),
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
    merges = bool(beside_events and is_event.any())
    is_anchor = is_event | (not merges)
    order, anchors = np.argsort(~is_anchor, kind="stable"), int(is_anchor.sum())

    def code(batch: slice) -> None:
        scratch = _new_cells(rows, anchors), np.empty(MISSING + 1, np.uint8)
        width = max(1, 32 * SEARCH_ROWS // rows)
        for first in range(batch.start, batch.stop, width):
            part = slice(first, min(batch.stop, first + width))
            listed = values[part].take(order, axis=1)
            _code_columns(
                listed, order, np.sort(listed[:, :anchors]), merges,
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
    listed: Array,
    order: Array,
    anchors: Array,
    merges: bool,
    columns: Array,
    codes: Array,
    bands: Array,
    spans: Array,
    cells: _Cells,
    band_of: Array,
) -> None:
    """`listed` holds the values of the rows in `order`, which starts with the anchors' rows.

    `anchors` are sorted, blanks last. If `merges`, neighbours with nothing between share a run.
    """
    rows, split, places = len(order), anchors.shape[1], cells.places
    for at in range(len(columns)):
        column, values = columns[at], listed[at]
        if column["is_category"]:
            for row in range(rows):
                places[row] = signed(values[row]) if values[row] >= 0 else MISSING
        else:
            blank = _fill_cells(anchors[at], merges, values[split:], places[split:], cells)
            column["bins"] = _bin_runs(_find_runs(blank, cells), cells, spans[at])
            for row in range(split, rows):
                places[unsigned(row)] = cells.bin[cells.run[places[unsigned(row)]]]
            # Among the bins, which stay in the cache however many anchors there are.
            _search(values[:split], cells.edges, column["bins"] - 1, places)
            for row in range(split):
                places[row] = places[row] if values[row] == values[row] else MISSING
        starts, bins = column["band_starts"], signed(column["bins"])
        for band in range(MAX_BANDS):
            starts[band + 1] = _narrow_tails(band + 1, signed(MAX_BANDS), bins)
            for code in range(starts[band], starts[band + 1]):
                band_of[code] = band
        band_of[MISSING] = MISSING_BAND
        for place in range(rows):
            row, code = unsigned(order[place]), places[place]
            codes[at, row], bands[at, row] = code, band_of[code]


@routine
def _search(values: Array, edges: Array, last: Word, places: Array) -> None:
    """The last of `edges[:last + 1]` that each value reaches, or 0. `edges` has room to double.

    One bit of every place is settled in each pass, so no row waits for its own last comparison.
    """
    bits = 0
    while 1 << bits <= last:
        bits += 1
    for at in range(last + 1, 1 << bits):
        edges[at] = np.inf
    for row in range(len(values)):
        places[row] = 0
    for first in range(0, len(values), SEARCH_ROWS):
        for bit in range(bits - 1, -1, -1):
            for at in range(min(SEARCH_ROWS, len(values) - first)):
                row = unsigned(first + at)
                # A shift: an `if` or a product would be compiled to a branch, six times slower.
                places[row] |= (values[row] >= edges[unsigned(places[row] + (1 << bit))]) << bit


@helper
def _fill_cells(anchors: Array, merges: bool, others: Array, places: Array, cells: _Cells) -> int:
    """Put the cell of each of the `others` in `places`. Gives the blanks' cell."""
    edges, least, greatest, apart = cells.edges, cells.least, cells.greatest, cells.apart
    edges[0], count = -np.inf, signed(0)
    for at in range(len(anchors)):
        if anchors[at] > edges[count]:
            count += 1
            edges[count] = least[2 * count - 1] = greatest[2 * count - 1] = anchors[at]
            apart[2 * count - 1] = not merges
    for at in range(count + 1):
        least[2 * at], greatest[2 * at], apart[2 * at] = np.inf, -np.inf, False
    _search(others, edges, count, places)
    blank = 2 * count + 1
    for row in range(len(others)):
        value = others[row]
        cell = 2 * places[row] - (value == edges[places[row]])
        places[row] = place = unsigned(cell if value == value else blank)
        least[place], greatest[place] = min(least[place], value), max(greatest[place], value)
        apart[place] = True
    return blank


@helper
def _find_runs(blank: Word, cells: _Cells) -> int:
    """Close up the cells that hold rows, joining neighbours unless one is `apart`; count them."""
    least, greatest, runs, was_apart = cells.least, cells.greatest, signed(0), True
    for cell in range(blank):
        if least[cell] <= greatest[cell]:
            if was_apart or cells.apart[cell]:
                least[runs] = least[cell]
                runs += 1
            greatest[runs - 1], was_apart = greatest[cell], cells.apart[cell]
            cells.run[cell] = runs - 1
    cells.run[blank], cells.bin[runs] = runs, MISSING
    return runs


@helper
def _bin_runs(runs: Word, cells: _Cells, spans: Array) -> int:
    """A bin for each run or, past MAX_BINS of them, shared bins; gives their number."""
    first = 0
    for code in range(min(runs, MAX_BINS)):
        last = _narrow_tails(code + 1, signed(MAX_BINS), runs)
        spans[code, 0] = cells.edges[code] = cells.least[first]
        spans[code, 1] = cells.greatest[last - 1]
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
