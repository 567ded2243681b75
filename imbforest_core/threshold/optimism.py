"""How much a tuned threshold flatters itself, and how far it moves with other patients."""

from dataclasses import dataclass

import numpy as np

from imbforest_core import progress
from imbforest_core.metrics.bootstrap import TAILS, Bootstrap, Measures
from imbforest_core.metrics.recalibration import Floats
from imbforest_core.threshold.choosing import concrete
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.rules import Rule
from imbforest_core.threshold.tuning import choose_again, tuning_luck


@dataclass(frozen=True, eq=False)
class Optimism:
    rule: Rule
    """The rule that was replayed."""
    is_stand_in: bool
    """A fixed q has no rule to replay, so asking for its sensitivity stands in for one."""
    sensitivity: float
    specificity: float
    """Both on rows that had no part in choosing the threshold."""
    thresholds: Floats
    """Chosen again on each resample."""

    @property
    def usual_range(self) -> tuple[float, float]:
        """The middle 95% of `thresholds`."""
        low, high = np.quantile(self.thresholds, TAILS, method="nearest")
        return float(low), float(high)


def replay(scenario: Scenario) -> Optimism:
    """Choose the threshold again on parts and resamples of the rows, or of whole groups."""
    calibrated, prevalence = scenario.calibrated, scenario.prevalence
    held_out, cells = calibrated.held_out, calibrated.cells
    rule = concrete(scenario.rule, calibrated, prevalence)
    if is_stand_in := rule.kind == "q":
        rule = Rule("sensitivity", float(scenario.apparent["sensitivity"]), confidence=None)
    terms = rule, calibrated, prevalence, scenario.worth
    progress.report(0.1)
    rates = scenario.apparent[["sensitivity", "specificity"]].to_numpy() - tuning_luck(*terms)

    def resampled(counts: Floats) -> Measures:
        progress.report(0.5)
        return {"q": np.array([choose_again(*terms, x[1::2], x[::2]) for x in counts.T.copy()])}

    bootstrap = Bootstrap(held_out.per_row, calibrated.seed)
    thresholds = bootstrap.measure(cells.of_row, 2 * len(cells.levels), resampled)["q"][1:]
    if calibrated.is_whole:
        thresholds = np.ceil(thresholds)
    return Optimism(
        rule,
        is_stand_in,
        max(float(rates[0]), 0),
        max(float(rates[1]), 0),
        np.clip(thresholds, calibrated.recalibration.low, calibrated.recalibration.high),
    )
