"""From a grid to a table: leave out titles, blank rows, units, totals and footnotes."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from itertools import zip_longest

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from imbforest_core.errors import FileError, SettingError
from imbforest_core.reading.cells import flags, trimmed
from imbforest_core.reading.description import ColumnKind
from imbforest_core.reading.held import Cells, Parsed
from imbforest_core.reading.options import TrainingReading
from imbforest_core.reading.reasons import Reason
from imbforest_core.reading.rows.grid import HEAD_ROWS, Grid, Merged, RowGrid, holds_text
from imbforest_core.reading.rows.header import Head, is_value
from imbforest_core.reading.rows.names import headings_over, name_columns
from imbforest_core.reading.rows.not_patients import find_asides, first_cell
from imbforest_core.reading.table import Reading, Table, check_size
from imbforest_core.text import counted, joined, listed, quoted

_CATEGORICAL_TYPES = ("d", "discrete", "nominal", "categorical", "factor", "s", "string")
_TYPE = re.compile(
    "|".join(_CATEGORICAL_TYPES)
    + r"|c|continuous|t|time|date(time)?|numeric|number|int(eger)?|float|double|real|text|"
    r"(var)?char(acter)?(\(\d+\))?|bool(ean)?"
)
_ROLE = re.compile(r"|c|class|m|meta|i|ignore|w|weight|\S+=.*")
_CODE = re.compile(r"([A-Za-z_]+):\d*")
_MOST_UNITS_ROWS = 3


@dataclass
class Layout:
    """Where the table lies in a grid. Rows are counted from 0 here and from 1 in messages."""

    grid: Grid
    header: int | None
    names: list[str]
    rows: NDArray[np.int64]
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    above: list[str] = field(default_factory=list)
    """The row over the names, whose headings may belong to them."""
    kinds: dict[int, ColumnKind] = field(default_factory=dict)
    """By place, what the file declares its columns to be; likewise the next two."""
    unused: set[int] = field(default_factory=set)
    outcome: int | None = None

    def fill_merged(self, ranges: Iterable[Merged]) -> None:
        """Only once the table is found, since a merged title would pass for a row of names."""
        rows = set(self.rows.tolist())
        # A row that is one wide cell is a heading, and no value of the columns that it covers.
        inside = [
            (first, last)
            for first, last in ranges
            if first[0] in rows and (self.grid.filled[first[0]] > 1 or first[1] == last[1])
        ]
        if inside and isinstance(self.grid, RowGrid):
            self.grid = self.grid.with_merged(inside)

    def to_table(self, reading: Reading) -> Table:
        width = max(len(self.names), int(self.grid.lengths[self.rows].max()))
        check_size(len(self.rows), width)
        columns = self.grid.columns(range(width), self.rows)
        kept = {
            place: (name, cells)
            for place, (name, cells) in enumerate(zip_longest(self.names, columns, fillvalue=""))
            if name or isinstance(cells, Parsed) or holds_text(cells).any()
        }
        given = [name for name, _ in kept.values()]
        # A heading over an empty column still reaches to the right.
        above = headings_over(width, self.above)
        described = name_columns(given, [above[place] for place in kept])
        names = list(described)
        renamed = [new for old, new in zip(given, names, strict=True) if old.split() != new.split()]
        notes = list(self.notes)
        if renamed and self.header is not None:
            notes.append(f"Blank or repeated column names became {listed(renamed)}.")
        reading = replace(
            reading,
            header_row=0 if self.header is None else int(self.grid.numbers[self.header]),
            notes=(*reading.notes, *notes),
            warnings=(*reading.warnings, *self.warnings),
        )
        name_at: dict[int | None, str] = dict(zip(kept, names, strict=True))
        return Table(
            Cells({name_at[place]: cells for place, (_, cells) in kept.items()}),
            reading,
            self.grid.numbers[self.rows],
            described={
                name: replace(
                    described[name],
                    kind=self.kinds.get(place, ""),
                    unused=Reason.DECLARED if place in self.unused else None,
                )
                for place, name in zip(kept, names, strict=True)
            },
            declared_outcome=name_at.get(self.outcome),
        )


def find_layout(grid: Grid, header_row: int | None, like: TrainingReading | None = None) -> Layout:
    """`header_row` counts from 1, is 0 for no header, and None to have it found."""
    used = np.flatnonzero(grid.filled)
    if not len(used):
        raise FileError("The file is empty. Choose one that holds a table.")
    check_size(0, int(grid.lengths.max()))
    if header_row and header_row not in grid.numbers[used]:
        raise SettingError(f"Row {header_row} is blank or absent. Choose another header row.")
    head = Head(grid)
    named = int(np.searchsorted(grid.numbers, header_row)) if header_row else None
    # A few new patients show too little of what their columns are like, but their names are known.
    if header_row is None and like is not None:
        named = head.row_holding(like.columns)
    header = head.find_header() if header_row is None and named is None else named
    labels = frozenset(like.labels if like else ())
    if header is None:
        top = head.first_data_row()
        layout = Layout(grid, None, [], used[used >= top])
        if header_row is None:
            layout.warnings.append(
                f"Row {grid.numbers[top]} looks like data, not names, so the columns are called "
                "column_1, column_2 and so on. If it does hold the names, set the header row."
            )
    else:
        top = header
        layout = Layout(grid, header, _names(grid, header, head), used[used > header])
        _take_row_above(layout, head)
        _drop_further_names(layout, labels)
        _drop_declarations(layout, head)
        _drop_units_rows(layout, head, labels)
        _drop_repeated_headers(layout)
    if above := int((used < top).sum()):
        layout.notes.append(f"Skipped {counted(above, 'row')} above the table.")
    if not len(layout.rows):
        raise FileError("The file has column names but no rows of data. Export it again with rows.")
    _drop_asides(layout, head, labels)
    if blank := int((grid.filled[top : layout.rows[-1]] == 0).sum()):
        layout.notes.append(f"Skipped {counted(blank, 'blank row')}.")
    return layout


def _names(grid: Grid, header: int, head: Head) -> list[str]:
    names = grid.row(header)
    if header == head.comment:
        if len(names) > head.usual_length:
            return names[1:]
        return [names[0].removeprefix("# "), *names[1:]]
    return names


def _take_row_above(layout: Layout, head: Head) -> None:
    assert layout.header is not None
    grid, upper = layout.grid, layout.header - 1
    if upper < 0 or head.comment in (upper, layout.header):
        return
    if grid.lengths[upper] > len(layout.names) or not grid.filled[upper]:
        return
    layout.above = grid.row(upper)
    if grid.filled[upper] >= 2 and grid.lengths[upper] == len(layout.names):
        # In a header of two rows, a cell merged over both keeps its text in the upper one.
        layout.names = [a or b for a, b in zip(layout.names, layout.above, strict=True)]


def _drop_further_names(layout: Layout, labels: Collection[str]) -> None:
    """Rows that show by themselves that they go on with the header, however few patients follow.

    A registry may give each column a second name, and then a code such as CDE_ID:3226963.
    """
    while len(layout.rows) > 1:
        row = layout.grid.row(layout.rows[0])
        if not all(row) or any(is_value(cell) or cell in labels for cell in row):
            return
        prefixes = {code[1] if (code := _CODE.fullmatch(cell)) else "" for cell in row}
        is_codes = len(row) > 1 and len(prefixes) == 1 and "" not in prefixes
        pairs = list(zip_longest(layout.names, row, fillvalue=""))
        # Day 1, Day 1, Day 2, Day 2 over Na, K, Na, K.
        tells_apart = len(set(pairs)) == len(pairs) > max(len(set(layout.names)), len(set(row)))
        repeats_names = sum(upper == lower for upper, lower in pairs) > 1
        if not is_codes and not ((tells_apart or repeats_names) and _stands_alone(layout, row)):
            return
        number, layout.rows = layout.grid.numbers[layout.rows[0]], layout.rows[1:]
        if tells_apart and not is_codes:
            layout.above, layout.names = layout.names, row
        layout.notes.append(f"The header goes on in row {number}.")


def _stands_alone(layout: Layout, row: list[str]) -> bool:
    """None of the first row's cells comes again, as a label or a ticked box would."""
    below = layout.rows[1:HEAD_ROWS]
    return not any(
        cell in trimmed(layout.grid.column(place, below)).to_pylist()
        for place, cell in enumerate(row[:HEAD_ROWS])
    )


