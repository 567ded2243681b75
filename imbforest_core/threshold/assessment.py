"""What can be said of risks whatever the threshold: ranking, calibration, net benefit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from imbforest_core import progress
from imbforest_core.data.rows import Rows
from imbforest_core.metrics.bootstrap import Bootstrap, Estimate, supports_a_verdict
from imbforest_core.metrics.calibration import Calibration, calibration_bins, check_calibration
from imbforest_core.metrics.decision import Benefit
from imbforest_core.metrics.intervals import with_prevalence
from imbforest_core.metrics.learning import NO_LEARNING, Learning
from imbforest_core.metrics.measures import ranking_measures
from imbforest_core.metrics.recalibration import Floats
from imbforest_core.threshold.calibrated import CalibratedScores, on_rows_of
from imbforest_core.threshold.consequences import Scenario


@dataclass(frozen=True, eq=False)
class RiskAssessment:
    key: str
    label: str
    auc: Estimate
    calibration: Calibration
    benefit: Benefit
    has_enough_events: bool
    uncalibrated: Calibration | None = None
    """What would come of reading the score itself as a risk."""
    model_on_its_rows: Benefit | None = None
    """For an existing score that some rows lack: the curve that it can fairly be set against."""


def judge_scenarios(scenarios: Sequence[Scenario]) -> list[RiskAssessment]:
    """One for each: the model's comes first, and all are at its prevalence."""
    model, prevalence = scenarios[0].calibrated, scenarios[0].prevalence
    assessments = []
    for calibrated in (scenario.calibrated for scenario in scenarios):
        assessment = judge_scores(calibrated, prevalence)
        if len(calibrated.held_out.y) < len(model.held_out.y):
            rival = judge_scores(on_rows_of(model, calibrated), prevalence)
            assessment = replace(assessment, model_on_its_rows=rival.benefit)
        assessments.append(assessment)
    return assessments


def judge_rival(rival: CalibratedScores, scenario: Scenario) -> RiskAssessment:
    """Another method, on the rows and at the prevalence of `scenario`, so that the two pair up."""
    if len(rival.held_out.y) > len(scenario.calibrated.held_out.y):
        rival = on_rows_of(rival, scenario.calibrated)
    return judge_scores(rival, scenario.prevalence)


def judge_scores(
    calibrated: CalibratedScores, clinic_prevalence: float | None = None
) -> RiskAssessment:
    """Judge its cross-fitted risks, moved to the clinic's prevalence if there is one."""
    held_out, prevalence = calibrated.held_out, clinic_prevalence or calibrated.prevalence
    risks = with_prevalence(calibrated.risks, calibrated.prevalence, prevalence)
    return judge(
        (calibrated.key, calibrated.label),
        held_out.per_row,
        held_out.scores,
        risks,
        prevalence,
        calibrated.seed,
        with_scores=calibrated.is_share,
        learning=calibrated.learning,
    )


def judge(
    name: tuple[str, str],
    rows: Rows,
    scores: Floats,
    risks: Floats,
    prevalence: float,
    seed: int,
    *,
    with_scores: bool = False,
    learning: Learning = NO_LEARNING,
) -> RiskAssessment:
    """`name` is a key and a label. The rows hold both classes."""
    y, bootstrap = rows.y, Bootstrap(rows, seed)
    progress.report(0.2)
    auc = Estimate.from_draws(learning.stretched(ranking_measures(bootstrap, y, scores)["auc"]))
    progress.report(0.5)
    bins = calibration_bins(y, scores, risks)
    calibration = check_calibration(rows, risks, bins, scores, prevalence)
    progress.report(0.7)
    raw = None
    if with_scores:
        as_risks = with_prevalence(scores, rows.prevalence, prevalence)
        raw = check_calibration(rows, as_risks, bins, scores, prevalence)
    benefit = Benefit.of(risks, prevalence, bootstrap)
    return RiskAssessment(*name, auc, calibration, benefit, supports_a_verdict(rows), raw)
