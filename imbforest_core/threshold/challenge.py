"""Whether another method would spare false alarms at the sensitivity that the user has chosen."""

from dataclasses import dataclass, replace

import numpy as np

from imbforest_core.formatting import fixed, people, share
from imbforest_core.metrics.bootstrap import Bootstrap, Estimate, supports_a_verdict
from imbforest_core.metrics.measures import ranking_measures
from imbforest_core.models.methods import BASELINE_METHOD, METHODS
from imbforest_core.threshold.calibrated import CalibratedScores, on_rows_of
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.rules import Rule


@dataclass(frozen=True, eq=False)
class Challenger:
    """Another method's held-out scores, on the same rows as the model's."""

    scores: CalibratedScores
    auc: float
    model_auc: float
    is_clearly_better: bool
    """By the paired interval of the AUC. A lead at one threshold alone is too often luck."""

    @classmethod
    def of(cls, other: CalibratedScores, model: CalibratedScores) -> "Challenger":
        if not np.array_equal(other.held_out.rows, model.held_out.rows):
            other, model = on_rows_of(other, model), on_rows_of(model, other)
        rows = model.held_out.per_row
        bootstrap = Bootstrap(rows, model.seed)
        theirs, ours = (
            ranking_measures(bootstrap, rows.y, each.held_out.scores)["auc"]
            for each in (other, model)
        )
        is_clear = supports_a_verdict(rows) and Estimate.of_difference(theirs, ours).low > 0
        return cls(other, float(theirs[0]), float(ours[0]), is_clear)


def challenge(others: list[CalibratedScores], model: CalibratedScores) -> list[Challenger]:
    """To be called better than a logistic regression, a method has to beat the one with splines."""
    plain = [each for each in others if each.key == BASELINE_METHOD]
    found = [Challenger.of(other, model) for other in others]
    if not plain or not METHODS[model.key].has_odds_ratios:
        return found
    return [
        replace(each, is_clearly_better=Challenger.of(each.scores, plain[0]).is_clearly_better)
        if each.is_clearly_better and each.scores is not plain[0]
        else each
        for each in found
    ]


@dataclass(frozen=True, eq=False)
class Offer:
    challenger: Challenger
    rule: Rule
    """Gives the challenger at least the model's present sensitivity."""
    spared: float
    """False alarms per 1,000 patients."""

    def sentence(self, scenario: Scenario) -> str:
        other = self.challenger
        return (
            f"{other.scores.label} does measurably better on this table: its AUC is "
            f"{fixed(other.auc)}, against {fixed(other.model_auc)} for "
            f"{scenario.calibrated.label}. At the same sensitivity, "
            f"{share(scenario.outcome['sensitivity'])}, it gave {people(round(self.spared))} fewer "
            "false alarms per 1,000 held-out patients."
        )


def best_offer(scenario: Scenario, challengers: list[Challenger]) -> Offer | None:
    """Of the clearly better methods, the one that spares the most, if that is 2 or more."""
    # Rounded down to what can be typed, which still asks for every event that is found now.
    events, found = scenario.calibrated.held_out.y.sum(), float(scenario.outcome["sensitivity"])
    places = 10 ** int(np.ceil(np.log10(events)))
    rule, offers = Rule("sensitivity", float(np.floor(found * places + 1e-9) / places)), []
    for other in challengers:
        theirs = Scenario.by_rule(other.scores, rule, scenario.prevalence).outcome
        spared = float(scenario.outcome["false_alarms"] - theirs["false_alarms"])
        if other.is_clearly_better and found > 0 and spared >= 2:
            offers.append(Offer(other, rule, spared))
    return max(offers, key=lambda offer: offer.spared, default=None)
