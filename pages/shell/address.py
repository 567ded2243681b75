"""The page's address, which says what a refresh should restore."""

import streamlit as st

from pages.shell import assets, state

_WRITER = st.components.v2.component("address", js=assets.read("address.js"))


def write_address(page: str) -> None:
    """Changing page empties the address, so naming the `page` has it written again."""
    _WRITER(key="address", data={"parameters": state.address_parameters(), "page": page})
