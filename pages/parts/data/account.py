"""What ImbForest did with the table, each with its undo, and what is worth a look."""

from typing import Any

import streamlit as st

from imbforest_core.data.overview import ignored_by_guess
from imbforest_core.data.revising import reversed_precaution
from imbforest_core.data.traps.policy import Precaution
from imbforest_core.text import listed, quoted
from pages.parts.data.controls import show_refusal_at
from pages.parts.data.outcome import set_follow_up
from pages.shell import sources, text
from pages.shell.sources import in_use

TITLE = "What ImbForest did with your table"
_MOST_OFFERS = 3


def show_account() -> None:
    dataset = in_use().dataset
    unused = ignored_by_guess(dataset)
    if not (dataset.precautions or dataset.warnings or unused):
        return
    with st.container(border=True, gap="xsmall", key="account"):
        st.markdown(f"**{TITLE}**")
        for place, precaution in enumerate(dataset.precautions):
            _show_precaution(precaution, f"data_precaution_{place}")
        if unused:
            st.markdown(f":green[:material/check:] {text.literal(unused)}")
        for warning in dataset.warnings:
            st.markdown(f":orange[:material/warning:] {text.literal(warning)}")
        _offer_merges()
        show_refusal_at("account")


def _show_precaution(precaution: Precaution, key: str) -> None:
    def reverse() -> None:
        choices = reversed_precaution(in_use().dataset.choices, precaution)
        sources.choose(at="account", overruled=choices.overruled, roles=choices.roles)

    dataset, is_overruled = in_use().dataset, precaution.is_overruled
    mark = ":orange[:material/undo:]" if is_overruled else ":green[:material/check:]"
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(f"{mark} {text.literal(precaution)}", width="stretch")
        if precaution.trap == "follow-up" and not (
            dataset.schema.follow_up or dataset.schema.cutoff
        ):
            (time,) = precaution.columns
            if in_use().table.columns[time].distinct > 2:
                _button("Set a horizon", f"{key}_horizon", set_follow_up, time)
        _button("Restore" if is_overruled else "Undo", key, reverse)


def _offer_merges() -> None:
    dataset = in_use().dataset
    for place, column in enumerate([c for c in dataset.columns if c.case_variants][:_MOST_OFFERS]):
        label = text.literal(f"Merge {listed(column.case_variants, 3)} in {quoted(column.name)}")
        merged = (*dataset.choices.merge_case, column.name)
        _button(
            label, f"data_offer_{place}", lambda names: sources.choose(merge_case=names), merged
        )


def _button(label: str, key: str, act: Any, *arguments: object) -> None:
    st.button(label, key=key, on_click=act, args=arguments)
