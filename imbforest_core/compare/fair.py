"""One rule for every method's threshold: flag a row when its risk reaches the prevalence.

Methods' scores are on different scales, so each is first turned into a risk by a curve. The curve
is learnt inside the training fold, from scores of rows that the method did not learn from.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from imbforest_core import progress
from imbforest_core.data.folds import make_folds
from imbforest_core.data.rows import Rows
from imbforest_core.errors import ImbForestError
from imbforest_core.metrics.recalibration import (
    SHARE_MARGINS,
    Floats,
    Recalibration,
    fit_recalibration,
)
from imbforest_core.models.method import Method
from imbforest_core.models.methods import METHODS, shared_fits
from imbforest_core.threshold.calibrated import MAX_LEVELS, Cells
from imbforest_core.validation.predictions import Prediction, predict_events
from imbforest_core.validation.splits import Fold

INNER_FOLDS = 3
_EDGE = 1e-9
"""A threshold stays this far inside 0 to 1, where it has odds for the vote of several classes."""


@dataclass(frozen=True, eq=False)
class FairPrediction(Prediction):
    curve: Recalibration
    is_learnt: bool
    """False where the training rows were too few, and the scores are taken at their word."""
    cpu_seconds: float

    @property
    def fair_threshold(self) -> float:
        return float(np.clip(self.curve.score(self.prevalence), _EDGE, 1 - _EDGE))


def fits_needed(method: Method, has_groups: bool) -> int:
    """The work of one training fold, in fits of that size: the inner folds are smaller."""
    return 1 if _has_honest_scores(method, has_groups) else INNER_FOLDS


def predict_fairly(keys: Sequence[str], fold: Fold) -> dict[str, FairPrediction]:
    """`predict_events`, with each score's curve, for methods that share one model."""
    (key,) = shared_fits(keys)
    method, has_groups = METHODS[key], fold.train.groups is not None
    first_fit = 1 / fits_needed(method, has_groups)
    with progress.stage(0.0, 0.9 * first_fit):
        started = time.process_time()
        fitted = fold.fit(key)
        cpu_seconds = time.process_time() - started
    with progress.stage(0.9 * first_fit, first_fit):
        scores = fitted.scores(fold.X_test)
    with progress.stage(first_fit, 1.0):
        if not _has_honest_scores(method, has_groups):
            held_out = _inner_scores(key, fold)
        elif method.left_out_scores:
            held_out = method.left_out_scores(fitted.estimator)
        else:
            held_out = fitted.estimator.oob_scores_
    learnt = _learn_curve(fold.train, held_out)
    curve = learnt or _at_their_word(method, fitted.prevalence)
    return {
        each: FairPrediction(
            scores,
            METHODS[each].published_q(fitted.prevalence),
            fitted.prevalence,
            fitted.seconds,
            curve,
            learnt is not None,
            cpu_seconds,
        )
        for each in keys
    }


def _has_honest_scores(method: Method, has_groups: bool) -> bool:
    leaves_rows_out = method.out_of_bag or method.left_out_scores is not None
    return leaves_rows_out and (method.needs_groups or not has_groups)


def _inner_scores(key: str, fold: Fold) -> Floats:
    """All NaN if the events are too few for inner folds, or for the method within one."""
    y, scores = fold.train.y, np.empty(len(fold.train))
    # imbalanced-learn's samplers refuse a table with the last two.
    with suppress(ImbForestError, ValueError, RuntimeError):
        (splits,) = make_folds(y, fold.train.groups, INNER_FOLDS, 1, fold.settings.seed)
        for index, (train, test) in enumerate(splits):
            with progress.step(index, INNER_FOLDS):
                scores[test] = predict_events([key], fold.within(train, test))[key].scores
        return scores
    return np.full(len(y), np.nan)


def _learn_curve(rows: Rows, scores: Floats) -> Recalibration | None:
    y, known = rows.y, np.isfinite(scores)
    if min(y[known].sum(), (~y[known]).sum()) < INNER_FOLDS:
        return None
    cells = Cells.of(rows.take(known), scores[known], MAX_LEVELS)
    # With few trees, some rows have no out-of-bag score, and the rest another prevalence.
    return fit_recalibration(cells.levels, *cells.counts()).at_prevalence(rows.prevalence)


def _at_their_word(method: Method, prevalence: float) -> Recalibration:
    """Scores are risks as they stand or, from balanced classes, once moved to the prevalence."""
    shift = float(logit(prevalence)) if method.rebalances else 0.0
    return Recalibration(shift, 1.0, min(SHARE_MARGINS), prevalence)
