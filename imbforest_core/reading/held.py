"""How a table holds its cells. Measurements stay numbers until someone asks how they were written.

Their text would take three times the memory of their numbers, and few uses need it.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeAlias, TypeGuard

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from imbforest_core.reading.cells import is_text
from imbforest_core.reading.lines import Lines, Selection


@dataclass(frozen=True, eq=False)
class Parsed:
    """A column of a text in which every cell is missing or a bare number with no leading zero."""

    values: NDArray[np.float64]
    decimal: str
    lines: Lines
    place: int

    def __len__(self) -> int:
        return len(self.values)

    @property
    def nbytes(self) -> int:
        """With its share of the text that it keeps alive."""
        return self.values.nbytes + len(self.lines.content) // self.lines.width


Held: TypeAlias = pa.Array | Parsed


def spelt_out(column: Held) -> pa.Array:
    return column.lines.column(column.place) if isinstance(column, Parsed) else column


def is_kept_as_text(column: Held) -> TypeGuard[pa.Array]:
    return not isinstance(column, Parsed) and is_text(column)


def rows_of(columns: Iterable[Held], rows: Selection) -> list[Held]:
    """Columns that shared their lines still do, so that these are split once for all."""

    @cache
    def chosen(lines: Lines) -> Lines:
        return lines.take(rows)

    def take(column: Held) -> Held:
        if isinstance(column, Parsed):
            return replace(column, values=column.values[rows], lines=chosen(column.lines))
        return column[rows] if isinstance(rows, slice) else column.take(rows)

    return list(map(take, columns))


class Cells(Mapping[str, pa.Array]):
    """Each column as the file has it: text, or numbers where the format stores them as such."""

    def __init__(self, held: Mapping[str, Held]) -> None:
        self.held = held

    def __getitem__(self, name: str) -> pa.Array:
        return spelt_out(self.held[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.held)

    def __len__(self) -> int:
        return len(self.held)

    def __contains__(self, name: object) -> bool:
        return name in self.held

    def __or__(self, changed: Mapping[str, Held]) -> "Cells":
        return Cells({**self.held, **changed})

    def take(self, rows: Selection) -> "Cells":
        return Cells(dict(zip(self.held, rows_of(self.held.values(), rows), strict=True)))

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self.held.values())
