"""What the app is for, and three ways in."""

import streamlit as st

from pages.parts.data.files import uploader
from pages.shell import assets


def show_welcome() -> None:
    with st.container(border=True, gap="xsmall", key="welcome"):
        st.markdown(
            "**Predict a rare outcome, and decide whom to flag.** Data stay where the app runs."
        )
        with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
            st.button(
                "Explore my table",
                icon=":material/upload_file:",
                type="tertiary",
                on_click=lambda: st.session_state.update(wants_own_table=True),
            )
            st.page_link(
                assets.page("what_if"),
                label="Choose a threshold",
                icon=":material/balance:",
            )
            st.page_link(
                assets.page("lessons"), label="Learn how it works", icon=":material/school:"
            )
        if st.session_state.get("wants_own_table"):
            wanted = "A table with a row for each patient or case, and a column for the outcome"
            uploader(wanted, "file", "welcome")
