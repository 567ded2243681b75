"""A file's table: named columns of cells, and an account of how they were found."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from imbforest_core import limits
from imbforest_core.errors import DataError, FileError, ImbForestError, LimitError
from imbforest_core.reading.cells import find_name, tidy
from imbforest_core.reading.columns import Column, read_column
from imbforest_core.reading.description import UNDESCRIBED, Description
from imbforest_core.reading.held import Cells
from imbforest_core.reading.missing import blank_codes, lacks_codes
from imbforest_core.reading.numeric import NumberStyle, evident_decimal_mark
from imbforest_core.reading.options import MissingCode, ReadOptions, TrainingReading
from imbforest_core.text import counted, listed, printable, quoted
from imbforest_core.threads import each


@dataclass(frozen=True)
class Reading:
    """How a file was read. What does not apply to its format is None or empty."""

    format: str
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    sheet_sizes: tuple[tuple[int, int], ...] = ()
    """The rows and columns in use on each of `sheets`, titles and header included."""
    encoding: str | None = None
    delimiter: str | None = None
    header_row: int | None = None
    notes: tuple[str, ...] = ()
    """What was done and is surely right, such as skipping blank rows."""
    warnings: tuple[str, ...] = ()
    """What was done and should be checked."""


@dataclass(frozen=True, eq=False)
class Table:
    cells: Cells
    """Codes that were declared missing are null."""
    reading: Reading
    row_numbers: NDArray[np.int64]
    """Each row as the user finds it: its row in a sheet, its line in a text, or else from 1."""
    described: Mapping[str, Description] = field(default_factory=dict)
    """What the file says about those columns of which it says anything."""
    declared_outcome: str | None = None
    with_codes: dict[str, pa.Array] = field(default_factory=dict)
    """The columns in which codes were declared missing, as they were before."""
    stored: dict[str, pa.Array] = field(default_factory=dict)
    """The stored values of the columns that have value labels or a format for dates."""
    name: str = ""
    digest: str = ""
    """SHA-256 of the file's bytes."""
    options: ReadOptions = field(default_factory=ReadOptions)
    known_columns: Mapping[str, Column] = field(default_factory=dict, repr=False)
    """Those of the table that this one was made from. Any whose cells are the same is reused."""

    @property
    def rows(self) -> int:
        return len(next(iter(self.cells.held.values()), ()))

    def description(self, name: str) -> Description:
        return self.described.get(name, UNDESCRIBED)

    @cached_property
    def number_style(self) -> NumberStyle:
        return NumberStyle(
            decimal=self.options.decimal or evident_decimal_mark(self.cells),
            chosen=self.options.decimal is not None,
            typed=self.reading.encoding is None,
            delimiter=self.reading.delimiter,
        )

    @cached_property
    def columns(self) -> dict[str, Column]:
        """Every column with its meaning worked out. Kept, so that changing a choice is quick."""
        style = self.number_style

        def read(name: str) -> Column:
            known, cells, description = (
                self.known_columns.get(name),
                self.cells.held[name],
                self.description(name),
            )
            if known and known.held is cells and known.description == description:
                return known
            row_names = name == "column_1" and bool(self.reading.header_row)
            return read_column(name, cells, style, description, row_names=row_names)

        return {column.name: column for column in each(read, list(self.cells), self.rows)}

    @property
    def own_names(self) -> list[str]:
        """Of the columns that the file itself has."""
        return [name for name in self.cells if not self.description(name).is_derived]

    @property
    def training_reading(self) -> TrainingReading:
        """What a test or scored file starts from."""
        encoding = self.reading.encoding or self.options.encoding
        return TrainingReading(replace(self.options, encoding=encoding), tuple(self.own_names))

    def take(self, rows: NDArray[np.integer]) -> "Table":
        """Some of the rows, which keep their numbers."""
        with_codes, stored = (
            {name: column.take(rows) for name, column in columns.items()}
            for columns in (self.with_codes, self.stored)
        )
        return replace(
            self,
            cells=self.cells.take(rows),
            with_codes=with_codes,
            stored=stored,
            row_numbers=self.row_numbers[rows],
        )

    def with_missing(self, codes: Iterable[MissingCode]) -> "Table":
        """The table with `codes` read as missing. Those for a column that it lacks do nothing."""
        meant = [(code, self._named(code.column or "")) for code in codes]
        blanked, count = {}, 0
        for name, held in self.cells.held.items():
            values = [c.value for c, column in meant if c.column is None or column == name]
            if values and not lacks_codes(held, values, self.number_style):
                cells = self.cells[name]
                left = blank_codes(cells, values, self.number_style)
                if name in self.stored:  # The user may know the code, or its label.
                    stored = blank_codes(self.stored[name], values, self.number_style)
                    left = pc.if_else(stored.is_null(), None, left)
                if left.null_count > cells.null_count:
                    blanked[name] = left
                    count += left.null_count - cells.null_count
        if not blanked:
            return self
        for name, about in self.described.items():
            if about.kind == "pair" and about.source in blanked and name in self.cells:
                own = blanked.get(name, self.cells[name])
                blanked[name] = pc.if_else(blanked[about.source].is_null(), None, own)
        note = f"Read {counted(count, 'cell')} of {listed(blanked)} as missing."
        return replace(
            self,
            cells=self.cells | blanked,
            known_columns=vars(self).get("columns", {}),
            with_codes={name: self.cells[name] for name in blanked} | self.with_codes,
            reading=replace(self.reading, notes=(*self.reading.notes, note)),
        )

    def check_codes(self, codes: Iterable[MissingCode]) -> None:
        """For codes that were just typed. Those of a study or a model may outlive their column."""
        for code in codes:
            if code.column is not None:
                self.find(code.column, f"in which {quoted(code.value)} could stand for missing")

    def _named(self, name: str) -> str | None:
        """`Day 2 lactate` is also `lactate_2`, in a study or model made without the visits."""
        by_place = (own for own, about in self.described.items() if about.by_place == name != "")
        return find_name(name, self.cells) or next(by_place, None)

    def find(self, name: str, purpose: str) -> str:
        """The column that a user means by `name`."""
        found = self._named(name)
        if found is None:
            sheet = f" (sheet {quoted(self.reading.sheet)})" if self.reading.sheet else ""
            raise DataError(
                f"{quoted(self.name)}{sheet} has no column {quoted(name)} {purpose}. "
                f"Its columns are {listed(self.cells, most=30)}."
            )
        return found

    def to_frame(self, rows: NDArray[np.integer] | None = None) -> pd.DataFrame:
        """The file's own cells, uninterpreted."""
        whole = self.cells | self.with_codes
        chosen = pa.table(dict(whole if rows is None else whole.take(rows)))
        return chosen.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)


