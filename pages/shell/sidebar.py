"""The sidebar: the data, the method and the threshold that every page shares."""

from typing import Any

import streamlit as st

from imbforest_core.formatting import as_set, share
from imbforest_core.glossary import TERMS
from imbforest_core.limits import MAX_ITEMS, MAX_TREES
from imbforest_core.models.methods import METHODS
from imbforest_core.models.settings import MAJORITY_RATIO
from imbforest_core.text import counted
from imbforest_core.validation.held_out import needs_subsampling
from pages.shell import address, history, jobs, state, study_file, text
from pages.shell.fields import number_field
from pages.shell.linking import linked

_CRITERIA = ("gini", "hellinger")
_MTRY: dict[str, float | str | None] = {
    "Method's own": None,
    "A third of the columns": 1 / 3,
    "Square root of the columns": "sqrt",
    "All columns": 1.0,
    "One column": 1,
}


def show_sidebar(*, with_data: bool) -> None:
    """A page that has its own data and models leaves ours out, which would only mislead."""
    with st.sidebar:
        with st.container(gap="xsmall"):
            if with_data:
                _summary()
                _method()
                history.show_controls()
            jobs.show_running()
        if with_data:
            with st.expander("Model settings", icon=":material/tune:"):
                _settings()
            study_file.show_controls()
        with st.expander("What the words mean", icon=":material/menu_book:"):
            st.caption("\n\n".join(map(text.defined, TERMS)))


def _summary() -> None:
    visit = state.visit()
    dataset, q = visit.dataset, visit.q
    threshold = f"q = {'π̂' if q == dataset.prevalence else as_set(q or 0)}"
    weighted = ", weighted" * bool(dataset.weighting)
    lines = [
        f"Event: {text.literal(dataset.schema.event_words)}",
        f"{dataset.events:,} of {dataset.rows + len(dataset.X_lost):,} rows",
        f"Prevalence π̂ = {as_set(dataset.prevalence)} ({share(dataset.prevalence)}{weighted})",
        f"Threshold **{threshold}**" if q is not None else "Threshold: not yet worked out",
    ]
    if visit.analysis.prevalence is not None:
        lines.append(f"Planning for a prevalence of {share(visit.analysis.prevalence)}")
    if visit.analysis.method_settings.majority_ratio:
        lines.append("Subsampling is on")
    if dataset.warnings:
        lines.append(f":orange[{counted(len(dataset.warnings), 'warning')} on the Data page]")
    with st.container(gap="xxsmall", key="summary"):
        st.markdown(
            f"**{text.literal(dataset.name)}**",
            help=text.defined("Event", "Prevalence", "Score", "Threshold"),
        )
        st.markdown("  \n".join(f":small[{line}]" for line in lines))
        if lacking := address.about_sharing():
            st.caption(lacking)


def _method() -> None:
    key = state.current_analysis().method
    st.selectbox(
        "Method",
        list(METHODS),
        list(METHODS).index(key),
        format_func=lambda key: METHODS[key].label,
        help=f"Every page follows it. {text.method_key([key])} Compare sets methods side by side.",
        **linked("method", key, state.set_method),
    )


def _setting(name: str) -> dict[str, Any]:
    """A widget's arguments, so that it edits one of the settings."""
    value = getattr(state.current_settings(), name)
    return linked(name, value, lambda new: state.edit_settings(**{name: new}))


def _settings() -> None:
    settings, method = state.current_settings(), METHODS[state.current_analysis().method]
    if "splines" in method.settings:
        st.multiselect(
            "Fit a curve to",
            list(state.current_dataset().X.select_dtypes("number")),
            settings.splines,
            help="Each of these numbers gets a restricted cubic spline in place of a line.",
            **linked(
                "splines",
                list(settings.splines),
                lambda names: state.edit_settings(splines=tuple(names)),
            ),
        )
    if method.has_card:
        st.number_input("Most items", 1, MAX_ITEMS, settings.max_items, **_setting("max_items"))
    if "trees" not in method.settings:
        st.caption(f"Of the rest, {method.label} heeds only the seed. They are for the forests.")
    number_field(
        "Trees",
        "trees",
        settings.trees,
        lambda trees: state.edit_settings(trees=trees),
        low=1,
        high=MAX_TREES,
        whole=True,
        placeholder="The method's own",
        help="More trees give steadier scores and take longer. Left empty, a forest has 1,000, ETE "
        "1,500, and each of the blend's two forests 500.",
    )
    # A count of 1 and a share of 1.0 are equal, and mean opposite things.
    chosen = settings.max_features
    names = [name for name, value in _MTRY.items() if repr(value) == repr(chosen)] or [str(chosen)]
    options = _MTRY | {names[0]: chosen}
    st.selectbox(
        "Columns tried per split (mtry)",
        list(options),
        list(options).index(names[0]),
        help="RFQ and BRF try a third of the columns, and ETE the square root.",
        **linked("mtry", names[0], lambda name: state.edit_settings(max_features=options[name])),
    )
    st.number_input(
        "Smallest leaf",
        1,
        value=settings.min_samples_leaf,
        help="Rows in a leaf. Larger leaves give smoother scores, and fewer that are exactly 0.",
        **_setting("min_samples_leaf"),
    )
    st.radio(
        "Split rule",
        _CRITERIA,
        _CRITERIA.index(settings.criterion),
        format_func=str.title,
        horizontal=True,
        help="Gini seeks pure nodes. Hellinger separates the classes whatever their sizes.",
        **_setting("criterion"),
    )
    st.number_input(
        "Seed", 0, 2**32 - 1, settings.seed, help="Same seed, same result.", **_setting("seed")
    )
    st.toggle(
        "Subsample the majority",
        settings.majority_ratio is not None,
        help=f"Each tree draws the events and {MAJORITY_RATIO:g} other rows per event, and the "
        "scores are put back on the table's own scale. It is much faster on a big table.",
        **linked(
            "subsample",
            settings.majority_ratio is not None,
            lambda on: state.edit_settings(majority_ratio=MAJORITY_RATIO if on else None),
        ),
    )
    if needs_subsampling(state.current_dataset()):
        st.caption("A table this big starts with subsampling on.")