def _drop_declarations(layout: Layout, head: Head) -> None:
    """Orange, and some databases, put a row of types under the names, and then one of roles."""
    if len(layout.rows) < 3:
        return
    first, second = layout.rows[:2].tolist()
    types, roles = ([cell.lower() for cell in layout.grid.row(row)] for row in (first, second))
    has_roles = all(_ROLE.fullmatch(cell) for cell in roles) and "class" in roles
    known = [cell for cell in types if _TYPE.fullmatch(cell)]
    # A type may also be the list of a column's values; single letters may well be data.
    is_listed = [" " in cell or not cell or cell in known for cell in types]
    is_sure = has_roles or any(len(cell) > 1 for cell in known) or not head.is_data(first)
    if not (all(is_listed) and is_sure and (has_roles or 2 * len(known) >= len(types))):
        return
    has_roles = all(_ROLE.fullmatch(cell) for cell in roles)
    layout.rows = layout.rows[1 + has_roles :]
    layout.kinds = {
        place: "category"
        for place, cell in enumerate(types)
        if " " in cell or cell in _CATEGORICAL_TYPES
    }
    if has_roles:
        layout.outcome = next((i for i, cell in enumerate(roles) if cell in ("c", "class")), None)
        layout.unused = {
            i for i, cell in enumerate(roles) if cell[:1] in ("m", "i", "w") and "=" not in cell
        }
    layout.notes.append(f"Read the types{' and roles' * has_roles} declared under the names.")


