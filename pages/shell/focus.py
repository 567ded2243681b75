"""Keeping the visitor's place: when a control goes, in a popover, and under a phone's sidebar."""

import streamlit as st

from pages.shell import assets

_KEEPER = st.components.v2.component("focus", js=assets.read("focus.js"))


def keep_focus() -> None:
    _KEEPER(key="focus")
