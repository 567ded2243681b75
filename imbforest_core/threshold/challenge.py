"""Whether another method would spare false alarms, or a plainer one would do as well."""

from dataclasses import dataclass, replace

import numpy as np

from imbforest_core.formatting import fixed, people, share
from imbforest_core.metrics.bootstrap import Bootstrap, Estimate, supports_a_verdict
from imbforest_core.metrics.measures import is_as_good, ranking_measures
from imbforest_core.models.methods import BASELINE_METHOD, FULL_METHOD, METHODS
from imbforest_core.threshold.calibrated import CalibratedScores, on_rows_of
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.rules import Rule

FEWEST_SPARED = 2
"""False alarms per 1,000 patients."""


@dataclass(frozen=True, eq=False)
class Challenger:
    """Another method's held-out scores, on the same rows as the model's."""

    scores: CalibratedScores
    auc: float
    model_auc: float
    is_clearly_better: bool
    """By the paired interval of the AUC. A lead at one threshold alone is too often luck."""
    does_as_well: bool

    @classmethod
    def of(cls, other: CalibratedScores, model: CalibratedScores) -> "Challenger":
        if not np.array_equal(other.held_out.rows, model.held_out.rows):
            other, model = on_rows_of(other, model), on_rows_of(model, other)
        rows = model.held_out.per_row
        bootstrap = Bootstrap(rows, model.seed)
        theirs, ours = (
            each.learning.stretched(
                ranking_measures(bootstrap, rows.y, each.held_out.scores)["auc"]
            )
            for each in (other, model)
        )
        lead = Estimate.of_difference(theirs, ours)
        is_clear = supports_a_verdict(rows) and lead.low > 0
        is_level = is_as_good(lead) and other.held_out.beats_guessing
        return cls(other, float(theirs[0]), float(ours[0]), is_clear, is_level)

    @property
    def is_plain(self) -> bool:
        return METHODS[self.scores.key].is_plain


def challenge(others: list[CalibratedScores], model: CalibratedScores) -> list[Challenger]:
    """A complex method is not called better while a plain one does as well as it does.

    To be called better than a logistic regression, it has to beat the one with splines too.
    """
    found = [Challenger.of(other, model) for other in others]
    plain = [each.scores for each in found if each.is_plain]

    def stands(each: Challenger) -> bool:
        if each.is_plain:
            return True
        if any(Challenger.of(scores, each.scores).does_as_well for scores in plain):
            return False
        return not METHODS[model.key].has_odds_ratios or all(
            Challenger.of(each.scores, scores).is_clearly_better
            for scores in plain
            if scores.key == BASELINE_METHOD
        )

    return [
        replace(each, is_clearly_better=each.is_clearly_better and stands(each)) for each in found
    ]


@dataclass(frozen=True, eq=False)
class Offer:
    challenger: Challenger
    rule: Rule
    """Gives the challenger at least the model's present sensitivity."""
    spared: float
    """False alarms per 1,000 patients."""

    @property
    def is_better(self) -> bool:
        """Otherwise it is offered only for being plainer."""
        return self.challenger.is_clearly_better and self.spared >= FEWEST_SPARED

    def sentence(self, scenario: Scenario) -> str:
        other = self.challenger
        claim = (
            "does measurably better on this table"
            if self.is_better
            else "does as well on this table, and is easier to check and to publish"
        )
        return (
            f"{other.scores.label} {claim}: its AUC is {fixed(other.auc)}, against "
            f"{fixed(other.model_auc)} for {scenario.calibrated.label}. {self._alarms(scenario)}"
        )

    def _alarms(self, scenario: Scenario) -> str:
        count = round(self.spared)
        change = f"{people(abs(count))} {'fewer' if count > 0 else 'more'}" if count else "as many"
        return (
            f"At the same sensitivity, {share(scenario.outcome['sensitivity'])}, it gave {change} "
            f"false alarm{'s' * (abs(count) != 1)} per 1,000 held-out patients."
        )


def offer_of(other: Challenger, scenario: Scenario) -> Offer:
    # Rounded down to what can be typed, which still asks for every event that is found now.
    events, found = scenario.calibrated.held_out.y.sum(), float(scenario.apparent["sensitivity"])
    places = 10 ** int(np.ceil(np.log10(events)))
    rule = Rule("sensitivity", float(np.floor(found * places + 1e-9) / places), confidence=None)
    theirs = Scenario.by_rule(other.scores, rule, scenario.prevalence).apparent
    return Offer(other, rule, float(scenario.apparent["false_alarms"] - theirs["false_alarms"]))


def _loses_promise(other: Challenger, scenario: Scenario) -> bool:
    is_kept = scenario.rule.is_promise and not scenario.falls_short
    return is_kept and scenario.of(other.scores).falls_short


def best_offer(scenario: Scenario, challengers: list[Challenger]) -> Offer | None:
    """The better method that spares the most or else, for a complex model, a plain one as good."""
    if not scenario.outcome["sensitivity"] > 0:
        return None
    offers = [
        offer_of(each, scenario) for each in challengers if not _loses_promise(each, scenario)
    ]
    if better := [offer for offer in offers if offer.is_better]:
        return max(better, key=lambda offer: offer.spared)
    if METHODS[scenario.calibrated.key].is_plain:
        return None
    level = (x for x in offers if x.challenger.is_plain and x.challenger.does_as_well)
    return max(level, key=lambda offer: offer.challenger.auc, default=None)


def price_of_simplicity(scenario: Scenario, challengers: list[Challenger]) -> str:
    """In false alarms, against the blend. Empty until that is among the `challengers`."""
    full = next((each for each in challengers if each.scores.key == FULL_METHOD), None)
    if full is None or not scenario.outcome["sensitivity"] > 0:
        return ""
    count = round(offer_of(full, scenario).spared)
    alarms = f"{people(abs(count))} false alarm{'s' * (abs(count) != 1)} per 1,000 patients"
    price = f"costs {alarms}" if count > 0 else "costs no false alarms"
    return (
        f"At the same sensitivity, the simplicity {price} against the {full.scores.label.lower()}. "
        f"The AUC is {fixed(full.model_auc)}, against {fixed(full.auc)}."
    )