def _drop_units_rows(layout: Layout, head: Head, labels: Collection[str]) -> None:
    for _ in range(_MOST_UNITS_ROWS):
        if len(layout.rows) <= 2 or not head.is_units_row(first := int(layout.rows[0])):
            return
        number, row = layout.grid.numbers[first], layout.grid.row(first)
        if any(cell in labels for cell in row):
            return
        layout.rows = layout.rows[1:]
        pairs = list(zip_longest(layout.names, row, fillvalue=""))
        if any(lower and not upper for upper, lower in pairs):
            layout.above, layout.names = layout.names, [lower or upper for upper, lower in pairs]
            layout.notes.append(f"The header goes on in row {number}.")
        else:
            layout.warnings.append(
                f"Row {number} ({listed(filter(None, row), most=3)}) looks like units or a second "
                "header, and was left out."
            )


def _drop_repeated_headers(layout: Layout) -> None:
    """Exports pasted one under another each bring their header along."""
    assert layout.header is not None
    copies = layout.rows
    for place, name in enumerate(layout.grid.row(layout.header)):
        copies = copies[flags(pc.equal(trimmed(layout.grid.column(place, copies)), name))]
        if not len(copies):
            return
    if not all(map(is_value, layout.names)):
        layout.rows = np.setdiff1d(layout.rows, copies)
        layout.notes.append(f"Skipped {counted(len(copies), 'row')} repeating the header.")


def _drop_asides(layout: Layout, head: Head, labels: Collection[str]) -> None:
    grid = layout.grid
    if len(not_patients := find_asides(grid, layout.rows, head, labels)):
        layout.rows = np.setdiff1d(layout.rows, not_patients, assume_unique=True)
        named = [
            f"row {grid.numbers[row]} ({quoted(first_cell(grid, row)[1])})" for row in not_patients
        ]
        layout.warnings.append(
            f"Left out as totals, headings or notes: {joined(named)}. "
            "If one is a patient, complete its row."
        )
