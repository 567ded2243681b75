"""The one table of threshold rules: ways of saying what matters, and where each flags."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from imbforest_core.errors import SettingError
from imbforest_core.formatting import as_set
from imbforest_core.models.methods import METHODS
from imbforest_core.options import (
    Keywords,
    Number,
    Option,
    Share,
)
from imbforest_core.threshold.promise import (
    NPV,
    PPV,
    SENSITIVITY,
    SPECIFICITY,
    Floor,
    Rates,
)

# 0.7 × 10 must count as 7, whichever way the product is rounded.
SLACK = 1e-12
CONFIDENCE = 0.95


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
    """Completes "It follows from ...", with the value as {percent} or {number}.

    A floor's words and prompt say {at_least}, which is "about" without a confidence.
    """
    flags: AtScore | AtRisk | AtRate
    value: RuleValue | None = None
    """None for a rule that is only switched on."""
    hint: str = ""
    """How the threshold is found, for What-if."""
    margin: Callable[[float, Mapping[str, float]], float] = lambda *_: 0.0
    """By how much a threshold's `consequences` keep the rule's value, if they can fall short."""
    floor: Floor | None = None
    """The rate that it keeps from falling. Its key is that rate's name in an Accuracy."""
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
        "a sensitivity of {at_least} {percent}",
        AtRate(_sensitivity),
        RuleValue("Find {at_least} (% of events)", 0.9),
        "The highest threshold that finds this share of the events.",
        floor=SENSITIVITY,
    ),
    "specificity": RuleKind(
        "Specificity",
        "min_specificity",
        "clear at least this share of the others",
        "a specificity of {at_least} {percent}",
        AtRate(_specificity),
        RuleValue("Clear {at_least} (% of the others)", 0.9),
        "The lowest threshold that clears this share of those without the event.",
        margin=lambda least, reached: reached["specificity"] - least,
        floor=SPECIFICITY,
    ),
    "ppv": RuleKind(
        "PPV",
        "min_ppv",
        "at least this share of those flagged have the event",
        "a positive predictive value of {at_least} {percent}",
        AtRate(_ppv),
        RuleValue("Of those flagged, events (% {at_least})", 0.2),
        "The lowest threshold with this positive predictive value (PPV).",
        margin=lambda least, reached: 1 / reached["work_ups_per_case"] - least,
        floor=PPV,
    ),
    "npv": RuleKind(
        "NPV",
        "min_npv",
        "at least this share of those cleared are free of the event",
        "a negative predictive value of {at_least} {percent}",
        AtRate(_npv),
        RuleValue("Of those cleared, event-free (% {at_least})", 0.99),
        "The highest threshold with this negative predictive value (NPV).",
        floor=NPV,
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


class _Confidence(Share):
    none = "none"

    def parse(self, name: str, typed: str) -> Any:
        return None if typed.lower() == self.none else super().parse(name, typed)

    @property
    def limits(self) -> str:
        return " above 0.5 and below 1, such as 0.95, or none"


CONFIDENCE_OPTION = Option(
    "confidence",
    _Confidence(0.5, includes_limits=False),
    "how sure a --min- rule is to hold in new patients (default: 0.95), or none for no margin",
)


@dataclass(frozen=True)
class Rule:
    """A key of RULES, and its value. `Rule()` is the method's own starting rule."""

    kind: str = UNCHOSEN
    value: float = 0.0
    confidence: float | None = CONFIDENCE
    """That a floor holds in new patients. With None it only just holds in the rows at hand.

    Any other rule has None.
    """

    def __post_init__(self) -> None:
        if self.kind != UNCHOSEN and self.kind not in RULES:
            raise SettingError(f"There is no rule {self.kind!r}. Choose from: {', '.join(RULES)}.")
        if not math.isfinite(self.value):
            raise SettingError(f"The rule's value is {self.value}. Give a number.")
        # A score has no limits here, since an existing score's cut-off is on its own scale.
        if self.is_about_patients and (value := RULES[self.kind].value):
            value.limits.read(f"The {self.kind}", self.value)
        if self.floor is None:
            object.__setattr__(self, "confidence", None)
        elif self.confidence is not None:
            CONFIDENCE_OPTION.kind.read("The confidence", self.confidence)

    @property
    def floor(self) -> Floor | None:
        return None if self.kind == UNCHOSEN else RULES[self.kind].floor

    @property
    def is_promise(self) -> bool:
        return self.confidence is not None

    @property
    def at_least(self) -> str:
        return "about" if self.confidence is None else "at least"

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
        'a sensitivity of at least 90%, with 95% confidence'
        >>> Rule("sensitivity", 0.9, confidence=None).describe()
        'a sensitivity of about 90%'
        """
        if self.kind == UNCHOSEN:
            return "the method's starting rule"
        said = RULES[self.kind].words.format(
            percent=percent(self.value), number=as_set(self.value), at_least=self.at_least
        )
        return f"{said}, with {percent(self.confidence)} confidence" if self.confidence else said

    @property
    def keywords(self) -> Keywords:
        """What asks for it in Python."""
        if self.kind == UNCHOSEN:
            return {}
        is_usual = self.floor is None or self.confidence == CONFIDENCE
        sure = {} if is_usual else {CONFIDENCE_OPTION.keyword: self.confidence}
        return {RULES[self.kind].keyword: self.value if self.has_value else True} | sure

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


def percent(value: float) -> str:
    """A share as it was typed."""
    return f"{as_set(round(100 * value, 10))}%"


def alarms_per_miss(risk: float) -> float:
    """What acting at `risk` says that one miss is worth.

    >>> alarms_per_miss(0.02)
    49.0
    """
    return (1 - risk) / risk if risk > 0 else math.inf
