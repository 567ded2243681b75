"""The dashboard's entry point: navigation, and what every page shares."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

import streamlit as st
from starlette.middleware import Middleware

from imbforest_core.errors import ImbForestError
from pages.shell import (
    access,
    address,
    assets,
    charts,
    focus,
    history,
    linking,
    progress_bar,
    python_script,
    sources,
    startup,
    state,
    study_file,
    text,
)
from pages.shell.sidebar import show_sidebar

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
        assets.page(name),
        title=title,
        icon=f":material/{icon}:",
        url_path=name.replace("_", "-"),
        default=name == "data",
    )


def _shared_state(page: str) -> object:
    visit = state.visit()
    return visit.dataset.key, replace(visit.analysis, tried=()), visit.q, address.addresses(page)


def main() -> None:
    # Before the navigation, or the page's own icon would be fetched from Google as the favicon.
    icon = assets.read("icon.svg")
    st.set_page_config(page_icon=icon, layout="wide", initial_sidebar_state=260)
    sections = {section: [_page(*entry) for entry in entries] for section, entries in PAGES.items()}
    page = st.navigation(sections, expanded=True)
    st.set_page_config(f"{page.title} · ImbForest")
    st.logo(assets.read("logo.svg"), icon_image=icon, size="large")
    assets.add_styles("shell/web")
    # One container, so that what comes and goes in it never moves the page's own elements.
    notices = st.container()
    corner = python_script.reserve_corner()
    with notices:
        startup.wait_for_imports(is_front_page=page.title == "Data")
    address.arrive(page.url_path)
    history.note()
    address.keep_work()
    shown = _shared_state(page.url_path)
    address.write_address(
        page.url_path, [each.url_path for part in sections.values() for each in part]
    )
    has_own_model = page.title == "Predict" and state.OPENED_MODEL in st.session_state
    show_sidebar(with_data=page.title != "Lessons" and not has_own_model)
    with notices:
        startup.show_first_launch_note()
        if notice := state.visit().notice:
            st.warning(text.literal(notice), icon=":material/history:")
            st.button("Dismiss", on_click=state.dismiss_notice)
        study_file.carry_on_opening()
        if page.title != "Data":
            sources.settle()  # A table that is still loading arrives wherever the visitor went.
    try:
        page.run()
    except ImbForestError as error:
        text.show_error(error)
    python_script.show_control(corner, page.title)
    history.note()
    address.keep_work()
    # The sidebar and the address were drawn before the page, which may have changed what they say.
    if _shared_state(page.url_path) != shown:
        st.rerun()
    charts.guard_downloads()
    focus.keep_focus()
    linking.mark_sent()
    startup.begin()


@asynccontextmanager
async def _lifespan(app: st.App) -> AsyncIterator[None]:
    async with startup.lifespan(app):
        access.announce()
        yield


# As an App, a cold deep link runs `main`. As a plain script, it would run the page's file alone.
app = st.App(
    main, lifespan=_lifespan, routes=[progress_bar.ROUTE], middleware=[Middleware(access.KeyGate)]
)
