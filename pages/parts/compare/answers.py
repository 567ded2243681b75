"""The Compare page's verdict, its two questions, and the row of each method."""

from collections.abc import Hashable, Sequence

import streamlit as st

from imbforest_core.compare import remarks, verdict
from imbforest_core.compare.comparison import Comparison
from imbforest_core.figures.compare import measures_figure
from imbforest_core.formatting import as_set, number
from imbforest_core.models.methods import METHODS
from imbforest_core.threshold.rules import RULES, Rule
from pages.shell import charts, state, text, view

_AVERAGE_PRECISION = (
    "**Average precision.** The share of events among the rows that score as high as an event."
)
_BRIER_SKILL = "**Brier skill.** 1 for perfect risks, and 0 for giving every row the prevalence."
_CLASS_TERMS = "The **G-mean** is the geometric mean of the shares of each class that are found."


def show_risk(comparison: Comparison) -> None:
    st.markdown(text.literal(verdict.risk_verdict(comparison)))
    # Two charts, so that on a phone one goes under the other.
    ranking, accuracy = st.columns(2)
    with ranking:
        _picture(comparison, ["auc", "average_precision"], "ranking", "How well each method ranks")
        st.caption(f"{text.defined('AUC')}  \n{_AVERAGE_PRECISION}")
    with accuracy:
        _picture(comparison, ["brier_skill", "net_benefit"], "risks", "How good its risks are")
        st.caption(f"{_BRIER_SKILL}  \n**Net benefit.** {remarks.net_benefit_term(comparison)}")


def choose_thresholds(comparison: Comparison) -> Comparison:
    """Gives the comparison at the thresholds that the visitor has switched to."""
    with st.container(horizontal=True, vertical_alignment="center", key="compare_switch"):
        rule = view.one(
            st.segmented_control,
            "Thresholds",
            "thresholds",
            ["fair", "published"],
            format_func=lambda kind: f"{kind.title()} thresholds",
            required=True,
            label_visibility="collapsed",
        )
        judged = comparison.at(fair=rule == "fair")
        if (key := verdict.advised(judged)) and key != state.current_analysis().method:
            label = f"Use {METHODS[key].label}"
            st.button(label, "use_advised", on_click=state.set_method, args=(key,), type="primary")
    return judged


def show_finding(judged: Comparison) -> None:
    st.markdown(text.literal(verdict.verdict(judged)))
    if reading := remarks.ete_reading(judged):
        st.markdown(text.literal(reading.line))
        st.expander("More on ETE's result", type="compact").markdown(text.literal(reading.more))
    terms = _CLASS_TERMS
    if not judged.dataset.all_classes:
        terms = text.defined("G-mean", "Sensitivity", "Specificity")
    st.caption(f"{terms}  \n{remarks.FAIR_RULE} {remarks.PUBLISHED_RULE}")
    st.caption(text.literal(remarks.basis(judged)))


def _picture(comparison: Comparison, measures: Sequence[Hashable], name: str, alt: str) -> None:
    table = comparison.measure_table(measures)
    figure = measures_figure(table)
    charts.show_chart(figure, table.drop(columns="key"), name, alt=f"{alt}, with 95% intervals")


def show_rows(comparison: Comparison) -> None:
    """Each method's two headline figures, and the way to carry it to the other pages."""
    in_use = state.current_analysis().method
    measures = ["g_mean"] if comparison.dataset.all_classes else ["auc", "g_mean"]
    kind = "fair" if comparison.is_fair else "published"
    test = comparison.on_test

    def figures(judged: Comparison, key: str) -> str:
        return " · ".join(
            f"{judged.measures[name]} {number(judged.estimate(key, name).value)}"
            for name in measures
        )

    for key in comparison.results:
        method = METHODS[key]
        line = f"**{method.label}** · {figures(comparison, key)} at its {kind} threshold"
        if test:
            line += f" &nbsp; :gray[{remarks.TEST_TITLE}: {figures(test, key)}]"
        with st.container(horizontal=True, vertical_alignment="center", key=f"row_{key}"):
            with st.container(gap=None):
                st.markdown(line)
                st.caption(method.summary)
            st.button(
                "In use" if key == in_use else "Use this method",
                key=f"use_{key}",
                icon=":material/check:" if key == in_use else None,
                disabled=key == in_use,
                on_click=state.set_method,
                args=(key,),
                width=150,
            )
    if test:
        st.caption(f"**{remarks.TEST_TITLE}.** {text.literal(remarks.about_test(test))}")
    method, rule = METHODS[in_use], state.current_analysis().rule.for_method(in_use)
    if method.threshold is not None and rule == Rule("published"):
        st.caption(
            f"The other pages follow {method.label}, at its published threshold of "
            f"{as_set(method.threshold)}. For a fair one, choose the rule "
            f"“{RULES['prevalence'].label}” on What-if."
        )