def unique_names(header: list[str]) -> list[str]:
    """A name for every column, with none blank or repeated.

    >>> unique_names(["age ", "", "age", "age_2"])
    ['age', 'column_2', 'age_3', 'age_2']
    """
    wanted = [tidy(name) or f"column_{place}" for place, name in enumerate(header, 1)]
    taken, copies = set(wanted), dict.fromkeys(wanted, 0)
    names = []
    for name in wanted:
        copies[name] += 1
        while copies[name] > 1 and f"{name}_{copies[name]}" in taken:
            copies[name] += 1
        names.append(name if copies[name] == 1 else f"{name}_{copies[name]}")
        taken.add(names[-1])
    return names


def check_size(rows: int, columns: int, cells: int | None = None) -> None:
    """Refuse a table that is past a limit. `cells` is for rows of uneven length."""
    for count, limit, noun, remedy in (
        (columns, limits.MAX_COLUMNS, "columns", "Keep only the columns you need"),
        (rows, limits.MAX_ROWS, "rows", "Use a sample of the rows"),
        (cells or rows * columns, limits.MAX_CELLS, "cells", "Use fewer rows or columns"),
    ):
        if count > limit:
            raise LimitError(f"The table is past the limit of {limit:,} {noun}. {remedy}.")


def check_unpacked_size(size: int) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        limit = f"{limits.MAX_UNPACKED_BYTES / 1024**3:g} GB"
        raise LimitError(
            f"The file unpacks to more than the limit of {limit}. Use fewer rows or columns."
        )


def check_repeated_text(size: int) -> None:
    """Text that is stored once and stands in many cells is copied several times on its way in."""
    if size > (limit := limits.MAX_UNPACKED_BYTES / 4):
        raise LimitError(
            f"The file unpacks to more than the limit of {limit / 1024**2:g} MB of repeated text. "
            "Delete the columns that hold long texts."
        )


@contextmanager
def reading_as(kind: str) -> Iterator[None]:
    """Turn whatever a format's library raises on a damaged file into one clear error."""
    try:
        yield
    except ImbForestError:
        raise
    except BaseException as error:
        # A panic in a library that is written in Rust is no Exception, and cannot be imported.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise FileError(
            f"The file cannot be read as {kind} ({printable(error)[:150].strip(' .')}). It may be "
            "cut short, protected by a password, or in another format than its name says. "
            "Export it again, or give it the right ending."
        ) from error
