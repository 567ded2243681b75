"""Numbers as a clinician reads them, the same on a page, in a report and in a saved model."""

import math
import re
import unicodedata
from collections.abc import Callable
from typing import Protocol

import numpy as np

from imbforest_core.errors import SettingError
from imbforest_core.text import quoted

UNDEFINED = "undefined"


class Interval(Protocol):
    @property
    def value(self) -> float: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


def share(value: float) -> str:
    """A percentage to about two digits, never rounded to 0% or 100% unless it is that.

    >>> share(0.699), share(0.0342), share(0.00041), share(0.976), share(0.9996), share(1)
    ('70%', '3.4%', '0.041%', '97.6%', '99.96%', '100%')
    """
    if math.isnan(value):
        return UNDEFINED
    if value in (0, 1):
        return f"{value:.0%}"
    if value < 0.0995:
        return f"{digits(100 * value, 2)}%" if value >= 1e-6 else "under 0.0001%"
    if value > 1 - 1e-6:
        return "over 99.9999%"
    decimals = 0 if value < 0.975 else max(1, -math.floor(math.log10(100 * (1 - value))))
    return f"{value:.{decimals}%}"


def shares_apart(first: float, second: float) -> tuple[str, str]:
    """Two shares that are being compared, with the digits that it takes to tell them apart.

    >>> shares_apart(0.2, 0.0616), shares_apart(0.06105, 0.0614), shares_apart(0.0614, 0.0614)
    (('20%', '6.2%'), ('6.11%', '6.14%'), ('6.1%', '6.1%'))
    """
    if share(first) == share(second):
        for count in range(3, 7):
            one, other = (f"{digits(100 * value, count)}%" for value in (first, second))
            if one != other:
                return one, other
    return share(first), share(second)


def digits(value: float, count: int = 3) -> str:
    """`value` to `count` significant digits, with its whole part in full.

    >>> digits(48.97), digits(0.034161), digits(12345.6), digits(1e30), digits(math.inf)
    ('49', '0.0342', '12,346', '1e+30', '∞')
    """
    if not math.isfinite(value):
        return UNDEFINED if math.isnan(value) else "∞"
    if abs(value) >= 10 ** (count - 1):
        return f"{value:,.0f}" if abs(value) < 1e15 else f"{value:.3g}"
    return np.format_float_positional(value + 0.0, count, fractional=False, trim="-")


def percent(value: float, decimals: int = 1) -> str:
    """A share to a fixed number of decimals, as in a column, but never rounded to 0% or 100%.

    >>> percent(0.0342), percent(0.00004), percent(0.9999), percent(math.nan)
    ('3.4%', '0.004%', '99.99%', 'undefined')
    """
    if math.isnan(value):
        return UNDEFINED
    while 0 < value < 1 and round(100 * value, decimals) in (0, 100) and decimals < 6:
        decimals += 1
    return f"{value:.{decimals}%}"


def as_set(value: float) -> str:
    """A value that someone chose: as typed if that is short, otherwise to three digits.

    >>> as_set(0.03725), as_set(267 / 7816), as_set(-0.0)
    ('0.03725', '0.0342', '0')
    """
    return digits(value, 8 if float(f"{value:.8g}") == value else 3)


def people(amount: float) -> str:
    """An expected number of patients, which is 0 only if there are none.

    >>> people(222.4), people(8.84), people(0.03), people(0)
    ('222', '8.8', '0.03', '0')
    """
    return digits(amount, 2 if amount >= 0.95 else 1)


def fixed(value: float, decimals: int = 2) -> str:
    return f"{value:z.{decimals}f}" if math.isfinite(value) else digits(value)


def ratio(value: float) -> str:
    """An odds ratio, as journals write it.

    >>> ratio(1.0), ratio(0.04321), ratio(123.4), ratio(math.inf), ratio(0)
    ('1.00', '0.043', '123', 'over 10,000', 'under 0.0001')
    """
    if value < 1e-4 or value > 1e4:
        return "under 0.0001" if value < 1 else "over 10,000"
    return fixed(value) if 0.1 <= value < 100 else digits(value, 2)


def p_value(value: float) -> str:
    """
    >>> p_value(0.0004), p_value(0.0491), p_value(0.5)
    ('< 0.001', '0.049', '0.50')
    """
    return "< 0.001" if value < 0.001 else fixed(value, 3 if value < 0.1 else 2)


def interval(estimate: Interval, write: Callable[[float], str] = share) -> str:
    """
    >>> from imbforest_core.metrics.bootstrap import Estimate
    >>> interval(Estimate(0.9, 0.699, 0.972))
    '90% (70% to 97%)'
    """
    if math.isnan(estimate.low):
        return write(estimate.value)
    return f"{write(estimate.value)} ({write(estimate.low)} to {write(estimate.high)})"


def with_interval(estimate: Interval, *, signed: bool = False, decimals: int = 3) -> str:
    """A value as tables show it, with the digits it takes not to round it to 0 or 1.

    >>> from imbforest_core.metrics.bootstrap import Estimate
    >>> with_interval(Estimate(0.7123, 0.68, 0.74)), with_interval(Estimate(*[math.nan] * 3))
    ('0.712 (0.680–0.740)', 'undefined')
    >>> with_interval(Estimate(0.00042, 0.0003, 0.0005))
    '0.00042 (0.00030–0.00050)'
    """
    if math.isnan(estimate.value):
        return UNDEFINED
    edge = min(abs(estimate.value), 1 - abs(estimate.value))
    decimals = 1 - math.floor(math.log10(edge)) if 1e-7 < edge < 10**-decimals else decimals
    value, low, high = (
        f"{part:{'+' * signed}.{decimals}f}"
        for part in (estimate.value, estimate.low, estimate.high)
    )
    return f"{value} ({low}{' to ' if signed else '–'}{high})"


def mean_count(mean: float) -> str:
    """A count that may be a mean over repeats.

    >>> mean_count(7549.0), mean_count(1234567.25)
    ('7,549', '1,234,567.2')
    """
    return f"{mean:,.1f}".removesuffix(".0")


def number(value: float, spec: str = ".3f") -> str:
    return UNDEFINED if math.isnan(value) else format(value, spec)


def duration(seconds: float) -> str:
    """A wait, no more exactly than it can be known.

    >>> duration(3.2), duration(43), duration(200), duration(9000)
    ('3 s', '45 s', '3 min', '2.5 h')
    """
    if seconds < 15:
        return f"{max(1, round(seconds))} s"
    if seconds < 90:
        return f"{5 * round(seconds / 5)} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def read_number(typed: str) -> float:
    """A number as someone typed it, with either decimal mark.

    >>> read_number("12,5"), read_number(" 12.5 "), read_number("0,125"), read_number("−1e3")
    (12.5, 12.5, 0.125, -1000.0)
    """
    text = unicodedata.normalize("NFKC", typed).strip().replace("−", "-")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise SettingError(
            f"{quoted(text)} could be {text.replace(',', '')} or {text.replace(',', '.')}. "
            "Type the one that you mean."
        )
    is_number = re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", text)
    if not is_number or math.isinf(value := float(text.replace(",", "."))):
        raise SettingError(
            f"{quoted(text)} is not a number. Type digits with at most one decimal mark, such as "
            "12.5 or 12,5."
        )
    return value
