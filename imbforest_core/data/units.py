"""Converting numbers whose cells state their unit, such as `12%` or `0.5 g`."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Conversion = Callable[[NDArray[np.float64]], NDArray[np.float64]]

FRACTIONS = {"%": 0.01, "‰": 0.001}
_PREFIXES = {"k": 1e3, "": 1, "d": 0.1, "c": 0.01, "m": 1e-3, "n": 1e-9, "p": 1e-12}
_PREFIXES |= dict.fromkeys(("µ", "μ", "u", "mc"), 1e-6)
_METRIC = {"g": "g", "l": "l", "mol": "mol", "m": "m", "u": "u", "iu": "u", "eq": "eq", "pa": "pa"}
_DAY = 86_400
_UNITS: dict[str, tuple[str, float]] = {
    prefix + name: (kind, size)
    for prefix, size in _PREFIXES.items()
    for name, kind in _METRIC.items()
}
"""What each unit measures, and its size. Letter case does not count."""
_UNITS |= {
    name: (kind, size)
    for names, kind, size in (
        ("%", "share", 0.01),
        ("‰", "share", 0.001),
        ("lb lbs", "g", 453.59237),
        ("oz", "g", 28.349523125),
        ("in inch inches", "m", 0.0254),
        ("ft", "m", 0.3048),
        ("mmhg", "pa", 133.322387415),
        ("ms", "s", 1e-3),
        ("s sec", "s", 1),
        ("min mins", "s", 60),
        ("h hr hrs hour hours", "s", 3600),
        ("d day days", "s", _DAY),
        ("wk week weeks", "s", 7 * _DAY),
        ("mo month months", "s", 365.25 / 12 * _DAY),
        ("y yr yrs year years", "s", 365.25 * _DAY),
    )
    for name in names.split()
}


def conversion(stated: str, wanted: str) -> Conversion | None:
    """None if the units alone do not settle it, as from mg/dL to µmol/L.

    >>> conversion("g/dL", "g/L")(np.array([13.5])), conversion("mg/dL", "µmol/L")
    (array([135.]), None)
    """
    stated, wanted = (re.sub(r"^°(?=[cf]$)", "", unit.lower()) for unit in (stated, wanted))
    if stated == wanted:
        return lambda values: values
    if (stated, wanted) == ("f", "c"):
        return lambda values: (values - 32) / 1.8
    if (stated, wanted) == ("c", "f"):
        return lambda values: values * 1.8 + 32
    ours, theirs, factor = stated.split("/"), wanted.split("/"), 1.0
    if len(ours) != len(theirs):
        return None
    for place, (one, other) in enumerate(zip(ours, theirs, strict=True)):
        (kind, size), (other_kind, other_size) = (_UNITS.get(x, (x, 1)) for x in (one, other))
        if kind != other_kind:
            return None
        factor *= other_size / size if place else size / other_size
    return lambda values: values * factor


def as_if_typed(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Without the last digits' error, which could put a converted value across a tree's cut.

    >>> as_if_typed(np.array([57 * 0.01])).tolist()
    [0.57]
    """
    distinct, places = np.unique(values, return_inverse=True)
    return np.array([float(f"{value:.12g}") for value in distinct])[places]
