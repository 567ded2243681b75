"""Whether a new file's numbers are on the training rows' scale: codes, wild values, other units."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.errors import Answer, QuestionError, SettingError
from imbforest_core.formatting import as_set, digits, read_number
from imbforest_core.reading.missing import is_usual_code, suspect_codes
from imbforest_core.text import counted, listed, quoted

Floats = NDArray[np.float64]
Sizes = tuple[float, float, float]

UNKNOWN, RIGHT, FACTOR = "unknown", "right", "FACTOR"
"""The answers to a question of units. The user puts a number in place of FACTOR."""
FAR, WILD = 3, 1000
"""How many times its own width a value lies outside the training range."""
_MANY = 10
"""Values. Fewer can all be extreme, as one very ill patient's are."""


@dataclass(frozen=True)
class Span:
    """Where one predictor's numbers lay in training."""

    low: float
    high: float
    sizes: Sizes
    """The 1st, 50th and 99th percentile of the absolute values, leaving out zeros."""
    is_two_valued: bool = False

    @classmethod
    def of(cls, values: Floats) -> "Span | None":
        known = values[~np.isnan(values) & ~is_wild_among(values)]
        if not known.any():
            return None
        low, high = float(known.min()), float(known.max())
        small, usual, large = np.quantile(_sizes(known), [0.01, 0.5, 0.99], method="nearest")
        is_two_valued = low < high and bool(np.isin(known, (low, high)).all())
        return cls(low, high, (float(small), float(usual), float(large)), is_two_valued)

    def is_beyond(self, values: Floats, widths: float) -> NDArray[np.bool_]:
        margin = widths * (self.high - self.low or abs(self.high))
        return (values < self.low - margin) | (values > self.high + margin)

    def is_wild(self, values: Floats) -> NDArray[np.bool_]:
        """No measurement, in this unit or any other that is likely."""
        return np.abs(values) > WILD * max(abs(self.low), abs(self.high))

    def mismatch(self, values: Floats) -> float:
        """How many times too large, or too small, the values typically are: 1 or more."""
        ratio = float(np.median(_sizes(values))) / self.sizes[1] if _sizes(values).size else 1.0
        return max(ratio, 1 / ratio) if ratio else np.inf


def is_wild_among(values: Floats) -> NDArray[np.bool_]:
    """A stray 1e30 in training must not widen the range so far that nothing lies outside it."""
    sizes = _sizes(values)
    most = np.quantile(sizes, 0.99, method="lower") if len(sizes) >= _MANY else np.inf
    return np.abs(values) / WILD > most


def spans_of(X: pd.DataFrame) -> dict[str, Span]:
    spans = {str(name): Span.of(x.to_numpy()) for name, x in X.items() if x.dtype.kind == "f"}
    return {name: span for name, span in spans.items() if span}


def _sizes(values: Floats) -> Floats:
    return np.abs(values[~np.isnan(values) & (values != 0)])


def evident_codes(written: Floats, values: Floats, span: Span) -> list[float]:
    """The usual codes for "missing" that lie far from the training values and from this file's.

    `values` are the `written` numbers in the training rows' unit.
    """
    is_outside = span.is_beyond(values, 0)
    outside, firsts = np.unique(written[is_outside], return_index=True)
    pairs = zip(outside.tolist(), values[is_outside][firsts], strict=True)
    candidates = {code: value for code, value in pairs if is_usual_code(code)}
    if not candidates:
        return []
    rest = values[~np.isnan(values) & ~np.isin(written, list(candidates))]
    low, high = rest.min(initial=span.low), rest.max(initial=span.high)
    in_file = suspect_codes(written) if len(rest) >= _MANY else ()

    def is_evident(code: float, value: float) -> bool:
        if code < 0:
            return value < 0 and (low >= 0 or (code < -9 and value < 3 * low))
        if f"{code:.15g}" in in_file and value > 1.08 * high:
            return True
        # A 9 or an 88 is as often a real value, unless the column is a yes or no.
        return value >= 2 * high and (code >= 99 or span.is_two_valued)

    return [code for code, value in candidates.items() if is_evident(code, value)]


