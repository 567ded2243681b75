"""Codes for "missing", such as -99: blanking those declared, and suspecting others."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from imbforest_core.reading import cells as text
from imbforest_core.reading.held import Held, Parsed
from imbforest_core.reading.numeric import NumberStyle, bare_numbers, read_numbers

# 9, 99, 99.9, 998, 777 and so on: what questionnaires use for "unknown", "refused" and the like.
_USUAL_CODE = re.compile(r"-?(9+(\.9+)?|9{4,}\.\d+|9*[78]|77+|88+)|-1")
_MOST_CODES = 4
_NINES = [10.0**digits - 1 for digits in range(3, 10)]
_FEWEST_IN_A_SPIKE = 5
_NEAR = 10
_PLAIN_NUMBER = r"^[+-]?\d+([.,]\d+)?$"


def lacks_codes(column: Held, codes: Collection[str], style: NumberStyle) -> bool:
    """Whether its numbers alone show that it has none of `codes`, so that its text can wait."""
    if not isinstance(column, Parsed):
        return False
    found = column.values, read_numbers(column, style).values
    each = (pa.array([text.tidy(code).replace(",", ".")], text.TEXT) for code in codes)
    numbers = (bare_numbers(code, ".") for code in each)
    return not any((x == number).any() for number in numbers if number is not None for x in found)


def blank_codes(cells: pa.Array, codes: Collection[str], style: NumberStyle) -> pa.Array:
    """`cells` with null for each code. 9999 also matches 9999.0, and letter case does not count."""
    spellings, rows = text.distinct(cells)
    written = text.present(spellings)
    wanted = pa.array([text.tidy(code) for code in codes], text.TEXT)
    is_code = text.flags(pc.is_in(pc.utf8_lower(written), pc.utf8_lower(wanted)))
    numeric = wanted.filter(text.matches(wanted, _PLAIN_NUMBER) & ~text.is_zero_led(wanted))
    if len(numeric):
        numbers = pc.replace_substring(numeric, ",", ".").cast(pa.float64()).to_numpy()
        is_equal = np.isin(read_numbers(spellings, style).values, numbers)
        is_code |= is_equal & ~text.is_zero_led(written) & ~text.matches(written, "^[<>≤≥]")
    return pc.if_else(np.append(is_code, False)[rows], None, cells)


def suspect_codes(numbers: NDArray[np.float64], among_words: bool = False) -> tuple[str, ...]:
    """The usual codes for "missing" that lie far outside a column's other numbers.

    >>> suspect_codes(np.array([0, 1, 1, -99.0])), suspect_codes(np.arange(100.0))
    (('-99',), ())
    """
    ends = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
    has_nines = max(np.abs(ends)) >= _NINES[0] and np.isin(np.abs(numbers), _NINES).any()
    if not (has_nines or any(map(is_usual_code, ends))):  # Most columns need not be sorted.
        return ()
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if len(values) <= _MOST_CODES and among_words:
        codes = [value for value in values if is_usual_code(value) and not 0 < value < 9]
        return _written(codes if len(codes) == len(values) else [])
    low, high = _usual_run(values), len(values) - _usual_run(values[::-1])
    if low >= high:
        return ()
    rest = values[low:high]
    below = [code for code in values[:low] if _is_far_below(code, rest)]
    above = [
        code
        for code, count in zip(values[high:], counts[high:], strict=True)
        if _is_far_above(code, count, rest, counts[high - 1])
    ]
    return _written([*below, *_spikes(rest, counts[low:high]), *above])


def _spikes(values: NDArray[np.float64], counts: NDArray[np.integer]) -> list[float]:
    """Codes such as 9999 inside a column's range, which are far commoner than the values near."""
    places = np.flatnonzero(
        np.isin(np.abs(values), _NINES) & (counts >= _FEWEST_IN_A_SPIKE)
    ).tolist()

    def most_near(place: int) -> int:
        near = counts[max(place - _NEAR, 0) : place], counts[place + 1 : place + 1 + _NEAR]
        return int(np.concatenate(near).max(initial=0))

    is_fine = len(values) > 2 * _NEAR
    return [values[p] for p in places if is_fine and counts[p] >= _FEWEST_IN_A_SPIKE * most_near(p)]


def _written(values: list[float]) -> tuple[str, ...]:
    return tuple(f"{value:.15g}" for value in values)


def is_usual_code(value: float) -> bool:
    return bool(_USUAL_CODE.fullmatch(f"{value:.15g}"))


def _usual_run(values: NDArray[np.float64]) -> int:
    """How many of the first values look like codes."""
    first = values[:_MOST_CODES]
    # Ages of 97, 98 and 99 below a 999 all do.
    all_do = len(first) if len(values) > _MOST_CODES else 0
    return next((n for n, value in enumerate(first) if not is_usual_code(value)), all_do)


def _is_far_below(code: float, rest: NDArray[np.float64]) -> bool:
    if code == -1:  # Often a class, or the end of a scale.
        return len(rest) > 10 and bool(rest[0] >= 10 or (rest[0] > 0 and (rest % 1).any()))
    return code < 0 and (rest[0] >= 0 or (code < -9 and code < 3 * rest[0]))


def _is_far_above(code: float, count: int, rest: NDArray[np.float64], count_of_most: int) -> bool:
    most = rest[-1]
    if code <= 9 and len(rest) == 1:
        return False
    if code < 99:  # These are real values too, so they must be more than a stray.
        is_telling = count >= 3 or (code == 9 and rest.tolist() in ([0, 1], [1, 2]))
        return code > 0 and code >= 2 * most and most < 20 and is_telling
    return code >= 2 * most or (code >= 1.08 * most and count >= 4 * count_of_most)
