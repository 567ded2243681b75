"""What a column is: numbers, categories, or something a model must not learn from."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from imbforest_core.reading import cells as text
from imbforest_core.reading.description import UNDESCRIBED, Description
from imbforest_core.reading.held import Held, is_kept_as_text, spelt_out
from imbforest_core.reading.missing import suspect_codes
from imbforest_core.reading.notations import holds_titres, numbers_in
from imbforest_core.reading.numeric import Numbers, NumberStyle
from imbforest_core.reading.reasons import MOST_CATEGORIES, Reason
from imbforest_core.text import quoted

Role = Literal["numeric", "categorical", "ignored"]
ROLES: tuple[Role, ...] = ("numeric", "categorical", "ignored")

_NEAR_UNIQUE = 0.95
_SHORTEST_RUN = 8
_FEW_LEVELS = 20
_CODE_SHARE = 0.005
_TICKS = frozenset({"x", "y", "yes", "true", "1", "checked", "✓"})

_UNIT_OF_STUDY = (
    "patient|pat|pt|subject|subj|usubj|participant|person|customer|cust|client|member|user|"
    "employee|student|account|record|case|sample|specimen|encounter|row|serial|hospital|nhs"
)
_NAMES_A_PERSON = re.compile(
    rf"({_UNIT_OF_STUDY}) ?(id|no|nr|nbr|num|number|code|key|#)|id ({_UNIT_OF_STUDY})|"
    r"patient|subject|participant|id|pid|eid|mrn|ssn|seqn|row ?names?|unnamed 0|index level 0"
)
_ID_WORDS = frozenset({"id", "uid", "uuid", "guid", "mrn", "identifier"})
_MEASURES = frozenset(
    {"age", "alter", "âge", "edad", "idade", "età", "leeftijd", "wiek", "yaş", "возраст"}
    | {"年龄", "年齢", "나이", "weight", "height", "bmi", "pulse", "sbp", "dbp"}
)
_DATE_WORDS = frozenset({"date", "datetime", "timestamp", "dob", "datum", "fecha"})
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|[+-]\d\d:?(\d\d)?)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})|(19|20)\d\d-(0\d|1[012])|"
    rf"(\d\d?[-. ]*)?{_MONTH}[-, ]*\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
)
DATE = re.compile(rf"(?i)({_DAY})([t ,]+{_CLOCK})?|{_CLOCK}")


class _Outline(NamedTuple):
    """What a column's distinct numbers show."""

    distinct: int
    is_whole: bool
    codes: tuple[str, ...]

    @classmethod
    def of(cls, numbers: Numbers) -> "_Outline":
        values = np.unique(numbers.values)
        values = values[: np.searchsorted(values, np.nan)]
        is_whole = all((part == np.floor(part)).all() for part in (values[:50], values))
        codes = suspect_codes(numbers.values, among_words=not numbers.plausible)
        return cls(len(values), is_whole, codes)


