"""Text with the same number of cells on every line, which pyarrow can split on all cores."""

from csv import reader

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from imbforest_core import limits
from imbforest_core.reading.cells import TEXT
from imbforest_core.reading.rows.grid import ColumnGrid, holds_text
from imbforest_core.threads import each

_MOST_COLUMNS = 1000
"""A wider table is short, and is split sooner by rows."""


def regular_grid(content: bytes, encoding: str, delimiter: str, first: str) -> ColumnGrid | None:
    """None wherever Python's `csv` module might read other cells, or the table is past a limit."""
    if encoding.startswith(("utf-16", "utf-32")):  # Their lines cannot be counted in bytes.
        return None
    width = len(next(reader([first], delimiter=delimiter)))
    last_line = content[content.rfind(b"\n", 0, -1) + 1 :]
    lines = content.count(b"\n") + (not content.endswith(b"\n"))
    is_too_big = lines > limits.MAX_ROWS or lines * width > limits.MAX_CELLS
    if is_too_big or not 1 < width <= _MOST_COLUMNS or last_line.count(b'"') % 2:
        return None
    if b"\r" in content and content.count(b"\r") != content.count(b"\r\n"):
        return None
    names = list(map(str, range(width)))
    try:
        table = csv.read_csv(
            pa.py_buffer(content),
            csv.ReadOptions(column_names=names, encoding=encoding, block_size=1 << 22),
            csv.ParseOptions(delimiter=delimiter),
            csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    # Blank lines and cells of several lines make rows and lines differ in number.
    if table.num_rows != lines:
        return None
    columns, has_quotes = table.columns, b'"' in content
    del table

    def joined(place: int) -> pa.Array | None:
        cells, columns[place] = columns[place].combine_chunks(), None
        is_padded = pc.any(pc.starts_with(cells, " ")).as_py()
        is_broken = has_quotes and pc.any(pc.match_substring_regex(cells, "[\r\n]")).as_py()
        return None if is_padded or is_broken else cells

    whole = list(each(joined, range(width), lines))
    if any(cells is None for cells in whole):
        return None
    filled = np.sum(list(each(holds_text, whole, lines)), axis=0)
    return ColumnGrid(np.full(lines, width), filled, np.arange(1, lines + 1), whole)
