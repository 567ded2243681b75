"""The one table of threshold rules: ways of saying what matters, and where each flags."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from imbforest_core.errors import SettingError
from imbforest_core.formatting import as_set
from imbforest_core.metrics.recalibration import Floats, Recalibration
from imbforest_core.models.methods import METHODS
from imbforest_core.options import (
    Declaration,
    Keywords,
    Number,
    Option,
    Share,
    Spelling,
    Switch,
    declared,
)
from imbforest_core.text import joined
from imbforest_core.threshold.calibrated import OWN, CalibratedScores, CountsByLevel
from imbforest_core.threshold.q_scale import roundest_equivalent

# 0.7 × 10 must count as 7, whichever way the product is rounded.
SLACK = 1e-12


@dataclass(frozen=True)
class Rates:
    """What each threshold does, from the lowest to one that flags nobody."""

    tpr: Floats
    fpr: Floats
    prevalence: float

    @property
    def flagged(self) -> Floats:
        return self.prevalence * self.tpr + (1 - self.prevalence) * self.fpr


@dataclass(frozen=True)
class AtScore:
    q: Callable[[float, str, float], float]
    """From the rule's value, the method's key and the training rows' prevalence."""


@dataclass(frozen=True)
class AtRisk:
    risk: Callable[[float, float], float]
    """From the rule's value and the prevalence."""


@dataclass(frozen=True)
class AtRate:
    place: Callable[[float, Rates], np.intp]
    """Which of the thresholds keeps the rule's value best."""


@dataclass(frozen=True)
class RuleValue:
    """The number that a rule takes."""

    prompt: str = ""
    """The label of its field, in which a share is a percentage. Without one, the q control is."""
    first: float = 0.0
    """What that field starts at."""
    limits: Number = field(default_factory=Share)

    @property
    def is_share(self) -> bool:
        return isinstance(self.limits, Share)


@dataclass(frozen=True)
class RuleKind:
    label: str
    keyword: str
    """Its argument in Python and, with hyphens, its flag."""
    help: str
    words: str
    """Completes "It follows from ...", with the value as {percent} or {number}."""
    flags: AtScore | AtRisk | AtRate
    value: RuleValue | None = None
    """None for a rule that is only switched on."""
    hint: str = ""
    """How the threshold is found, for What-if."""
    margin: Callable[[float, Mapping[str, float]], float] = lambda *_: 0.0
    """By how much a threshold's `consequences` keep the rule's value, if they can fall short."""
    promises: str = ""
    """The rate of an Accuracy that a user will expect again in new patients."""
    rests_on: Literal["events", "flags", ""] = ""
    """The rows that alone decide the threshold, which may be too few."""
    follows_prevalence: bool = False


def _sensitivity(least: float, rates: Rates) -> np.intp:
    return np.flatnonzero(rates.tpr >= least - SLACK)[-1]


def _specificity(least: float, rates: Rates) -> np.intp:
    return np.argmax(1 - rates.fpr >= least - SLACK)


def _ppv(least: float, rates: Rates) -> np.intp:
    """The lowest that reaches it finds the most events. If none does, this is the nearest."""
    ppv = rates.prevalence * rates.tpr[:-1] / rates.flagged[:-1]
    return np.argmax(ppv >= min(least - SLACK, ppv.max()))


def _npv(least: float, rates: Rates) -> np.intp:
    """Written without a division, so that clearing nobody keeps the rule."""
    rightly_cleared = (1 - rates.prevalence) * (1 - rates.fpr)
    return np.flatnonzero(rightly_cleared >= (least - SLACK) * (1 - rates.flagged) - SLACK)[-1]


def _capacity(most: float, rates: Rates) -> np.intp:
    return np.argmax(rates.flagged <= most + SLACK)


