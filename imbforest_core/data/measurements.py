"""One numeric column of a test or scored file, brought to the training rows' scale."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from imbforest_core.data import scales
from imbforest_core.data.scales import RIGHT, UNKNOWN, Floats, Span
from imbforest_core.data.schema import ColumnSchema
from imbforest_core.data.units import FRACTIONS, Conversion, as_if_typed, conversion
from imbforest_core.formatting import as_set
from imbforest_core.reading import cells as text
from imbforest_core.reading.notations import numbers_in
from imbforest_core.reading.numeric import Numbers, read_numbers
from imbforest_core.reading.table import Table
from imbforest_core.text import counted, listed, quoted

_MANY_ROWS = 10
_UNIT = r"\d\s?(?P<unit>[%‰]|[A-Za-zµμ°][A-Za-zµμ/²³]*(?:/m\d)?)$"


@dataclass(eq=False)
class Measurements:
    values: Floats
    is_wild: NDArray[np.bool_]
    """The cell held something like 1e30, and was read as missing."""
    notices: list[str]
    """Clauses that say what was done."""
    codes: list[float] = field(default_factory=list)
    """The evident codes for "missing", and the wild values."""
    doubt: str = ""
    """Why the unit is in question, whatever the values."""


def read_measurements(
    column: ColumnSchema,
    table: Table,
    source: str,
    span: Span | None = None,
    answer: float | str | None = None,
    keep_codes: bool = False,
) -> Measurements:
    """`answer` is the user's on its units. With `keep_codes`, codes are only listed."""
    style = replace(table.number_style, expected=column.decimal)
    description = table.description(source)
    numbers = numbers_in(table.cells[source], style, description)
    # Too few rows cannot make a unit of what was a slip in training.
    if numbers.unit in column.description.stray_units and table.rows < _MANY_ROWS:
        is_stray = text.matches(table.cells[source], rf"{re.escape(numbers.unit)}\s*$")
        notice = f"cells in {quoted(numbers.unit)} were read as missing, as in training"
        numbers = Numbers(np.where(is_stray, np.nan, numbers.values), notices=(notice,))
    written = _as_recorded(numbers.values, column.description.decimals)
    found = Measurements(written.copy(), np.zeros(table.rows, bool), list(numbers.notices))
    if answer == UNKNOWN:
        return Measurements(written * np.nan, found.is_wild, ["treated as unknown, as you said"])
    if isinstance(answer, float):
        found.values = as_if_typed(written * answer)
        found.notices.append(f"multiplied by {answer:.6g}, as you said")
    elif answer == RIGHT:
        found.notices.append("its units were taken to be right, as you said")
    elif description.kind == "share":
        found.values = as_if_typed(written * 100) if column.unit == "%" else found.values
    elif numbers.unit or numbers.odd_cells:
        is_timed = description.kind == "duration" and numbers.unit != column.unit
        if is_timed and (convert := conversion(numbers.unit, column.unit)):
            found.values = as_if_typed(convert(written))
        _convert(found, column, table, source, span, numbers.unit)
        # A cell that states its unit is no code.
        written = np.where(written == found.values, written, np.nan)
    if span is not None:
        _blank_codes(found, written, span, keep_codes)
    return found


def _as_recorded(values: Floats, decimals: int | None) -> Floats:
    """7.0999999 is the 7.1 of single precision, which one row alone cannot show."""
    if not decimals:
        return values
    with np.errstate(over="ignore"):
        rounded = values.round(decimals)
        is_same = np.isfinite(rounded) & (np.abs(rounded - values) <= 1e-7 * np.abs(values))
    return np.where(is_same, rounded, values)


def _convert(
    found: Measurements,
    column: ColumnSchema,
    table: Table,
    source: str,
    span: Span | None,
    main_unit: str,
) -> None:
    """Unit by unit, since a column may mix several."""
    cells, style = table.cells[source], replace(table.number_style, expected=column.decimal)
    if not text.is_text(cells):
        return
    units = pc.extract_regex(text.trimmed(cells), _UNIT).flatten()[0]
    is_converted, said = np.zeros(table.rows, bool), []
    for unit in pc.unique(units).drop_null().to_pylist():
        if unit == column.unit or not (column.unit or unit in FRACTIONS):
            continue
        rows = text.flags(pc.equal(units, unit))
        values = read_numbers(pc.if_else(rows, cells, None), style).values
        rows = rows & ~np.isnan(values)
        convert = conversion(unit, column.unit) if column.unit else _to_share(unit, values, span)
        if convert is not None and rows.any():
            found.values[rows] = as_if_typed(convert(values[rows]))
            is_converted |= rows
            target = quoted(column.unit) if column.unit else "fractions"
            said.append(
                f"{counted(int(rows.sum()), 'cell')} converted from {quoted(unit)} to {target}, "
                "as in training"
            )
    if said:
        found.notices = [*read_numbers(pc.if_else(is_converted, None, cells), style).notices, *said]
    if main_unit and column.unit and conversion(main_unit, column.unit) is None:
        found.doubt = f"it is in {quoted(main_unit)}, and in training in {quoted(column.unit)}"


def _to_share(unit: str, values: Floats, span: Span | None) -> Conversion | None:
    """A training column without a unit may hold 12% as 0.12 or as 12."""
    size = FRACTIONS[unit]
    if span is None or span.sizes[1] > 1:
        return None
    are_fractions = span.sizes[2] <= 1 or span.mismatch(values * size) < span.mismatch(values)
    return (lambda values: values * size) if are_fractions else None


def _blank_codes(found: Measurements, written: Floats, span: Span, keep: bool) -> None:
    for code in scales.evident_codes(written, found.values, span):
        rows = written == code
        cells = f"{quoted(f'{code:.15g}')} in {counted(int(rows.sum()), 'cell')}"
        found.codes.append(code)
        if keep:
            found.notices.append(f"{cells} was read as a value, as you said")
            continue
        found.values[rows] = np.nan
        found.notices.append(
            f"{cells} was read as missing, since it is a usual code for that and the training "
            f"rows run from {as_set(span.low)} to {as_set(span.high)}"
        )


def blank_wild_values(found: Measurements, span: Span) -> None:
    """Once the units are settled, since other units can make every value look wild."""
    found.is_wild = span.is_wild(found.values)
    if wild := np.unique(found.values[found.is_wild]).tolist():
        found.values[found.is_wild] = np.nan
        found.codes += wild
        found.notices.append(
            f"{counted(int(found.is_wild.sum()), 'wild value')} read as missing "
            f"({listed(f'{value:.6g}' for value in wild)})"
        )
