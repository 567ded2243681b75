"""Text with the same number of cells on every line, which pyarrow splits and parses on all cores.

It goes through in blocks, each of which is parsed while it is in the processor's cache.
"""

from codecs import BOM_UTF8
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from imbforest_core import limits, progress
from imbforest_core.reading.cells import has_leading_zero
from imbforest_core.reading.held import Held, Parsed
from imbforest_core.reading.lines import LONGEST_LINE, Lines
from imbforest_core.reading.numeric import bare_numbers
from imbforest_core.reading.rows.grid import HEAD_ROWS, ColumnGrid, holds_text
from imbforest_core.threads import in_batches, thread_count

_MOST_COLUMNS = 1000
"""A wider table is short, and is split sooner by rows."""
_STEPS_PER_BYTE = 5


class _IrregularError(Exception):
    """Python's `csv` module might read other cells."""


class _Block(NamedTuple):
    filled: NDArray[np.int64]
    text: dict[int, pa.Array]
    failed: set[int]
    """The places of the columns that were to be parsed, and hold more than bare numbers."""


def regular_grid(
    content: bytes, encoding: str, delimiter: str, *, as_text: bool = False
) -> ColumnGrid | None:
    """None wherever Python's `csv` module might read other cells, or the table is past a limit."""
    try:
        with progress.stage(0, 0):
            lines = _lines(content, encoding, delimiter)
        return _grid(lines, *(([], ".") if as_text else _measurements(lines)))
    except (_IrregularError, pa.ArrowInvalid):
        return None
    finally:
        pa.default_memory_pool().release_unused()


def _lines(content: bytes, encoding: str, delimiter: str) -> Lines:
    if encoding != "utf-8":
        content = content.decode(encoding).encode()
    codes = np.frombuffer(content, np.uint8)
    first = len(BOM_UTF8) * content.startswith(BOM_UTF8)

    def feeds(part: slice) -> NDArray[np.intp]:
        return np.flatnonzero(codes[part] == ord("\n")) + part.start

    found = []
    for part in in_batches(feeds, len(codes), _STEPS_PER_BYTE, thread_count(-1)):
        found.append(part)
        if sum(map(len, found)) > limits.MAX_ROWS:
            raise _IrregularError
    ends = np.concatenate([*found, [len(codes)]])
    starts = np.append(first, ends[:-1] + 1)
    has_return = (ends > starts) & (codes[ends - 1] == ord("\r"))
    if b"\r" in content and content.count(b"\r") != has_return[:-1].sum():
        raise _IrregularError
    used = np.flatnonzero(ends - starts > has_return)
    # Blank lines may only follow the table.
    if len(used) < 2 or len(used) <= used[-1] or (ends - starts).max() > LONGEST_LINE:
        raise _IrregularError
    starts, ends = starts[used], ends[used]
    # pyarrow would drop the mark from a line that starts a block, and keep it on the others.
    if any(content.startswith(BOM_UTF8, start) for start in starts[codes[starts] == BOM_UTF8[0]]):
        raise _IrregularError
    width = len(Lines(content, starts, ends, delimiter, 0).row(0))
    is_open = content.count(b'"', starts[-1]) % 2
    if is_open or not 1 < width <= _MOST_COLUMNS or len(used) * width > limits.MAX_CELLS:
        raise _IrregularError
    return Lines(content, starts, ends, delimiter, width)


def _measurements(lines: Lines) -> tuple[list[int], str]:
    """The places of the columns that start with many different fractions, and their decimal mark.

    Others are soon wanted as labels or identifiers. So is the first, where totals are looked for.
    """
    head = lines.take(slice(1, HEAD_ROWS)).split(range(1, lines.width))

    def is_measured(cells: pa.Array, mark: str) -> bool:
        values = _parsed(cells, mark)
        return values is not None and len(np.unique(values[values > np.floor(values)])) > 10

    for mark in ".,":
        if places := [place for place, cells in enumerate(head, 1) if is_measured(cells, mark)]:
            break
    return places, mark


def _parsed(cells: pa.Array, mark: str) -> NDArray[np.float64] | None:
    return None if has_leading_zero(cells) else bare_numbers(cells, mark)


def _grid(lines: Lines, measured: Sequence[int], mark: str) -> ColumnGrid:
    values = np.empty((len(measured), len(lines)))

    def block(rows: slice) -> _Block:
        return _read_block(lines.take(rows), measured, mark, values[:, rows])

    def below_the_first(part: slice) -> _Block:
        return block(slice(part.start + 1, part.stop + 1))

    steps = _STEPS_PER_BYTE * len(lines.content) / len(lines)
    blocks = [
        block(slice(1)),
        *in_batches(below_the_first, len(lines) - 1, steps, thread_count(-1)),
    ]
    columns: dict[int, Held] = {
        place: pa.concat_arrays([each.text.pop(place) for each in blocks])
        for place in list(blocks[0].text)
    }
    columns |= {p: Parsed(own, mark, lines, p) for p, own in zip(measured, values, strict=True)}
    failed = sorted(set().union(*(each.failed for each in blocks[1:])))
    columns |= zip(failed, lines.split(failed), strict=True)
    return ColumnGrid(
        lengths=np.full(len(lines), lines.width),
        filled=np.concatenate([each.filled for each in blocks]),
        numbers=np.arange(1, len(lines) + 1),
        lines=lines,
        held=[columns[place] for place in range(lines.width)],
        first_parsed=int(bool(blocks[0].failed)),
    )


def _read_block(
    lines: Lines, measured: Sequence[int], mark: str, values: NDArray[np.float64]
) -> _Block:
    """The numbers of the columns at `measured` go into `values`, a row for each column."""
    text = dict(enumerate(lines.split(range(lines.width))))
    # A cell of several lines makes fewer rows than lines, unless it goes on in the next block.
    last = text[lines.width - 1]
    if len(last) != len(lines) or pc.any(pc.match_substring(last[-1:], "\n")).as_py():
        raise _IrregularError
    # End to end, so that a wide table takes no more calls than a narrow one.
    numeric = [text.pop(place) for place in measured]
    cells = pa.concat_arrays([*numeric, *text.values()])
    if pc.any(pc.starts_with(cells, " ")).as_py():
        raise _IrregularError
    together = _parsed(cells[: values.size], mark)
    full = 0 if together is None or np.isnan(together).any() else len(measured)
    filled = full + holds_text(cells[full * len(lines) :]).reshape(-1, len(lines)).sum(axis=0)
    if together is not None:
        values[:] = together.reshape(values.shape)
        return _Block(filled, text, set())
    failed = set()
    for place, column, own in zip(measured, numeric, values, strict=True):
        if (numbers := _parsed(column, mark)) is None:
            failed.add(place)
        else:
            own[:] = numbers
    return _Block(filled, text, failed)
