"""A column's cells as days, for conditions such as `admitted>=2022-01-01`."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api.types import union_categoricals

from imbforest_core.errors import DataError
from imbforest_core.reading.cells import TEXT
from imbforest_core.reading.columns import DATE, Column
from imbforest_core.text import counted, listed, quoted

Days = NDArray[np.datetime64]

_PERIOD = re.compile(r"\d{4}(-\d\d(-\d\d)?)?")
_YEAR_FIRST = r"^(?P<year>\d{4})[-/.]?(?P<month>\d\d?)(?:[-/.]?(?P<day>\d\d?))?(?:$|[Tt ,])"
_YEAR_LAST = r"^(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)[-/.](?P<year>\d{4}|\d\d)(?:$|[Tt ,])"
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH_NAMED = (
    rf"(?i)^(?:(?P<day>\d\d?)[-. ]*)?(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?[-, ]*"
    r"(?:(?P<late_day>\d\d?),? (?=\d{4}))?(?P<year>\d{4}|\d\d)(?:$|[Tt ,:])"
)
_FIRST_SHORT_YEAR = 1950


def holds_dates(column: Column) -> bool:
    """Whether most of its labels are dates, as text or as numbers such as 20240131."""
    # Labels for each of a long column's numbers would take long to make.
    if column.is_numeric and not (column.numbers.values >= 1900_01_01).any():
        return False
    labels = column.labels.categories
    some = labels[:: 1 + len(labels) // 200]
    pattern = r"(19|20)\d\d(0[1-9]|1[012])[0-3]\d" if column.is_numeric else DATE
    return sum(bool(re.fullmatch(pattern, label)) for label in some) > len(some) / 2


def read_period(written: str) -> tuple[np.datetime64, np.datetime64] | None:
    """The first day of a day, month or year, and the first day after it.

    >>> [str(day) for day in read_period("2022-12")], read_period("1/2/2022")
    (['2022-12-01', '2023-01-01'], None)
    """
    try:
        start = np.datetime64(written) if _PERIOD.fullmatch(written) else None
    except ValueError:
        return None
    return None if start is None else (start.astype("M8[D]"), (start + 1).astype("M8[D]"))


def read_days(column: Column) -> tuple[list[Days], list[str]]:
    """Each row's day (NaT if none), and what was assumed. Two readings if 1/2 may be either way."""
    labels = pd.Series(column.labels.categories)
    named = labels.str.extract(_MONTH_NAMED)
    named["day"] = named["day"].fillna(named["late_day"])
    named["month"] = named["month"].str.lower().map({m: n for n, m in enumerate(_MONTHS, 1)})
    sure = _assemble(labels.str.extract(_YEAR_FIRST)).fillna(_assemble(named))
    parts = labels.str.extract(_YEAR_LAST)
    day_first = _assemble(parts)
    month_first = _assemble(parts.rename(columns={"day": "month", "month": "day"}))
    only_day, only_month = (
        (one.notna() & other.isna()).any()
        for one, other in ((day_first, month_first), (month_first, day_first))
    )
    if only_day and only_month:
        raise DataError(
            f"Some dates in {quoted(column.name)} have the day first and some the month. "
            "Write them all as 2022-01-31."
        )
    if only_month:
        readings = [month_first]
    elif only_day or (parts["mark"].dropna() == ".").all():  # Points go with the day first.
        readings = [day_first]
    else:
        readings = [day_first, month_first]
    notices = []
    if any((found["year"].dropna().str.len() == 2).any() for found in (parts, named)):
        notices.append(
            f"Years of two digits in {quoted(column.name)} were read as {_FIRST_SHORT_YEAR} to "
            f"{_FIRST_SHORT_YEAR + 99}."
        )
    days = (sure.fillna(reading).to_numpy("M8[D]") for reading in readings)
    return [np.append(day, np.datetime64("NaT"))[column.labels.codes] for day in days], notices


def days_of(columns: Sequence[Column], row_numbers: NDArray) -> list[Days]:
    """Columns of dates that are written alike, so that one settles 1/2 for the others."""
    labels = union_categoricals([column.labels for column in columns])
    cells = pa.array(np.asarray(labels, object), TEXT, from_pandas=True)
    (days, *others), _ = read_days(replace(columns[0], held=cells, is_numeric=False))
    if others and not np.array_equal(days, others[0], equal_nan=True):
        raise DataError(
            f"The dates in {listed(column.name for column in columns)} could have the day or the "
            "month first. Write them as 2022-01-31."
        )
    by_column = np.split(days, len(columns))
    for column, own in zip(columns, by_column, strict=True):
        if len(wrong := np.flatnonzero(np.isnat(own) & pd.notna(column.labels))):
            raise DataError(
                f"{quoted(column.name)} holds something that is no date in "
                f"{counted(len(wrong), 'row')}, first in row {row_numbers[wrong[0]]:,}. Write "
                "dates as 2022-01-31, and leave the cell blank where there is none."
            )
    return by_column


def _assemble(parts: pd.DataFrame) -> pd.Series:
    numbers = parts[["year", "month", "day"]].astype(float).fillna({"day": 1})
    year = numbers["year"]
    numbers["year"] = year.where(year >= 100, (year - _FIRST_SHORT_YEAR) % 100 + _FIRST_SHORT_YEAR)
    return pd.to_datetime(numbers, errors="coerce").astype("M8[s]")