@dataclass(frozen=True, eq=False)
class Column:
    """One column, over all the file's rows."""

    name: str
    held: Held
    numbers: Numbers
    is_numeric: bool
    row_names: bool
    """It is first and has no name, as the row labels that R and pandas write."""
    description: Description = UNDESCRIBED

    @property
    def cells(self) -> pa.Array:
        return spelt_out(self.held)

    @property
    def rows(self) -> int:
        return len(self.held)

    @cached_property
    def labels(self) -> pd.Categorical:
        levels = self.description.levels
        labels = text.read_labels(self.cells, known=levels)
        is_scale = self.description.kind == "scale"
        return text.in_declared_order(labels, levels) if is_scale else labels

    @cached_property
    def filled(self) -> int:
        return int(pd.notna(self.numbers.values if self.is_numeric else self.labels).sum())

    @cached_property
    def distinct(self) -> int:
        return self._outline.distinct if self.is_numeric else len(self.labels.categories)

    @property
    def is_whole(self) -> bool:
        return self.is_numeric and self._outline.is_whole

    @cached_property
    def _outline(self) -> _Outline:
        return _Outline.of(self.numbers)

    @property
    def sortable(self) -> NDArray:
        """Its numbers, or else the codes of its labels."""
        return self.numbers.values if self.is_numeric else self.labels.codes

    @property
    def suspected_codes(self) -> tuple[str, ...]:
        """Values such as -99 that probably stand for "missing", and were not declared so."""
        return self._outline.codes

    @cached_property
    def reason_to_ignore(self) -> Reason | None:
        """Why a model should not use this column."""
        if self.filled == 0:
            return Reason.EMPTY
        if self.description.unused:
            return self.description.unused
        if self.distinct == 1:
            return None if self._is_tick_box() else Reason.CONSTANT
        if self.is_named_as_id:
            return Reason.NAMED_AS_ID
        if self.description.kind == "date":
            return Reason.DATE
        if self.description.kind in ("duration", "titre", "pair"):
            return None
        return self._reason_among_numbers() if self.is_numeric else self._reason_among_labels()

    @property
    def role(self) -> Role:
        if self.reason_to_ignore:
            return "ignored"
        # A code such as site_id names its values; their order means nothing.
        is_code = self.is_whole and not _ID_WORDS.isdisjoint(name_words(self.name))
        return "numeric" if self.is_numeric and self.distinct > 1 and not is_code else "categorical"

    @cached_property
    def is_named_as_id(self) -> bool:
        words = name_words(self.name)
        if _NAMES_A_PERSON.fullmatch(" ".join(words)):
            enough = self.distinct > 2
        else:
            many = self.distinct > _FEW_LEVELS or self._is_near_unique()
            enough = many and not _ID_WORDS.isdisjoint(words)
        return enough and (self.is_whole or not self.is_numeric)

    def _is_near_unique(self) -> bool:
        return self.filled >= _SHORTEST_RUN and self.distinct >= _NEAR_UNIQUE * self.filled

    def _is_tick_box(self) -> bool:
        """Ticked or left blank: one value, and yet it tells rows apart."""
        return self.filled < self.rows and self.labels.categories[0].casefold() in _TICKS

    def _reason_among_numbers(self) -> Reason | None:
        is_named_as_date = not _DATE_WORDS.isdisjoint(name_words(self.name)[-1:])
        if not (self.is_whole or is_named_as_date):
            return None
        known = self.numbers.values[~np.isnan(self.numbers.values)]
        all_differ = self.is_whole and self._is_near_unique() and self.filled > self.rows / 2
        if all_differ and (self.row_names or self._is_run(known)):
            return Reason.RUN
        # Spreadsheet day counts, 20240131 and Unix times all lie above this.
        if is_named_as_date and known.min() > 10_000:
            return Reason.DATE
        return Reason.DATE if self.is_whole and _are_packed_dates(known) else None

    def _is_run(self, known: NDArray[np.float64]) -> bool:
        """In a small table, ages too can all differ and lie close together."""
        if np.ptp(known) >= 1.5 * self.distinct or is_named_as_measure(self.name):
            return False
        steps = np.diff(known)
        if known.min() <= 1 or (steps == 1).all():
            return True
        could_be_ages = known.min() >= 10 and known.max() <= 110
        is_evident = len(known) >= 30 or known.min() > 1000 or (steps > 0).all()
        return bool(is_evident and not could_be_ages)

    def _reason_among_labels(self) -> Reason | None:
        levels = self.labels.categories[:: 1 + self.distinct // 1000].tolist()
        if sum(bool(DATE.fullmatch(level)) for level in levels) >= 0.8 * len(levels):
            return Reason.DATE
        wordy = sum(level.count(" ") for level in levels) >= 2 * len(levels)
        if wordy and self.distinct >= _SHORTEST_RUN and self.distinct > self.filled / 2:
            return Reason.FREE_TEXT
        if self._is_near_unique() or (self.distinct > 50 and self.distinct > 0.8 * self.filled):
            return Reason.UNIQUE_TEXT
        return Reason.MANY_LABELS if self.distinct > MOST_CATEGORIES else None


def _are_packed_dates(numbers: NDArray[np.float64]) -> bool:
    if numbers.min() < 1900_01_01 or numbers.max() > 2100_12_31:
        return False
    month, day = numbers // 100 % 100, numbers % 100
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def name_words(name: str) -> list[str]:
    """
    >>> name_words("PatientID"), name_words("id_vinho"), name_words("lipid")
    (['patient', 'id'], ['id', 'vinho'], ['lipid'])
    """
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_named_as_measure(name: str) -> bool:
    return not _MEASURES.isdisjoint(name_words(name))


def read_column(
    name: str,
    cells: Held,
    style: NumberStyle,
    description: Description = UNDESCRIBED,
    *,
    row_names: bool = False,
) -> Column:
    if not description.kind and holds_titres(cells):
        description = replace(description, kind="titre")
    numbers = numbers_in(cells, style, description)
    is_numeric = numbers.plausible and not description.is_categorical
    # Whole numbers too long for a float are codes, and as numbers many of them would be equal.
    if is_numeric and (numbers.values > 2**53).any():
        is_numeric = not text.matches(text.present(spelt_out(cells)), r"^\d{16,}$").any()
    may_be_codes = is_numeric and not (description.kind or is_named_as_measure(name))
    if may_be_codes and is_kept_as_text(cells) and _any_starts_like_a_code(cells):
        written = text.present(cells)
        codes = written.filter(_look_like_codes(written))
        is_numeric = len(codes) < max(2, _CODE_SHARE * len(cells))
        if is_numeric and len(zero_led := codes.filter(text.is_zero_led(codes))):
            notice = (
                f"{quoted(zero_led[0].as_py())} was read as a number; if its leading zero marks a "
                "code, make the column categorical"
            )
            numbers = replace(numbers, notices=(*numbers.notices, notice))
    column = Column(name, cells, numbers, is_numeric, row_names, description)
    # Here, since Python 3.11 lets only one thread at a time work out a cached property.
    vars(column)["_outline"] = _Outline.of(numbers)
    return column


def _any_starts_like_a_code(cells: pa.Array) -> bool:
    starts = pc.utf8_slice_codeunits(pc.ascii_ltrim(cells, " "), 0, 2).unique()
    return bool(text.matches(starts, r"^[0A-Z]\d").any())


def _look_like_codes(written: pa.Array) -> NDArray[np.bool_]:
    """0389, V3000 and 038.9, but not 07.5 where all are padded to as many decimals."""
    found = text.matches(written, r"^(0\d+|[A-Z]\d{2,})(\.\d+)?$")
    if found.any() and text.matches(written, r"\.").any():
        decimals = pc.utf8_length(pc.replace_substring_regex(written, r"^[^.]*", ""))
        if pc.count_distinct(decimals).as_py() == 1:
            return found & ~text.is_zero_led(written)
    return found
