"""Computed sentences about a threshold, as plain text. They may quote the user's own."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

from imbforest_core.cautions import Caution, Concern
from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.deploy.model import SavedModel
from imbforest_core.deploy.scoring import ScoredFile
from imbforest_core.formatting import as_set, digits, interval, people, share
from imbforest_core.metrics.below_chance import Scored, explain_low_auc
from imbforest_core.metrics.bootstrap import TOO_FEW
from imbforest_core.metrics.decision import Span
from imbforest_core.metrics.patients import FATES, whole_patients
from imbforest_core.metrics.recalibration import FLATTEST
from imbforest_core.models.methods import METHODS
from imbforest_core.report import promises
from imbforest_core.text import counted, joined, quoted
from imbforest_core.threshold.assessment import RiskAssessment
from imbforest_core.threshold.calibrated import OWN, CalibratedScores
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.optimism import Optimism
from imbforest_core.threshold.promise import PPV, SENSITIVITY
from imbforest_core.threshold.rules import RULES, SLACK, RuleKind, alarms_per_miss

FEW_FLAGS = 30
NOT_A_DEVICE = "For research and teaching. This is not a medical device."
NOT_ANONYMOUS = (
    "The file holds no table, identifiers or per-row scores. It is still not anonymous: ranges, "
    "categories and a forest's cuts come from real patients, so share it as you would the data."
)
BENEFIT_KEY = (
    "Net benefit is the cases found, less the false alarms weighted by what acting at that risk "
    "says they cost. Higher is better, and “clearly” means beyond a 95% interval."
)
PLAIN_KEY = (
    "The plain model is a logistic regression on the same predictors, with splines wherever the "
    "events allow and a missing value counted as an average. It is held out and recalibrated too."
)


def _kind(scenario: Scenario) -> RuleKind:
    return RULES[scenario.rule.for_method(scenario.calibrated.key).kind]


def name_of(calibrated: CalibratedScores | RiskAssessment) -> str:
    return quoted(calibrated.label) if calibrated.key == OWN else calibrated.label


def cut_off(scenario: Scenario) -> str:
    """Who is flagged, on the score's own scale."""
    return f"{'≥' if scenario.calibrated.sign > 0 else '≤'} {scenario.written}"


def fates(outcome: Mapping[str, float]) -> dict[str, str]:
    """Patients per 1,000, in writing, for a row of `consequences`."""
    whole = dict(zip(FATES, whole_patients([outcome[fate] for fate in FATES]), strict=True))
    whole["events"] = whole["found"] + whole["missed"]
    return {fate: f"{count:,}" for fate, count in whole.items()}


def per_thousand(outcome: Mapping[str, float]) -> str:
    """`outcome` is a row of `consequences`."""
    return (
        "Of 1,000 patients, {events} have the event: {found} found and {missed} missed. Of the "
        "rest, {false_alarms} get a false alarm and {cleared} are correctly cleared. {work_ups}"
    ).format(**fates(outcome), work_ups=_work_ups(outcome["work_ups_per_case"]) + _parts(outcome))


def beside_the_counts(outcome: Mapping[str, float]) -> str:
    """What `per_thousand` adds to a picture that shows the four counts."""
    per_case = outcome["work_ups_per_case"]
    effort = (
        "None is found" if math.isnan(per_case) else f"Work-ups per case found: {people(per_case)}"
    )
    return (
        f"Of 1,000 patients, {fates(outcome)['events']} have the event. {effort}.{_parts(outcome)}"
    )


def _parts(outcome: Mapping[str, float]) -> str:
    """What whole patients overstate."""
    parts = [
        f"{people(outcome[fate])} {fate.replace('_', ' ')}"
        for fate in FATES
        if 0 < outcome[fate] < 0.5
    ]
    return f" Part of a patient counts as one: on average, {joined(parts)}." if parts else ""


def _work_ups(per_case: float) -> str:
    if math.isnan(per_case):
        return "No case is found."
    amount = people(per_case)
    return f"That is {amount} work-up{'' if amount == '1' else 's'} per case found."


def prevalence_implies(scenario: Scenario) -> str:
    prevalence = scenario.prevalence
    implied = (
        f"At {share(prevalence)} prevalence, flagging everyone whose risk is above average says "
        f"that one miss = {people(alarms_per_miss(prevalence))} false alarms."
    )
    if _kind(scenario).follows_prevalence:
        return f"{implied} {scenario.calibrated.label} is set to flag at that risk."
    published, method = as_set(scenario.q), METHODS[scenario.calibrated.key]
    says = f"That treats one miss as {people(scenario.outcome['alarms_per_miss'])} false alarms."
    where = ", the share of rows that are events" if method.threshold is None else ""
    opening = "As published" if method.citation else "By default"
    return f"{opening}, {method.label} flags from a score of {published}{where}. {says}"