RULES: dict[str, RuleKind] = {
    "published": RuleKind(
        "As published",
        "published_threshold",
        "flag at the method's published threshold, which is 0.5 for most",
        "the method's published threshold",
        AtScore(lambda _, method, prevalence: METHODS[method].published_q(prevalence)),
    ),
    "prevalence": RuleKind(
        "Risk = prevalence",
        "risk_at_prevalence",
        "flag at a risk equal to the prevalence",
        "a risk equal to the prevalence",
        AtRisk(lambda _, prevalence: prevalence),
        follows_prevalence=True,
    ),
    "risk": RuleKind(
        "Risk",
        "risk",
        "flag at this risk or more",
        "flagging at a risk of {percent} or more",
        AtRisk(lambda risk, _: risk),
        RuleValue("Flag at a risk of (%) or more", 0.1, Share(includes_limits=False)),
        "Flags every patient whose risk is at least this.",
        margin=lambda risk, reached: reached["risk"] + 1e-9 - risk,
    ),
    "cost": RuleKind(
        "Cost",
        "cost",
        "one miss is as bad as this many false alarms",
        "one miss being worth {number} false alarms",
        AtRisk(lambda alarms, _: min(1 / (1 + alarms), 1 - SLACK)),
        RuleValue(
            "One miss = this many false alarms",
            20.0,
            Number(0, includes_limits=False),
        ),
        "Flags from the risk at which a missed event and the false alarms cost the same.",
    ),
    "sensitivity": RuleKind(
        "Sensitivity",
        "min_sensitivity",
        "find at least this share of the events",
        "a sensitivity of at least {percent}",
        AtRate(_sensitivity),
        RuleValue("Find at least (% of events)", 0.9),
        "The highest threshold that finds this share of the events.",
        promises="sensitivity",
        rests_on="events",
    ),
    "specificity": RuleKind(
        "Specificity",
        "min_specificity",
        "clear at least this share of the others",
        "a specificity of at least {percent}",
        AtRate(_specificity),
        RuleValue("Clear at least (% of the others)", 0.9),
        "The lowest threshold that clears this share of those without the event.",
        margin=lambda least, reached: reached["specificity"] - least,
        promises="specificity",
    ),
    "ppv": RuleKind(
        "PPV",
        "min_ppv",
        "at least this share of those flagged have the event",
        "a positive predictive value of at least {percent}",
        AtRate(_ppv),
        RuleValue("Of those flagged, events (% at least)", 0.2),
        "The lowest threshold with this positive predictive value (PPV).",
        margin=lambda least, reached: 1 / reached["work_ups_per_case"] - least,
        rests_on="flags",
    ),
    "npv": RuleKind(
        "NPV",
        "min_npv",
        "at least this share of those cleared are free of the event",
        "a negative predictive value of at least {percent}",
        AtRate(_npv),
        RuleValue("Of those cleared, event-free (% at least)", 0.99),
        "The highest threshold with this negative predictive value (NPV).",
    ),
    "capacity": RuleKind(
        "Capacity",
        "capacity",
        "flag at most this share of patients",
        "working up at most {percent} of patients",
        AtRate(_capacity),
        RuleValue("We can work up (% of patients)", 0.05),
        "The lowest threshold that flags no more than this share of patients.",
        margin=lambda most, reached: most - reached["flagged_share"],
    ),
    "q": RuleKind(
        "By hand",
        "q",
        "flag at this score or more",
        "a value set by hand",
        AtScore(lambda q, *_: q),
        RuleValue(),
        "Drag the slider or type q. A patient is flagged when the model's score is q or more.",
    ),
}
UNCHOSEN = "default"
"""The kind of `Rule()`, which stands for whichever rule a method starts at."""


@dataclass(frozen=True)
class Rule:
    """A key of RULES, and its value. `Rule()` is the method's own starting rule."""

    kind: str = UNCHOSEN
    value: float = 0.0

    def __post_init__(self) -> None:
        if self.kind != UNCHOSEN and self.kind not in RULES:
            raise SettingError(f"There is no rule {self.kind!r}. Choose from: {', '.join(RULES)}.")
        if not math.isfinite(self.value):
            raise SettingError(f"The rule's value is {self.value}. Give a number.")
        # A score has no limits here, since an existing score's cut-off is on its own scale.
        if self.is_about_patients and (value := RULES[self.kind].value):
            value.limits.read(f"The {self.kind}", self.value)

    def for_method(self, method: str) -> "Rule":
        """The rule that is in force for `method`.

        >>> Rule().for_method("rfq").kind, Rule().for_method("logistic").kind
        ('published', 'prevalence')
        """
        if self.kind != UNCHOSEN:
            return self
        return Rule("published" if METHODS[method].starts_as_published else "prevalence")

    def describe(self) -> str:
        """
        >>> Rule("sensitivity", 0.9).describe()
        'a sensitivity of at least 90%'
        """
        if self.kind == UNCHOSEN:
            return "the method's starting rule"
        percent = f"{as_set(round(100 * self.value, 10))}%"
        return RULES[self.kind].words.format(percent=percent, number=as_set(self.value))

    @property
    def keywords(self) -> Keywords:
        """What asks for it in Python."""
        if self.kind == UNCHOSEN:
            return {}
        return {RULES[self.kind].keyword: self.value if self.has_value else True}

    @property
    def has_value(self) -> bool:
        return self.kind != UNCHOSEN and RULES[self.kind].value is not None

    @property
    def is_about_patients(self) -> bool:
        """Whether it means the same for any score. A q means nothing on another scale."""
        return self.kind != UNCHOSEN and not isinstance(RULES[self.kind].flags, AtScore)

    def fixed_q(self, method: str, prevalence: float) -> float | None:
        """The threshold, if it can be known without any scores."""
        flags = RULES[self.for_method(method).kind].flags
        return flags.q(self.value, method, prevalence) if isinstance(flags, AtScore) else None

    def fixed_risk(self, prevalence: float) -> float | None:
        """The risk from which it flags, if it names one."""
        flags = RULES[self.kind].flags if self.is_about_patients else None
        return flags.risk(self.value, prevalence) if isinstance(flags, AtRisk) else None


