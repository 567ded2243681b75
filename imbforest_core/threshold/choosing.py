"""The threshold that a rule gives on a set of scores."""

import math
from dataclasses import replace

from imbforest_core.metrics.intervals import Tally
from imbforest_core.metrics.recalibration import Recalibration
from imbforest_core.threshold.calibrated import OWN, CalibratedScores, CountsByLevel
from imbforest_core.threshold.promise import (
    Promise,
    Rates,
    Worth,
    make_promise,
)
from imbforest_core.threshold.q_scale import roundest_equivalent
from imbforest_core.threshold.rules import RULES, AtRate, AtRisk, AtScore, Rule


def concrete(rule: Rule, calibrated: CalibratedScores, prevalence: float) -> Rule:
    """The same rule as a q, a risk or a rate: the kinds that `choose` takes."""
    rule = rule.for_method(calibrated.key)
    if (q := rule.fixed_q(calibrated.key, calibrated.held_out.prevalence)) is not None:
        return Rule("q", q)
    return rule if (risk := rule.fixed_risk(prevalence)) is None else Rule("risk", risk)


def _rates(counts: CountsByLevel, prevalence: float) -> Rates:
    return Rates(counts.tp / counts.tp[0], counts.fp / counts.fp[0], prevalence)


def worth_for(rule: Rule, calibrated: CalibratedScores, prevalence: float) -> Worth | None:
    """What the rows are worth to a promise, given their groups and weights. Else None."""
    if not (rule.floor and rule.is_promise):
        return None
    about, held_out = replace(rule, confidence=None), calibrated.held_out
    q = choose(about, calibrated.counts, calibrated.recalibration, prevalence)
    return rule.floor.worth(Tally.of(held_out.per_row, held_out.scores >= q), calibrated.learning)


def promise_for(
    rule: Rule, counts: CountsByLevel, recalibration: Recalibration, prevalence: float, worth: Worth
) -> Promise:
    assert rule.floor and rule.confidence
    risks = recalibration.at_prevalence(prevalence).risk(counts.levels)
    rates = _rates(counts, prevalence)
    return make_promise(rule.floor, rule.value, rule.confidence, rates, risks, worth)


def choose(
    rule: Rule,
    counts: CountsByLevel,
    recalibration: Recalibration,
    prevalence: float,
    worth: Worth | None = None,
) -> float:
    """The best threshold that keeps a concrete `rule`; infinite if only flagging nobody does.

    A promise needs its `worth`.
    """
    match RULES[rule.kind].flags:
        case AtScore():
            return rule.value
        case AtRisk():
            return recalibration.at_prevalence(prevalence).score(rule.value)
        case AtRate() if rule.is_promise:
            assert worth
            place = promise_for(rule, counts, recalibration, prevalence, worth).place
        case AtRate(find):
            place = int(find(rule.value, _rates(counts, prevalence)))
    return float(counts.levels[place]) if place < len(counts.levels) else math.inf


def threshold_for(
    rule: Rule, calibrated: CalibratedScores, prevalence: float, worth: Worth | None = None
) -> float:
    """The threshold for `rule`. One read off the rows is short, and still flags the same rows.

    A resample of the patients is given the `worth` of those that it was drawn from.
    """
    rule, levels = concrete(rule, calibrated, prevalence), calibrated.counts.levels
    if not rule.is_about_patients:
        return rule.value
    worth = worth or worth_for(rule, calibrated, prevalence)
    q = choose(rule, calibrated.counts, calibrated.recalibration, prevalence, worth)
    if math.isinf(q):
        q = levels[-1] + (1 if calibrated.is_whole else (abs(levels[-1]) or 1) / 100)
    if calibrated.is_whole:
        return float(math.ceil(q))
    if calibrated.key != OWN:
        q = min(max(q, 0.0), 1.0)
    # Rounding a risk's threshold would flag a new patient whose risk is just short of it.
    is_risk = rule.fixed_risk(prevalence) is not None
    return float(q) if is_risk else roundest_equivalent(float(q), levels, digits=3)