def doubt_about_scale(values: Floats, span: Span) -> str:
    """Why these may be in other units than in training, as a clause. Empty if they seem not to be.

    Sicker patients move a column too, but they overlap the training rows, and seldom make its
    typical value five times as large.
    """
    known = values[~np.isnan(values)]
    if np.count_nonzero(is_wild := span.is_wild(known)) < _MANY:
        known = known[~is_wild]
    if not (sizes := _sizes(known)).size:
        return ""
    there = f"the training rows run from {as_set(span.low)} to {as_set(span.high)}"
    if _is_rescaled(known, sizes, span):
        return (
            f"its values are typically {digits(float(np.median(sizes)))}, where {there} and are "
            f"typically {digits(span.sizes[1])}"
        )
    if (far := int(span.is_beyond(known, FAR).sum())) >= max(_MANY, len(known) / 10):
        return f"{counted(far, 'value')} lie far outside the range, since {there}"
    if span.is_two_valued and len(known) >= _MANY and not (known % 1).any():
        ends = span.low, span.high
        if np.isin(known, ends).mean() <= 0.8 and not np.isin(ends, known).all():
            return (
                f"it holds {listed(map(as_set, np.unique(known).tolist()))}, where the training "
                f"rows hold only {listed(map(as_set, ends))}"
            )
    return ""


def _is_rescaled(known: Floats, sizes: Floats, span: Span) -> bool:
    (small, usual, large), here = span.sizes, float(np.median(sizes))
    times, outside = span.mismatch(sizes), span.is_beyond(known, 0).mean()
    if len(sizes) < _MANY <= len(known):  # A few values among zeros say little.
        return False
    if len(sizes) < _MANY:
        if here > usual:
            return times >= 5 and here > 3 * max(abs(span.low), abs(span.high))
        # Where values come near zero anyway, a tiny one is no surprise.
        return times >= 5 and here < span.low / 3 and usual < 10 * span.low
    if times >= 5:
        # Zeros that became a limit of detection are small too, but then the large values stay.
        has_shrunk = here < small and sizes.max() < large / 2
        return bool(outside >= 0.25 or here > large or has_shrunk)
    return bool(times >= 2 and outside >= 0.9)


def units_question(name: str, doubt: str, others: Iterable[str] = ()) -> QuestionError:
    """`others` are the further columns that are in doubt."""
    also = f" The same is then asked of {more}." if (more := listed(others)) else ""
    return QuestionError(
        f"Is {quoted(name)} in the same units as in training? Here {doubt}.{also}",
        [
            Answer(
                "they must be multiplied by a factor, such as 100 or 1/88.4",
                "units",
                f"{name}={FACTOR}",
            ),
            Answer("they are to be treated as unknown", "units", f"{name}={UNKNOWN}"),
            Answer("they are right", "units", f"{name}={RIGHT}"),
        ],
    )


def read_units_answer(written: str) -> tuple[str, float | str]:
    """
    >>> read_units_answer("dose=1/4"), read_units_answer("dose = Unknown")
    (('dose', 0.25), ('dose', 'unknown'))
    """
    name, _, answer = (part.strip() for part in written.rpartition("="))
    if name and answer.lower() in (UNKNOWN, RIGHT):
        return name, answer.lower()
    above, is_ratio, below = answer.partition("/")
    try:
        factor = read_number(above) / (read_number(below) if is_ratio else 1)
    except (SettingError, ZeroDivisionError):
        factor = 0
    if not name or not 0 < factor < np.inf:
        raise SettingError(
            f"{quoted(written)} says nothing of a column's units. Write the column, “=”, and a "
            f"factor above 0 such as 100 or 1/88.4, or “{UNKNOWN}”, or “{RIGHT}”."
        )
    return name, factor


def units_answer_means(written: str) -> str:
    """
    >>> units_answer_means("dose=1/4")
    '“dose” is to be multiplied by 0.25'
    """
    name, answer = read_units_answer(written)
    if isinstance(answer, float):
        return f"{quoted(name)} is to be multiplied by {answer:.6g}"
    return f"{quoted(name)} is {'to be treated as unknown' if answer == UNKNOWN else 'right'}"
