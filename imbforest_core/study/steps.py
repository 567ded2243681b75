"""From an Analysis to its results. A page runs each step as a job; `Study` runs them in turn."""

from imbforest_core.data.dataset import Dataset
from imbforest_core.deploy.model import FinalModel, SavedModel
from imbforest_core.models.fitting import FittedMethod, fit_method
from imbforest_core.models.methods import check_savable_method
from imbforest_core.study.analysis import Analysis
from imbforest_core.threshold.calibrated import CalibratedScores, calibrate_column, calibrate_method
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.validation.held_out import HeldOutScores, held_out_scores


def score_held_out(dataset: Dataset, analysis: Analysis) -> HeldOutScores:
    return held_out_scores(
        dataset, analysis.method_settings, analysis.method, analysis.validation.folds
    )


def calibrate(held_out: HeldOutScores, analysis: Analysis) -> CalibratedScores:
    return calibrate_method(held_out, analysis.method, analysis.settings.seed)


def calibrate_existing(held_out: HeldOutScores, analysis: Analysis) -> CalibratedScores | None:
    """None unless an existing score is named, with its direction."""
    score = analysis.existing_score
    if score is None or score.higher_is_event is None:
        return None
    return calibrate_column(held_out, score.column, score.higher_is_event, analysis.settings.seed)


def decide(calibrated: CalibratedScores, analysis: Analysis) -> Scenario:
    rule = analysis.rule.for_method(analysis.method)
    return Scenario.by_rule(calibrated, rule, analysis.prevalence)


def fit_whole(held_out: HeldOutScores, analysis: Analysis) -> FittedMethod:
    """The model of every development row. Out-of-bag scores came from that very model."""
    data = held_out.dataset
    return held_out.fitted or fit_method(
        analysis.method, analysis.method_settings, data.X, data.y, data.groups
    )


def freeze(dataset: Dataset, fitted: FittedMethod) -> FinalModel:
    check_savable_method(fitted.key)
    return FinalModel.of(dataset, fitted)


def saved_model(final: FinalModel, scenario: Scenario, analysis: Analysis) -> SavedModel:
    dataset = scenario.calibrated.held_out.dataset
    return SavedModel.of(dataset, analysis.method_settings, final, scenario, analysis.notes)
