"""Choices that only say what a page shows. Like the Analysis, the Visit owns them.

Each function draws a widget and gives the choice in force. A stored choice that is not on offer
is passed over but kept, so it comes back when it fits again.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import streamlit as st

from imbforest_core.errors import SettingError
from imbforest_core.formatting import read_number
from pages.shell import state
from pages.shell.fields import number_field
from pages.shell.linking import linked, with_default

T = TypeVar("T")

NAMES = frozenset(
    {"own-cells", "map", "across", "up", "curves", "thresholds", "measure", "against", "curve"}
    | {"counts-of", "kept-rate", "columns", "effects", "subgroups-of", "predict", "experiments"}
    | {"stress-noise", "halvings", "stress-folds", "stress-repeats", "stress-measure", "experiment"}
    | {"full", "paper-repeats", "paper-trees", "paper-seed", "paper-mtry", "paper-measure"}
    | {"update", "file"}
)
"""As the address has them. After a point comes whatever a choice is for, such as one experiment."""
OF_A_FILE = "file."
"""These hold an upload's column names, which do not belong in a browser's history."""


def is_a_name(name: str) -> bool:
    return name.partition(".")[0] in NAMES


def put(name: str, value: object) -> None:
    """It is kept as the address has it: a list of texts."""
    assert is_a_name(name), name
    values = value if isinstance(value, list) else [] if value is None else [value]
    visit = state.visit()
    visit.view = {**visit.view, name: tuple(str(each) for each in values) or ("",)}


def _among(name: str, options: Iterable[T]) -> list[T] | None:
    """None if nothing was chosen."""
    assert is_a_name(name), name
    by_text, stored = {str(option): option for option in options}, state.visit().view.get(name)
    return None if stored is None else [by_text[text] for text in stored if text in by_text]


def _link(name: str, value: object) -> dict[str, Any]:
    return linked(name, value, lambda new: put(name, new))


def one(widget: Callable[..., Any], label: str, name: str, options: Sequence[T], **more: Any) -> T:
    """The first of `options`, or `first=`, until another is chosen."""
    first = more.pop("first", options[0])
    value = next(iter(_among(name, options) or ()), first)
    with_default(widget, label, options, **more, **_link(name, value))
    return value


def several(
    widget: Callable[..., Any],
    label: str,
    name: str,
    options: Sequence[T],
    first: Iterable[T],
    **more: Any,
) -> list[T]:
    chosen = _among(name, options)
    values = list(first) if chosen is None else chosen[: more.get("max_selections")]
    with_default(widget, label, options, **more, **_link(name, values))
    return values


def one_or_none(label: str, name: str, options: Sequence[T]) -> T | None:
    value = next(iter(_among(name, options) or ()), None)
    with_default(st.selectbox, label, options, none="None", **_link(name, value))
    return value


def switch(label: str, name: str, **more: Any) -> bool:
    is_on = bool(_among(name, [True]))
    st.toggle(label, is_on, **more, **_link(name, is_on))
    return is_on


def number(label: str, name: str) -> float | None:
    try:
        value = read_number(state.visit().view.get(name, ("",))[0])
    except SettingError:
        value = None
    number_field(label, name, value, lambda new: put(name, new), placeholder="None")
    return value


def count(label: str, name: str, least: int, most: int, first: T, **more: Any) -> int | T:
    typed = state.visit().view.get(name, ("",))[0]
    is_a_count = typed.isdecimal() and len(typed) < 20 and least <= int(typed) <= most
    shown: Any = int(typed) if is_a_count else first
    # Left empty where it may be, since only then can the field be emptied again.
    st.number_input(
        label, least, most, shown if first is not None else None, **more, **_link(name, shown)
    )
    return shown
