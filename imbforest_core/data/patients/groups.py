"""A column that keeps rows together: its blanks, its ditto marks and its spellings."""

from collections.abc import Mapping
from dataclasses import fields, replace
from functools import cached_property
from itertools import islice
from types import MappingProxyType

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.labels import Indices
from imbforest_core.errors import DataError
from imbforest_core.reading.cells import caseless, read_labels
from imbforest_core.reading.columns import Column
from imbforest_core.text import counted, listed, quoted

FEWEST_GROUPS = 15
_FEWEST_DITTOS = 8
_MOST_VISITS = 20
_MOST_CONSULTED = 30
_NO_COLUMNS: Mapping[str, Column] = MappingProxyType({})
_VISIT = r"[-_/ .#:][A-Za-z]{0,5}\d{1,3}$"


def naming_rows(codes: NDArray[np.integer], others: Mapping[str, Column]) -> Indices | None:
    """The row that names each row's group, if only the first or the last row of each does."""
    first, last = _heading_rows(codes), _heading_rows(codes[::-1])
    last = None if last is None else len(codes) - 1 - last[::-1]
    if first is None or last is None:
        return last if first is None else first
    # The table starts and ends with a named row, so the other columns must say which way it goes.
    used = islice((c for c in others.values() if not c.reason_to_ignore), _MOST_CONSULTED)
    ranks = pd.DataFrame({c.name: c.sortable for c in used}).rank(pct=True).to_numpy()
    down, up = (
        np.nansum(np.abs(ranks - ranks[rows])) if ranks.size else 0 for rows in (first, last)
    )
    return last if up < 0.9 * down else first


def _heading_rows(codes: NDArray[np.integer]) -> Indices | None:
    """The row that names each row's group, if values head blocks of blanks or ditto marks."""
    # Whatever its spelling, a ditto mark is the value that keeps coming back between the others.
    returns = np.bincount(codes[(np.diff(codes, prepend=-1) != 0) & (codes >= 0)], minlength=1)
    is_ditto = returns >= max(_FEWEST_DITTOS, len(returns) / 5)
    if is_ditto.sum() > len(returns) / 8 or returns.max() > 2 * len(returns):
        is_ditto[:] = False  # Real groups that take turns, such as a few large hospitals.
    is_head = (codes >= 0) & ~is_ditto[codes]
    heads = np.flatnonzero(is_head)
    if len(heads) < 2 or heads[0] != 0 or (np.diff(codes[heads]) == 0).any():
        return None
    has_rows_below = np.diff(heads, append=len(codes)) > 1
    if has_rows_below.mean() < 0.25 or np.sum(~is_ditto) < len(heads) / 2:
        return None
    return heads[np.cumsum(is_head) - 1]


def fill_in(column: Column, others: Mapping[str, Column] = _NO_COLUMNS) -> tuple[Column, list[str]]:
    """The column filled in, with a notice, if its layout shows cells that mean "the same"."""
    if (source := naming_rows(column.labels.codes, others)) is None:
        return column, []
    below = column.labels[source != np.arange(len(source))]
    marks = listed(below.dropna().unique()) + " or nothing" * bool(below.isna().any())
    cells = (
        counted(len(below), "blank cell")
        if below.isna().all()
        else f"{counted(len(below), 'cell')} with {marks}"
    )
    end, way = ("last", "up") if (source > np.arange(len(source))).any() else ("first", "down")
    numbers = replace(column.numbers, values=column.numbers.values[source])
    return replace(column, held=column.cells.take(source), numbers=numbers), [
        f"{quoted(column.name)} is written only on the {end} row of each group, so its {cells} "
        f"were filled {way}."
    ]


def plain_keys(labels: pd.Categorical, without_visit: bool = False) -> pd.Categorical:
    """One spelling for an identifier, whatever its letter case and leading zeros.

    >>> plain_keys(pd.Categorical(["0071", "AB-07", "21.07", "000"])).tolist()
    ['71', 'ab-7', '21.07', '0']
    """
    keys = pd.Index([caseless(label) for label in labels.categories.tolist()], dtype="str")
    keys = keys.str.replace(_VISIT, "", regex=True) if without_visit else keys
    codes, levels = pd.factorize(keys.str.replace(r"(^|[^\d.,])0+(\d)", r"\1\2", regex=True))
    return pd.Categorical.from_codes(np.append(codes, -1)[labels.codes], levels)


def numbers_visits(column: Column) -> bool:
    """Whether it is like P12-1, P12-2: values that all differ, but only by a number at the end."""
    if column.is_numeric:
        return False
    levels = read_labels(column.cells).categories
    if len(levels) < 0.95 * column.rows or not levels.str.contains(_VISIT).any():
        return False
    sizes = levels.str.replace(_VISIT, "", regex=True).value_counts()
    return bool((sizes > 1).sum() >= FEWEST_GROUPS and sizes.mean() <= _MOST_VISITS)


class _Patients(Column):
    """Its cells stay as the file has them, while each patient has one label: their first."""

    @cached_property
    def labels(self) -> pd.Categorical:
        written = read_labels(self.cells, known=self.description.levels)
        keys = plain_keys(written, numbers_visits(self)).codes
        first = pd.Series(written.codes).groupby(keys).transform("first")
        return pd.Categorical.from_codes(first, dtype=written.dtype).remove_unused_categories()


def join_spellings(column: Column) -> tuple[Column, list[str]]:
    """Joining two patients costs a little precision, whereas parting one is a leak."""
    joined = _Patients(**{field.name: getattr(column, field.name) for field in fields(column)})
    before, after = len(column.labels.categories), len(joined.labels.categories)
    if before == after:
        return column, []
    how = "a number at the end" if numbers_visits(column) else "letter case or leading zeros"
    return joined, [
        f"Values of {quoted(column.name)} that differ only in {how} were taken for one patient's, "
        f"so its {before:,} values make {counted(after, 'group')}."
    ]


def complete_groups(
    column: Column, others: Mapping[str, Column] = _NO_COLUMNS
) -> tuple[Column, list[str]]:
    """The column with labels that are its groups, and notices of what that took."""
    column, filled = fill_in(column, others)
    column, joined = join_spellings(column)
    return column, filled + joined


def completed(column: Column) -> Column:
    return complete_groups(column)[0]


def check_groups(column: Column, rows: Indices, row_numbers: NDArray[np.int64], file: str) -> None:
    """A row without a group could be any patient's, and so end up on both sides of a split."""
    if len(blank := rows[column.labels.codes[rows] < 0]):
        raise DataError(
            f"The group column {quoted(column.name)} is blank in {counted(len(blank), 'row')} of "
            f"{quoted(file)}, first in row {row_numbers[blank[0]]:,}. Fill in whose they are, or "
            f"leave them out with the condition “{column.name} is not blank”."
        )
