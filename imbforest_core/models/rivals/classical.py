"""The textbook classifiers, which do nothing about imbalance."""

import threading
import warnings
from typing import Any, Self

import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from imbforest_core.models.rivals.encoding import as_numbers
from imbforest_core.models.rivals.rival import Events, Steps
from imbforest_core.models.settings import ModelSettings

_filters = threading.Lock()
"""`catch_warnings` swaps the whole process's filters, so two at once would leave the wrong ones."""


class _CappedNetwork(MLPClassifier):
    """The cap on iterations is part of the recipe, so reaching it is no news."""

    def fit(self, X: Any, y: Any) -> Self:
        with _filters, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return super().fit(X, y)


def nearest_neighbours(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    grid = {"n_neighbors": [k for k in range(3, 16, 2) if k <= len(y) // 2] or [1]}
    return [as_numbers(), GridSearchCV(KNeighborsClassifier(), grid)]


def support_vector_machine(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    return [as_numbers(), CalibratedClassifierCV(SVC(), ensemble=False)]


def single_tree(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    tree = DecisionTreeClassifier(random_state=settings.seed)
    grid = {"max_depth": [5, 10, 15, 20, 25]}
    return [as_numbers(), GridSearchCV(tree, grid)]


def neural_network(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    network = _CappedNetwork((16,), solver="lbfgs", alpha=1.0, random_state=settings.seed)
    return [as_numbers(), network]
