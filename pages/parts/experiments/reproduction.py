"""The Experiments page's reproductions of the papers."""

from dataclasses import replace

import streamlit as st

from imbforest_core.experiments.catalogue import EXPERIMENTS
from imbforest_core.experiments.design import MAX_REPEATS, Reproduction, Setting, reproduce
from imbforest_core.figures.experiments import MOST_METHODS_AS_DOTS, reproduction_figure
from imbforest_core.limits import MAX_TREES
from pages.shell import charts, jobs, python_script, text, view

_MTRY: dict[str, tuple[str, float | str]] = {"√d": ("sqrt", "sqrt"), "d/3": ("1/3", 1 / 3)}
"""By label: the command's word for it, and its value."""


def show_reproduction() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        key = view.one(
            st.selectbox,
            "Experiment to reproduce",
            "experiment",
            list(EXPERIMENTS),
            format_func=lambda key: EXPERIMENTS[key].title,
            label_visibility="collapsed",
            width=310,
        )
        experiment = EXPERIMENTS[key]
        st.markdown(f"**The paper:** {text.literal(experiment.claim)}", width="stretch")
    body = st.container()
    with st.expander("Repeats, trees and mtry", icon=":material/tune:"):
        setting = _choose_setting(key)
    quick = experiment.quick
    is_long = setting.full or setting.repeats * setting.trees > 2 * quick.repeats * quick.trees
    with body:
        result = jobs.run(
            "reproduce",
            lambda: reproduce(experiment, setting),
            title=experiment.title,
            inputs=(key, setting),
            shared=True,
            button="Run this longer setting" if is_long else None,
        )
        with st.container():
            if result is not None:
                _show_result(key, result)
        st.caption(text.literal(f"{experiment.design} This run: {setting.describe()}."))


def _choose_setting(key: str) -> Setting:
    experiment = EXPERIMENTS[key]
    full = view.switch(
        "The paper's full setting",
        f"full.{key}",
        help=f"{experiment.full.describe()}. Most take hours on one machine.",
    )
    base = experiment.setting(full, None, None)
    with st.container(horizontal=True):
        repeats = _optional_count("Repeats", key, 1, MAX_REPEATS, base.repeats)
        trees = _optional_count("Trees", key, 10, MAX_TREES, base.trees)
        seed = _optional_count("Seed", key, 0, 2**31 - 1, base.seed) or base.seed
        mtry = view.one(
            st.segmented_control,
            "Columns tried per split (mtry)",
            "paper-mtry",
            list(_MTRY),
            first="√d",
            required=True,
            help="d is the number of columns. The RFQ paper says d/3, but its tables match √d.",
        )
    word, value = _MTRY[mtry]
    setting = replace(experiment.setting(full, repeats, trees), mtry=value, seed=seed)
    st.caption(
        "The sidebar's data and forest settings play no part here. The same run as a command:"
    )
    command = (
        f"imbforest reproduce {key}{' --full' if full else ''} --repeats {setting.repeats} "
        f"--trees {setting.trees} --mtry {word} --seed {seed}"
    )
    st.code(command, language=None, wrap_lines=True)
    python_script.note(command=command)
    return setting


def _optional_count(label: str, key: str, least: int, most: int, default: int) -> int | None:
    name = f"paper-{label.lower()}.{key}"
    return view.count(label, name, least, most, None, placeholder=f"{default:,}", width=170)


def _show_result(key: str, result: Reproduction) -> None:
    measures, (answer, *remarks) = result.experiment.measures, result.findings
    text.answer(text.literal(answer))
    measure = view.one(
        st.selectbox,
        "Measure",
        f"paper-measure.{key}",
        list(measures),
        format_func=lambda measure: measures[measure].title,
        label_visibility="collapsed",
        width=310,
    )
    alt = f"{measures[measure].label} of each method in each scenario"
    cells, figure = result.cells(measure), reproduction_figure(result, measure)
    is_grid = cells.shape[1] > MOST_METHODS_AS_DOTS
    charts.show_chart(figure, result.table, key, is_wide=is_grid, alt=alt)
    if result.setting == result.experiment.quick:
        remarks.append("This is the quick setting: more repeats and trees give steadier figures.")
    st.markdown(text.literal(" ".join(remarks)))
    has_bars = result.setting.repeats > 1 and not is_grid
    bars = " Bars reach two standard errors each way." if has_bars else ""
    st.caption(f"**{measures[measure].label}**: {text.literal(measures[measure].meaning)}{bars}")
    with st.expander("The figures", icon=":material/table_chart:"):
        st.dataframe(cells.rename_axis("Scenario"), height="content")
        st.caption(result.legend(measure))
