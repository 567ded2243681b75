"""Values and calls as Python source. A user's text only ever enters a script through `literal`
or `comment`.
"""

import textwrap
from collections.abc import Iterable, Mapping
from numbers import Integral, Real

from imbforest_core.text import printable

WIDTH = 76
"""What the app can show without scrolling."""
_INDENT = "    "


class Name(str):
    """Source to be written as it is, such as a variable."""


def literal(value: object, indent: str = "", room: float = float("inf")) -> str:
    r"""A list or dict that is longer than `room` gets a line for each item.

    >>> print(literal({"l'âge": ['a"b', "c\n\\", 0.5, None]}))
    {"l'âge": ['a"b', "c\n\\", 0.5, None]}
    """
    if isinstance(value, Mapping):
        pairs = [(f"{literal(key)}: ", item) for key, item in value.items()]
        return _bracketed("{", pairs, "}", indent, room)
    if isinstance(value, list | tuple):
        return _bracketed("[", [("", item) for item in value], "]", indent, room)
    if isinstance(value, Name):
        return value
    if isinstance(value, str):
        written = repr(str(value))
        return written if '"' in value else f'"{written[1:-1]}"'
    if value is None or isinstance(value, bool):
        return repr(value)
    if isinstance(value, Real):
        return repr(int(value) if isinstance(value, Integral) else float(value))
    raise TypeError(f"A {type(value).__name__} cannot be written in a script.")


def comment(sentence: str) -> str:
    r"""
    >>> comment("A name with\na break.")
    '# A name with a break.'
    """
    return textwrap.fill(printable(sentence), WIDTH, initial_indent="# ", subsequent_indent="# ")


def call(start: str, /, *arguments: object, **keywords: object) -> str:
    """`start` is all that comes before the bracket.

    >>> print(call("model = fit_model", Name("data"), q=0.1))
    model = fit_model(data, q=0.1)
    """
    parts = [*(("", value) for value in arguments), *((f"{k}=", v) for k, v in keywords.items())]
    return start + _bracketed("(", parts, ")", "", WIDTH - len(start))


def _bracketed(
    opening: str, parts: Iterable[tuple[str, object]], closing: str, indent: str, room: float
) -> str:
    parts, inner = list(parts), indent + _INDENT
    line = opening + ", ".join(label + literal(value) for label, value in parts) + closing
    if len(line) <= room:
        return line
    lines = (
        f"{inner}{label}{literal(value, inner, WIDTH - len(inner + label) - 1)},"
        for label, value in parts
    )
    return "\n".join([opening, *lines, indent + closing])
