"""What a statistical reviewer would hold against a study, the worst first."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from imbforest_core.cautions import Caution, Concern, ranked
from imbforest_core.data.dataset import Dataset
from imbforest_core.deploy.frozen_validation import FrozenValidation, held_out_estimates
from imbforest_core.deploy.recalibrating import ENOUGH_EVENTS
from imbforest_core.formatting import fixed, interval, share
from imbforest_core.metrics.bootstrap import Estimate
from imbforest_core.models.methods import METHODS
from imbforest_core.report import calibration, elsewhere, enough_events, examination, wording
from imbforest_core.study.examining import ValidatedFile
from imbforest_core.study.study import Study
from imbforest_core.text import joined
from imbforest_core.threshold.assessment import RiskAssessment
from imbforest_core.threshold.examination import Examination

IN_DEVELOPMENT, IN_TEST, IN_FILE = "In development", "In the test set", "In this file"
_FALLS = {"auc": ("AUC", fixed, 0.05), "tpr": ("sensitivity", share, 0.1)}
_FALLS |= {"tnr": ("specificity", share, 0.1)}
"""Each measure's name, its writing, and the fall from which a clear one is grave."""
_INTERNAL_ONLY = Caution(
    Concern.INTERNAL_ONLY,
    "The model has not been tried on other patients, so nothing here shows how it does elsewhere.",
)


def appraise(study: Study, *, is_examined: bool = True) -> list[Caution]:
    """Unless `is_examined`, subgroups and rivals are left out, and no plain model is fitted."""
    scenario, assessment, test = study.scenario, study.own_assessments[0], study.test
    plain = filter(None, [study.plain] if is_examined else [])
    found = [*wording.cautions(scenario, plain)]
    found += [caution for each in study.scenarios[1:] for caution in wording.cautions(each)]
    if test is not None:
        found += _of_validation(test, held_out_estimates(scenario, assessment), IN_TEST)
    found += _of_the_table(study.dataset)
    found += _of_ranking(assessment, IN_DEVELOPMENT)
    found += calibration.cautions(assessment, scenario.q, IN_DEVELOPMENT)
    if test is None or not (test.assessment and test.assessment.has_enough_events):
        found += _of_benefit(assessment, scenario.outcome["risk"], IN_DEVELOPMENT)
    if study.sites:
        found += elsewhere.sites_cautions(study.sites)
    elif test is None:
        found.append(_INTERNAL_ONLY)
    if is_examined:
        examined = {IN_TEST: study.test_examination, IN_DEVELOPMENT: study.examination}
        found += _of_examinations(examined, study.analysis.method)
    return ranked(found)


def appraise_file(file: ValidatedFile) -> list[Caution]:
    figures = file.development.figures if file.development else {}
    return ranked(
        [
            *_of_validation(file.validation, figures, IN_FILE),
            *_of_examinations({IN_FILE: file.examination}, file.scored.model.method),
            *_of_the_data(file.scored.notices),
        ]
    )


def _of_the_data(notices: Iterable[str]) -> Iterator[Caution]:
    return (Caution(Concern.DATA, notice) for notice in notices)


def _of_the_table(dataset: Dataset) -> Iterator[Caution]:
    for part in filter(None, (dataset, dataset.test)):
        if part.caution:
            yield Caution(Concern.FLATTERED, part.caution, is_grave=True)
    if (held := enough_events.share_of_needed(dataset)) < 1:
        said = f"The events are too few. {enough_events.development_verdict(dataset)}"
        yield Caution(Concern.TOO_FEW_TO_DEVELOP, said, is_grave=held < 0.5)
    yield from _of_the_data(dataset.warnings)


def _of_ranking(assessment: RiskAssessment, where: str) -> Iterator[Caution]:
    if words := wording.low_auc(assessment):
        yield Caution(Concern.NO_SIGNAL, words, is_grave=True)
    elif not assessment.auc.low > 0.5:
        auc = interval(assessment.auc, fixed)
        said = f"{where}, the model is not shown to beat guessing: its AUC is {auc}."
        yield Caution(Concern.NO_SIGNAL, said, is_grave=True)


def _of_benefit(assessment: RiskAssessment, risk: float, where: str) -> Iterator[Caution]:
    if assessment.has_enough_events and wording.helps_at(assessment, risk) is False:
        said = wording.benefit_at(assessment, risk, "the")
        yield Caution(Concern.NO_BENEFIT, f"{where}, {said}")


def _of_validation(
    found: FrozenValidation, development: Mapping[str, Estimate], where: str
) -> Iterator[Caution]:
    # A differing prevalence only foretells what observed / expected shows.
    is_off = found.observed_over_expected.excludes(1)
    for caution in found.cautions:
        if not (is_off and caution.concern is Concern.OTHER_PREVALENCE):
            yield replace(caution, text=f"Test set: {caution}") if where == IN_TEST else caution
    raised = {caution.concern for caution in found.cautions}
    if Concern.TOO_FEW_TO_JUDGE not in raised and (held := found.headcount).events < ENOUGH_EVENTS:
        precision = enough_events.validation_verdict(held.patients, held.events, held.is_grouped)
        yield Caution(Concern.SMALL_VALIDATION, f"The validation is small. {precision}")
    if (assessment := found.assessment) is None:
        if is_off:
            yield from calibration.level_caution(found.observed_over_expected, where)
        return
    if Concern.NO_SIGNAL not in raised:
        yield from _of_ranking(assessment, where)
    yield from calibration.cautions(assessment, found.threshold, where)
    yield from _of_benefit(assessment, found.threshold_risk, where)
    yield from _of_falls(development, found.estimates, where)


def _of_falls(
    before: Mapping[str, Estimate], after: Mapping[str, Estimate], where: str
) -> Iterator[Caution]:
    """The two cohorts are independent, so the arms of their intervals add in squares."""
    falls, is_grave = [], False
    for name, (label, write, large) in _FALLS.items():
        was, now = before.get(name), after[name]
        if was and was.value - now.value > math.hypot(was.value - was.low, now.high - now.value):
            falls.append(f"its {label} falls from {write(was.value)} to {interval(now, write)}")
            is_grave |= was.value - now.value >= large
    if falls:
        said = f"{where}, the model does worse than in development: {joined(falls)}."
        yield Caution(Concern.WORSE_ELSEWHERE, said, is_grave)


def _of_examinations(examined: Mapping[str, Examination | None], method: str) -> Iterator[Caution]:
    """A rival is mentioned once, for the cohort in which the model fares worst against it."""
    by_rival: dict[str, list[Caution]] = {}
    for where, found in examined.items():
        if found is None:
            continue
        yield from examination.subgroup_cautions(found, where)
        yield from _of_the_data(filter(None, [examination.about_lacking(found, where)]))
        for rival in found.rivals:
            is_its_own_kind = rival.key in METHODS and METHODS[method].is_plain
            caution = examination.rival_caution(rival, where)
            if caution and (caution.concern is Concern.WORSE_THAN_RIVAL or not is_its_own_kind):
                by_rival.setdefault(rival.key, []).append(caution)
    yield from (ranked(cautions)[0] for cautions in by_rival.values())
