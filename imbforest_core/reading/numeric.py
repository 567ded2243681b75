"""What a cell says as a number: decimal marks, thousands, units, limits such as `<0.01`."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from imbforest_core.reading import cells as text
from imbforest_core.reading.held import Cells, Held, Parsed, spelt_out
from imbforest_core.reading.options import MARK_NAMES
from imbforest_core.text import counted, joined, quoted

_WRITTEN_WITH = {
    ".": r"^((\d+|[1-9]\d{0,2}((,\d\d)*(,\d{3})+|([ ']\d{3})+))(\.\d*)?|\.\d+)$",
    ",": r"^((\d+|[1-9]\d{0,2}((\.\d{3})+|([ ']\d{3})+))(,\d+)?|,\d+)$",
}
_EITHER_WAY = r"^[1-9]\d{0,2}[.,]\d{3}$"
_DRESSED = (
    r"^(?P<limit>[<>]=?|[≤≥])? ?(?P<open>\()?(?P<sign>[+-])?(?P<currency>[$€£¥])? ?(?P<minus>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.])?)(?P<exponent>[eE][+-]?\d+)? ?"
    r"(?P<unit>[%‰$€£¥]|[A-Za-zµμ°][A-Za-zµμ/²³]*(?:/m\d)?)?(?P<close>[)+-])?$"
)
_SYMBOLS = frozenset("%‰$€£¥")
_NO_NUMBER = "read as missing"
_STRAY_SHARE = 0.05
_FEW_VALUES = 10
_MOST_DECIMALS = 5
_FIRST_CELLS = 200


@dataclass(frozen=True)
class NumberStyle:
    """What is known of a file's decimal mark. It settles cells like `1,234` and nothing else."""

    decimal: str | None = None
    """The mark that the file's unmistakable numbers use, if it has any."""
    chosen: bool = False
    """The user named the mark."""
    typed: bool = False
    """The format stores numbers as numbers, so we wrote any bare `1.234` ourselves."""
    delimiter: str | None = None
    expected: str | None = None
    """The mark of the training file, when this is a test or scoring file."""

    @property
    def sure_mark(self) -> str | None:
        """The mark that is taken for a decimal one without a look at the rest of the column."""
        if self.settle(".") == (".", True):
            return "."
        return "," if self.decimal == "," else None

    def settle(self, written: str) -> tuple[str, bool]:
        """The decimal mark for a column of cells like 1`written`234, and whether it is sure."""
        if self.chosen and self.decimal and not (self.typed and written == "."):
            return self.decimal, True
        if written == "." and (self.typed or (self.delimiter == "," and self.decimal != ",")):
            return ".", True
        if self.decimal:
            return self.decimal, self.decimal == "." or written == ","
        if self.expected == "," or (self.delimiter == ";" and written == "," and not self.expected):
            return ",", False
        return ".", written == "." and self.delimiter != ";"


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column read as numbers, whether or not that is the best way to read it."""

    values: NDArray[np.float64]
    decimal: str = "."
    unit: str = ""
    plausible: bool = True
    """The column is one of numbers, perhaps with some odd cells, rather than one of labels."""
    odd_cells: int = 0
    notices: tuple[str, ...] = ()
    stray_units: tuple[str, ...] = ()
    """Those, such as the "nd" of 2nd, that too few of its cells have for them to be numbers."""


@dataclass(frozen=True, eq=False)
class _Parts:
    """Cells taken apart. `digits` is null where a cell is no number."""

    digits: pa.Array
    exponent: pa.Array
    negative: NDArray[np.bool_]
    is_limit: NDArray[np.bool_]
    unit: pa.Array


def _take_apart(cells: pa.Array) -> _Parts:
    cells = text.rewrite_non_ascii(cells, lambda cell: cell.translate(text.PLAIN_CHARACTERS))
    # Captures are slow, so the bare numbers, which are most, go round them.
    bare = pc.match_substring_regex(cells, r"^-?[\d.,]+$")
    found = pc.extract_regex(pc.if_else(bare, None, cells), _DRESSED)
    part = dict(zip((field.name for field in found.type), found.flatten(), strict=True))

    def has(name: str, mark: str) -> NDArray[np.bool_]:
        return text.flags(pc.equal(part[name], mark))

    digits = pc.if_else(bare, pc.utf8_ltrim(cells, "-"), part["digits"])
    bracketed = has("open", "(")
    negative = text.flags(pc.starts_with(cells, "-")) | has("sign", "-") | has("minus", "-")
    return _Parts(
        digits=pc.if_else(bracketed == has("close", ")"), digits, None),
        exponent=part["exponent"].fill_null(""),
        negative=negative | bracketed | has("close", "-"),
        is_limit=text.matches(part["limit"], ".") | has("close", "+"),
        unit=_concatenate(part["currency"], part["unit"]).fill_null(""),
    )


def _concatenate(left: pa.Array, right: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(left, right, pa.scalar("", text.TEXT))


def _fits(digits: pa.Array) -> dict[str, NDArray[np.bool_]]:
    return {mark: text.matches(digits, pattern) for mark, pattern in _WRITTEN_WITH.items()}


def _evident_mark(fits: dict[str, NDArray[np.bool_]]) -> str | None:
    lead = int(fits["."].sum()) - int(fits[","].sum())
    return None if lead == 0 else "." if lead > 0 else ","


def evident_decimal_mark(table: Cells) -> str | None:
    """The decimal mark that most unmistakable numbers near the top of a table use."""
    heads = list(filter(text.is_text, islice(table.take(slice(1000)).values(), 200)))
    if not heads:
        return None
    return _evident_mark(_fits(_take_apart(text.trimmed(pa.concat_arrays(heads))).digits))


def read_numbers(cells: Held, style: NumberStyle) -> Numbers:
    """Read a column as numbers. A cell that is none becomes missing and is named in a notice."""
    mark = style.sure_mark
    if isinstance(cells, Parsed) and cells.decimal == mark:
        return _as_written(_finite(cells.values, cells.decimal))
    if not text.is_text(cells := spelt_out(cells)):
        return _finite(_floats(cells.cast(pa.float64(), safe=False)), ".")
    if mark and (values := bare_numbers(cells, mark)) is not None:
        return _as_written(_finite(values, mark))
    return _as_written(_read_cell_by_cell(text.present(cells), style))


def bare_numbers(cells: pa.Array, decimal: str) -> NDArray[np.float64] | None:
    """None if some cell is more than a plain number with that mark, and is not missing."""

    def cast(written: pa.Array) -> NDArray[np.float64] | None:
        if decimal == ",":
            if pc.any(pc.match_substring(written, ".")).as_py():
                return None
            written = pc.replace_substring(written, ",", ".")
        try:
            return _floats(written.cast(pa.float64()))
        except pa.ArrowInvalid:
            return None

    # A cast that fails is slow, and so is looking for blanks. The first cells show what to expect.
    first = cells[:_FIRST_CELLS]
    if cast(first) is None:
        return None if cast(text.present(first)) is None else cast(text.present(cells))
    return cast(text.present(cells)) if (values := cast(cells)) is None else values


def _floats(numbers: pa.Array) -> NDArray[np.float64]:
    return np.asarray(numbers.to_numpy(zero_copy_only=False))


def _as_written(numbers: Numbers) -> Numbers:
    return replace(numbers, values=as_typed_in(numbers.values))


def as_typed_in(values: NDArray[np.float64], surely_single: bool = False) -> NDArray[np.float64]:
    """Undo single precision, in which 7.1 is 7.0999999 and so falls short of a cut-off of 7.1.

    Exports keep those digits. They show by all being short numbers once in single precision.

    >>> as_typed_in(np.array([7.0999999, 6.1999998, 5.4000001, 7.5])).tolist()
    [7.1, 6.2, 5.4, 7.5]
    """
    is_fraction = values > np.floor(values)

    def shortest(some: NDArray[np.float64]) -> tuple[NDArray[np.float64], bool]:
        written = pa.array(some.astype(np.float32)).cast(text.TEXT)
        is_short = text.matches(written, r"^-?(0\.0*\d{1,5}|[\d.]{1,6})$").all()
        return written.cast(pa.float64()).to_numpy(), bool(is_short)

    if not surely_single:
        first = values[is_fraction.nonzero()[0][:200]]
        typed_in, is_short = shortest(first)
        if not is_short or np.count_nonzero(typed_in != first) < 3:
            return values
    typed_in, is_short = shortest(values[is_fraction])
    if is_short or surely_single:
        values = values.copy()
        values[is_fraction] = typed_in
    return values


def decimals_in(values: NDArray[np.float64]) -> int | None:
    """To how many decimals these were recorded. None if they have as many as a computer gives.

    >>> decimals_in(np.array([1.01, 1.013, np.nan])), decimals_in(np.array([1 / 3]))
    (3, None)
    """
    fractions = values[values > np.floor(values)]
    for decimals in range(_MOST_DECIMALS + 1):
        if all((part.round(decimals) == part).all() for part in (fractions[:50], fractions)):
            return decimals
    return None


def _finite(values: NDArray[np.float64], decimal: str) -> Numbers:
    infinite = np.isinf(values)
    if not infinite.any():
        return Numbers(values, decimal)
    values = np.where(infinite, np.nan, values)
    count = int(infinite.sum())
    notice = f"{counted(count, 'infinite value')} (“inf”) read as missing"
    return Numbers(values, decimal, odd_cells=count, notices=(notice,))


def _read_cell_by_cell(cells: pa.Array, style: NumberStyle) -> Numbers:
    spellings, rows = text.distinct(cells)
    counts = np.bincount(rows[rows >= 0], minlength=len(spellings))
    if not text.matches(spellings, r"[\d０-９]").any():
        notice = _name_cells(spellings, counts, _NO_NUMBER)
        nothing = np.full(len(cells), np.nan)
        return Numbers(nothing, plausible=False, odd_cells=int(counts.sum()), notices=(notice,))
    parts = _take_apart(spellings)
    fits = _fits(parts.digits)
    decimal, notices = _column_mark(parts.digits, fits, style)
    other = "," if decimal == "." else "."
    values = np.where(
        fits[decimal], _values(parts, fits[decimal], decimal), _values(parts, fits[other], other)
    )
    unit, foreign, unit_notices = _column_unit(parts.unit, counts * np.isfinite(values))
    strays = parts.unit.filter(foreign & np.isfinite(values)).unique().sort().to_pylist()
    values[foreign | np.isinf(values)] = np.nan
    words = np.isnan(values)
    limits = parts.is_limit & ~words
    for odd, treatment in (
        (words, _NO_NUMBER),
        (limits, "read as the limit stated"),
        (~words & ~fits[decimal], f"read with a decimal {MARK_NAMES[other]}, unlike the rest"),
    ):
        if odd.any():
            notices.append(_name_cells(spellings, counts * odd, treatment))
    return Numbers(
        values=np.append(values, np.nan)[rows],
        decimal=decimal,
        unit=unit,
        plausible=_is_plausible(values, counts, limits),
        odd_cells=int(counts[words | limits].sum()),
        notices=(*notices, *unit_notices),
        stray_units=() if unit else tuple(strays),
    )


def _column_mark(
    digits: pa.Array, fits: dict[str, NDArray[np.bool_]], style: NumberStyle
) -> tuple[str, list[str]]:
    if style.chosen and style.decimal and not style.typed:
        return style.decimal, []
    if mark := _evident_mark(fits):
        if mark == "," and style.decimal == ".":
            return mark, ["read with a decimal comma, although other columns use a point"]
        return mark, []
    unclear = digits.filter(text.matches(digits, _EITHER_WAY))
    if not len(unclear):
        return style.decimal or ".", []
    example = unclear[0].as_py()
    written = example[-4]
    mark, sure = style.settle(written)
    as_decimal, as_thousands = f"{float(example.replace(',', '.')):g}", example.replace(written, "")
    notice = (
        f"{quoted(example)} is ambiguous, since its {MARK_NAMES[written]} could mark decimals or "
        f"thousands; it was read as {as_decimal if mark == written else as_thousands}. "
        "If that is wrong, set the decimal mark"
    )
    return mark, [] if sure else [notice]


def _values(parts: _Parts, fitting: NDArray[np.bool_], decimal: str) -> NDArray[np.float64]:
    digits = pc.if_else(fitting, parts.digits, None)
    for separator in " ',.".replace(decimal, ""):
        digits = pc.replace_substring(digits, separator, "")
    plain = _concatenate(pc.replace_substring(digits, decimal, "."), parts.exponent)
    sizes = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(parts.negative, -sizes, sizes)


def _column_unit(units: pa.Array, counts: NDArray) -> tuple[str, NDArray[np.bool_], list[str]]:
    """The unit that the column's numbers carry, the cells with another one, and what to say."""
    names, places = text.distinct(units)
    cells_with = np.bincount(places, weights=counts, minlength=len(names))
    carrying = cells_with * text.matches(names, ".")
    unit = names[int(carrying.argmax())].as_py() if carrying.any() else ""
    share = carrying.max() / counts.sum() if unit else 0.0
    if unit not in _SYMBOLS and share <= 0.5:
        unit = ""
    foreign = ~text.flags(pc.is_in(units, pa.array(["", unit], text.TEXT)))
    if not unit or (unit in _SYMBOLS and share == 1):
        return unit, foreign, []
    where = "every number" if share == 1 else "the numbers that have it; others have no unit"
    return unit, foreign, [f"the unit {quoted(unit)} was dropped from {where}"]


def _name_cells(spellings: pa.Array, counts: NDArray, treatment: str) -> str:
    commonest = np.argsort(-counts, kind="stable")[: min(4, np.count_nonzero(counts))]
    examples = [quoted(spellings[int(place)].as_py()) for place in commonest]
    if np.count_nonzero(counts) > len(examples):
        examples.append("others")
    return f"{counted(int(counts.sum()), 'cell')} {treatment} ({joined(examples)})"


def _is_plausible(values: NDArray[np.float64], counts: NDArray, limits: NDArray[np.bool_]) -> bool:
    """Numbers with a few strays, or measurements among fewer kinds of remark than of value."""
    words = np.isnan(values)
    exact = values[~words & ~limits]
    if counts[words | limits].sum() <= _STRAY_SHARE * counts.sum():
        return True
    measured = len(exact) > _FEW_VALUES or bool((exact % 1 != 0).any())
    return measured and bool(words.sum() <= (~words).sum())
