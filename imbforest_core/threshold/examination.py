"""Subgroups and rivals: the same questions of development rows, a test set and a new file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom

from imbforest_core import progress
from imbforest_core.data.rows import Rows
from imbforest_core.metrics.bootstrap import Bootstrap, Draws, Estimate, supports_a_verdict
from imbforest_core.metrics.calibration import observed_over_expected
from imbforest_core.metrics.intervals import FN, TP, UNDEFINED, Accuracy, Tally, accuracy
from imbforest_core.metrics.learning import NO_LEARNING, Learning
from imbforest_core.metrics.measures import flag_measures, ranking_measures
from imbforest_core.metrics.pooling import CHANCE, odd_ratios
from imbforest_core.metrics.recalibration import Floats
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.subgroups import Subgroups

SENSITIVITY_GAP = 0.2
"""A subgroup's events count as missed if its sensitivity is clearly lower, by at least this."""


@dataclass(frozen=True, eq=False)
class Scores:
    """One model's or column's say on each row of a cohort."""

    key: str
    label: str
    values: Floats
    """Higher for the event, and NaN where a row has none."""
    q: float | None
    """None for an existing score with no cut-off, of which only the ranking is judged."""
    learning: Learning = NO_LEARNING
    """Of held-out scores, whose models learnt from the cohort's other rows."""

    @classmethod
    def of(cls, scenario: Scenario, values: Floats) -> "Scores":
        return cls(scenario.calibrated.key, scenario.calibrated.label, values, scenario.q)


@dataclass(frozen=True)
class SubgroupFigures:
    label: str
    rows: int
    events: int
    accuracy: Accuracy
    auc: Estimate
    observed_over_expected: Estimate
    others_sensitivity: float
    is_missed: bool
    is_miscalibrated: bool = False
    """Both allow for the number of the column's subgroups."""


@dataclass(frozen=True)
class PairedRival:
    """Another score, on the rows that have both it and the model's."""

    key: str
    label: str
    rows: int
    events: int
    has_enough_events: bool
    theirs: dict[str, Estimate]
    """By measure: auc and, at a threshold, tpr, tnr and net_benefit."""
    lead: dict[str, Estimate]
    """The model's less the rival's, taken within each resample."""


@dataclass(frozen=True)
class Examination:
    subgroups: dict[str, list[SubgroupFigures]]
    """By column."""
    rivals: list[PairedRival]
    lacking: tuple[str, ...] = ()
    """Columns that were asked about, and that these rows do not have."""


def examine(
    rows: Rows,
    model: Scores,
    risks: Floats,
    threshold_risk: float,
    subgroups: Sequence[Subgroups],
    rivals: Sequence[Scores],
    seed: int,
    prevalence: float | None = None,
) -> Examination:
    """`risks` are for these rows. Predictive values and net benefit move to any `prevalence`."""
    by_column = {}
    for place, each in enumerate(subgroups):
        with progress.step(place, len(subgroups) + 1):
            found = list(_by_subgroup(rows, model, risks, each, seed, prevalence))
        odd = odd_ratios([x.observed_over_expected for x in found], learnt_from_the_others=False)
        by_column[each.column] = [
            replace(x, is_miscalibrated=index in odd and x.observed_over_expected.excludes(1))
            for index, x in enumerate(found)
        ]
    paired = (_paired(rows, model, each, threshold_risk, seed, prevalence) for each in rivals)
    return Examination(by_column, [rival for rival in paired if rival])


def _has_both_classes(rows: Rows) -> bool:
    return bool(0 < rows.y.sum() < len(rows))


def _by_subgroup(
    rows: Rows,
    model: Scores,
    risks: Floats,
    subgroups: Subgroups,
    seed: int,
    prevalence: float | None,
) -> Iterator[SubgroupFigures]:
    assert model.q is not None
    codes, flagged = np.unique(subgroups.codes), model.values >= model.q
    for code in codes:
        inside, auc = subgroups.codes == code, UNDEFINED
        # With the cohort's weights: the lost are dealt out at random, and follow no subgroup.
        part = rows.take(inside)
        if _has_both_classes(part):
            draws = ranking_measures(Bootstrap(part, seed), part.y, model.values[inside])
            auc = Estimate.from_draws(model.learning.stretched(draws["auc"]))
        tally = replace(Tally.of(part, flagged[inside]), learning=model.learning)
        others = Tally.of(rows.take(~inside), flagged[~inside])
        found, elsewhere = accuracy(tally, prevalence, rows.prevalence), others.share(TP, TP + FN)
        is_far_lower = found.sensitivity.value <= elsewhere.value - SENSITIVITY_GAP
        yield SubgroupFigures(
            subgroups.labels[code],
            len(part),
            int(part.y.sum()),
            found,
            auc,
            observed_over_expected(part, risks[inside]),
            elsewhere.value,
            is_far_lower and _chance_of_so_few(tally, others) < CHANCE / len(codes),
        )


def _chance_of_so_few(subgroup: Tally, others: Tally) -> float:
    """Fisher's exact test of the events found, on as many independent events as they are worth."""
    sizes = [round(tally.effective_size(TP, TP + FN)) for tally in (subgroup, others)]
    shares = (tally.share(TP, TP + FN).value for tally in (subgroup, others))
    found = [round(size * share) for size, share in zip(sizes, shares, strict=True)]
    return float(hypergeom.cdf(found[0], sum(sizes), sum(found), sizes[0]))


def _paired(
    rows: Rows, model: Scores, rival: Scores, risk: float, seed: int, prevalence: float | None
) -> PairedRival | None:
    known: NDArray[np.bool_] = np.isfinite(rival.values)
    if not _has_both_classes(both := rows.take(known)):
        return None
    # A score is often recorded for the sicker patients only, so the prevalence is that of all.
    bootstrap, share = Bootstrap(both, seed), prevalence or rows.prevalence

    def measured(scores: Scores) -> dict[str, Draws]:
        values = scores.values[known]
        draws = {"auc": ranking_measures(bootstrap, both.y, values)["auc"]}
        if scores.q is None:
            return draws
        rates = flag_measures(bootstrap, both.y, values >= scores.q)
        alarms = (1 - share) * (1 - rates["tnr"]) * risk / max(1 - risk, 1e-12)
        benefit = share * rates["tpr"] - alarms
        return draws | {"tpr": rates["tpr"], "tnr": rates["tnr"], "net_benefit": benefit}

    ours, theirs = (
        {
            name: each.learning.stretched(draws, is_share=name != "net_benefit")
            for name, draws in measured(each).items()
        }
        for each in (model, rival)
    )
    return PairedRival(
        rival.key,
        rival.label,
        len(both),
        int(both.y.sum()),
        supports_a_verdict(both),
        {name: Estimate.from_draws(draws) for name, draws in theirs.items()},
        {name: Estimate.of_difference(ours[name], draws) for name, draws in theirs.items()},
    )
