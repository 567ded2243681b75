"""How much a threshold flatters the rows that chose it."""

import numpy as np

from imbforest_core.metrics.recalibration import Floats
from imbforest_core.threshold.calibrated import CalibratedScores, CountsByLevel
from imbforest_core.threshold.choosing import choose
from imbforest_core.threshold.promise import Worth
from imbforest_core.threshold.rules import Rule


def choose_again(
    rule: Rule,
    calibrated: CalibratedScores,
    prevalence: float,
    worth: Worth | None,
    events: Floats,
    others: Floats,
) -> float:
    """The threshold of a concrete `rule`, for other counts in the `cells` of the same scores."""
    curve, levels = calibrated.recalibration, calibrated.cells.levels
    if rule.kind == "risk":
        curve = curve.refitted(levels, events, others)
    return choose(rule, CountsByLevel.of_counts(levels, events, others), curve, prevalence, worth)


def tuning_luck(
    rule: Rule, calibrated: CalibratedScores, prevalence: float, worth: Worth | None
) -> Floats:
    """By how much sensitivity and specificity are higher on the rows that choose than on others.

    Each fold of rows, or of whole groups, is left out in turn. The rest are taken to be worth as
    much as all the rows, so that a promise is as strict as the one that is being judged.
    """
    levels, whole = calibrated.cells.levels, np.array(calibrated.cells.counts())
    right, sizes = np.zeros((2, 2)), np.zeros((2, 2))
    for left_out in calibrated.fold_counts:
        # Weights leave a rounding error where a level has been emptied.
        rest = np.where(whole - left_out > 1e-9 * whole, whole - left_out, 0)
        if not rest.sum(axis=1).all():
            continue
        flagged = levels >= choose_again(rule, calibrated, prevalence, worth, *rest)
        parts = np.array([rest, left_out])
        right += (parts * [flagged, ~flagged]).sum(axis=2)
        sizes += parts.sum(axis=2)
    choosing, judging = right / np.where(sizes > 0, sizes, np.nan)
    # Luck goes inversely with the rows that choose, and a fold's were fewer than all.
    fewer = sizes[0] / sizes.sum(axis=0).clip(1e-300)
    return (fewer * np.nan_to_num(choosing - judging)).clip(0).round(12)
