"""How much a tuned threshold flatters itself, and how far it moves with other patients."""

from dataclasses import dataclass

import numpy as np

from imbforest_core import progress
from imbforest_core.metrics.bootstrap import TAILS, Bootstrap, Measures
from imbforest_core.metrics.recalibration import Floats
from imbforest_core.threshold.calibrated import CountsByLevel, cross_fitting_folds
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.rules import Rule, choose, concrete

REPEATS = 10
REPEATED_UP_TO_ROWS = 20_000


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
        rule = Rule("sensitivity", float(scenario.outcome["sensitivity"]))

    def chosen(events: Floats, others: Floats) -> float:
        curve = calibrated.recalibration
        if rule.kind == "risk":
            curve = curve.refitted(cells.levels, events, others)
        return choose(
            rule, CountsByLevel.of_counts(cells.levels, events, others), curve, prevalence
        )

    repeats = REPEATS if len(held_out.y) <= REPEATED_UP_TO_ROWS else 1
    found = cleared = 0.0
    for train, test in cross_fitting_folds(held_out, repeats, calibrated.seed):
        progress.report(0.1)
        events, others = cells.counts(test)
        flagged = cells.levels >= chosen(*cells.counts(train))
        found, cleared = found + events[flagged].sum(), cleared + others[~flagged].sum()

    def resampled(counts: Floats) -> Measures:
        progress.report(0.5)
        return {"q": np.array([chosen(draw[1::2], draw[::2]) for draw in counts.T.copy()])}

    bootstrap = Bootstrap(held_out.per_row, calibrated.seed)
    thresholds = bootstrap.measure(cells.of_row, 2 * len(cells.levels), resampled)["q"][1:]
    if calibrated.is_whole:
        thresholds = np.ceil(thresholds)
    return Optimism(
        rule,
        is_stand_in,
        found / (repeats * calibrated.counts.tp[0]),
        cleared / (repeats * calibrated.counts.fp[0]),
        np.clip(thresholds, calibrated.recalibration.low, calibrated.recalibration.high),
    )
