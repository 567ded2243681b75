"""Fit methods on training rows and score other rows. The test rows' outcome never comes here."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import has_fit_parameter

from imbforest_core import progress
from imbforest_core.models.methods import METHODS, shared_fits
from imbforest_core.models.settings import ModelSettings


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

    def flagged(self, at_prevalence: bool = False) -> NDArray[np.bool_]:
        return self.scores >= (self.prevalence if at_prevalence else self.threshold)


def fit_model(model: Any, X: pd.DataFrame, y: NDArray, groups: NDArray | None = None) -> Any:
    """Fit `model`, with the groups if it has a use for them."""
    if groups is not None and has_fit_parameter(model, "groups"):
        return model.fit(X, y, groups=groups)
    return model.fit(X, y)


def predict_events(
    keys: Sequence[str],
    settings: ModelSettings,
    X_train: pd.DataFrame,
    y_train: NDArray[np.bool_],
    X_test: pd.DataFrame,
    groups: NDArray | None = None,
) -> dict[str, Prediction]:
    """Each method's prediction, by key. Methods that share a model (RFQ and RF) share its fit."""
    fits = shared_fits(keys)
    prevalence = float(y_train.mean())
    predictions = {}
    for index, (fitted, served) in enumerate(fits.items()):
        model = METHODS[fitted].build(settings)
        with progress.step(index, len(fits)):
            started = time.perf_counter()
            with progress.stage(0.0, 0.9):
                fit_model(model, X_train, y_train, groups)
            seconds = time.perf_counter() - started
            with progress.stage(0.9, 1.0):
                scores = model.event_scores(X_test)
        for key in served:
            threshold = float(model.threshold_) if key == fitted else 0.5
            predictions[key] = Prediction(scores, threshold, prevalence, seconds)
    return {key: predictions[key] for key in keys}