def assumption(scenario: Scenario) -> str:
    return (
        f"Recomputed for a prevalence of {share(scenario.prevalence)}, where the data have "
        f"{share(scenario.calibrated.prevalence)}. This assumes that patients there with and "
        "without the event score like those in the data, so that sensitivity and specificity carry "
        "over. They may not, if the cases are milder or are referred differently."
    )


def _needs_everyone(scenario: Scenario) -> bool:
    """Whether the sensitivity asked for is out of reach because events share the lowest score."""
    is_lowest = bool(scenario.q <= scenario.calibrated.counts.levels[0])
    return is_lowest and scenario.rule.floor is SENSITIVITY


def low_auc(assessment: RiskAssessment, scored: Scored = "held out") -> str:
    """Empty unless the AUC is far below one half."""
    return explain_low_auc(assessment.auc, "column" if assessment.key == OWN else scored)


def cautions(scenario: Scenario, others: Iterable[CalibratedScores] = ()) -> Iterator[Caution]:
    """What a reader must know before relying on this threshold.

    The `others`, which are other methods' scores, are read only for a promise that falls short.
    """
    calibrated, outcome, name = scenario.calibrated, scenario.apparent, name_of(scenario.calibrated)
    kind, is_model = _kind(scenario), calibrated.key != OWN
    if calibrated.recalibration.slope <= FLATTEST:
        hint = "" if is_model else " Check its direction."
        said = f"For {name}, risk does not rise with the score, so no threshold will help.{hint}"
        yield Caution(Concern.NO_SIGNAL, said, is_grave=True)
    if scenario.falls_short:
        yield promises.shortfall(scenario, name, others)
    if _needs_everyone(scenario):
        yield Caution(Concern.FLAGS_ALL_OR_NONE, _lowest_score_caution(scenario), is_model)
    elif outcome["flagged_share"] in (0, 1):
        who = "everyone" if outcome["flagged_share"] else "nobody"
        said = f"At this threshold {name} flags {who}, so the score plays no part."
        yield Caution(Concern.FLAGS_ALL_OR_NONE, said, is_model)
    if scenario.rule.is_promise:
        return
    if kind.floor is PPV and 0 < (flags := int(scenario.flagged.sum())) < FEW_FLAGS:
        yield Caution(
            Concern.TOO_FEW_FOR_RULE,
            f"This threshold flags only {counted(flags, 'patient')} here, and was chosen because "
            "they did well. Its predictive value in new patients could be far lower.",
        )
    if not kind.margin(scenario.rule.value, outcome) >= -2 * SLACK:
        yield Caution(
            Concern.RULE_NOT_KEPT,
            f"No threshold of {name} gives {scenario.rule.describe()} in these patients. This is "
            "the nearest.",
            is_model,
        )


def _lowest_score_caution(scenario: Scenario) -> str:
    calibrated, counts = scenario.calibrated, scenario.calibrated.counts
    how = (
        "q = 0"
        if calibrated.key != OWN and scenario.q == 0
        else f"a cut-off of {cut_off(scenario)}"
    )
    return (
        f"For {scenario.rule.describe()}, {name_of(calibrated)} needs {how}, which flags everyone: "
        f"{promises.lowest_scores(calibrated)}. Short of that it reaches "
        f"{share(counts.tp[1] / counts.tp[0])}. {promises.larger_leaves(calibrated)}"
    ).strip()


def own_score_notes(model: Scenario, own: Scenario) -> Iterator[str]:
    name, held_out = name_of(own.calibrated), own.calibrated.held_out
    if own.is_established:
        yield f"{name} flags at its own cut-off, {cut_off(own)}."
    else:
        yield f"{name} flags at {cut_off(own)}, which follows from {own.reason}."
    if lacking := len(model.calibrated.held_out.y) - len(held_out.y):
        same = model.on_rows(held_out.rows).counts
        yield (
            f"It is missing in {counted(lacking, 'row')}, which its figures leave out; they are "
            f"weighted to the model's prevalence of {share(model.prevalence)}. On the rows "
            f"that have it, {model.calibrated.label} has a sensitivity of {share(same.tpr)} and a "
            f"specificity of {share(same.tnr)}."
        )
    if own.calibrated.label in held_out.dataset.X:
        yield "It is also one of the model's predictors."


def _spans(spans: Sequence[Span], assessment: RiskAssessment) -> str:
    def written(low: float, high: float) -> str:
        if high == assessment.benefit.curve.threshold.iloc[-1]:
            return f"from {share(low)} to at least {share(high)}"
        is_narrow = share(low) == share(high)
        return f"around {share(low)}" if is_narrow else f"from {share(low)} to {share(high)}"

    if len(spans) > 2:
        return f"in several ranges {written(spans[0][0], spans[-1][1])}"
    return joined(written(*span) for span in spans)


