"""What-if's results on a test set and by site. Those rows only judge."""

from collections.abc import Mapping

import streamlit as st

from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.figures.sites import sites_figure
from imbforest_core.report import elsewhere as words
from imbforest_core.report.appraisal import IN_TEST
from imbforest_core.report.calibration import BY_CONSTRUCTION
from imbforest_core.study.study import Study
from imbforest_core.threshold.assessment import RiskAssessment
from imbforest_core.threshold.consequences import Scenario
from pages.parts.predict.file_validation import show_shifts
from pages.parts.what_if import evidence_step
from pages.shell import charts, results, state, text
from pages.shell.tables import show_table


def is_ready() -> bool:
    """Works out the results on a test set and by site, if there are any."""
    dataset = state.current_dataset()
    if dataset.test is not None and not (
        results.get(Study.test_scores) and results.get(Study.test, shared=False)
    ):
        return False
    return dataset.sites is None or bool(results.get(Study.site_fits) and results.get(Study.sites))


def show_all(scenario: Scenario, assessment: RiskAssessment) -> None:
    """Once `is_ready`."""
    study = state.current_study()
    if study.test is not None:
        show_test_set(scenario, assessment, study.test)
    if study.sites:
        show_sites(scenario, study.sites)
    if study.test is not None or study.sites:
        st.markdown("**On the development rows**")


def show_test_set(scenario: Scenario, assessment: RiskAssessment, test: FrozenValidation) -> None:
    st.markdown(f"**{text.literal(words.frozen_verdict(scenario, test))}**")
    names = ["Side by side", "Are the risks right there?", "Does it help there?"]
    names += ["Rivals and subgroups there", "How the patients differ"]
    table, calibration, benefit, examined, shifts = st.tabs(
        names, key="whatif_test", on_change="rerun"
    )
    if table.open:
        with table:
            show_table(words.frozen_table(scenario, assessment, test), "development_and_test")
            st.caption(
                f"{BY_CONSTRUCTION} Recalibrating to the new patients is a separate step, on "
                "Predict, and gives a new model."
            )
    if calibration.open:
        with calibration:
            if test.assessment is None:
                st.caption("This needs rows with the event and rows without it.")
            else:
                at = [test.threshold], test.threshold_risk
                evidence_step.show_calibration(
                    [test.assessment], *at, "new cohort", name="test_calibration"
                )
    if benefit.open and test.assessment is not None:
        with benefit:
            evidence_step.show_benefit(
                [test.assessment], test.threshold_risk, "test_decision_curve"
            )
    if examined.open:
        with examined:
            if found := results.get(Study.test_examination, shared=False):
                evidence_step.show_examination(found, IN_TEST, "test")
    if shifts.open:
        with shifts:
            show_shifts(test.shifts)


def show_sites(scenario: Scenario, sites: Mapping[str, FrozenValidation]) -> None:
    st.markdown(f"**{text.literal(words.sites_verdict(sites))}**")
    estimates = words.site_estimates(sites)
    alt = "Each site's AUC, observed over expected and calibration slope, and their pooled values"
    charts.show_chart(
        sites_figure(estimates, scenario.calibrated.key), estimates, "sites", is_wide=True, alt=alt
    )
    st.caption(f"{words.SITES_KEY} {words.FOREST_KEY}")
    if len(pooled := words.pooled_table(sites)):
        show_table(pooled, "pooled_sites")
    with st.expander("Each site as a table", type="compact"):
        show_table(words.sites_table(sites), "sites_table")
