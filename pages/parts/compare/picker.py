"""Choosing the methods to compare, and how they are validated."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from imbforest_core.models.methods import FAMILIES, METHODS, PRESETS, default_methods
from pages.shell import state
from pages.shell.linking import linked


def choose_methods() -> None:
    chosen = state.current_study().methods_to_compare
    with st.container(horizontal=True, gap="xsmall"):
        for name, keys in {"Default": None, **PRESETS}.items():
            is_current = set(chosen) == set(
                keys or default_methods(state.current_dataset().all_classes)
            )
            st.button(
                name,
                key=f"preset_{name}",
                type="primary" if is_current else "secondary",
                on_click=partial(state.edit, compared=keys),
            )
    for tab, (family, line) in zip(st.tabs(list(FAMILIES)), FAMILIES.items(), strict=True):
        tab.caption(line)
        for key, method in METHODS.items():
            if method.family == family:
                tab.checkbox(
                    f"**{method.label}**: {method.summary}",
                    value=key in chosen,
                    **linked(f"compare_{key}", key in chosen, partial(_tick, key)),
                )


def _tick(key: str, is_wanted: bool) -> None:
    others = tuple(each for each in state.current_study().methods_to_compare if each != key)
    state.edit(compared=(*others, key) if is_wanted else others)


def choose_validation() -> None:
    dataset = state.current_dataset()
    st.number_input(
        "Folds",
        2,
        20,
        disabled=dataset.sites is not None,
        help=(
            "Each fold is scored by models fitted on the others. Sites replace them. "
            "The other pages use the same number where they need folds."
        ),
        **_field("folds"),
    )
    st.number_input(
        "Repeats",
        1,
        250,
        help="Each repeat deals the folds and grows the trees afresh, and they are averaged.",
        **_field("repeats"),
    )
    st.toggle(
        "Size limits",
        help="Leave out methods that would be too slow on a table of this size.",
        **_field("size_limits"),
    )


def _field(name: str) -> dict[str, Any]:
    def change(value: Any) -> None:
        state.edit(validation=replace(state.current_analysis().validation, **{name: value}))

    value = getattr(state.current_analysis().validation, name)
    return {"value": value} | linked(f"compare_{name}", value, change)