def _option(key: str) -> Option:
    kind = RULES[key]
    return Option(kind.keyword, kind.value.limits if kind.value else Switch(), kind.help)


class _Options:
    def __iter__(self) -> Iterator[Option]:
        return map(_option, RULES)


def _given_rule(old: Rule, given: Keywords, spell: Spelling) -> Rule:
    chosen = [key for key, kind in RULES.items() if given.get(kind.keyword, False) is not False]
    if len(chosen) > 1:
        names = joined(spell(_option(key)) for key in chosen)
        raise SettingError(f"{names} each set the threshold. Give only one.")
    for key in chosen:
        return Rule(key, given[RULES[key].keyword]) if RULES[key].value else Rule(key)
    return old


def _checked(rule: Rule) -> Rule:
    if rule.has_value:
        _option(rule.kind).kind.read(RULES[rule.kind].keyword, rule.value)
    return rule


def rule_field() -> Any:
    """The field of an Analysis, with an option for each of RULES."""
    return declared(
        Rule, Declaration(_Options(), _given_rule, lambda rule: rule.keywords, _checked)
    )


def alarms_per_miss(risk: float) -> float:
    """What acting at `risk` says that one miss is worth.

    >>> alarms_per_miss(0.02)
    49.0
    """
    return (1 - risk) / risk if risk > 0 else math.inf


def concrete(rule: Rule, calibrated: CalibratedScores, prevalence: float) -> Rule:
    """The same rule as a q, a risk or a rate: the kinds that `choose` takes."""
    rule = rule.for_method(calibrated.key)
    if (q := rule.fixed_q(calibrated.key, calibrated.held_out.prevalence)) is not None:
        return Rule("q", q)
    return rule if (risk := rule.fixed_risk(prevalence)) is None else Rule("risk", risk)


def choose(
    rule: Rule, counts: CountsByLevel, recalibration: Recalibration, prevalence: float
) -> float:
    """The best threshold that keeps a concrete `rule`; infinite if only flagging nobody does."""
    match RULES[rule.kind].flags:
        case AtScore():
            return rule.value
        case AtRisk():
            return recalibration.at_prevalence(prevalence).score(rule.value)
        case AtRate(find):
            rates = Rates(counts.tp / counts.tp[0], counts.fp / counts.fp[0], prevalence)
            place = find(rule.value, rates)
            return float(counts.levels[place]) if place < len(counts.levels) else math.inf


def threshold_for(rule: Rule, calibrated: CalibratedScores, prevalence: float) -> float:
    """The threshold for `rule`. One read off the rows is short, and still flags the same rows."""
    rule, levels = concrete(rule, calibrated, prevalence), calibrated.counts.levels
    if not rule.is_about_patients:
        return rule.value
    q = choose(rule, calibrated.counts, calibrated.recalibration, prevalence)
    if math.isinf(q):
        q = levels[-1] + (1 if calibrated.is_whole else (abs(levels[-1]) or 1) / 100)
    if calibrated.is_whole:
        return float(math.ceil(q))
    if calibrated.key != OWN:
        q = min(max(q, 0.0), 1.0)
    # Rounding a risk's threshold would flag a new patient whose risk is just short of it.
    is_risk = rule.fixed_risk(prevalence) is not None
    return float(q) if is_risk else roundest_equivalent(float(q), levels, digits=3)
