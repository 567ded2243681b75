"""Fit methods on training rows and score other rows. The test rows' outcome never comes here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core import progress
from imbforest_core.errors import DataError
from imbforest_core.limits import MAX_CLASSES
from imbforest_core.metrics.intervals import with_prevalence
from imbforest_core.models.methods import METHODS, shared_fits
from imbforest_core.models.voting import count_votes
from imbforest_core.validation.splits import Fold


@dataclass(frozen=True, eq=False)
class Prediction:
    """One fitted method's scores for the test rows."""

    scores: NDArray[np.float64]
    threshold: float
    """The method's own, learnt from the training rows."""
    prevalence: float
    """Of the training rows."""
    seconds: float
    """Spent on the fit."""

    def at_prevalence(self, prevalence: float) -> NDArray[np.float64]:
        """The scores, moved so that `prevalence` flags the rows that the training rows' did.

        Folds differ a little in prevalence. This lets one q stand for all their thresholds.
        """
        moved = with_prevalence(self.scores, self.prevalence, prevalence)
        below = np.minimum(moved, np.nextafter(prevalence, 0))
        return np.where(self.scores >= self.prevalence, np.maximum(moved, prevalence), below)

    def flagged(self) -> NDArray[np.bool_]:
        return self.scores >= self.threshold


@dataclass(frozen=True, eq=False)
class ClassPrediction:
    """One method's models of each pair of classes, ready to vote on the test rows."""

    classes: NDArray
    pairs: dict[tuple[int, int], Prediction]
    """By the positions in `classes` of the pair's event and of its other class."""

    @property
    def seconds(self) -> float:
        return sum(prediction.seconds for prediction in self.pairs.values())

    def labels(self) -> NDArray:
        ballots = [
            (event, other, prediction.scores, prediction.threshold)
            for (event, other), prediction in self.pairs.items()
        ]
        return self.classes[count_votes(ballots, len(self.classes))[1]]


def predict_events(keys: Sequence[str], fold: Fold) -> dict[str, Prediction]:
    """Each method's prediction, by key. Methods that share a model (RFQ and RF) share its fit."""
    fits = shared_fits(keys)
    predictions = {}
    for index, (fit_key, served) in enumerate(fits.items()):
        with progress.step(index, len(fits)):
            with progress.stage(0.0, 0.9):
                fitted = fold.fit(fit_key)
            with progress.stage(0.9, 1.0):
                scores = fitted.scores(fold.X_test)
        for key in served:
            threshold = METHODS[key].published_q(fitted.prevalence)
            predictions[key] = Prediction(scores, threshold, fitted.prevalence, fitted.seconds)
    return {key: predictions[key] for key in keys}


def predict_classes(
    keys: Sequence[str],
    fold: Fold,
    predict_pair: Callable[..., Mapping[str, Prediction]] = predict_events,
) -> dict[str, ClassPrediction]:
    """Like `predict_events` for more than two classes: a model for each pair, then a vote."""
    places, classes = pd.factorize(np.asarray(fold.train.y))
    _check_classes(keys, len(classes))
    pairs = list(combinations(np.argsort(np.bincount(places), kind="stable").tolist(), 2))
    by_pair = {}
    for index, (event, other) in enumerate(pairs):
        rows = np.flatnonzero((places == event) | (places == other))
        train = replace(fold.train.take(rows), y=places[rows] == event)
        with progress.step(index, len(pairs)):
            pair = replace(fold, X_train=fold.X_train.iloc[rows], train=train)
            by_pair[event, other] = predict_pair(keys, pair)
    return {
        key: ClassPrediction(classes, {pair: found[key] for pair, found in by_pair.items()})
        for key in keys
    }


def _check_classes(keys: Sequence[str], classes: int) -> None:
    remedy = "Set one class against the rest."
    if classes > MAX_CLASSES:
        raise DataError(f"There are {classes:,} classes, and the limit is {MAX_CLASSES}. {remedy}")
    for key in keys:
        if classes > 2 and not METHODS[key].multiclass:
            raise DataError(
                f"{METHODS[key].label} is a two-class method, and the outcome has {classes} "
                f"classes. {remedy}"
            )
