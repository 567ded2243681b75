"""Rows of text of any length, as a text file or a sheet has them, before a table is found."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from imbforest_core.reading.cells import TEXT, flags, trimmed
from imbforest_core.reading.held import Held, rows_of, spelt_out
from imbforest_core.reading.lines import Lines
from imbforest_core.reading.table import check_repeated_text, check_size

HEAD_ROWS = 200
_BATCH_CELLS = 250_000
Merged = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of a merged range's first cell and of its last, from 0."""


@dataclass(frozen=True, eq=False)
class Grid:
    lengths: NDArray[np.int64]
    filled: NDArray[np.int64]
    """How many cells of each row are not blank."""
    numbers: NDArray[np.int64]
    """What the user calls each row. In a text it is the line, and a row may take several."""

    def cells_of(self, index: int) -> pa.Array:
        raise NotImplementedError

    def column(self, place: int, rows: NDArray[np.int64]) -> pa.Array:
        """The cells at `place` of the ascending `rows`, null where a row is too short."""
        raise NotImplementedError

    def columns(self, places: Iterable[int], rows: NDArray[np.int64]) -> Iterator[Held]:
        """Likewise, for those who can use a column that is numbers already."""
        return (self.column(place, rows) for place in places)

    def row(self, index: int) -> list[str]:
        return trimmed(self.cells_of(index)).to_pylist()


@dataclass(frozen=True, eq=False)
class ColumnGrid(Grid):
    """Rows of one length, whose columns go into the table without being copied."""

    lines: Lines
    held: Sequence[Held]
    first_parsed: int
    """1 if the first row has names where the others have numbers, and else 0."""

    def cells_of(self, index: int) -> pa.Array:
        return pa.array(self.lines.row(index), TEXT)

    def column(self, place: int, rows: NDArray[np.int64]) -> pa.Array:
        if place >= len(self.held) or not len(rows):
            return pa.nulls(len(rows), TEXT)
        return spelt_out(next(self.columns([place], rows)))

    def columns(self, places: Iterable[int], rows: NDArray[np.int64]) -> Iterator[Held]:
        is_a_run = np.ptp(rows) < len(rows)
        chosen = slice(rows[0], rows[-1] + 1) if is_a_run else rows
        columns = rows_of((self.held[place] for place in places), chosen)
        return map(spelt_out, columns) if rows[0] < self.first_parsed else iter(columns)


@dataclass(frozen=True, eq=False)
class RowGrid(Grid):
    cells: pa.Array
    """Every cell, row after row."""

    @cached_property
    def _starts(self) -> NDArray[np.int64]:
        return np.cumsum(self.lengths) - self.lengths

    def cells_of(self, index: int) -> pa.Array:
        return self.cells.slice(self._starts[index], self.lengths[index])

    def column(self, place: int, rows: NDArray[np.int64]) -> pa.Array:
        absent = self.lengths[rows] <= place
        return self.cells.take(pa.array(self._starts[rows] + place, mask=absent))

    def with_merged(self, ranges: Iterable[Merged]) -> "RowGrid":
        """The grid with each range's value in all its cells. Its rows must be equally long."""
        sources = np.arange(len(self.cells)).reshape(len(self.lengths), -1)
        for (top, left), (bottom, right) in ranges:
            if 0 <= top < sources.shape[0] and 0 <= left < sources.shape[1]:
                sources[top : bottom + 1, left : right + 1] = sources[top, left]
        sizes = pc.binary_length(self.cells).to_numpy()
        check_repeated_text(int(sizes[sources].sum() - sizes.sum()))
        return replace(self, cells=self.cells.take(sources.ravel()))


def holds_text(cells: pa.Array) -> NDArray[np.bool_]:
    return flags(pc.not_equal(trimmed(cells), ""))


def collect(rows: Iterable[Sequence[str]]) -> RowGrid:
    """Gather rows in batches, so that few Python strings live at once and limits stop it early."""
    chunks, lengths, cells = [], [], 0
    batch: list[str] = []
    for row in rows:
        batch += row
        lengths.append(len(row))
        if len(batch) >= _BATCH_CELLS or len(lengths) % _BATCH_CELLS == 0:
            cells += len(batch)
            # Titles and the header do not count; the exact size is checked later.
            check_size(len(lengths) - HEAD_ROWS, len(row), max(1, cells - HEAD_ROWS * len(row)))
            chunks.append(pa.array(batch, TEXT))
            batch = []
    chunks.append(pa.array(batch, TEXT))
    row_lengths = np.array(lengths, dtype=np.int64)
    running = np.cumsum(np.concatenate([[False], *map(holds_text, chunks)]), dtype=np.int32)
    filled = np.diff(running[np.cumsum(row_lengths)], prepend=0)
    return RowGrid(row_lengths, filled, np.arange(1, len(lengths) + 1), pa.concat_arrays(chunks))
