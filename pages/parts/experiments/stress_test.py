"""The Experiments page's stress test of the current table."""

from dataclasses import replace

import streamlit as st

from imbforest_core.data.dataset import Dataset
from imbforest_core.experiments import stress
from imbforest_core.experiments.design import describe_mtry
from imbforest_core.experiments.stress import StressPlan, StressResult
from imbforest_core.figures.experiments import stress_figure
from imbforest_core.models.settings import ModelSettings
from pages.shell import charts, jobs, state, text, view
from pages.shell.event_choice import ask_for_event
from pages.shell.sections import section

TREES = 300
NOISE_CHOICES = (10, 50, 200, 500, 1000)
UNASKED_CELLS = 5_000_000
"""A larger table, noise included, waits for a click."""


def show_stress_test() -> None:
    ask_for_event()
    dataset, chosen = state.current_dataset(), state.current_settings()
    settings = replace(
        chosen, trees=chosen.trees or TREES, max_features=chosen.max_features or "sqrt"
    )
    lead, picture = st.container(), st.container()
    with st.expander("Noise, thinning and validation", icon=":material/tune:"):
        plan = _choose_plan(dataset)
    cells = dataset.rows * (dataset.X.shape[1] + max(plan.noise, default=0))
    with picture:
        outcomes, done = jobs.stream(
            "stress",
            lambda: stress.stress_test(dataset, settings, plan),
            title="Stress test",
            dataset=dataset,
            settings=chosen,
            inputs=plan,
            button="Run the stress test" if cells > UNASKED_CELLS else None,
        )
        with st.container():
            if outcomes:
                _show_picture(outcomes, done)
                source = text.literal(outcomes[0].source)
                st.caption(f"Measured on {source}.{text.leak_caution(dataset)}")
                if place := section("How do I read this?"):
                    place.markdown(_basis(settings))
    with lead:
        if done:
            text.answer(text.literal(stress.stress_findings(outcomes)[0]))
        else:
            text.answer("How do RFQ, BRF and RF hold up with useless columns and fewer events?")


def _choose_plan(dataset: Dataset) -> StressPlan:
    choices = [noise for noise in NOISE_CHOICES if noise <= stress.noise_room(dataset)]
    noise = view.several(
        st.pills,
        "Noise columns",
        "stress-noise",
        choices,
        [noise for noise in StressPlan.noise if noise in choices],
        selection_mode="multi",
        format_func="{:,}".format,
        help="Each is a randomly chosen column of the table, resampled so that it says nothing "
        "about any row. The paper adds 200, 500 and 1,000.",
    )
    with st.container(horizontal=True):
        halvings = _count(
            "Halvings of the events",
            "halvings",
            (0, 4, StressPlan.halvings),
            "Each keeps half of the last one's training events, and never fewer than "
            f"{stress.FEWEST_EVENTS}. The rows that are scored keep all theirs.",
        )
        folds = _count(
            "Folds",
            "stress-folds",
            (2, 10, StressPlan.folds),
            "Each fold is scored by forests grown on the others. A test file replaces them.",
            disabled=dataset.test is not None,
        )
        repeats = _count(
            "Repeats",
            "stress-repeats",
            (1, 50, StressPlan.repeats),
            "Each repeat deals the folds and thins the events afresh, and they are averaged.",
        )
    return StressPlan(tuple(sorted(noise)), halvings, folds, repeats)


def _count(
    label: str, name: str, bounds: tuple[int, int, int], help: str, disabled: bool = False
) -> int:
    """A whole number, given its least, greatest and first value."""
    return view.count(label, name, *bounds, help=help, disabled=disabled, width=190)


def _show_picture(outcomes: list[StressResult], done: bool) -> None:
    table = stress.stress_table(outcomes)
    with st.container(horizontal=True, vertical_alignment="center"):
        measure = view.one(
            st.segmented_control,
            "Measure",
            "stress-measure",
            list(stress.MEASURES),
            first="g_mean",
            format_func=lambda measure: stress.MEASURES[measure].label,
            required=True,
            label_visibility="collapsed",
        )
        if done:
            st.markdown(text.literal(stress.stress_findings(outcomes)[1]), width="stretch")
    label = stress.MEASURES[measure].label
    alt = f"{label} of RFQ, BRF and RF by noise columns, for each number of training events"
    charts.show_chart(stress_figure(table, measure, label), table, "stress_test", alt=alt)


def _basis(settings: ModelSettings) -> str:
    subsampling = " RFQ and RF subsample the majority." if settings.majority_ratio else ""
    return (
        f"{text.method_key(['rfq', 'brf', 'rf'])}\n\n"
        f"{text.defined('Sensitivity', 'Specificity', 'G-mean')}\n\n"
        "A training event is **rare** when 4 or 5 of its 5 nearest "
        "neighbours are not events.\n\nOnly training "
        "rows are thinned. Bands are 95% intervals from resampling the scored rows. They hold the "
        f"forests, the noise and the thinning fixed. {settings.trees:,} trees, mtry = "
        f"{describe_mtry(settings.max_features)}.{subsampling} Model settings change both: "
        "which method leads can depend on mtry, and the paper's tables match √d."
    )
