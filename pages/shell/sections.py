"""What a page keeps one click away. A closed section is neither worked out nor drawn."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.shell import address
from pages.shell.linking import linked

OPEN = "open_sections"
address.keep_on_reload(OPEN, is_work=False)


def section(question: str) -> DeltaGenerator | None:
    """Where to answer `question`, or None while it is closed.

    It stays open through a refit, a reload or a visit to another page.
    """

    def turn(is_open: bool) -> None:
        others = st.session_state.get(OPEN, frozenset()) - {question}
        st.session_state[OPEN] = others | {question} if is_open else others

    is_open = question in st.session_state.get(OPEN, ())
    place = st.expander(question, is_open, **linked(question, is_open, turn))
    return place if is_open else None
