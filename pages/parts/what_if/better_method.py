"""Telling the user when another method would serve their patients better."""

from dataclasses import replace

import streamlit as st

from imbforest_core.models.methods import CHALLENGERS, METHODS
from imbforest_core.study import steps
from imbforest_core.threshold.calibrated import CalibratedScores
from imbforest_core.threshold.challenge import Challenger, Offer, best_offer
from imbforest_core.threshold.consequences import Scenario
from pages.shell import jobs, results, state, text


def other_method(key: str) -> CalibratedScores | None:
    """The held-out scores that the method `key` would have, were it the one chosen."""
    dataset, analysis = state.current_dataset(), state.current_analysis().with_method(key)
    seconds, label = results.scoring_seconds(dataset, analysis), METHODS[key].label

    def work() -> CalibratedScores:
        # Without its model, which is large and is not needed.
        held_out = replace(steps.score_held_out(dataset, analysis), fitted=None)
        return steps.calibrate(held_out, analysis)

    return jobs.run(
        f"other_{key}",
        work,
        title=f"Trying {label}",
        dataset=dataset,
        settings=analysis.method_settings,
        inputs=analysis.model_key(dataset),
        estimate=seconds,
        button=f"Try {label} too" if seconds > results.UNASKED_SECONDS else None,
    )


def other_methods(scenario: Scenario) -> dict[str, CalibratedScores]:
    """Those of the challengers that are ready."""
    found = {key: other_method(key) for key in CHALLENGERS if key != scenario.calibrated.key}
    return {key: scores for key, scores in found.items() if scores is not None}


def find_offer(scenario: Scenario, others: dict[str, CalibratedScores]) -> Offer | None:
    challengers = results.on_model(
        "challengers",
        lambda: [Challenger.of(other, scenario.calibrated) for other in others.values()],
        title="Comparing with other methods",
        inputs=tuple(others),
    )
    return best_offer(scenario, challengers or [])


def show_offer(scenario: Scenario, offer: Offer) -> None:
    other = offer.challenger.scores

    def switch() -> None:
        rule = scenario.rule
        state.set_method(other.key)
        state.set_rule(rule if rule.kind == offer.rule.kind else offer.rule)

    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f":material/lightbulb: {text.literal(offer.sentence(scenario))}", width="stretch"
        )
        st.button(f"Switch to {other.label}", type="primary", on_click=switch)
