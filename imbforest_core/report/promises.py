"""Sentences about a floor on a rate: what it costs to be sure of it, and when that cannot be."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from imbforest_core.cautions import Caution, Concern
from imbforest_core.formatting import as_set, people, share
from imbforest_core.models.methods import METHODS
from imbforest_core.text import counted
from imbforest_core.threshold.calibrated import OWN, CalibratedScores
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.promise import SENSITIVITY, SPECIFICITY
from imbforest_core.threshold.rules import percent

METHOD = (
    "The floor was set on the held-out scores by an exact one-sided binomial bound, trying "
    "thresholds in a fixed order (Tong et al., 2018; Angelopoulos et al., 2021)."
)
_DOES = {
    "sensitivity": "finds {}",
    "specificity": "clears {}",
    "ppv": "has a PPV of {}",
    "npv": "has an NPV of {}",
}


def price(scenario: Scenario) -> str:
    """What being sure costs or, for "about", what it risks. Empty if there is nothing to say."""
    rule = scenario.kept_rule
    if rule.floor is None or scenario.apparent["flagged_share"] in (0, 1):
        return ""
    rate, wanted = getattr(scenario.accuracy, rule.kind), percent(rule.value)
    if rule.confidence is None:
        doubt = f"About {wanted} is no promise: in new patients it could be {share(rate.low)}."
        return doubt * bool(rate.low < rule.value)
    about = scenario.by(replace(rule, confidence=None))
    fate, what = ("false_alarms", "raises {} more false alarms")
    if not rule.floor.limits_misses:
        fate, what = "missed", "misses {} more events"
    more = float(scenario.outcome[fate] - about.outcome[fate])
    cost = ", at no cost"
    if more > 0 and about.q != scenario.q:
        cost = f" and {what.format(people(more))} per 1,000"
    does = _DOES[rule.kind].format(share(rate.value))
    return f"To be {percent(rule.confidence)} sure of {wanted}, it {does} here{cost}."


def luck_note(*scenarios: Scenario) -> str:
    """Why a rate is not its count. Empty where the two agree."""
    if not any(np.any(each.luck >= 0.0005) for each in scenarios):
        return ""
    return (
        "These patients also set the threshold, which flatters their counts. The rates have that "
        "luck taken off, and are what new patients can expect."
    )


def could_be_kept(scenario: Scenario) -> bool:
    """Whether it falls short for a reason that another method might not share."""
    promise, floor = scenario.promise, scenario.rule.floor
    if promise is None or floor is None or promise.is_as_asked:
        return False
    assert scenario.worth and scenario.rule.confidence
    size = scenario.worth.events if floor is SENSITIVITY else scenario.worth.others
    return floor.is_predictive or scenario.rule.value**size <= 1 - scenario.rule.confidence


def keeper(scenario: Scenario, others: Iterable[CalibratedScores]) -> Scenario | None:
    """The first of `others` that keeps a promise which `scenario` cannot. They are read lazily."""
    if not could_be_kept(scenario):
        return None
    return next((each for each in map(scenario.of, others) if not each.falls_short), None)


def keeper_sentence(other: Scenario) -> str:
    return (
        f"{other.calibrated.label} can promise {percent(other.rule.value)}, by flagging "
        f"{share(other.outcome['flagged_share'])} of patients."
    )


def shortfall(scenario: Scenario, name: str, others: Iterable[CalibratedScores]) -> Caution:
    """For a scenario that `falls_short`: why, what is promised instead, and what would do."""
    rule, promise = scenario.rule, scenario.promise
    assert promise
    instead = (
        f"The threshold is set for at least {percent(promise.least)}, the most that it can promise."
        if promise.least
        else "It can promise nothing."
    )
    said = [f"{name} cannot promise {rule.describe()}: {_why(scenario)}.", instead]
    said += _remedies(scenario, others)
    return Caution(Concern.RULE_NOT_KEPT, " ".join(said), is_grave=scenario.calibrated.key != OWN)


def _rests_on(scenario: Scenario) -> tuple[int, float, str]:
    """The rows that decide it, what they are worth, and what they are called."""
    assert scenario.worth
    y = scenario.calibrated.held_out.y
    if scenario.rule.floor is SPECIFICITY:
        return int((~y).sum()), scenario.worth.others, "non-event"
    return int(y.sum()), scenario.worth.events, "event"


def _is_held_by_ties(scenario: Scenario) -> bool:
    assert scenario.promise
    return scenario.rule.floor is SENSITIVITY and not scenario.promise.is_flawless


def _why(scenario: Scenario) -> str:
    assert scenario.promise
    if _is_held_by_ties(scenario):
        return f"that would flag everyone, as {lowest_scores(scenario.calibrated)}"
    if math.isinf(scenario.promise.growth):
        return "no threshold is shown to reach it"
    rows, worth, noun = _rests_on(scenario)
    tally, floor = scenario.tally, scenario.rule.floor
    why = "they come in groups" if tally.site_products is None else "they come from sites"
    why = "their weights differ" if tally.counts.weights else why
    is_less = floor and not floor.is_predictive and round(worth) < rows
    grouped = f" (worth {worth:.0f}, as {why})" if is_less else ""
    return f"{counted(rows, noun)}{grouped} are too few"


def lowest_scores(calibrated: CalibratedScores) -> str:
    events, lowest = calibrated.held_out.ranked.events, calibrated.counts.levels[0]
    return (
        f"{np.sum(events == lowest):,} of {len(events):,} events have the lowest score, "
        f"{as_set(calibrated.sign * lowest)}"
    )


def larger_leaves(calibrated: CalibratedScores) -> str:
    has_leaves = calibrated.key != OWN and "min_samples_leaf" in METHODS[calibrated.key].settings
    return "Larger leaves, or another method, give fewer such scores." * has_leaves


def _remedies(scenario: Scenario, others: Iterable[CalibratedScores]) -> Iterator[str]:
    assert scenario.promise
    (rows, _, noun), growth = _rests_on(scenario), scenario.promise.growth
    if scenario.rule.value == 1:
        yield "No number of patients can show 100%."
    elif math.isinf(growth):
        yield "Nothing here suggests that more events would help."
    else:
        needed = math.ceil(rows * growth)
        yield f"{percent(scenario.rule.value)} would take about {counted(needed, noun)}."
    if other := keeper(scenario, others):
        yield keeper_sentence(other)
    elif _is_held_by_ties(scenario) and (remedy := larger_leaves(scenario.calibrated)):
        yield remedy
