"""The Lessons page's widgets. They show the place that the Visit holds, and change it."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from pages.parts.lessons import address
from pages.parts.lessons.address import LESSONS, Place
from pages.parts.lessons.lesson import Control
from pages.shell import state
from pages.shell.linking import linked


def current_place() -> Place:
    return address.read(state.visit().lesson)


def _go(parameters: Mapping[str, Any]) -> None:
    place = address.read({name: str(value) for name, value in parameters.items()})
    state.visit().lesson = place.parameters()


def _change(changes: Mapping[str, Any]) -> None:
    _go(current_place().parameters() | dict(changes))


def _in_address(name: str, value: Any, *, alone: bool = False) -> dict[str, Any]:
    """A widget's keywords. With `alone`, a change drops every other setting."""
    move = _go if alone else _change
    return linked(f"lesson_{name}", value, lambda new: move({name: new}))


def choose_lesson(place: Place) -> None:
    tabs = {
        key: f"{number} {lesson.tab}" for number, (key, lesson) in enumerate(LESSONS.items(), 1)
    }
    st.segmented_control(
        "Lesson",
        list(tabs),
        default=place.lesson.key,
        format_func=tabs.__getitem__,
        required=True,
        label_visibility="collapsed",
        width="stretch",
        **_in_address("lesson", place.lesson.key, alone=True),
    )


def choose_scene(place: Place) -> None:
    titles = {scene.key: scene.title for scene in place.lesson.scenes}
    if len(titles) > 1:
        st.pills(
            "View",
            list(titles),
            default=place.scene.key,
            format_func=titles.__getitem__,
            required=True,
            label_visibility="collapsed",
            **_in_address("view", place.scene.key),
        )


def _show_control(control: Control, place: Place) -> None:
    options, rank = list(control.options), control.rank
    if rank is not None:
        options.sort(key=lambda option: rank(option, place.values))
    common: dict[str, Any] = {"format_func": control.show, "help": control.help}
    value = place.values[control.name]
    common |= _in_address(control.name, value)
    if control.as_buttons:
        st.segmented_control(
            control.label, options, default=value, required=True, width="stretch", **common
        )
    else:
        st.select_slider(control.label, options, value, **common)


def show_controls(place: Place) -> None:
    scene = place.scene
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        for control in scene.controls:
            _show_control(control, place)
        with st.container(horizontal=True, width="content"):
            if scene.shortcut is not None:
                changes = scene.shortcut.changes(place.values)
                st.button(
                    scene.shortcut.label,
                    key="lesson_shortcut",
                    type="primary",
                    on_click=_change,
                    args=(changes,),
                    disabled=changes.items() <= place.values.items(),
                )
            st.button(
                "Reset",
                key="lesson_reset",
                icon=":material/restart_alt:",
                on_click=_change,
                args=(scene.defaults,),
                disabled=place.values == scene.defaults,
            )


def show_link(place: Place) -> None:
    """The address without the visitor's own data and q, which a lesson does not use."""
    st.caption("This link gives everyone the same picture.")
    st.code(f"{st.context.url or ''}?{urlencode(place.parameters())}", language=None)
