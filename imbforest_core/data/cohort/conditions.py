"""Conditions on one column, such as `age>=18`. They are parsed, and never run as code."""

import csv
import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from imbforest_core.data.cohort.dates import Days, holds_dates, read_days, read_period
from imbforest_core.errors import DataError, SettingError
from imbforest_core.formatting import read_number
from imbforest_core.reading.cells import TEXT, caseless, read_labels
from imbforest_core.reading.columns import Column
from imbforest_core.text import listed, quoted

ORDERINGS = {"≥": operator.ge, ">": operator.gt, "≤": operator.le, "<": operator.lt}
BLANK, NOT_BLANK = "is blank", "is not blank"
_RELATIONS = {">=": "≥", "<=": "≤", "==": "=", "!=": "≠", "<>": "≠", "in": "=", "not in": "≠"}
_GRAMMAR = re.compile(
    r'(?P<column>"(?:[^"]|"")+"|[^<>=!≥≤≠]+?) ?(?:'
    r" (?P<blank>is (?:not )?)(?:blank|missing)"
    r"| (?P<among>(?:not )?in) ?\((?P<values>.+)\)"
    r"|(?P<relation>[<>=!]=|<>|[<>=≥≤≠]) ?(?P<value>.+))",
    re.IGNORECASE,
)

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Verdict:
    meets: Mask
    unknown: Mask
    """The cell is blank or unreadable, so the row does not meet the condition."""
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Condition:
    column: str
    relation: str
    """One of ORDERINGS, =, ≠, BLANK or NOT_BLANK."""
    values: tuple[str, ...] = ()
    """With = or ≠ there may be several."""

    @classmethod
    def parse(cls, written: str) -> "Condition":
        """
        >>> [str(Condition.parse(c)) for c in ("age>=18", "ward not in (A,B)", "bmi is missing")]
        ['age ≥ 18', 'ward not in (A, B)', 'bmi is blank']
        """
        found = _GRAMMAR.fullmatch(" ".join(written.split()))
        if found is None:
            raise SettingError(
                f"{quoted(written)} is not a condition. Write a column, a comparison and a value, "
                "such as “age>=18”, “sex=female”, “ward in (A, B)” or “lactate is not blank”."
            )
        column = _unquoted(found["column"])
        if found["blank"]:
            return cls(column, f"{found['blank'].lower()}blank")
        if found["among"]:
            values = next(csv.reader([found["values"]], skipinitialspace=True))
            return cls(column, _RELATIONS[found["among"].lower()], tuple(map(_unquoted, values)))
        relation = _RELATIONS.get(found["relation"], found["relation"])
        return cls(column, relation, (_unquoted(found["value"]),))

    def __str__(self) -> str:
        """Words that `parse` reads back as this condition."""
        column = _safely(self.column, r"""[<>=!≥≤≠"']| in ?\(""")
        if len(self.values) > 1:
            values = ", ".join(_safely(value, """[,"']""") for value in self.values)
            return f"{column} {'in' if self.relation == '=' else 'not in'} ({values})"
        return " ".join([column, self.relation, *(_safely(v, """^["']""") for v in self.values)])

    @property
    def withheld(self) -> str:
        """Its words without its values, for a column that identifies patients."""
        return str(replace(self, values=("(withheld)",) * bool(self.values)))

    def spelt_out(self, merged: Mapping[str, str]) -> "Condition":
        """The condition with each merged level replaced by the file's own labels for it."""
        if self.relation in ORDERINGS:
            return self
        values: list[str] = []
        for value in self.values:
            values += [old for old, new in merged.items() if caseless(new) == caseless(value)] or [
                value
            ]
        return replace(self, values=tuple(dict.fromkeys(values)))

    def test(self, column: Column) -> Verdict:
        blank = np.asarray(pd.isna(column.labels))
        if not self.values:
            if column.is_numeric:
                blank = np.isnan(column.numbers.values)
            return Verdict(blank == (self.relation == BLANK), np.zeros_like(blank))
        if blank.all():
            return Verdict(~blank, blank)
        if holds_dates(column) and not (column.is_numeric and len(self.values[0]) == 8):
            return self._on_dates(column)
        is_among_numbers = column.is_numeric and all(map(_is_number, self.values))
        if self.relation in ORDERINGS or is_among_numbers:
            return self._on_numbers(column)
        return self._on_labels(column)

    def _on_numbers(self, column: Column) -> Verdict:
        if not column.is_numeric and column.numbers.odd_cells:
            raise DataError(
                f"{quoted(self)} cannot be applied: {quoted(column.name)} holds labels, such as "
                f"{listed(column.labels.categories[:3])}, which have no order. Name the labels "
                "with =, != or in (…)."
            )
        try:
            wanted = [read_number(value) for value in self.values]
        except SettingError as error:
            raise SettingError(
                f"{quoted(self)} cannot be applied: {quoted(column.name)} holds numbers. {error}"
            ) from None
        values = column.numbers.values
        if self.relation in ORDERINGS:
            return Verdict(ORDERINGS[self.relation](values, wanted[0]), np.isnan(values))
        is_named = np.isin(values, wanted)
        if len(spellings := column.labels[is_named].unique()) <= len(wanted):
            return self._among(is_named, np.isnan(values))
        # As codes, 250.1 and 250.10 are two diagnoses.
        notice = f"In {quoted(self)}, {listed(spellings)} were matched as numbers, not as codes."
        return self._among(is_named, np.isnan(values), notice)

    def _on_labels(self, column: Column) -> Verdict:
        named, notices = set(), []
        for value in self.values:
            spelt = next(
                iter(
                    read_labels(pa.array([value], TEXT), known=column.labels.categories).categories
                ),
                value,
            )
            alike = {
                label for label in column.labels.categories if caseless(label) == caseless(spelt)
            }
            exact = alike & {spelt}
            named |= exact or alike
            if not alike:
                notices.append(
                    f"{quoted(column.name)} has no label {quoted(value)}; its labels are "
                    f"{listed(column.labels.categories, most=10)}."
                )
            elif exact and exact != alike:
                others = listed(sorted(alike - exact))
                notices.append(f"In {quoted(self)}, {others} did not count as {quoted(value)}.")
        is_named = np.asarray(column.labels.isin(named))
        return self._among(is_named, np.asarray(pd.isna(column.labels)), *notices)

    def _on_dates(self, column: Column) -> Verdict:
        periods = [period for value in self.values if (period := read_period(value))]
        if len(periods) < len(self.values):
            raise SettingError(
                f"{quoted(self)} cannot be applied: {quoted(column.name)} holds dates. Write the "
                "date as year-month-day, such as 2022-01-31, or give a month (2022-01) or a year."
            )

        def judge(days: Days) -> Verdict:
            if self.relation not in ORDERINGS:
                inside = np.any([(days >= start) & (days < end) for start, end in periods], axis=0)
                return self._among(inside, np.isnat(days), *notices)
            edge = periods[0][self.relation in ">≤"]
            meets = days >= edge if self.relation in "≥>" else days < edge
            return Verdict(meets, np.isnat(days), tuple(notices))

        readings, notices = read_days(column)
        verdict, *others = map(judge, readings)
        if any((other.meets != verdict.meets).any() for other in others):
            raise DataError(
                f"The dates in {quoted(column.name)} could have the day or the month first, and "
                f"{quoted(self)} depends on which. Write them as 2022-01-31 in the file."
            )
        return verdict

    def _among(self, is_named: Mask, unknown: Mask, *notices: str) -> Verdict:
        return Verdict((is_named == (self.relation == "=")) & ~unknown, unknown, notices)


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+−]?[\d.,]+([eE][-+]?\d+)?", text))


def _unquoted(text: str) -> str:
    text = text.strip()
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
    return text[1:-1].replace('""', '"') if is_quoted else text


def _safely(text: str, special: str) -> str:
    return '"{}"'.format(text.replace('"', '""')) if re.search(special, text, re.I) else text
