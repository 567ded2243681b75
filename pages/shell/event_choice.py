"""For two-class pages, when the Data page was told to keep every class apart."""

import streamlit as st

from pages.parts.data.controls import showing
from pages.shell import sources, state
from pages.shell.linking import with_default


def ask_for_event() -> None:
    """Ask which class stands against the rest. With two classes there is nothing to ask."""
    dataset = state.current_dataset()
    if not dataset.all_classes:
        return
    classes = sources.in_use().loaded.classes
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("A threshold sets one class against the rest. The event is", width="content")
        with_default(
            st.selectbox,
            "Event",
            list(classes.counts.index),
            label_visibility="collapsed",
            width=240,
            **showing(
                "event",
                classes.of(dataset.choices.events)[0],
                lambda label: sources.choose(events=(label,)),
            ),
        )
