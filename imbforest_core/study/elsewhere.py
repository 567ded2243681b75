"""The model on patients who had no part in it: a test set, or one site at a time.

The model, its calibration and its threshold all come from other rows. These rows only judge.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from imbforest_core import progress
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.folds import site_folds
from imbforest_core.data.rows import Rows
from imbforest_core.deploy.cohorts import ColumnShift, column_shifts
from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.deploy.inputs import InputSummary
from imbforest_core.errors import DataError
from imbforest_core.metrics.recalibration import Recalibration
from imbforest_core.models.fitting import FittedMethod
from imbforest_core.study.analysis import Analysis
from imbforest_core.text import quoted
from imbforest_core.threshold.calibrated import CalibratedScores, calibrate_method
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.validation.held_out import held_out_scores


@dataclass(frozen=True, eq=False)
class OutsideScores:
    """Such rows, scored. Nothing here depends on the threshold."""

    per_row: Rows
    scores: NDArray[np.float64]
    shifts: tuple[ColumnShift, ...] = ()
    is_another_table: bool = False

    def recalibration(self, scenario: Scenario) -> Recalibration:
        """Observed events are set against the risks for the population that these rows sample.

        Rows of the development table do not sample a clinic whose prevalence was typed. Another
        table may, as when a case-control model is tested on a cohort: its events say which.
        """
        calibrated = scenario.calibrated
        curves = [calibrated.recalibration, *[scenario.recalibration] * self.is_another_table]
        rows = self.per_row
        seen = logit((rows.prevalence * len(rows) + 0.5) / (len(rows) + 1))
        return min(curves, key=lambda each: abs(logit(each.prevalence) - seen))

    def judged(self, scenario: Scenario) -> FrozenValidation:
        frozen = self.recalibration(scenario), scenario.q, scenario.calibrated.seed
        found = FrozenValidation.of(scenario.calibrated.key, self.per_row, self.scores, *frozen)
        return replace(found, shifts=self.shifts)


@dataclass(frozen=True, eq=False)
class SiteFit:
    name: str
    developed: CalibratedScores
    """Of the other sites' rows."""
    scored: OutsideScores


def score_test_set(dataset: Dataset, fitted: FittedMethod) -> OutsideScores:
    assert dataset.test is not None
    test, inputs = dataset.test, [InputSummary.of(column) for _, column in dataset.X.items()]
    shifts, is_another_table = column_shifts(inputs, test.X), dataset.held_out_by is None
    return OutsideScores(test.per_row, fitted.scores(test.X), shifts, is_another_table)


def fit_without_each_site(dataset: Dataset, analysis: Analysis) -> list[SiteFit]:
    assert dataset.sites is not None
    folds, fits = site_folds(dataset.sites, dataset.y, dataset.groups), []
    for index, (site, (train, test)) in enumerate(folds.items()):
        with progress.step(index, len(folds), f"site {index + 1} of {len(folds)}"):
            try:
                fits.append(_fit_without(site, dataset, train, test, analysis))
            except DataError as error:
                raise DataError(f"Without the site {quoted(site)}: {error}") from error
    return fits


def judge_sites(fits: Sequence[SiteFit], analysis: Analysis) -> dict[str, FrozenValidation]:
    """Each site at the threshold that the rule gives on the other sites."""
    judged = {}
    for index, fit in enumerate(fits):
        with progress.step(index, len(fits)):
            judged[fit.name] = fit.scored.judged(analysis.scenario_of(fit.developed))
    return judged


def _fit_without(
    site: str, dataset: Dataset, train: NDArray[np.intp], test: NDArray[np.intp], analysis: Analysis
) -> SiteFit:
    method, settings = analysis.method, analysis.method_settings
    X, rows = dataset.X, dataset.per_row
    with progress.stage(0.0, 0.7):
        held_out = held_out_scores(
            replace(dataset, X=X.iloc[train], per_row=replace(rows.apart(train), sites=None)),
            settings,
            method,
            analysis.validation.folds,
        )
    with progress.stage(0.7, 0.95):
        scores = held_out.whole_fit(method, settings).scores(X.iloc[test])
        scored = OutsideScores(rows.apart(test), scores)
    # Pointed back at the whole table, so that no model or copy of it is kept for each site.
    held_out = replace(held_out, dataset=dataset, rows=train[held_out.rows], fitted=None)
    with progress.stage(0.95, 1.0):
        return SiteFit(site, calibrate_method(held_out, method, settings.seed), scored)
