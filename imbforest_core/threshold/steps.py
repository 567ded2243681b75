"""A promise for a score that moves in whole steps."""

from dataclasses import replace

from imbforest_core.metrics.recalibration import Floats
from imbforest_core.threshold.calibrated import calibrate_method
from imbforest_core.threshold.choosing import threshold_for
from imbforest_core.threshold.consequences import Scenario


def kept_by_the_card(scenario: Scenario, own_scores: Floats) -> Scenario:
    """At the safer of its threshold and the one at which the final card's `own_scores` keep it.

    The folds' cards have their steps in different places. Pooled, they keep a floor smoothly, which
    the one card that is handed over may miss by a step.
    """
    calibrated, floor = scenario.calibrated, scenario.rule.floor
    assert floor is not None
    scores = replace(calibrated.held_out, scores=own_scores)
    own = calibrate_method(scores, calibrated.key, is_judged=False)
    q = threshold_for(scenario.kept_rule, own, scenario.prevalence, scenario.worth)
    if not own_scores.min() < q <= own_scores.max():
        return scenario
    return replace(scenario, q=(min if floor.limits_misses else max)(scenario.q, q))
