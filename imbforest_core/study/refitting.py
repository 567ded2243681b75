"""The whole recipe again on resamples of the patients (Riley and Collins, 2023)."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from imbforest_core import progress
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.rows import Rows
from imbforest_core.deploy.model import frozen_scorer
from imbforest_core.deploy.refits import FEWEST_EVENTS, FEWEST_TREES, Refit
from imbforest_core.errors import DataError
from imbforest_core.limits import MAX_SEED
from imbforest_core.metrics.recalibration import Floats
from imbforest_core.models.fitting import fit_method
from imbforest_core.models.frozen import FrozenScorer
from imbforest_core.models.linear.frozen import FrozenLogistic
from imbforest_core.models.methods import METHODS
from imbforest_core.study.analysis import Analysis
from imbforest_core.threshold.calibrated import CalibratedScores, calibrate_method
from imbforest_core.threshold.choosing import threshold_for
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.instability import Instability
from imbforest_core.validation.held_out import HeldOutScores, held_out_scores, uses_out_of_bag

REFITS = 20
TREE_SHARE = 10
"""A refit has one in so many of the trees. With half of the patients, all of the refits together
are then under twice the model's size."""
MOST_CELLS = 1_000_000
"""Past this, the refits wait to be asked for."""
MOST_ROWS = 4000
"""Those on which the refits are set beside each other."""


@dataclass(frozen=True, eq=False)
class Resampled:
    """One refit, as far as it does not depend on the threshold."""

    scorer: FrozenScorer
    calibrated: CalibratedScores
    scores: Floats
    """Of the `probes`. A patient who was drawn has NaN, since a forest remembers them."""

    def at(self, scenario: Scenario) -> Refit:
        """With the threshold that the scenario's rule gives on this resample."""
        prevalence = scenario.clinic_prevalence or self.calibrated.prevalence
        q = threshold_for(scenario.rule, self.calibrated, prevalence, scenario.worth)
        return Refit(self.scorer, self.calibrated.recalibration.at_prevalence(prevalence), q)


def why_no_refits(dataset: Dataset, analysis: Analysis) -> str:
    """Empty if there can be some."""
    method, trees = METHODS[analysis.method], analysis.method_settings.trees
    units = _units(dataset)
    if not method.savable:
        return f"{method.label} is not refitted, since it cannot be saved."
    if trees is not None and trees < FEWEST_TREES:
        return f"Refits need a model of at least {FEWEST_TREES} trees, and this has {trees:,}."
    if min(len(np.unique(units[side])) for side in (dataset.y, ~dataset.y)) < FEWEST_EVENTS:
        return f"Refits need at least {FEWEST_EVENTS} patients with the event, and as many without."
    return ""


def wants_refits(dataset: Dataset, analysis: Analysis) -> bool:
    return {"yes": True, "no": False, "auto": dataset.X.size <= MOST_CELLS}[analysis.refits]


