"""Telling the user when another method would serve their patients better."""

import streamlit as st

from imbforest_core.models.methods import CHALLENGERS, METHODS
from imbforest_core.report import promises
from imbforest_core.threshold.calibrated import CalibratedScores
from imbforest_core.threshold.challenge import Challenger, Offer
from imbforest_core.threshold.consequences import Scenario
from pages.shell import results, state, text


def other_method(key: str) -> CalibratedScores | None:
    """The held-out scores that the method `key` would have, were it the one chosen."""
    study = state.current_study()
    other, label = study.but(method=key), METHODS[key].label
    return results.get(
        study.rival(key),
        settings=other.analysis.method_settings,
        button=f"Try {label} too" if other.seconds_to_score > results.UNASKED_SECONDS else None,
    )


def other_methods(scenario: Scenario) -> dict[str, CalibratedScores]:
    """Those of the challengers that are ready."""
    found = {key: other_method(key) for key in CHALLENGERS if key != scenario.calibrated.key}
    return {key: scores for key, scores in found.items() if scores is not None}


def challengers(others: dict[str, CalibratedScores]) -> list[Challenger]:
    return results.get(state.current_study().challengers(list(others))) or []


def show_offer(scenario: Scenario, offer: Offer) -> None:
    # Any other rule means the same for the other method. A q does not.
    other, is_by_hand = offer.challenger.scores, scenario.rule.kind == "q"

    def switch() -> None:
        state.set_method(other.key)
        if is_by_hand:
            state.set_rule(offer.rule)

    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f":material/lightbulb: {text.literal(offer.sentence(scenario))}", width="stretch"
        )
        label = f"Switch to {other.label}{', at that sensitivity' * is_by_hand}"
        st.button(label, type="primary" if offer.is_better else "secondary", on_click=switch)


def find_keeper(scenario: Scenario, others: dict[str, CalibratedScores]) -> Scenario | None:
    """The best-ranking method that can keep a promise which the chosen one cannot."""
    best_first = sorted(others.values(), key=lambda each: -each.held_out.ranked.auc)
    return promises.keeper(scenario, best_first)


def show_keeper(other: Scenario) -> None:
    """`other` keeps a promise that the chosen method cannot."""
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(f":material/lightbulb: {promises.keeper_sentence(other)}", width="stretch")
        method = other.calibrated
        st.button(
            f"Switch to {method.label}",
            type="primary",
            on_click=state.set_method,
            args=(method.key,),
        )
