"""Which of a grid's first rows holds the column names, and where the data begin."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise, takewhile, zip_longest

import numpy as np

from imbforest_core.reading.cells import MISSING
from imbforest_core.reading.columns import DATE
from imbforest_core.reading.rows.grid import HEAD_ROWS, Grid

_VALUE = re.compile(r"[<>=≤≥(+\-−$€£ ]*[.,]?\d[\d.,'\s]*([eE][+-]?\d+)?[ %)€]*|[+-]?[iI]nf")
_WIDEST_LOOK = 200
_MOST_TITLES = 30
COMMENT = re.compile(r'"?(//|#(?!\d|N/A| ?of\b))')


def is_value(cell: str) -> bool:
    """A number or a date: what a column's name seldom is."""
    return bool(_VALUE.fullmatch(cell) or DATE.fullmatch(cell))


@dataclass(frozen=True)
class _Profile:
    """What one column's cells are like in the grid's first rows."""

    is_used: bool
    holds_values: bool
    holds_labels: bool
    seen: Counter[str]

    @classmethod
    def of(cls, cells: tuple[str, ...]) -> "_Profile":
        # The lower rows are data wherever the header is.
        lower = cells[min(len(cells) // 2, 30) :]
        known = [cell for cell in lower if cell not in MISSING]
        values = 2 * sum(map(is_value, known)) > len(known)
        labels = not values and 2 * len(set(known)) <= len(known)
        return cls(any(lower), values, labels and bool(known), Counter(cells))


class Head:
    """The first rows that are not blank, weighed as names or as data."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        used = np.flatnonzero(grid.filled)
        comments = list(takewhile(lambda index: COMMENT.match(grid.row(index)[0]), used[:5000]))
        # A comment may start "#1" too, but so may every patient's number.
        after = used[len(comments) : len(comments) + HEAD_ROWS] if comments else used[:0]
        is_hashed = [grid.row(index)[0].startswith("#") for index in after]
        if (more := sum(is_hashed)) < len(after) and all(is_hashed[:more]):
            comments += list(after[:more])
        # Of the comments at the top only the last can hold the names, as in "#id,age".
        self.comment = comments[-1] if 0 < len(comments) < min(len(used), 5000) else None
        self.indices = used[used >= (self.comment or 0)][:HEAD_ROWS].tolist()
        self.rows = {index: grid.row(index)[:_WIDEST_LOOK] for index in self.indices}
        cells = (row for index, row in self.rows.items() if index != self.comment)
        columns = zip_longest(*cells, fillvalue="")
        self.profiles = [_Profile.of(cells) for cells in columns]
        self.wordy = {i: row for i, row in self.rows.items() if self._is_wordy(row)}
        self.usual_fill = float(np.percentile([self._fill(i) for i in self.indices], 60))
        self.usual_length = Counter(grid.lengths[self.indices[::-1]].tolist()).most_common(1)[0][0]

    def _fill(self, index: int) -> int:
        pairs = zip(self.rows[index], self.profiles, strict=False)
        return sum(bool(cell) and profile.is_used for cell, profile in pairs)

    def _is_wordy(self, row: list[str]) -> bool:
        """It has no number, and a word where numbers belong."""
        pairs = [pair for pair in zip(row, self.profiles, strict=False) if pair[0] not in MISSING]
        return any(p.holds_values for _, p in pairs) and not any(is_value(c) for c, _ in pairs)

    def _votes(self, index: int) -> tuple[int, int]:
        """How many cells of a row look like names, and how many like their column's data."""
        row = self.rows[index]
        cells = [
            (place, cell, profile)
            for place, (cell, profile) in enumerate(zip(row, self.profiles, strict=False))
            if cell not in MISSING and profile.is_used
        ]
        values = [cell for _, cell, _ in cells if is_value(cell)]
        words = [each for each in cells if not is_value(each[1])]
        names = sum(profile.holds_values for _, _, profile in words)
        # A header that comes again, whole or in part, does not make its own names into labels.
        alike = list(self.wordy.values()) if index in self.wordy else [row]
        others = [
            (profile.seen[cell] > sum(x[place : place + 1] == [cell] for x in alike), profile)
            for place, cell, profile in words
            if not profile.holds_values
        ]
        labels = sum(recurs for recurs, _ in others)
        names += sum(profile.holds_labels and not recurs for recurs, profile in others)
        if len(values) >= 3 and row == [str(n) for n in range(len(values))]:
            return 1, 0  # The names that pandas gives to unnamed columns.
        numbered = names > 0 and _count_upwards(values)
        return names, labels + (0 if numbered else len(values))

    def is_data(self, index: int) -> bool:
        names, data = self._votes(index)
        return data > 0 and data >= names

    def find_header(self) -> int | None:
        """The fullest row of names above the first full row of data."""
        candidates = []
        for index in self.indices:
            if index == self.comment or not self.is_data(index):
                candidates.append(index)
            elif self._fill(index) >= 0.75 * self.usual_fill:
                break
        return max(
            (index for index in candidates if self._spans_the_table(index)),
            key=lambda index: (
                self._fill(index)
                - 1.5 * (index == self.comment or bool(COMMENT.match(self.rows[index][0]))),
                self.grid.lengths[index] == self.usual_length,
            ),
            default=None,
        )

    def row_holding(self, names: Collection[str]) -> int | None:
        """The first row with all of `names`, each perhaps without the heading that starts it."""
        for index in self.indices[:_MOST_TITLES] if names else ():
            cells = set(self.grid.row(index))
            endings = tuple(f" {cell}" for cell in cells)
            if all(name in cells or name.endswith(endings) for name in names):
                return index
        return None

    def _spans_the_table(self, index: int) -> bool:
        if index == self.comment:
            names = self.grid.lengths[index] - (self.rows[index][0] == "#")
            fits = self.usual_length in (names, self.grid.lengths[index])
            return fits and self._fill(index) >= self.usual_fill - 1 and self._fill(index) > 1
        # One cell at the left is a title; a header may leave its first name blank.
        is_title = self._fill(index) == 1 < self.usual_fill and bool(self.rows[index][0])
        return not is_title and self._fill(index) >= self.usual_fill / 2

    def first_data_row(self) -> int:
        """Where a table without a header starts."""
        least = min(2, self.usual_fill)
        rows = [index for index in self.indices if index != self.comment]
        return next((i for i in rows if self._fill(i) >= least or self.is_data(i)), rows[0])

    def is_units_row(self, index: int) -> bool:
        """Words where numbers belong, and nothing that a row of data would have."""
        if index not in self.rows or self._votes(index)[1]:
            return False
        pairs = zip(self.rows[index], self.profiles, strict=False)
        over_values = [profile.holds_values for cell, profile in pairs if cell not in MISSING]
        return any(over_values) and (all(over_values) or sum(over_values) >= 2)


def _count_upwards(cells: list[str]) -> bool:
    """Years, visits or wavelengths used as names: numbers that rise in even steps."""
    if len(cells) < 2 or not all(re.fullmatch(r"\d+(\.\d+)?", cell) for cell in cells):
        return False
    numbers = [float(cell) for cell in cells]
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if len(numbers) == 2:
        return steps[0] > 0 and all(1900 <= number <= 2100 for number in numbers)
    return min(steps) > 0 and (len(numbers) > 6 or max(steps) <= 1.1 * min(steps))
