"""CSV, TSV and space-aligned text."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, takewhile
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from imbforest_core import limits, progress
from imbforest_core.errors import FileError
from imbforest_core.reading.formats.decoding import open_text
from imbforest_core.reading.formats.regular import regular_grid
from imbforest_core.reading.options import DELIMITERS, ReadOptions, TrainingReading
from imbforest_core.reading.rows.grid import Grid, RowGrid, collect, holds_text
from imbforest_core.reading.rows.header import COMMENT
from imbforest_core.reading.rows.layout import Layout, find_layout
from imbforest_core.reading.table import Reading, Table, check_size
from imbforest_core.text import counted, joined, printable

_SAMPLE_CHARACTERS = 128_000
_SAMPLE_LINES = 100
_EXCELS_HINT = re.compile(r'"?sep=([,;\t|])')
_WIDEST_GAP = 1000
_LONGEST_CELL = 20_000_000
_OPEN_QUOTE = 'a quotation mark (") is opened and never closed. Close it, or export the file again.'


class _Dialect(NamedTuple):
    delimiter: str
    quotechar: str
    escapechar: str | None


def _dialect(lines: list[str], delimiter: str | None) -> _Dialect:
    """`delimiter` is the user's choice, if there is one.

    >>> _dialect(["Ward 3, May", "dose;died", "1,5;no", "2,25;yes"], None).delimiter
    ';'
    """
    from clevercsv import Detector

    if hint := _EXCELS_HINT.match(lines[0]):
        delimiter = delimiter or hint[1]
    used = [line for line in lines if line.strip()][:_SAMPLE_LINES]
    found = Detector().detect("\n".join(used).replace("\0", ""), delimiter or DELIMITERS)
    if found is None:
        return _Dialect(delimiter or ",", '"', None)
    # It also considers marks, such as ~, that no export uses to quote or to escape.
    quote, escape = (
        "'" if found.quotechar == "'" else '"',
        "\\" if found.escapechar == "\\" else None,
    )
    return _Dialect(delimiter or found.delimiter or ",", quote, escape)


def read_delimited(
    content: bytes, reading: Reading, options: ReadOptions, like: TrainingReading | None
) -> Table:
    sample = open_text(content, reading.encoding).read(_SAMPLE_CHARACTERS).split("\n")
    sample = sample[:-1] if len(sample) > 2 else sample
    opening = list(takewhile(lambda line: COMMENT.match(line) or not line.strip(), sample))
    comments = len(opening) if len(opening) < len(sample) else 0
    dialect = _dialect(sample[comments:], options.delimiter)
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    grid: Grid | None = None
    if not comments and dialect[1:] == ('"', None) and dialect.delimiter != " ":
        # New patients' cells are set beside the training data's as they are written.
        grid = regular_grid(content, str(reading.encoding), dialect.delimiter, as_text=bool(like))
    grid = grid or _split_by_rows(content, reading, dialect, comments)
    layout = find_layout(grid, options.header_row, like)
    _allow_for_row_names(layout)
    _check_row_lengths(layout, dialect.delimiter)
    _warn_of_swallowed_rows(layout, dialect.delimiter)
    return layout.to_table(replace(reading, delimiter=dialect.delimiter))


def _split_by_rows(content: bytes, reading: Reading, dialect: _Dialect, comments: int) -> RowGrid:
    lines = _lines(content, reading.encoding, dialect.delimiter)
    # A comment is prose, in which a quotation mark need not be closed.
    prose = [next(lines) for _ in range(comments)]
    quote = dialect.quotechar
    prose = [line.replace(quote, "") if line.count(quote) % 2 else line for line in prose]
    starts: list[int] = []
    grid = collect(_rows(chain(prose, lines), dialect, starts))
    grid = replace(grid, numbers=np.array(starts))
    _refuse_stray_cells(grid)
    return grid


def _lines(content: bytes, encoding: str | None, delimiter: str) -> Iterator[str]:
    read = 0
    for number, line in enumerate(open_text(content, encoding)):
        read += len(line)
        if number % 100 == 0:
            progress.report(read / len(content))
        if len(line) > 100 * limits.MAX_COLUMNS:  # Refuse it before it is split in memory.
            check_size(0, len(line.split(delimiter.strip(" ") or None, limits.MAX_COLUMNS)))
        yield line.replace("\t", " ").strip() + "\n" if delimiter == " " else line
    yield "\n"  # Comes out as an empty row, unless a quotation is still open.


def _rows(lines: Iterator[str], dialect: _Dialect, starts: list[int]) -> Iterator[list[str]]:
    """The line on which each row starts is added to `starts`."""
    reader = csv.reader(lines, skipinitialspace=True, **dialect._asdict())
    row: list[str] = []
    line = 1
    try:
        for row in reader:
            starts.append(line)
            line = reader.line_num + 1
            yield row
    except csv.Error as error:
        raise FileError(f"Row {line}: {printable(error)}. Probably {_OPEN_QUOTE}") from None
    if row:
        raise FileError(f"In row {starts[-1]}, {_OPEN_QUOTE}")


def _refuse_stray_cells(grid: Grid) -> None:
    """One cell far to the right makes a spreadsheet write thousands of empty columns."""
    reach = 2 * int(grid.filled.max()) + _WIDEST_GAP
    for row in np.flatnonzero(grid.lengths > reach).tolist():
        if (is_filled := holds_text(grid.cells_of(row)[reach:])).any():
            raise FileError(
                f"Row {grid.numbers[row]} holds something in column "
                f"{reach + 1 + is_filled.argmax():,}, far outside the table. Clear that cell and "
                "save the file again."
            )


def _allow_for_row_names(layout: Layout) -> None:
    """R's write.table gives the column of row names no cell in the header."""
    grid, rows, width = layout.grid, layout.rows, len(layout.names)
    # Under one name, two cells are more likely one that holds the delimiter.
    if layout.header is None or width < 2 or (grid.lengths[rows] != width + 1).any():
        return
    if not holds_text(grid.column(width, rows)).any():
        return
    if pc.count_distinct(grid.column(0, rows)).as_py() == len(rows):
        layout.names.insert(0, "")
        layout.warnings.append(
            "The header is one name short, so the first column was taken for row names. "
            "Check in the preview that each name stands over its own column."
        )


