"""Numbers that are written in a notation of their own: 36:30, 1:40, <1% and 120/80."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from imbforest_core.reading import cells as text
from imbforest_core.reading.description import Description
from imbforest_core.reading.held import Held, is_kept_as_text, spelt_out
from imbforest_core.reading.numeric import Numbers, NumberStyle, read_numbers

HOURS, DAYS = "h", "days"
_DURATION = (
    r"^(?P<minus>-?)(?:(?P<days>\d+) (?:days?,? )?)?(?P<hours>\d+):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?$"
)
_TITRE = r"^([<>≤≥]?=?) ?1 ?[:/] ?([1-9]\d*)$"
_SIDE = r"(?:0|[1-9]\d{0,2})(?:[.,]\d\d?)?"
_PAIR = rf"^(?P<first>{_SIDE}) ?/ ?(?P<second>{_SIDE})(?: ?mm ?Hg)?$"
_FEW_PAIRS, _MANY_PAIRS = 10, 60
_LOOK = 2000


def numbers_in(cells: Held, style: NumberStyle, description: Description) -> Numbers:
    """`read_numbers`, in the notation of the column's kind."""
    if description.kind in _READERS and text.is_text(written := spelt_out(cells)):
        return _READERS[description.kind](text.present(written), style)
    numbers = read_numbers(cells, style)
    return replace(numbers, unit=numbers.unit or description.unit)


def as_duration(seconds: float) -> str:
    """
    >>> as_duration(131_400), as_duration(-61.5)
    ('36:30:00', '-0:01:01.5')
    """
    minutes, milliseconds = divmod(round(abs(seconds) * 1000), 60_000)
    rest = f"{milliseconds / 1000:06.3f}".rstrip("0").rstrip(".")
    return f"{'-' * (seconds < 0)}{minutes // 60}:{minutes % 60:02}:{rest}"


def _durations(cells: pa.Array, style: NumberStyle) -> Numbers:
    minus, *parts = pc.extract_regex(cells, _DURATION).flatten()
    is_timed = text.flags(minus.is_valid())
    rest = read_numbers(pc.if_else(is_timed, None, cells), style)
    if not is_timed.any():
        return rest
    counts = (pc.if_else(pc.equal(part, ""), None, part).cast(pa.float64()) for part in parts)
    seconds = np.dot((86_400, 3600, 60, 1), [part.fill_null(0).to_numpy() for part in counts])
    hours = np.where(text.matches(minus, "-"), -seconds, seconds) / 3600
    return replace(rest, values=np.where(is_timed, hours, rest.values), unit=HOURS, plausible=True)


def _shares(cells: pa.Array, style: NumberStyle) -> Numbers:
    numbers = read_numbers(pc.replace_substring_regex(cells, r"^(.*\d) ?%$", r"\1"), style)
    # Rounded, so that 7% is the very number that a cell formatted as 7% stores.
    fractions = np.round(numbers.values / 100, 12)
    return replace(numbers, values=np.where(text.matches(cells, "%$"), fractions, numbers.values))


def _titres(cells: pa.Array, style: NumberStyle) -> Numbers:
    numbers = read_numbers(pc.replace_substring_regex(cells, _TITRE, r"\1\2"), style)
    # A limit such as <1:20 is usual here. A word such as "negative" would be lost as a number.
    words = np.isnan(numbers.values).sum() - cells.null_count
    return replace(numbers, plausible=numbers.plausible or not words)


_READERS = {"duration": _durations, "share": _shares, "titre": _titres}


def _with_digits(cells: Held, sign: str) -> pa.Array:
    """Those of the first cells that hold a digit; or none, at little cost, if none holds `sign`."""
    if not is_kept_as_text(cells) or not text.matches(first := cells[:_LOOK], sign).any():
        return pa.array([], text.TEXT)
    return text.present(first).filter(text.matches(first, r"\d"))


def holds_titres(cells: Held) -> bool:
    """A series of dilutions, unlike the times 1:20 and 1:25 or the ratios 1:2 and 1:3."""
    written = _with_digits(cells, "1 ?[:/]")
    written = written.filter(pc.not_equal(written, "0"))
    if not len(written) or not text.matches(written, _TITRE).all():
        return False
    steps = np.unique(pc.replace_substring_regex(written, _TITRE, r"\2").cast(pa.float64()))
    return bool(len(steps) > 1 and steps[-1] >= 16 and (steps[1:] >= 1.25 * steps[:-1]).all())


def split_pairs(cells: pa.Array) -> list[pa.Array]:
    """The first numbers and the second. A cell that is no pair is missing in both."""
    sides = pc.extract_regex(text.present(cells), _PAIR).flatten()
    return [pc.replace_substring(side, ",", ".").cast(pa.float64()) for side in sides]


def holds_pairs(cells: Held) -> bool:
    """Two measurements, unlike a few grades such as 1/2, a month and year, or a case number."""
    written = _with_digits(cells, "/")
    if not len(written) or text.matches(written, _PAIR).mean() < 0.9 or holds_titres(cells):
        return False
    sides = [side.drop_null().to_numpy() for side in split_pairs(written)]
    is_varied = pc.count_distinct(written).as_py() > min(_FEW_PAIRS, len(written) / 2)
    return is_varied and all(map(_is_measured, sides))


def _is_measured(numbers: NDArray[np.float64]) -> bool:
    distinct = np.unique(numbers)
    is_serial = len(distinct) >= max(_MANY_PAIRS, 0.95 * len(numbers))
    return len(distinct) > 1 and not is_serial and not np.isin(distinct, np.arange(1, 13)).all()
