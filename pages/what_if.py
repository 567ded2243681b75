"""What would this threshold do to my patients?"""

import streamlit as st

from imbforest_core.formatting import fixed, interval, share
from imbforest_core.models.methods import BASELINE_METHOD
from imbforest_core.report import wording
from imbforest_core.study.study import Study
from imbforest_core.threshold.assessment import RiskAssessment
from imbforest_core.threshold.challenge import best_offer
from imbforest_core.threshold.consequences import Scenario
from pages.parts.what_if import (
    better_method,
    consequences_step,
    elsewhere,
    evidence_step,
    points_card,
    rule_step,
)
from pages.parts.what_if.board import show_board
from pages.parts.what_if.keep_step import show_keep
from pages.shell import results, state, text
from pages.shell.event_choice import ask_for_event
from pages.shell.staleness import show_stale


def answer(scenario: Scenario) -> str:
    outcome = scenario.outcome
    event = text.literal(state.current_dataset().schema.event_words)
    return (
        f"Flagging patients whose risk is **{share(outcome['risk'])}** or more finds "
        f"**{share(outcome['sensitivity'])}** of events (“{event}”), by working up "
        f"**{share(outcome['flagged_share'])}** of patients."
    )


def show_basis(scenario: Scenario, assessment: RiskAssessment | None) -> None:
    auc = "" if assessment is None else f" Its AUC is {interval(assessment.auc, fixed)}."
    st.caption(
        f"{scenario.calibrated.label} gives that risk to a score of {scenario.written}, which is "
        f"the threshold q.{auc}",
        help=text.defined("Score", "Risk", "Threshold", "AUC", "Work-up"),
    )


def show_steps(scenario: Scenario) -> None:
    # What comes and goes sits in a container of its own, so that the board is never remounted.
    with st.container(gap="xxsmall"):
        text.answer(answer(scenario))
        basis = st.empty()
        with basis:
            show_basis(scenario, None)
        show_stale()
    # A caution that appeared above the slider would move it from under the hand that set it.
    is_by_hand = scenario.rule.kind == "q"
    with st.container(gap="xsmall"):
        st.subheader("1 · Choose the rule", anchor=False)
        rule_step.show_rule(scenario)
        if not is_by_hand:
            rule_step.show_cautions(scenario)
        remedy = st.container()
    show_board(scenario)
    with st.container():
        if is_by_hand:
            rule_step.show_cautions(scenario)
    advice = st.container()
    consequences_step.show_context(scenario)
    with st.container():
        own = rule_step.own_scenario()
        if own is not None:
            consequences_step.show_own(scenario, own)
    scenarios = [scenario] if own is None else [scenario, own]
    over_time = st.container()
    consequences_step.show_details(scenarios)

    st.subheader("3 · Judge whether to trust it", anchor=False)
    worst, outside, inside, luck, waiting = (st.container() for _ in range(5))
    with waiting:
        others = better_method.other_methods(scenario)
        challengers = better_method.challengers(others)
        assessments = evidence_step.current_assessments(BASELINE_METHOD in others)
        fitted = results.whole_fit(ask=True)
    if fitted is not None:
        with over_time:
            consequences_step.show_over_time()
    if keeper := better_method.find_keeper(scenario, others):
        with remedy:
            better_method.show_keeper(keeper)
    elif (offer := best_offer(scenario, challengers)) is not None:
        with advice:
            better_method.show_offer(scenario, offer)
    if fitted is not None:
        with advice:
            points_card.show_card(scenario, challengers)
    is_judged = False
    if assessments is not None:
        with basis:
            show_basis(scenario, assessments[0])
        with inside:
            evidence_step.show_assessments(scenarios, assessments)
        with outside:
            is_judged = fitted is not None and show_elsewhere(scenario, assessments[0])
    if is_judged:
        with worst:
            evidence_step.show_appraisal(BASELINE_METHOD in (*others, scenario.calibrated.key))
        with luck:
            evidence_step.show_luck(scenario)
    if fitted is not None and fitted.remark:
        waiting.caption(text.literal(fitted.remark))

    st.subheader("4 · Keep it", anchor=False)
    show_keep(scenario, has_model=fitted is not None, is_judged=is_judged)


def show_elsewhere(scenario: Scenario, assessment: RiskAssessment) -> bool:
    """The results on a test set and by site, if there are any. False while some are to come."""
    dataset = state.current_dataset()
    if dataset.test is not None:
        if not (test := results.get(Study.test_scores) and results.get(Study.test, shared=False)):
            return False
        elsewhere.show_test_set(scenario, assessment, test)
    if dataset.sites is not None:
        if not (results.get(Study.site_fits) and (sites := results.get(Study.sites))):
            return False
        elsewhere.show_sites(scenario, sites)
    if dataset.test is not None or dataset.sites is not None:
        st.markdown("**On the development rows**")
    return True


with st.container(horizontal=True, vertical_alignment="center"):
    st.title("What-if", anchor=False, width="content")
    st.caption(wording.NOT_A_DEVICE, width="stretch")
    rule_step.show_own_choice()
with st.container():
    ask_for_event()
if (scenario := results.current_scenario()) is not None:
    show_steps(scenario)
