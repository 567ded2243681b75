"""The Compare page's tabs. Only the open one is drawn, so only its work starts."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from imbforest_core.compare import remarks
from imbforest_core.compare.comparison import EVENT_MEASURES, RISK_MEASURES, Comparison, written
from imbforest_core.compare.kept_trees import PUBLISHED_SHARE, RATES, kept_trees_curve
from imbforest_core.compare.standing import Standing
from imbforest_core.figures import compare_curves
from imbforest_core.figures.compare import differences_figure, types_figure
from imbforest_core.formatting import as_set
from imbforest_core.models.methods import ETE_METHODS, METHODS
from imbforest_core.taxonomy import event_types
from pages.shell import charts, jobs, state, text, view

_EVENT_TERMS = (
    "**PPV**, or precision, is the share of flagged rows that are events, and is undefined when "
    "nothing is flagged. The **error rate** is the share of all rows called wrongly, so it rewards "
    "flagging nobody. The first four measures do not depend on the threshold."
)
_CLASS_TERMS = (
    "A class's **sensitivity** is the share of its rows given that class. The **weighted G-mean** "
    "gives the largest class half the weight of each other. One model is fitted for each pair of "
    "classes, and they vote."
)


def show_details(comparison: Comparison) -> None:
    views: dict[str, Callable[[Comparison], None]] = {
        "All measures": _measures,
        "Differences": _differences,
    }
    if test := comparison.on_test:
        views[remarks.TEST_TITLE] = lambda _: _measures(test, "test_measures")
    if comparison.dataset.all_classes:
        views["Counts"] = _class_counts
    else:
        views |= {"Curves": _curves, "Counts": _counts, "Event types": _types}
        views["ETE's trees"] = _kept_trees
    views["Methods"] = _methods
    tabs = st.tabs(list(views), key=f"compare_tab_{len(views)}", on_change="rerun")
    for tab, show in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                show(comparison)


def _measures(comparison: Comparison, name: str = "measures") -> None:
    several = comparison.dataset.all_classes
    columns = {}
    for key, result in comparison.results.items():
        cells = [written(comparison.estimate(key, m), m) for m in comparison.measures]
        threshold = [] if several else [as_set(comparison.performance(key).threshold)]
        columns[comparison.label(key)] = [*cells, *threshold, f"{result.seconds:.2f} s"]
    names = [*comparison.measures.values(), *([] if several else ["Threshold"]), "One fit"]
    st.dataframe(
        pd.DataFrame({"Measure": names} | columns),
        hide_index=True,
        height="content" if len(names) <= 20 else 700,
        column_config={"Measure": st.column_config.TextColumn(pinned=True)},
    )
    basis = text.literal(f"Measured on {comparison.source}, at {comparison.rule}.")
    st.caption(f"{basis} {_CLASS_TERMS if several else _EVENT_TERMS}")
    charts.download_table(lambda: comparison.measure_table().drop(columns="key"), name)


def _differences(comparison: Comparison) -> None:
    if len(comparison.results) < 2:
        st.caption("A difference needs two methods.")
        return
    with st.container(horizontal=True):
        measure = view.one(
            st.selectbox,
            "Measure",
            "measure",
            list(comparison.measures),
            format_func=comparison.measures.__getitem__,
            width=240,
        )
        # By one measure at one kind of threshold, so that neither of those changes it.
        fair = comparison.at(fair=True)
        leaders = Standing.of(fair, next(iter(fair.measures))).ranking
        best_first = list(dict.fromkeys([*leaders, *comparison.results]))
        reference = view.one(
            st.selectbox, "Against", "against", best_first, format_func=comparison.label, width=240
        )
    table = comparison.difference_table(reference, measure)
    alt = "Paired differences, with 95% intervals"
    charts.show_chart(differences_figure(table), table.drop(columns="key"), "differences", alt=alt)
    st.caption(
        "Both methods are measured on the same resampled rows, so a difference can be clear even "
        "where their own intervals overlap. A hollow dot may be chance. Among many comparisons, "
        "about one in twenty looks clear by luck."
        + ("" if measure in RISK_MEASURES else f" This measure is taken at {comparison.rule}.")
    )


def _curves(comparison: Comparison) -> None:
    kind = view.one(
        st.segmented_control,
        "Curve",
        "curve",
        ["G-mean against q", "ROC", "Precision and recall", "Net benefit"],
        required=True,
        label_visibility="collapsed",
    )
    if kind == "Net benefit":
        table = comparison.benefit_table()
        figure = compare_curves.benefit_figure(table)
        charts.show_chart(figure, table.drop(columns="key"), "curves", alt=f"{kind}, by method")
        st.caption("A method helps where it lies above both flagging everyone and flagging nobody.")
        return
    curves, points = comparison.curve_table(), comparison.point_table()
    if kind == "ROC":
        figure, guide = compare_curves.roc_figure(curves, points), "guessing"
    elif kind == "Precision and recall":
        figure = compare_curves.precision_recall_figure(
            curves, points, comparison.scored.prevalence
        )
        guide = "guessing"
    else:
        figure = compare_curves.g_mean_figure(curves, points, comparison.dataset.prevalence)
        guide = "the prevalence"
    charts.show_chart(figure, curves.drop(columns="key"), "curves", alt=f"{kind}, by method")
    st.caption(f"The dots are the methods at {comparison.rule}. The thin line is {guide}.")


def _say_how_counted(comparison: Comparison) -> None:
    repeats = comparison.plan.repeats
    means = f", as means over the {repeats} repeats" if repeats > 1 else ""
    st.caption(f"Counted at {comparison.rule}{means}.")


def _counts(comparison: Comparison) -> None:
    table = comparison.count_table()
    numbers = st.column_config.NumberColumn(format="localized")
    config = dict.fromkeys(table.columns[1:], numbers)
    st.dataframe(table.round(1), hide_index=True, height="content", column_config=config)
    _say_how_counted(comparison)
    charts.download_table(table, "counts")


def _class_counts(comparison: Comparison) -> None:
    key = view.one(
        st.selectbox,
        "Method",
        "counts-of",
        list(comparison.results),
        format_func=comparison.label,
        width=240,
    )
    table = comparison.confusion_table(key).add_prefix("Called ")
    table = table.rename_axis("True class").reset_index()
    st.dataframe(table.round(1), hide_index=True)
    _say_how_counted(comparison)
    charts.download_table(table, "counts")


def _types(comparison: Comparison) -> None:
    scored = comparison.scored
    types = jobs.run(
        "compare_types",
        lambda: event_types.type_dataset(scored).types,
        title="Finding each event's neighbours",
        dataset=comparison.dataset,
    )
    if types is None:
        return
    table = comparison.type_table(types)
    alt = "The share of safe, borderline and rare events that each method finds"
    charts.show_chart(types_figure(table), table.drop(columns="key"), "found_by_type", alt=alt)
    st.caption(
        f"The share of each type of event that is found at {comparison.rule}. Of its five nearest "
        "rows, a **safe** event has 0 or 1 from another class, a **borderline** one 2 or "
        "3, and a **rare** one 4 or 5."
    )


def _kept_trees(comparison: Comparison) -> None:
    dataset, plan, settings = comparison.dataset, comparison.plan, state.current_settings()
    keys = tuple(key for key in ETE_METHODS if key in comparison.results)
    if not keys:
        st.caption("This shows once ETE has a result.")
        return
    table = jobs.run(
        "compare_kept_trees",
        lambda: kept_trees_curve(dataset, keys, settings, plan),
        title="Ranking ETE's trees",
        dataset=dataset,
        settings=settings,
        inputs=(keys, plan),
    )
    if table is None:
        return
    rate = view.one(
        st.segmented_control,
        "Measure",
        "kept-rate",
        list(RATES),
        format_func=EVENT_MEASURES.__getitem__,
        required=True,
        label_visibility="collapsed",
    )
    figure = compare_curves.kept_trees_figure(table, rate, EVENT_MEASURES[rate], PUBLISHED_SHARE)
    alt = "ETE's performance against the share of its trees that it keeps"
    charts.show_chart(figure, table.drop(columns="key"), "kept_trees", alt=alt)
    st.caption(
        "ETE ranks its trees and keeps the best. Each point flags at 0.5, and is measured on the "
        "same held-out rows as above. Choosing the best share from this chart would flatter it."
    )


def _methods(comparison: Comparison) -> None:
    rows = [
        {
            "Method": f"**{method.label}**  \n:small[{method.citation}]".removesuffix(
                "  \n:small[]"
            ),
            "What it does": method.summary,
            "Note": method.departure,
        }
        for method in METHODS.values()
    ]
    st.table(pd.DataFrame(rows), hide_index=True, border="horizontal")
    st.caption(
        "The notes say where a method departs from its publication. Those that need "
        "numbers get the median for a missing one, and a 0/1 column for each category. All of "
        "that, and every resampling, is learnt inside the training fold."
    )
