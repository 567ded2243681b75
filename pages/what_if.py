"""What would this threshold do to my patients?"""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from imbforest_core.formatting import fixed, interval, share
from imbforest_core.models.methods import BASELINE_METHOD
from imbforest_core.report import wording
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
from pages.shell.sections import section
from pages.shell.staleness import show_stale


def answer(scenario: Scenario) -> str:
    outcome = scenario.outcome
    event = text.literal(state.current_dataset().schema.event_words)
    return (
        f"Flagging patients whose risk is **{share(outcome['risk'])}** or more finds "
        f"**{share(outcome['sensitivity'])}** of events (“{event}”), by working up "
        f"**{share(outcome['flagged_share'])}** of patients."
    )


def show_first_screen(scenario: Scenario) -> tuple[DeltaGenerator, DeltaGenerator]:
    """Gives the places for the gravest caution, and for another method that keeps a promise."""
    # What comes and goes sits in a container of its own, so that the board is never remounted.
    with st.container(gap="xxsmall"):
        text.answer(answer(scenario))
        show_stale()
    # A caution that appeared above the slider would move it from under the hand that set it.
    is_by_hand = scenario.rule.kind == "q"
    with st.container(gap="xsmall"):
        rule_step.show_rule(scenario)
        if not is_by_hand:
            rule_step.show_cautions(scenario)
        above, remedy = st.container(), st.container()
    show_board(scenario)
    with st.container():
        if is_by_hand:
            rule_step.show_cautions(scenario)
    below = st.container()
    # The rule's own cautions push the foot of the board off the first screen.
    is_crowded = not is_by_hand and any(wording.cautions(scenario))
    return above if is_crowded else below, remedy


def show_page(scenario: Scenario) -> None:
    worst, remedy = show_first_screen(scenario)
    basis, advice, beside, waiting = (st.container() for _ in range(4))
    with basis:
        consequences_step.show_basis(scenario)
    with beside:
        if (own := rule_step.own_scenario()) is not None:
            consequences_step.show_own(scenario, own)
    scenarios = [scenario] if own is None else [scenario, own]
    accuracy = section("How accurate is it?")
    clinic = section("What would it do in my clinic, or beside another scenario?")
    trust = section("Can I trust it?")
    keep = section("How do I keep it?")
    if accuracy:
        with accuracy:
            consequences_step.show_details(scenarios)
    if clinic:
        with clinic:
            consequences_step.show_context(scenario)

    # Whatever the gravest caution or a better method may come from is worked out, open or not.
    with waiting:
        others = better_method.other_methods(scenario)
        challengers = better_method.challengers(others)
        assessments = evidence_step.current_assessments(BASELINE_METHOD in others)
        fitted = results.whole_fit(ask=True)
        is_judged = assessments is not None and fitted is not None and elsewhere.is_ready()
        if fitted is not None and fitted.remark:
            st.caption(text.literal(fitted.remark))
    further = []
    if is_judged:
        with worst:
            has_plain = BASELINE_METHOD in (*others, scenario.calibrated.key)
            further = evidence_step.show_worst(scenario, has_plain)
    if keeper := better_method.find_keeper(scenario, others):
        with remedy:
            better_method.show_keeper(keeper)
    elif (offer := best_offer(scenario, challengers)) is not None:
        with advice:
            if place := advice if offer.is_better else section("Would a simpler model do?"):
                with place:
                    better_method.show_offer(scenario, offer)
    if fitted is not None:
        with advice:
            points_card.show_card(scenario, challengers)
        if accuracy:
            with accuracy:
                consequences_step.show_over_time()
    if trust and assessments is not None:
        with trust:
            with st.container():
                show_standing(scenario, assessments[0])
                evidence_step.show_further(further)
                if is_judged:
                    elsewhere.show_all(scenario, assessments[0])
            evidence_step.show_assessments(scenarios, assessments)
            if is_judged:
                evidence_step.show_luck(scenario)
    if keep:
        with keep:
            shows_refits = not (trust and is_judged)
            show_keep(
                scenario,
                has_model=fitted is not None,
                is_judged=is_judged,
                shows_refits=shows_refits,
            )


def show_standing(scenario: Scenario, assessment: RiskAssessment) -> None:
    st.markdown(
        f"{scenario.calibrated.label} gives a risk of {share(scenario.outcome['risk'])} to a score "
        f"of {scenario.written}, which is the threshold q. Its AUC is "
        f"{interval(assessment.auc, fixed)}.",
        help=text.defined("Score", "Risk", "Threshold", "AUC", "Work-up"),
    )


with st.container(horizontal=True, vertical_alignment="center"):
    st.title("What-if", anchor=False, width="content")
    st.caption(wording.NOT_A_DEVICE, width="stretch")
    rule_step.show_own_choice()
with st.container():
    ask_for_event()
if (scenario := results.current_scenario()) is not None:
    show_page(scenario)