def resample(held_out: HeldOutScores, analysis: Analysis) -> list[Resampled]:
    """REFITS of them, or none if most resamples cannot be fitted."""
    dataset, found = held_out.dataset, list[Resampled]()
    random, units = np.random.default_rng([analysis.settings.seed, REFITS]), _units(dataset)
    probed, count = held_out.rows[probes(held_out)], int(units.max()) + 1
    settings, is_plain = analysis.method_settings, METHODS[analysis.method].is_plain
    if trees := getattr(METHODS[analysis.method].build(settings), "n_estimators", None):
        settings = replace(settings, trees=trees // TREE_SHARE)
    for _ in range(2 * REFITS):
        times = _times_drawn(count, is_plain, random)[units]
        own = replace(analysis, settings=replace(settings, seed=int(random.integers(MAX_SEED))))
        done = len(found)
        with progress.step(done, REFITS), suppress(DataError):
            scorer, calibrated = _refit(dataset, times, own)
            with progress.stage(0.95, 1):
                scores = scorer.event_scores(dataset.X.iloc[probed])
            found.append(Resampled(scorer, calibrated, np.where(times[probed], np.nan, scores)))
        if len(found) == REFITS:
            return found
    return []


def probes(held_out: HeldOutScores) -> NDArray[np.intp]:
    """Places among the held-out rows, spread evenly from the lowest score to the highest."""
    return np.argsort(held_out.scores, kind="stable")[:: -(-len(held_out.y) // MOST_ROWS)]


def instability(
    scenario: Scenario, resampled: Sequence[Resampled], refits: Sequence[Refit]
) -> Instability:
    held_out = scenario.calibrated.held_out
    places, scores = probes(held_out), np.array([each.scores for each in resampled])
    risks = [refit.recalibration.risk(row) for refit, row in zip(refits, scores, strict=True)]
    return Instability.of(
        scenario.recalibration.risk(held_out.scores[places]),
        np.array(risks),
        scores >= np.array([[refit.q] for refit in refits]),
        _weights(scenario)[places],
    )


def _weights(scenario: Scenario) -> Floats:
    """Of the held-out rows, as patients of the clinic."""
    rows, prevalence = scenario.calibrated.held_out.per_row, scenario.prevalence
    factors = prevalence / rows.prevalence, (1 - prevalence) / (1 - rows.prevalence)
    return rows.each_weight * np.where(rows.y, *factors)


def _units(dataset: Dataset) -> NDArray[np.int64]:
    return np.arange(dataset.rows) if dataset.groups is None else dataset.groups


def _times_drawn(count: int, is_plain: bool, random: np.random.Generator) -> NDArray[np.intp]:
    """A bootstrap sample for a plain model, and a random half of the patients for a forest.

    Either varies as much as fresh samples would (Shao and Wu, 1989), but the bootstrap owes two
    fifths of that to its copies, which hardly move trees that are grown to single patients.
    """
    drawn = random.integers(count, size=count) if is_plain else random.permutation(count)[::2]
    return np.bincount(drawn, minlength=count)


def _drawn(dataset: Dataset, times: NDArray[np.intp]) -> tuple[NDArray[np.intp], Rows]:
    """A resample's places in the table, and its rows.

    A patient's copies are one heavier row, or else one group. Apart, they would score each other
    and flatter the calibration.
    """
    rows = dataset.per_row
    if rows.groups is None and rows.follow_up is None:
        places = np.flatnonzero(times)
        return places, rows.apart(places).weighted((rows.each_weight * times)[places])
    places = np.arange(len(rows)).repeat(times)
    groups = _units(dataset) if times.max() > 1 else rows.groups
    return places, replace(rows, groups=groups).apart(places)


def _refit(
    dataset: Dataset, times: NDArray[np.intp], analysis: Analysis
) -> tuple[FrozenScorer, CalibratedScores]:
    method, settings = analysis.method, analysis.method_settings
    places, rows = _drawn(dataset, times)
    X = dataset.X.iloc[places]
    with progress.stage(0, 0.9):
        if uses_out_of_bag(dataset, method):
            fitted = fit_method(method, settings, X, rows, read_out_of_bag=True)
            scores = fitted.estimator.oob_scores_
            held_out = HeldOutScores(rows, scores, "", rows.prevalence, dataset, places)
            held_out = held_out.take(np.isfinite(scores))
        else:
            with progress.stage(0, 0.8):
                sample = replace(dataset, X=X, per_row=rows)
                held_out = held_out_scores(sample, settings, method, analysis.validation.folds)
            with progress.stage(0.8, 1):
                fitted = held_out.whole_fit(method, settings)
            # Pointed back at the whole table, so that no copy of it is kept for each refit.
            held_out = replace(held_out, dataset=dataset, rows=places[held_out.rows])
    scorer = frozen_scorer(fitted)
    calibrated = calibrate_method(held_out, method, settings.seed, is_judged=False)
    return scorer.rounded() if isinstance(scorer, FrozenLogistic) else scorer, calibrated
