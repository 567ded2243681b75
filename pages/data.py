"""Was my table read correctly, and how rare is the event?"""

import streamlit as st

from imbforest_core.data.dataset import Dataset
from imbforest_core.data.guesses import passed_over
from imbforest_core.data.overview import about_follow_up, class_counts
from imbforest_core.examples.samples import SAMPLES
from imbforest_core.examples.simulations import SIMULATIONS
from imbforest_core.figures.rarity import rarity_picture
from imbforest_core.figures.theme import EVENT_COLOR
from imbforest_core.formatting import percent
from imbforest_core.glossary import TERMS
from imbforest_core.text import counted, joined
from pages.parts.data import account, cohort, details, files, outcome, summary
from pages.parts.data.welcome import show_welcome
from pages.shell import assets, charts, sources, state, text

TABS = {
    "Columns": details.show_columns,
    "Preview": details.show_preview,
    "Cohort": cohort.show_cohort,
    "Groups, sites and test rows": cohort.show_validation,
    "How it was read": lambda: files.show_reading("file"),
    "Table 1": lambda: summary.show_summary(sources.in_use().dataset),
}


def show_answer(dataset: Dataset) -> None:
    event = text.literal(dataset.schema.event_words)
    seen = f"{dataset.events:,} of {counted(dataset.rows + len(dataset.X_lost), 'row')}"
    counts = f"**{seen} ({percent(dataset.prevalence)})** have the event “{event}”"
    if dataset.weighting:
        counts = (
            f"**{seen}** are known to have the event “{event}”, which, weighted "
            f"{text.literal(dataset.weighting)}, is **{percent(dataset.prevalence)}**"
        )
    text.answer(
        f"{counts}, so never predicting it is {percent(1 - dataset.prevalence)} accurate, "
        "and useless."
    )
    key = state.current_sample_key() or ""
    # A sample's description speaks of its own event.
    entry = (SAMPLES | SIMULATIONS)[key] if state.has_shipped_event(dataset) else None
    about = "" if entry else text.literal(f"From {dataset.name}.")
    if dataset.all_classes:
        about += f" Taxonomy and Compare use all {len(dataset.labels.cat.categories)} classes."
    if where := dataset.choices.where:
        about += f" Only rows with {text.literal(joined(where))}."
    if dataset.held_out_by and dataset.test:
        about += f" Held out for testing: {counted(dataset.test.flow[0].remaining, 'row')} with "
        about += f"{text.literal(dataset.choices.hold_out)}."
    elif dataset.test:
        about += f" The test file has {counted(dataset.test.rows, 'row')}."
    with st.container(horizontal=True, vertical_alignment="center"):
        if entry:
            st.popover("About this sample", type="tertiary").markdown(
                text.literal(entry.description)
            )
        if about:
            st.caption(about, width="content")
        if sources.in_use().loaded.is_guess:
            st.badge("The outcome is a guess: check it", color="blue")
        if taken := len(dataset.precautions):
            st.badge(f"{counted(taken, 'precaution')} below", color="green")
        if dataset.warnings:
            st.badge(f"{counted(len(dataset.warnings), 'warning')} below", color="orange")
    loaded = sources.in_use().loaded
    if loaded.is_guess and (doubt := passed_over(sources.in_use().table, dataset.outcome)):
        text.show_warning(doubt)
    if loaded.dropped:
        text.show_warning(
            f"Dropped, since the table no longer has what they name: {joined(loaded.dropped, 10)}. "
            "Your other choices were kept."
        )


def show_rarity(dataset: Dataset) -> None:
    with st.container(horizontal=True):
        st.metric("Events", f"{dataset.events:,}")
        st.metric("Other rows", f"{dataset.rows - dataset.events:,}")
        if lost := len(dataset.X_lost):
            st.metric("Lost early", f"{lost:,}")
        st.metric(
            "Prevalence π̂",
            percent(dataset.prevalence, 2),
            help=TERMS["Prevalence"],
        )
        st.metric(
            "Imbalance ratio",
            f"{dataset.imbalance_ratio:,.1f}",
            help=TERMS["Imbalance ratio"],
        )
    if follow_up := about_follow_up(dataset):
        st.caption(text.literal(follow_up))
    # With weights, the picture is of the patients whom these stand for.
    whole = 100_000 if dataset.weighting else dataset.rows
    picture, proportion = rarity_picture(round(whole * dataset.prevalence), whole)
    with st.container(gap="xxsmall", key="classes"):
        event = text.literal(dataset.schema.event_words)
        st.markdown(f':color[■]{{foreground="{EVENT_COLOR}"}} **{event}**: {proportion}')
        st.image(picture, width="stretch", alt=f"A grid of squares. Events: {proportion}")
        charts.download_table(class_counts(dataset), "classes")
    with st.container(horizontal=True, key="data_onward"):
        st.page_link(
            assets.page("taxonomy"),
            label="**How hard are they to find?** Taxonomy",
            icon=":material/arrow_forward:",
        )
        st.page_link(
            assets.page("threshold"),
            label="**Find them:** Threshold",
            icon=":material/arrow_forward:",
        )


def show_table_in_use(current: Dataset) -> None:
    with st.container():
        if state.current_sample_key() is not None:
            show_welcome()
    show_answer(current)
    picture, choices = st.container(key="stacking_data").columns([3, 2], gap="medium")
    with picture:
        show_rarity(current)
        summary.show_verdict(current)
    with choices, st.container(border=True):
        files.choose_table()
        outcome.choose_outcome()
    with st.container():
        account.show_account()
    tabs = st.tabs(list(TABS), key="data_tab", on_change="rerun")
    for tab, show in zip(tabs, TABS.values(), strict=True):
        if tab.open:
            with tab:
                show()


st.title("Data", anchor=False)
with st.container():
    sources.settle()
    files.show_refusal()
if not sources.is_asking():
    show_table_in_use(sources.in_use().dataset)
