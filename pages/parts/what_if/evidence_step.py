"""What-if's cautions, net benefit, calibration and optimism. All of it is computed aside."""

from collections.abc import Sequence

import streamlit as st

from imbforest_core.cautions import Caution
from imbforest_core.figures import decide
from imbforest_core.figures.instability import instability_figure
from imbforest_core.metrics.below_chance import Scored
from imbforest_core.models.methods import BASELINE_METHOD
from imbforest_core.report import calibration, examination, tables, wording
from imbforest_core.report.appraisal import IN_DEVELOPMENT, appraise
from imbforest_core.report.sections import summary
from imbforest_core.study.study import Study
from imbforest_core.text import counted
from imbforest_core.threshold import instability
from imbforest_core.threshold.assessment import (
    RiskAssessment,
)
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.examination import Examination
from pages.shell import charts, refits, results, state, text
from pages.shell.tables import show_table

EXAMINED = "Rivals and subgroups"
_SCORE_AND_RISK = (
    "A model's **score** ranks patients but is not a **risk**. Every risk on this page is the "
    "score recalibrated, and is judged here on patients that the recalibration never saw."
)


def current_assessments(has_baseline: bool) -> list[RiskAssessment] | None:
    """One for each scenario, then logistic regression's once that is there."""
    assessments = results.get(Study.own_assessments)
    return assessments and ((has_baseline and results.get(Study.assessments)) or assessments)


def show_assessments(scenarios: Sequence[Scenario], assessments: Sequence[RiskAssessment]) -> None:
    names = ["Does it help?", "Are the risks right?", "Will the threshold hold?", EXAMINED]
    benefit, risks, optimism, examined = st.tabs(names, key="whatif_evidence", on_change="rerun")
    risk = scenarios[0].outcome["risk"]
    if benefit.open:
        with benefit:
            show_benefit(assessments, risk)
    if risks.open:
        with risks:
            thresholds = [scenario.q for scenario in scenarios]
            show_calibration(assessments[: len(scenarios)], thresholds, risk)
            st.caption(f"{calibration.TABLE_KEY} {calibration.BY_CONSTRUCTION} {_SCORE_AND_RISK}")
    if optimism.open:
        with optimism:
            for scenario in scenarios:
                _show_optimism(scenario)
    if examined.open:
        with examined:
            if found := results.get(Study.examination, shared=False):
                show_examination(found, IN_DEVELOPMENT, "development")


def show_luck(scenario: Scenario) -> None:
    st.markdown("**Would another sample give another answer?**")
    if not refits.are_ready() or not (found := results.get(Study.instability, shared=False)):
        return
    st.markdown(found.sentence)
    plot = st.expander("How far the risks move", key="whatif_luck", on_change="rerun")
    if plot.open:
        with plot:
            charts.show_chart(
                instability_figure(found, scenario.calibrated.key, scenario.outcome["risk"]),
                found.bands,
                "instability",
                alt="The risks that refits on resamples give, against the model's own",
            )
            st.caption(instability.KEY)


def show_worst(scenario: Scenario, has_plain: bool) -> list[Caution]:
    """Shows the gravest caution and gives the rest.

    Once every other result is there. On a big table the plain model waits to be asked for.
    """
    study = state.current_study()
    is_examined = has_plain and results.get(Study.examination, shared=False) is not None
    if is_examined and study.dataset.test is not None:
        is_examined = results.get(Study.test_examination, shared=False) is not None
    cautions = appraise(study, is_examined=is_examined)
    worst = cautions[0] if cautions else None
    if worst is None:
        st.markdown(summary.NOTHING_WRONG)
    elif _opening(worst) not in map(_opening, wording.cautions(scenario)):
        mark = ":red[:material/error:]" if worst.is_grave else ":orange[:material/warning:]"
        st.markdown(f"{mark} **Main caution.** {text.literal(worst.text)}")
    if not is_examined:
        st.caption("This does not yet cover the plain model, an existing score or subgroups.")
    return cautions[1:]


def _opening(caution: Caution) -> str:
    """A rule's cautions already stand beside it, though they may end in another remedy."""
    return caution.text.partition(". ")[0]


def show_further(cautions: Sequence[Caution]) -> None:
    if cautions:
        st.markdown(f"**{counted(len(cautions), 'further caution')}**")
        _bullets(cautions)


def _bullets(cautions: Sequence[Caution]) -> None:
    st.markdown("\n".join(f"- {text.literal(each.text)}" for each in cautions))


def show_cautions(cautions: Sequence[Caution]) -> None:
    first = summary.first_cautions(cautions)
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**{summary.MOST_WRONG}**" if cautions else summary.NOTHING_WRONG)
        _bullets(first)
        if rest := cautions[len(first) :]:
            with st.expander(counted(len(rest), "further caution"), type="compact"):
                _bullets(rest)


def show_examination(found: Examination, where: str, name: str) -> None:
    if found.rivals:
        verdicts = (examination.rival_verdict(rival, where) for rival in found.rivals)
        st.markdown(text.literal(" ".join(verdicts)))
        show_table(examination.rival_table(found.rivals), f"{name}_rivals")
        st.caption(examination.RIVAL_KEY)
    for place, (column, subgroups) in enumerate(found.subgroups.items(), 1):
        st.markdown(f"**By {text.literal(column)}**")
        show_table(examination.subgroup_table(subgroups), f"{name}_subgroups_{place}")
    st.caption(
        examination.SUBGROUP_KEY if found.subgroups else "No subgroups are chosen to report."
    )


def show_benefit(
    assessments: Sequence[RiskAssessment], risk: float, name: str = "decision_curve"
) -> None:
    st.markdown(text.literal(wording.benefit_verdict(assessments, risk)))
    charts.show_chart(
        decide.decision_figure(assessments, risk),
        lambda: decide.decision_table(assessments),
        name,
        alt="Net benefit against the risk at which one would act",
    )
    has_logistic = len(assessments) > 1 and assessments[-1].key == BASELINE_METHOD
    st.caption(f"{wording.BENEFIT_KEY} {wording.PLAIN_KEY if has_logistic else ''}")


def show_calibration(
    assessments: Sequence[RiskAssessment],
    thresholds: Sequence[float],
    risk: float,
    scored: Scored = "held out",
    name: str = "calibration",
) -> None:
    verdicts = map(calibration.verdict, assessments, thresholds)
    st.markdown(text.literal(" ".join(verdicts)))
    charts.show_chart(
        decide.calibration_figure(assessments, risk),
        lambda: decide.calibration_table(assessments),
        name,
        alt="The share who had the event against the risk they were given",
    )
    st.caption(calibration.FIGURE_KEY)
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