def helps_at(assessment: RiskAssessment, risk: float) -> bool | None:
    """Whether it clearly beats treating all and none. None beyond the end of the curve."""
    if risk > assessment.benefit.curve.threshold.iloc[-1]:
        return None
    return any(low <= risk <= high for low, high in assessment.benefit.helps())


def benefit_at(assessment: RiskAssessment, risk: float, whose: str) -> str:
    name, yours = name_of(assessment), f"{whose} threshold, a risk of {share(risk)}"
    return {
        None: f"The curve ends below {yours}.",
        True: f"{name} clearly beats both treating all and treating none at {yours}.",
        False: f"{name} does not clearly beat treating all or treating none at {yours}.",
    }[helps_at(assessment, risk)]


def benefit_verdict(assessments: Sequence[RiskAssessment], risk: float, whose: str = "your") -> str:
    """Where the first helps and where not, and how it stands against the others."""
    first, name = assessments[0], name_of(assessments[0])
    if not first.has_enough_events:
        return f"With {TOO_FEW}, these curves cannot show where {name} helps. Add events."
    helps, verdict = first.benefit.helps(), benefit_at(first, risk, whose)
    if helps:
        verdict += f" It beats both if you would act at a risk {_spans(helps, first)}."
    else:
        verdict += " At no range of risks does it clearly beat both."
    return " ".join(
        [verdict, *(words for other in assessments[1:] for words in _against(first, other))]
    )


def _against(first: RiskAssessment, other: RiskAssessment) -> Iterator[str]:
    rival = name_of(other) if other.key == OWN else other.label.lower()
    if not other.has_enough_events:
        yield f"With {TOO_FEW}, {rival} cannot be judged against it."
        return
    ours, it = first.benefit, name_of(first)
    if other.model_on_its_rows is not None:
        ours, it = other.model_on_its_rows, f"On those patients, {it}"
        yield f"The curve of {rival} is for only the patients who have it, at the same prevalence."
    ahead, behind = ours.beats(other.benefit), other.benefit.beats(ours)
    if ahead:
        yield f"{it} clearly beats {rival} {_spans(ahead, first)}."
    if behind:
        yield f"{it} does clearly worse than {rival} {_spans(behind, first)}."
    if not ahead and not behind:
        yield f"{it} is not clearly better or worse than {rival}."


def established_verdict(scenario: Scenario) -> str:
    return (
        f"{name_of(scenario.calibrated)} is at your own cut-off, {cut_off(scenario)}. Unless you "
        "chose it by looking at these patients, its figures have no optimism."
    )


def optimism_verdict(scenario: Scenario, optimism: Optimism) -> str:
    calibrated, outcome = scenario.calibrated, scenario.apparent
    low, high = sorted(calibrated.sign * value for value in optimism.usual_range)
    lead = ""
    if optimism.is_stand_in:
        lead = (
            "A threshold fixed beforehand has no optimism. If you chose it by looking at these "
            f"figures, it is like asking for a sensitivity of {share(optimism.rule.value)}. "
        )
    return (
        f"{lead}When the rule sets the threshold on some patients and is tried on the others, "
        f"{name_of(calibrated)} has a sensitivity of {share(optimism.sensitivity)} and a "
        f"specificity of {share(optimism.specificity)}, against an apparent "
        f"{share(outcome['sensitivity'])} and {share(outcome['specificity'])}. In 95% of resamples "
        f"the threshold lies between {digits(low)} and {digits(high)}."
    )


def headline(scenario: Scenario) -> str:
    accuracy, outcome = scenario.accuracy, scenario.outcome
    implied = f" {prevalence_implies(scenario)}" if _kind(scenario).follows_prevalence else ""
    return (
        f"Flagging at a score {cut_off(scenario)} (a risk of {share(outcome['risk'])}) finds "
        f"{interval(accuracy.sensitivity)} of events, and flags {share(outcome['flagged_share'])} "
        f"of patients.{implied} {promises.price(scenario)}"
    ).strip()


def flagged_rows(model: SavedModel, scored: ScoredFile) -> str:
    flagged, rows = scored.results.flagged.dropna(), scored.rows
    said = [
        f"{flagged.sum():,} of {counted(len(flagged), 'row')} flagged ({share(flagged.mean())}), "
        f"at a score of {as_set(model.threshold.q)} or more."
        if len(flagged)
        else "No row can be given a flag."
    ]
    if outside := int(scored.is_outside_cohort.sum()):
        said.append(f"Outside the model's cohort, with no flag: {counted(outside, 'row')}.")
    if unscored := int((~rows.has_score).sum()):
        said.append(f"Not scored: {counted(unscored, 'row')}.")
    return " ".join(said)


def validation_verdict(validation: FrozenValidation) -> str:
    found = validation.accuracy
    return (
        f"With the model, calibration and threshold frozen, on {counted(validation.rows, 'row')} "
        f"with {counted(validation.events, 'event')}: sensitivity {interval(found.sensitivity)}, "
        f"specificity {interval(found.specificity)}."
    )
