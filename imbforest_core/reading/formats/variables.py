"""What a variable's declared type, measure and value labels make of it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from imbforest_core.reading import cells as text
from imbforest_core.reading.description import UNDESCRIBED, Description
from imbforest_core.reading.formats.typed import frame_column
from imbforest_core.reading.missing import is_usual_code
from imbforest_core.reading.numeric import as_typed_in
from imbforest_core.reading.table import Table
from imbforest_core.text import joined, listed, quoted

_NO_MEASUREMENT = re.compile(
    r"(?i)missing|unknown|refus|declined|n[o'’]t (know|app|ask|done|meas|rec|stat|avail)|"
    r"no (answer|response|data)|^(n/?a|dk)$|keine angabe|unbekannt|inconnu|no sabe"
)
# SPSS itself calls a variable nominal until it has more values than this.
_MANY_VALUES = 24
_LONGEST_LIST_OF_KINDS = 7


@dataclass(frozen=True, eq=False)
class Variable:
    cells: pa.Array
    """A dictionary array if they are labels, which may be long."""
    description: Description = UNDESCRIBED
    stored: pa.Array | None = None
    """The values as stored, where it has labels or a format for dates."""
    is_doubtful: bool = False
    """It is declared to be categories, yet looks like a measurement."""


def interpret(
    column: pd.Series, labels: Mapping[Any, str], measure: str | None, is_single: bool
) -> Variable:
    if not pd.api.types.is_numeric_dtype(column):
        return _labelled(column, labels) if labels else _text(frame_column(column))
    if column.dtype.kind == "f":
        column = pd.Series(as_typed_in(column.to_numpy(), surely_single=is_single))
    values = column.dropna().unique()
    plain = np.array([value for value in values if value not in labels])
    is_nominal = measure == "nominal" and (len(values) <= _MANY_VALUES or (values % 1 == 0).all())
    if not labels:
        cells = frame_column(column)
        return _categories(cells) if is_nominal else Variable(cells)
    if len(plain) == len(values) and is_nominal:
        return (
            _labelled(column, labels)
            if len(values) <= _MANY_VALUES
            else _categories(frame_column(column))
        )
    # Writers other than SPSS call every number a scale, so a short list of labels outweighs that.
    is_long_scale = measure == "scale" and len(values) > _LONGEST_LIST_OF_KINDS
    is_mostly_plain = len(plain) > len(values) / 2
    if (is_nominal and not is_mostly_plain) or (
        len(plain) < min(2, len(values)) and not is_long_scale
    ):
        return _labelled(column, labels)
    codes = [v for v in values if v in labels and is_no_measurement(v, labels[v], plain)]
    cells = frame_column(column.mask(column.isin(codes)))
    if is_nominal and not codes and len(values) <= _MANY_VALUES:
        return _labelled(column, labels)
    about = Description(value_labels=_pairs(labels), no_values=tuple(map(float, codes)))
    return Variable(cells, about, frame_column(column))


def as_code(value: Any) -> str:
    """A stored value as a text file would spell it."""
    return str(value).removesuffix(".0")


def _pairs(labels: Mapping[Any, str]) -> tuple[tuple[str, str], ...]:
    return tuple((as_code(value), label) for value, label in labels.items() if label)


def about_no_values(table: Table) -> tuple[str, ...]:
    """The warning, if there is one, that some labelled values were read as missing."""
    found = [
        f"{listed(labels, most=3)} in {quoted(name)}"
        for name, about in table.described.items()
        if (
            labels := [
                dict(about.value_labels).get(as_code(x), as_code(x)) for x in about.no_values
            ]
        )
    ]
    return (f"Read as missing, since they label no measurement: {joined(found)}.",) * bool(found)


def is_no_measurement(value: float, label: str, plain: np.ndarray) -> bool:
    """999 = "refused" is none; the ends of a scale, and 90 = "90 or older", are values."""
    if _NO_MEASUREMENT.search(label):
        return True
    if not len(plain) or re.search(r"\d", label):
        return False
    if value < 0:
        return bool(plain.min() >= 0 or (is_usual_code(value) and value < 3 * plain.min()))
    return is_usual_code(value) and bool(value > plain.max() + 1)


def _labelled(column: pd.Series, labels: Mapping[Any, str]) -> Variable:
    places, values = pd.factorize(column, sort=True)
    words = [labels.get(value) or as_code(value) for value in values]
    cells = pa.DictionaryArray.from_arrays(places, pa.array(words, text.TEXT), mask=places < 0)
    is_numbered = pd.api.types.is_numeric_dtype(column)
    # A text that has no label of its own may still be a way to write "missing".
    levels = tuple(x for v, x in zip(values, words, strict=True) if is_numbered or v in labels)
    about = Description("scale" if is_numbered else "category", "", levels, _pairs(labels))
    return Variable(cells, about, frame_column(column))


def _text(cells: pa.Array) -> Variable:
    """Digits stored as text are codes, unless fractions, signs or "NA" show why they were so."""
    written = text.trimmed(cells.cast(text.TEXT))
    is_code = text.matches(written, r"^([A-Za-z]*\d+)?$") | text.flags(written.is_null())
    return _categories(cells) if is_code.all() else Variable(cells)


def _categories(cells: pa.Array) -> Variable:
    written = text.present(cells).drop_null()
    count = pc.count_distinct(written).as_py()
    is_short = text.matches(written, r"^-?(0|[1-9]\d{0,2})$").all()
    is_doubtful = _MANY_VALUES < count < 0.95 * len(written) and bool(is_short)
    return Variable(cells, Description("category"), is_doubtful=is_doubtful)
