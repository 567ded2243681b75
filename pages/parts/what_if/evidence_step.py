"""The third step of What-if: net benefit, calibration and optimism. All of it is computed aside."""

from collections.abc import Sequence

import streamlit as st

from imbforest_core.figures import decide
from imbforest_core.metrics.below_chance import Scored
from imbforest_core.models.methods import BASELINE_METHOD
from imbforest_core.report import tables, wording
from imbforest_core.study.study import Study
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.evidence import (
    Evidence,
)
from pages.shell import charts, results, state, text
from pages.shell.tables import show_table

_SCORE_AND_RISK = (
    "A model's **score** ranks patients but is not a **risk**. Every risk on this page is the "
    "score recalibrated, and is judged here on patients that the recalibration never saw."
)


def current_evidence(has_baseline: bool) -> list[Evidence] | None:
    """One for each scenario, then logistic regression's once that is there."""
    evidences = results.get(Study.evidence)
    return evidences and ((has_baseline and results.get(Study.evidences)) or evidences)


def show_evidence(scenarios: Sequence[Scenario], evidences: Sequence[Evidence]) -> None:
    names = ["Does it help?", "Are the risks right?", "Will the threshold hold?"]
    benefit, calibration, optimism = st.tabs(names, key="whatif_evidence", on_change="rerun")
    risk = scenarios[0].outcome["risk"]
    if benefit.open:
        with benefit:
            show_benefit(evidences, risk)
    if calibration.open:
        with calibration:
            thresholds = [scenario.q for scenario in scenarios]
            show_calibration(evidences[: len(scenarios)], thresholds, risk)
            st.caption(f"{wording.BRIER_KEY} {wording.RECALIBRATED_KEY} {_SCORE_AND_RISK}")
    if optimism.open:
        with optimism:
            for scenario in scenarios:
                _show_optimism(scenario)


def show_benefit(evidences: Sequence[Evidence], risk: float) -> None:
    st.markdown(text.literal(wording.benefit_verdict(evidences, risk)))
    charts.show_chart(
        decide.decision_figure(evidences, risk),
        lambda: decide.decision_table(evidences),
        "decision_curve",
        alt="Net benefit against the risk at which one would act",
    )
    has_logistic = len(evidences) > 1 and evidences[-1].key == BASELINE_METHOD
    st.caption(f"{wording.BENEFIT_KEY} {wording.LOGISTIC_KEY if has_logistic else ''}")


def show_calibration(
    evidences: Sequence[Evidence],
    thresholds: Sequence[float],
    risk: float,
    scored: Scored = "held out",
    name: str = "calibration",
) -> None:
    verdicts = map(wording.calibration_verdict, evidences, thresholds)
    st.markdown(text.literal(" ".join(verdicts)))
    charts.show_chart(
        decide.calibration_figure(evidences, risk),
        lambda: decide.calibration_table(evidences),
        name,
        alt="The share who had the event against the risk they were given",
    )
    st.caption(wording.CALIBRATION_KEY)
    show_table(tables.calibration_summary(evidences), f"{name}_summary")
    for words in filter(None, (wording.low_auc(evidence, scored) for evidence in evidences)):
        text.show_warning(words)


def _show_optimism(scenario: Scenario) -> None:
    if scenario.is_established:
        st.markdown(text.literal(wording.established_verdict(scenario)))
        return
    key = scenario.calibrated.key
    optimism = results.get(state.current_study().optimism(scenario), shared=False)
    if optimism is None:
        return
    st.markdown(text.literal(wording.optimism_verdict(scenario, optimism)))
    charts.show_chart(
        decide.spread_figure(scenario, optimism),
        lambda: decide.spread_table(scenario, optimism),
        f"threshold_spread_{key}",
        alt="The thresholds that the same rule chose on resamples",
    )
    show_table(tables.optimism_table(scenario, optimism), f"optimism_{key}")
