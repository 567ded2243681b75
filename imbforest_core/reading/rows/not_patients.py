"""Rows that are not patients: totals, headings, comments and footnotes."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from imbforest_core.reading.cells import MISSING, flags, matches, trimmed
from imbforest_core.reading.numeric import NumberStyle, read_numbers
from imbforest_core.reading.rows.grid import Grid
from imbforest_core.reading.rows.header import Head, is_value

_SUMMARY_WORD = (
    r"(grand |sub-?|sous-)?total(s|e|es|t)?|totaal|sum(me|a)?|(zwischen|gesamt)summe|"
    r"(ins)?gesamt|razem|celkem|toplam|итого|всего|合计|总计|小计|合計|総計|小計|합계|"
    r"mean|average|avg|median|mittelwert|moyenne|promedio|среднее|平均|count|number of"
)
_SUMMARY = re.compile(rf"(?i)({_SUMMARY_WORD}):?")
# "Total patients" and "Ward 3 total", but also "total hip replacement".
_SUMMARY_PHRASE = rf"(?i)^({_SUMMARY_WORD})($|[ :.(（])| (sub)?total:?$|^n ?[=:]"
# These can be a patient's name or initials too.
_PERHAPS_SUMMARY = re.compile(r"(?i)n|all|overall|percent|%|sd|std\.?( ?dev)?|m(in|ax)(imum)?|.+:")
_LONGEST_FOOTER = 20
_LABEL_COLUMNS = 3
_LOOK_BACK = 30
_SUMMED_COLUMNS = 60


def find_asides(
    grid: Grid, rows: NDArray[np.int64], head: Head, labels: Collection[str]
) -> NDArray[np.int64]:
    """Those of `rows` that hold no patient. One that starts with any of `labels` does hold one."""
    named = [x for x in _labelled_asides(grid, rows, head) if first_cell(grid, x)[1] not in labels]
    body = np.setdiff1d(rows, named, assume_unique=True)
    for _ in range(min(_LONGEST_FOOTER, len(body) - 1)):
        if first_cell(grid, body[-1])[1] in labels:
            break
        if not (_is_footnote(grid, body) or _adds_up(grid, body)):
            break
        body = body[:-1]
    return np.setdiff1d(rows, body, assume_unique=True) if len(body) else body


def first_cell(grid: Grid, row: int) -> tuple[int, str]:
    return next((place, cell) for place, cell in enumerate(grid.row(row)) if cell)


def _labelled_asides(grid: Grid, rows: NDArray[np.int64], head: Head) -> list[int]:
    """Anywhere in the table: rows that begin by calling themselves a total, and headings."""
    found: list[int] = []
    filled = grid.filled[rows]
    unstarted = np.ones(len(rows), dtype=bool)
    for place, profile in enumerate(head.profiles[:_LABEL_COLUMNS]):
        cells = trimmed(grid.column(place, rows[unstarted]))
        named = unstarted.copy()
        named[unstarted] = matches(cells, _SUMMARY_PHRASE)
        # Among labels it takes more: every such row must be emptier than the patients' are.
        if named.any() and not named.all():
            is_sparse = filled[named].max() < np.percentile(filled[~named], 10)
            if profile.holds_values or (is_sparse and named.mean() < 0.25):
                found += rows[named].tolist()
        if place == 0:
            is_odd = (filled == 1) | (grid.lengths[rows] != head.usual_length)
            found += rows[is_odd][matches(cells.filter(is_odd), r"^#+($| )")].tolist()
        if profile.holds_values and head.usual_fill >= 3:
            alone = rows[filled == 1]
            for row in alone[matches(grid.column(place, alone), r"\pL{3}")]:
                if (cell := first_cell(grid, row)[1]) not in MISSING and not is_value(cell):
                    found.append(row)
        unstarted[unstarted] = ~flags(pc.not_equal(cells, ""))
    return sorted(set(found))


def _is_footnote(grid: Grid, rows: NDArray[np.int64]) -> bool:
    last = rows[-1]
    place, cell = first_cell(grid, last)
    is_alone = grid.filled[last] == 1 < grid.filled[rows].max()
    if is_alone and grid.numbers[last] - grid.numbers[rows[-2]] > _LONGEST_FOOTER:
        return True  # A stray cell far below.
    if is_value(cell):
        return False
    if pc.any(pc.equal(trimmed(grid.column(place, rows[:-1])), cell)).as_py():
        return False  # It is one of its column's labels.
    if _SUMMARY.fullmatch(cell):
        return True
    if _PERHAPS_SUMMARY.fullmatch(cell):
        if grid.filled[last] < grid.filled[rows[:-1]].min() or not grid.filled[last - 1]:
            return True
        before = first_cell(grid, last - 1)[1]
        if _SUMMARY.fullmatch(before) or _PERHAPS_SUMMARY.fullmatch(before):
            return True
    if not is_alone:
        return False
    return bool(grid.lengths[last] == 1 or grid.filled[last - 1] == 0 or cell.count(" ") >= 2)


def _adds_up(grid: Grid, rows: NDArray[np.int64]) -> bool:
    """The last row holds a column's sum, whatever it calls itself."""

    def numbers(place: int, among: NDArray[np.int64]) -> tuple[NDArray[np.float64], float]:
        values = read_numbers(next(grid.columns([place], among)), NumberStyle()).values
        return np.nan_to_num(values[:-1]), values[-1]

    def terms(place: int) -> int:
        nearby, last = numbers(place, rows[-_LOOK_BACK:])
        if not last > max(nearby.max(), 0):
            return 0
        above, last = numbers(place, rows)
        return int(np.count_nonzero(above)) if np.isclose(above.sum(), last, rtol=1e-4) else 0

    places = [place for place, cell in enumerate(grid.row(rows[-1])) if is_value(cell)]
    summed = [terms(place) for place in places[-_SUMMED_COLUMNS:]]
    # A patient's number can be the sum of a few others by chance.
    return max(summed, default=0) >= 8 or 2 * sum(n >= 4 for n in summed) >= len(summed) > 0
