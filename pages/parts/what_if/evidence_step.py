"""The third step of What-if: net benefit, calibration and optimism. All of it is computed aside."""

from collections.abc import Sequence

import streamlit as st

from imbforest_core.figures import decide
from imbforest_core.metrics.below_chance import Scored
from imbforest_core.models.methods import BASELINE_METHOD
from imbforest_core.report import tables, wording
from imbforest_core.study.study import Study
from imbforest_core.threshold.assessment import (
    RiskAssessment,
)
from imbforest_core.threshold.consequences import Scenario
from pages.shell import charts, results, state, text
from pages.shell.tables import show_table

_SCORE_AND_RISK = (
    "A model's **score** ranks patients but is not a **risk**. Every risk on this page is the "
    "score recalibrated, and is judged here on patients that the recalibration never saw."
)


def current_assessments(has_baseline: bool) -> list[RiskAssessment] | None:
    """One for each scenario, then logistic regression's once that is there."""
    assessments = results.get(Study.own_assessments)
    return assessments and ((has_baseline and results.get(Study.assessments)) or assessments)


def show_assessments(scenarios: Sequence[Scenario], assessments: Sequence[RiskAssessment]) -> None:
    names = ["Does it help?", "Are the risks right?", "Will the threshold hold?"]
    benefit, calibration, optimism = st.tabs(names, key="whatif_evidence", on_change="rerun")
    risk = scenarios[0].outcome["risk"]
    if benefit.open:
        with benefit:
            show_benefit(assessments, risk)
    if calibration.open:
        with calibration:
            thresholds = [scenario.q for scenario in scenarios]
            show_calibration(assessments[: len(scenarios)], thresholds, risk)
            st.caption(f"{wording.BRIER_KEY} {wording.RECALIBRATED_KEY} {_SCORE_AND_RISK}")
    if optimism.open:
        with optimism:
            for scenario in scenarios:
                _show_optimism(scenario)


def show_benefit(assessments: Sequence[RiskAssessment], risk: float) -> None:
    st.markdown(text.literal(wording.benefit_verdict(assessments, risk)))
    charts.show_chart(
        decide.decision_figure(assessments, risk),
        lambda: decide.decision_table(assessments),
        "decision_curve",
        alt="Net benefit against the risk at which one would act",
    )
    has_logistic = len(assessments) > 1 and assessments[-1].key == BASELINE_METHOD
    st.caption(f"{wording.BENEFIT_KEY} {wording.LOGISTIC_KEY if has_logistic else ''}")


def show_calibration(
    assessments: Sequence[RiskAssessment],
    thresholds: Sequence[float],
    risk: float,
    scored: Scored = "held out",
    name: str = "calibration",
) -> None:
    verdicts = map(wording.calibration_verdict, assessments, thresholds)
    st.markdown(text.literal(" ".join(verdicts)))
    charts.show_chart(
        decide.calibration_figure(assessments, risk),
        lambda: decide.calibration_table(assessments),
        name,
        alt="The share who had the event against the risk they were given",
    )
    st.caption(wording.CALIBRATION_KEY)
    show_table(tables.calibration_summary(assessments), f"{name}_summary")
    for words in filter(None, (wording.low_auc(assessment, scored) for assessment in assessments)):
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
