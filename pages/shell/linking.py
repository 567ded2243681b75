"""Widgets that show a value which is kept elsewhere, and which other things change too."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import streamlit as st


def linked(
    name: str, value: Any, on_change: Callable[[Any], object], /, *, hold: bool = False
) -> dict[str, Any]:
    """A widget's arguments, so that it shows `value` and hands any other to `on_change`.

    With `hold`, it keeps what the visitor chose, while that is still being acted on.

    Give the widget `value` as its default too, as `with_default` does. A busy browser can miss the
    one message that sets it, and would then send the default back as if it were a choice.
    """
    editions: Counter[str] = st.session_state.setdefault("editions", Counter())
    key = f"{editions[name]}_{name}"
    if not hold and key in st.session_state and st.session_state[key] != value:
        # Every tick of a progress bar sends all the values that the browser has. If this widget
        # were only set, its old value could come back, and be taken for the visitor's choice.
        editions[name] += 1
        key = f"{editions[name]}_{name}"
    unsent: set[str] = st.session_state.setdefault("unsent", set())
    if key not in st.session_state or (key in unsent and not hold):
        st.session_state[key] = value
        unsent.add(key)
    edition, shown = editions[name], st.session_state[key]

    def hand_over() -> None:
        nonlocal shown
        # Streamlit also calls back when the browser repeats a widget that has left the page.
        if editions[name] == edition and st.session_state[key] != shown:
            shown = st.session_state[key]
            on_change(shown)

    return {"key": key, "on_change": hand_over}


def with_default(
    widget: Callable[..., Any], label: str, options: Iterable[Any], /, **arguments: Any
) -> None:
    """Draw a `linked` widget that has options, with the value that it shows as its default.

    With `none=`, a select box gets a first option of those words, which stands for None.
    """
    value, options = st.session_state[arguments["key"]], list(options)
    if "none" in arguments:
        none, show = arguments.pop("none"), arguments.get("format_func", str)
        options.insert(0, None)
        arguments["format_func"] = lambda option: none if option is None else show(option)
        arguments["placeholder"] = none  # Streamlit takes a chosen None for no choice.
    if "index" in inspect.signature(widget).parameters:
        arguments["index"] = options.index(value) if value in options else None
    else:
        arguments["default"] = value
    widget(label, options, **arguments)


def mark_sent() -> None:
    """End a run. One that is cut short may never reach the browser, so its values are set again.

    Setting them on every run would wipe out what is being typed whenever a job ends.
    """
    st.session_state.pop("unsent", None)
