"""The dashboard's entry point: navigation, and what every page shares."""

from pathlib import Path

import streamlit as st

from imbforest_core.errors import ImbForestError
from pages.shell import state, text
from pages.shell.sidebar import show_sidebar

FOLDER = Path(__file__).resolve().parent / "pages"
PAGES = {
    "Explore": [
        ("data", "Data", "table_chart"),
        ("taxonomy", "Taxonomy", "scatter_plot"),
        ("threshold", "Threshold", "linear_scale"),
        ("compare", "Compare", "leaderboard"),
        ("variables", "Variables", "sort"),
    ],
    "Decide": [("what_if", "What-if", "balance"), ("predict", "Predict", "person_search")],
    "Learn": [("lessons", "Lessons", "school"), ("experiments", "Experiments", "science")],
}


def _page(name: str, title: str, icon: str) -> st.Page:
    return st.Page(
        FOLDER / f"{name}.py",
        title=title,
        icon=f":material/{icon}:",
        url_path=name.replace("_", "-"),
        default=name == "data",
    )


def _shared_state() -> object:
    return state.current_dataset().key, state.current_sample_key(), state.current_q()


def main() -> None:
    sections = {
        section: [_page(*entry) for entry in entries if (FOLDER / f"{entry[0]}.py").exists()]
        for section, entries in PAGES.items()
    }
    page = st.navigation(sections, expanded=True)
    # Without an icon of our own, the page's would be fetched from Google as the favicon.
    icon = str(FOLDER / "shell" / "icon.svg")
    st.set_page_config(f"{page.title} · ImbForest", icon, "wide", initial_sidebar_state=260)
    st.logo(str(FOLDER / "shell" / "logo.svg"), icon_image=icon, size="large")
    shown = _shared_state()
    state.write_address()
    show_sidebar()
    with st.container():
        if notice := state.notice():
            st.warning(notice, icon=":material/history:")
            st.button("Dismiss", on_click=state.dismiss_notice)
    try:
        page.run()
    except ImbForestError as error:
        text.show_error(error)
    # The sidebar and the address were drawn before the page, which may have changed what they say.
    if _shared_state() != shown:
        st.rerun()


# As an App, a cold deep link runs `main`. As a plain script, it would run the page's file alone.
app = st.App(main)
