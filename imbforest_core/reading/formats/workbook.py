"""Excel and OpenDocument workbooks."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import islice

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from imbforest_core.errors import FileError, LimitError, SettingError
from imbforest_core.reading.cells import find_name, matches
from imbforest_core.reading.formats.extent import Extent, measure_sheets
from imbforest_core.reading.notations import as_duration
from imbforest_core.reading.options import ReadOptions, TrainingReading
from imbforest_core.reading.rows.grid import HEAD_ROWS, collect
from imbforest_core.reading.rows.header import is_value
from imbforest_core.reading.rows.layout import Layout, find_layout
from imbforest_core.reading.table import Reading, Table, check_size, reading_as
from imbforest_core.text import listed, quoted

_WEIGHT_OF_TEXT = 0.2
_RIVAL_SHARE = 0.25
# The library leaves an OpenDocument's time as text from 24 hours on.
_LONG_TIME = re.compile(r"(-?)PT(\d+)H(\d\d)M(\d\d(?:\.\d+)?)S")


def read_workbook(content: bytes, options: ReadOptions, like: TrainingReading | None) -> Table:
    with reading_as("a workbook"):
        extents = measure_sheets(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = tuple(sheet.name for sheet in sheets)
        if options.sheet is None:
            shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            sheet, warnings = _sheet_with_data(book, _loadable(shown, extents))
        else:
            (name,) = _loadable([_named_sheet(options.sheet, names)], extents)
            sheet, warnings = book.get_sheet_by_name(name), ()
        if not sheet.start:
            raise FileError(f"The sheet {quoted(sheet.name)} is empty. Choose one with a table.")
        numbers: list[int] = []
        durations: set[int] = set()
        grid = replace(collect(_rows(sheet, numbers, durations)), numbers=np.array(numbers))
        sizes = tuple(extents.get(name, Extent()).size for name in names)
        extent = extents.get(sheet.name, Extent())
        merged = sheet.merged_cell_ranges or extent.merged
    layout, first = find_layout(grid, options.header_row, like), sheet.start[1]
    layout.kinds |= dict.fromkeys(durations, "duration")
    _mark_shares(layout, {column - 1 - first: count for column, count in extent.shares.items()})
    place = {number - 1: index for index, number in enumerate(numbers)}
    layout.fill_merged(
        (
            (place[top], left - first),
            (int(np.searchsorted(grid.numbers, bottom + 2)) - 1, right - first),
        )
        for (top, left), (bottom, right) in merged
        if top in place
    )
    return layout.to_table(Reading("workbook", sheet.name, names, sizes, warnings=warnings))


def _mark_shares(layout: Layout, shown_as_percent: dict[int, int]) -> None:
    for place, count in shown_as_percent.items():
        numbers = matches(layout.grid.column(max(place, 0), layout.rows), r"^[-\d.e]+$").sum()
        if 2 * count > numbers > 0:
            layout.kinds[place] = "share"


def _loadable(names: list[str], extents: dict[str, Extent]) -> list[str]:
    """A sheet that is past a limit is refused, unless it has too little in it to be the table."""
    sizes = {name: extents.get(name, Extent()) for name in names}
    least = _RIVAL_SHARE * max((extent.filled for extent in sizes.values()), default=0)
    loadable = []
    for name, extent in sizes.items():
        try:
            extent.check(name)
            loadable.append(name)
        except LimitError:
            if extent.filled >= least:
                raise
    return loadable


def _named_sheet(wanted: str, names: tuple[str, ...]) -> str:
    found = find_name(wanted, names)
    if found is None:
        raise SettingError(f"There is no sheet {quoted(wanted)}. Choose from {listed(names, 20)}.")
    return found


def _sheet_with_data(
    book: CalamineWorkbook, names: list[str]
) -> tuple[CalamineSheet, tuple[str, ...]]:
    """The sheet with the most in it. Numbers count for more, since notes and codebooks are text."""
    sizes: dict[str, float] = {}
    best = None
    for name in names:
        sheet = book.get_sheet_by_name(name)
        size = _amount_of_data(sheet)
        if best is None or size > sizes[best.name]:
            best = sheet
        sizes[name] = size
    if best is None:
        raise FileError("The workbook has no visible sheet of cells. Choose one with a table.")
    least = _RIVAL_SHARE * sizes.pop(best.name)
    if rivals := [name for name, size in sizes.items() if size > least]:
        return best, (
            f"The sheet {quoted(best.name)} was read because it holds the most data, but there is "
            f"also much in {listed(rivals)}. Choose the sheet if this is the wrong one.",
        )
    return best, ()


def _amount_of_data(sheet: CalamineSheet) -> float:
    if not sheet.height:
        return 0.0
    head = list(islice(filter(any, _rows(sheet, [], set())), HEAD_ROWS))
    amount = sum(1 if is_value(cell) else _WEIGHT_OF_TEXT for row in head for cell in row if cell)
    return amount * (sheet.height / HEAD_ROWS if len(head) == HEAD_ROWS else 1)


def _rows(sheet: CalamineSheet, numbers: list[int], durations: set[int]) -> Iterator[list[str]]:
    """A long run of blank rows is cut short.

    Each row's number is added to `numbers`, and the place of each duration to `durations`.
    """
    check_size(sheet.height - 1, sheet.width)
    blank, run = [""] * sheet.width, 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        run = run + 1 if row == blank else 0
        if run <= HEAD_ROWS:
            numbers.append(number)
            yield [_as_text(cell, place, durations) for place, cell in enumerate(row)]


def _as_text(cell: object, place: int, durations: set[int]) -> str:
    if isinstance(cell, str):
        if not cell.endswith("S") or not (time := _LONG_TIME.fullmatch(cell)):
            return cell
        durations.add(place)
        return time.expand(r"\1\2:\3:\4")
    if isinstance(cell, timedelta):
        durations.add(place)
        return as_duration(cell.total_seconds())
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # Among typed-in cells like "2,5", a true 1.234 would pass for 1234; 1.2340 cannot.
    return text + "0" if text[-4:-3] == "." and 1 <= abs(cell) < 1000 else text
