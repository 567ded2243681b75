"""The form's fields, with the limits by which the browser reads a typed value as Predict does."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from imbforest_core.data.cohort.conditions import Condition
from imbforest_core.data.scales import WILD, Span, evident_codes
from imbforest_core.data.schema import ColumnSchema
from imbforest_core.deploy import patient
from imbforest_core.deploy.inputs import InputSummary
from imbforest_core.deploy.model import SavedModel
from imbforest_core.errors import SettingError
from imbforest_core.formatting import as_set, read_number
from imbforest_core.models.points.frozen import FrozenPoints
from imbforest_core.reading.cells import find_name

MOST_BUTTONS, MOST_BUTTON_LETTERS = 3, 16
"""Choices that fit side by side on a phone, beside "Not given"."""
_CODES = [
    sign * float(written)
    for sign in (1, -1)
    for size in range(1, 10)
    for written in (
        *(f"{'9' * size}.{'9' * decimals}" for decimals in range(4)),
        *(lead * (size - 1) + last for lead, last in ("97", "98", "77", "88")),
    )
] + [-1.0]


@dataclass(frozen=True)
class Field:
    place: int
    """Among the model's predictors."""
    column: ColumnSchema
    seen: InputSummary
    conditions: tuple[Condition, ...]
    """Those of the cohort that are about this input."""
    codes: tuple[str, ...]
    """Those that stood for "missing" in the training file."""

    @property
    def choices(self) -> dict[float | str, str] | None:
        return patient.choices(self.column, self.seen)

    @property
    def has_buttons(self) -> bool:
        """Buttons leave no room for "None of these", which a cohort's condition needs."""
        words = list((self.choices or {}).values())
        are_short = 0 < len(words) <= MOST_BUTTONS and len("".join(words)) <= MOST_BUTTON_LETTERS
        return are_short and not (self.column.levels and self.conditions)

    @property
    def range(self) -> str:
        low, high = self.seen.low, self.seen.high
        return "" if low is None or high is None else f"{as_set(low)} to {as_set(high)}"

    def for_the_script(self) -> dict[str, Any]:
        column, seen, span = self.column, self.seen, self.seen.span
        about: dict[str, Any] = {
            "place": self.place,
            "title": column.title,
            "choices": None if self.choices is None else list(self.choices),
            "hadBlanks": bool(seen.blank_share),
            "conditions": [self._condition(each) for each in self.conditions],
        }
        if self.choices is not None:
            return about
        codes = [*_numbers(self.codes), *column.description.no_values]
        about |= {"decimals": column.description.decimals, "codes": codes}
        if span is not None:
            about |= {"range": self.range, "low": seen.low, "high": seen.high}
            about |= {"isWhole": seen.is_whole, **_limits(span, codes)}
        return about

    def _condition(self, condition: Condition) -> dict[str, Any]:
        """Every category on offer met the condition in training, so only another can fail it."""
        values = list(self.column.levels or _numbers(condition.values))
        can_test = condition.relation == "=" or self.column.levels is None
        is_testable = (can_test and values) or not condition.values
        relation = condition.relation if is_testable else None
        return {"words": str(condition), "relation": relation, "values": values}


def fields_of(model: SavedModel) -> list[Field]:
    """The most telling first. A points score asks only for what its card needs."""
    places = {column.name: place for place, column in enumerate(model.schema.predictors)}
    cohort = list(map(Condition.parse, model.schema.cohort))

    def field(name: str) -> Field:
        place = places[name]
        conditions = tuple(each for each in cohort if each.column == name)
        codes = (x for x in model.reading.missing if not x.column or find_name(x.column, [name]))
        about = model.schema.predictors[place], model.inputs[place]
        return Field(place, *about, conditions, tuple(code.value for code in codes))

    fields = list(map(field, patient.by_importance(model)))
    if isinstance(model.scorer, FrozenPoints):
        used = model.scorer.column_ranges()
        return [each for each in fields if each.place in used or each.conditions]
    return fields


def _numbers(texts: tuple[str, ...]) -> list[float]:
    numbers = []
    for text in texts:
        with suppress(SettingError):
            numbers.append(read_number(text))
    return numbers


def _limits(span: Span, declared: list[float]) -> dict[str, Any]:
    """What `data.scales` makes of one value alone. A test holds the two together."""
    largest, usual = max(abs(span.low), abs(span.high)), span.sizes[1]
    tame = np.array([code for code in _CODES if abs(code) <= WILD * largest])
    tame = tame[span.is_beyond(tame, 0)]
    stays_off_zero = usual < 10 * span.low
    return {
        "codes": [*declared, *evident_codes(tame, tame, span)],
        "wildAbove": min(WILD * largest, np.finfo(float).max),
        "usual": usual,
        "doubtAbove": min(3 * largest, np.finfo(float).max),
        "doubtBelow": span.low / 3 if stays_off_zero else 0,
    }
