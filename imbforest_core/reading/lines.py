"""The lines of a text that has a row on each, split into cells only when they are asked for."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from imbforest_core.reading.cells import TEXT

Selection = slice | NDArray[np.integer]
LONGEST_LINE = 1 << 22
_BLOCK_BYTES = 2 * LONGEST_LINE
_MOST_SPLIT_ALONE = 3
"""Splitting one column takes nearly as long as splitting all, but far less memory."""


@dataclass(frozen=True, eq=False)
class Lines:
    content: bytes = field(repr=False)
    """In UTF-8."""
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    """Where each line's line feed is, or the text's end."""
    delimiter: str
    width: int
    _columns: dict[int, pa.Array] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, rows: Selection) -> "Lines":
        return replace(self, starts=self.starts[rows], ends=self.ends[rows])

    def row(self, index: int) -> list[str]:
        line = self.content[self.starts[index] : self.ends[index]].decode()
        return next(csv.reader([line], delimiter=self.delimiter))

    def column(self, place: int) -> pa.Array:
        if place not in self._columns:
            is_alone = len(self._columns) < _MOST_SPLIT_ALONE
            wanted = [place] if is_alone else sorted(set(range(self.width)) - set(self._columns))
            self._columns.update(zip(wanted, self.split(wanted), strict=True))
        return self._columns[place]

    def split(self, places: Iterable[int]) -> list[pa.Array]:
        """Raises `ArrowInvalid` if some line has another number of cells."""
        wanted, text = list(map(str, places)), self._text()
        if not (len(self) and wanted):
            return [pa.array([], TEXT) for _ in wanted]
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(self.width))),
                block_size=_BLOCK_BYTES,
                use_threads=len(text) > _BLOCK_BYTES,
            ),
            pyarrow.csv.ParseOptions(delimiter=self.delimiter),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, TEXT), include_columns=wanted, check_utf8=False
            ),
        )
        return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]

    def _text(self) -> bytes | memoryview:
        whole = memoryview(self.content)
        if len(self) and (self.starts[1:] == self.ends[:-1] + 1).all():
            return whole[self.starts[0] : self.ends[-1] + 1]
        bounds = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return b"\n".join(whole[start:end] for start, end in bounds)
