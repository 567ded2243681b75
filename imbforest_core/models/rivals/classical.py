"""The textbook classifiers, which do nothing about imbalance."""

import threading
import warnings
from typing import Any, Self

import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from imbforest_core.models.rivals.encoding import as_numbers
from imbforest_core.models.rivals.rival import Events, Steps, smaller_class
from imbforest_core.models.settings import ModelSettings

TUNING_FOLDS = 3
"""They ignore groups, which can affect the value chosen but not the held-out figures."""

_filters = threading.Lock()
"""`catch_warnings` swaps the whole process's filters, so two at once would leave the wrong ones."""


class _CappedNetwork(MLPClassifier):
    """The cap on iterations is part of the recipe, so reaching it is no news."""

    def fit(self, X: Any, y: Any) -> Self:
        with _filters, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return super().fit(X, y)


def nearest_neighbours(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    grid = {"n_neighbors": [k for k in range(3, 16, 2) if k <= len(y) // 2] or [1]}
    return [as_numbers(), GridSearchCV(KNeighborsClassifier(), grid, cv=_tuning_folds(settings, y))]


def support_vector_machine(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    machine = CalibratedClassifierCV(SVC(), cv=_tuning_folds(settings, y), ensemble=False)
    return [as_numbers(), machine]


def single_tree(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    tree = DecisionTreeClassifier(random_state=settings.seed)
    grid = {"max_depth": [5, 10, 15, 20, 25]}
    return [as_numbers(), GridSearchCV(tree, grid, cv=_tuning_folds(settings, y))]


def neural_network(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    network = _CappedNetwork((16,), solver="lbfgs", alpha=1.0, random_state=settings.seed)
    return [as_numbers(), network]


def _tuning_folds(settings: ModelSettings, y: Events) -> StratifiedKFold:
    folds = min(TUNING_FOLDS, smaller_class(y))
    return StratifiedKFold(folds, shuffle=True, random_state=settings.seed)
