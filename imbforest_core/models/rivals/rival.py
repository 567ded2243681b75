"""A recipe's pipeline behind the forests' interface."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from imblearn.pipeline import make_pipeline
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, is_regressor
from sklearn.utils.validation import has_fit_parameter

from imbforest_core import progress
from imbforest_core.blas import one_library_thread
from imbforest_core.data.folds import Split, folds_within_reach, make_folds
from imbforest_core.errors import DataError
from imbforest_core.models.settings import ModelSettings

Events = NDArray[np.bool_]
Floats = NDArray[np.float64]
Steps = list[Any]

TUNING_FOLDS = 3


class Rival(ClassifierMixin, BaseEstimator):
    """Gives `event_scores` from 0 to 1, and flags from 0.5."""

    def __init__(
        self,
        recipe: Callable[[ModelSettings, pd.DataFrame, Events], Steps],
        settings: ModelSettings,
    ) -> None:
        self.recipe = recipe
        self.settings = settings

    @one_library_thread()
    def fit(self, X: pd.DataFrame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        table, events = _plain_table(X), np.asarray(y, dtype=bool)
        self.pipeline_ = make_pipeline(*self.recipe(self.settings, table, events))
        if hasattr(last := self.pipeline_[-1], "cv"):
            last.cv = _tuning_folds(events, groups, self.settings.seed)
        self.pipeline_.fit(table, events.astype(int), **_monitoring(self.pipeline_))
        self.classes_ = np.array([False, True])
        self.threshold_ = 0.5
        return self

    def event_scores(self, X: pd.DataFrame) -> Floats:
        if is_regressor(self.pipeline_):
            return self.pipeline_.predict(_plain_table(X)).clip(0, 1)
        return self.pipeline_.predict_proba(_plain_table(X))[:, 1]

    def predict(self, X: pd.DataFrame) -> Events:
        return self.event_scores(X) >= self.threshold_


class RareClassLearner(ClassifierMixin, BaseEstimator):
    """The last step of a recipe whose paper is written for a minority class and a majority.

    The event is nearly always the minority. Where it is not, the two change places here.
    """

    def fit(self, X: Floats, y: NDArray[np.int64]) -> Self:
        self.classes_ = np.array([0, 1])
        self.rare_class_ = int(np.mean(y) <= 0.5)
        self._learn(np.asarray(X, dtype=float), np.asarray(y) == self.rare_class_)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        scores = self._rare_scores(np.asarray(X, dtype=float)).clip(0, 1)
        return np.column_stack([1 - scores, scores] if self.rare_class_ else [scores, 1 - scores])

    def _learn(self, X: Floats, rare: Events) -> None:
        raise NotImplementedError

    def _rare_scores(self, X: Floats) -> Floats:
        raise NotImplementedError


def smaller_class(y: Events) -> int:
    """Its size, for a method that needs two rows of it."""
    count = int(min(y.sum(), (~y).sum()))
    if count < 2:
        raise DataError(
            f"It needs 2 training rows of each class, and one class has {count}. Add more events."
        )
    return count


def at_most(trees: int, settings: ModelSettings) -> int:
    """For a method of a few dear trees, which a setting meant for forests may only lower."""
    return min(trees, settings.trees or trees)


def _tuning_folds(y: Events, groups: ArrayLike | None, seed: int) -> list[Split]:
    codes = None if groups is None else np.asarray(groups)
    return make_folds(y, codes, folds_within_reach(y, codes, TUNING_FOLDS), seed=seed)[0]


def _monitoring(pipeline: Any) -> dict[str, Any]:
    """Of scikit-learn's estimators, only gradient boosting has a way to report and to cancel."""
    name, last = pipeline.steps[-1]
    if not has_fit_parameter(last, "monitor"):
        return {}
    return {f"{name}__monitor": lambda done, *_: progress.report(done / last.n_estimators)}


def _plain_table(X: pd.DataFrame) -> pd.DataFrame:
    """Columns named by position: scikit-learn builds names of its own from them."""
    table = pd.DataFrame(X)
    return table.set_axis([f"x{index}" for index in range(table.shape[1])], axis="columns")