def _check_row_lengths(layout: Layout, delimiter: str) -> None:
    """A row with a cell too many or too few would put its values in the wrong columns."""
    grid, rows = layout.grid, layout.rows
    lengths = grid.lengths[rows]
    width = len(layout.names) or int(np.bincount(lengths).argmax())
    name = DELIMITERS.get(delimiter, "delimiter")
    for place in range(width, int(lengths.max())):
        overflowing = rows[holds_text(grid.column(place, rows))]
        if len(overflowing):
            raise FileError(
                f"Row {grid.numbers[overflowing[0]]} has {grid.lengths[overflowing[0]]} cells "
                f"where the table has {counted(width, 'column')}. Put quotation marks round any "
                f"cell that holds a {name}, or set the delimiter or the header row."
            )
    needed = max((place for place, title in enumerate(layout.names, 1) if title), default=width)
    short = rows[lengths < needed]
    if not len(short):
        return
    problem = f"Row {grid.numbers[short[0]]} has {grid.lengths[short[0]]} of {width} cells"
    if delimiter == " ":
        raise FileError(f"{problem}, and spaces do not show which are absent. Write NA for them.")
    if short[0] == rows[-1] and len(rows) > 1:
        raise FileError(
            f"{problem} and is the last, so the file seems cut short. "
            "Export it again, or complete or delete that row."
        )
    layout.warnings.append(
        f"Too few cells in {counted(len(short), 'row')} "
        f"({joined(map(str, grid.numbers[short]))}). The "
        f"absent cells were taken to be the last ones, and missing. Check for a lost {name}."
    )


def _warn_of_swallowed_rows(layout: Layout, delimiter: str) -> None:
    """Two stray quotation marks make one cell of all the rows between them."""
    if not isinstance(grid := layout.grid, RowGrid):
        return
    width = int(grid.lengths[layout.rows].max())
    for cell in grid.cells.filter(pc.match_substring(grid.cells, "\n")).to_pylist():
        if delimiter != " " and cell.count(delimiter) >= max(2, (width - 1) * cell.count("\n")):
            layout.warnings.append(
                f"One quoted cell runs over {cell.count(chr(10)) + 1} lines that look like rows. "
                'If they are rows, remove the stray quotation marks (") round them.'
            )
            return
