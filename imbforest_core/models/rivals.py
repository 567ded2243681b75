"""The methods that the forests are compared with, assembled from other libraries' parts.

A recipe turns settings and the training rows into the steps of a pipeline. The rows tell it only
which columns are categories and how many events there are to take neighbours or inner folds from.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from imblearn import FunctionSampler
from imblearn.ensemble import RUSBoostClassifier
from imblearn.over_sampling import ADASYN, SMOTE, SMOTEN, SMOTENC, RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import OneSidedSelection, RandomUnderSampler
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import has_fit_parameter

from imbforest_core import progress
from imbforest_core.errors import DataError
from imbforest_core.models.methods import METHODS, RIVAL_TREES
from imbforest_core.models.settings import ModelSettings
from imbforest_core.models.spline_boost import BoostedSplines

Events = NDArray[np.bool_]
Steps = list[Any]

MAX_ONE_HOT_LEVELS = 50
INNER_FOLDS = 3
SMOTE_NEIGHBOURS = 5


class Rival(ClassifierMixin, BaseEstimator):
    """A recipe's pipeline behind the forests' interface: `event_scores`, flagged from 0.5."""

    def __init__(
        self,
        recipe: Callable[[ModelSettings, pd.DataFrame, Events], Steps],
        settings: ModelSettings,
    ) -> None:
        self.recipe = recipe
        self.settings = settings

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        table, events = _plain_table(X), np.asarray(y, dtype=bool)
        self.pipeline_ = make_pipeline(*self.recipe(self.settings, table, events))
        # The cap on iterations is part of a recipe, so reaching it is no news.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.pipeline_.fit(table, events.astype(int), **_monitoring(self.pipeline_))
        self.classes_ = np.array([False, True])
        self.threshold_ = 0.5
        return self

    def event_scores(self, X: pd.DataFrame) -> NDArray[np.float64]:
        if is_regressor(self.pipeline_):
            return self.pipeline_.predict(_plain_table(X)).clip(0, 1)
        return self.pipeline_.predict_proba(_plain_table(X))[:, 1]

    def predict(self, X: pd.DataFrame) -> Events:
        return self.event_scores(X) >= self.threshold_


def smote_forest(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    options = {"k_neighbors": _neighbours(y), "random_state": settings.seed}
    numeric = X.select_dtypes("number").shape[1]
    coded = list(range(numeric, X.shape[1]))
    if not coded:
        sampler = SMOTE(**options)
    else:
        sampler = SMOTENC(coded, **options) if numeric else SMOTEN(**options)
    codes = OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2
    )
    return [_as_numbers(codes), sampler, _with_categories(coded), _plain_forest(settings)]


def adasyn_forest(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    sampler = ADASYN(n_neighbors=_neighbours(y), random_state=settings.seed)
    return [_as_numbers(), sampler, _plain_forest(settings)]


def over_sampled_forest(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    return [_rows_chosen_by(RandomOverSampler(random_state=settings.seed)), _plain_forest(settings)]


def under_sampled_forest(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    sampler = RandomUnderSampler(random_state=settings.seed)
    return [_rows_chosen_by(sampler), _plain_forest(settings)]


def one_sided_forest(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    return [_rows_chosen_by(OneSidedSelection(random_state=settings.seed)), _plain_forest(settings)]


def class_weighted_forest(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    forest = RandomForestClassifier(
        settings.trees or RIVAL_TREES,
        max_features=settings.max_features or 1 / 3,
        min_samples_leaf=settings.min_samples_leaf,
        class_weight="balanced",
        random_state=settings.seed,
    )
    return [_as_numbers(), forest]


def rusboost(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    booster = RUSBoostClassifier(
        DecisionTreeClassifier(max_depth=3),
        n_estimators=settings.trees or 200,
        learning_rate=0.1,
        random_state=settings.seed,
    )
    return [_as_numbers(), booster]


def boosted_trees(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    return [_as_numbers(), GradientBoostingClassifier(**_boosting(settings))]


def huber_boosted_trees(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    # Residuals beyond the `alpha` quantile count as outliers. At the usual 0.9 that would be every
    # rare event, and nothing would be learnt.
    alpha = 1 - min(y.mean(), 1 - y.mean()) / 2
    booster = GradientBoostingRegressor(loss="huber", alpha=alpha, **_boosting(settings))
    return [_as_numbers(), booster]


def boosted_splines(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    return [_as_numbers(), BoostedSplines(settings.trees or RIVAL_TREES)]


def nearest_neighbours(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    grid = {"n_neighbors": [k for k in range(3, 16, 2) if k <= len(y) // 2] or [1]}
    return [_as_numbers(), GridSearchCV(KNeighborsClassifier(), grid, cv=_inner_folds(settings, y))]


def support_vector_machine(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    machine = CalibratedClassifierCV(SVC(), cv=_inner_folds(settings, y), ensemble=False)
    return [_as_numbers(), machine]


def single_tree(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    tree = DecisionTreeClassifier(random_state=settings.seed)
    grid = {"max_depth": [5, 10, 15, 20, 25]}
    return [_as_numbers(), GridSearchCV(tree, grid, cv=_inner_folds(settings, y))]


def neural_network(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    network = MLPClassifier((16,), solver="lbfgs", alpha=1.0, random_state=settings.seed)
    return [_as_numbers(), network]


def logistic_regression(settings: ModelSettings, X: pd.DataFrame, y: Events) -> Steps:
    return [_as_numbers(), LogisticRegression(max_iter=1000)]


def _monitoring(pipeline: Any) -> dict[str, Any]:
    """Gradient boosting is the slowest, and the only one to offer a way to report and to cancel."""
    name, last = pipeline.steps[-1]
    if not has_fit_parameter(last, "monitor"):
        return {}
    return {f"{name}__monitor": lambda done, *_: progress.report(done / last.n_estimators)}


def _plain_table(X: pd.DataFrame) -> pd.DataFrame:
    """Columns named by position: scikit-learn builds names of its own from them."""
    table = pd.DataFrame(X)
    return table.set_axis([f"x{index}" for index in range(table.shape[1])], axis="columns")


def _as_numbers(categories: Any = None) -> Any:
    """Standardised numbers (missing is the median), then categories (missing is one of them)."""
    numbers = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    one_hot = OneHotEncoder(
        handle_unknown="ignore", max_categories=MAX_ONE_HOT_LEVELS, sparse_output=False
    )
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (categories or one_hot, make_column_selector(dtype_exclude="number")),
    )


def _with_categories(columns: list[int]) -> Any:
    return FunctionTransformer(_mark_categories, kw_args={"columns": columns})


def _mark_categories(X: NDArray[np.float64], columns: list[int]) -> pd.DataFrame:
    return pd.DataFrame(X, dtype=float).astype(dict.fromkeys(columns, str))


def _rows_chosen_by(sampler: Any) -> FunctionSampler:
    """Let `sampler` choose among rows as numbers, and hand the forest those rows as they were."""
    return FunctionSampler(func=_choose_rows, kw_args={"sampler": sampler}, validate=False)


def _choose_rows(X: pd.DataFrame, y: NDArray, sampler: Any) -> tuple[pd.DataFrame, NDArray]:
    sampler.fit_resample(_as_numbers().fit_transform(X), y)
    return X.iloc[sampler.sample_indices_], y[sampler.sample_indices_]


def _plain_forest(settings: ModelSettings) -> Any:
    return METHODS["rf"].build(replace(settings, majority_ratio=None)).set_params(pos_label=1)


def _boosting(settings: ModelSettings) -> dict[str, Any]:
    return {
        "n_estimators": settings.trees or RIVAL_TREES,
        "learning_rate": 0.1,
        "max_leaf_nodes": 4,
        "subsample": 0.5,
        "random_state": settings.seed,
    }


def _smaller_class(y: Events) -> int:
    count = int(min(y.sum(), (~y).sum()))
    if count < 2:
        raise DataError(
            f"It needs 2 training rows of each class, and one class has {count}. Add more events."
        )
    return count


def _neighbours(y: Events) -> int:
    return min(SMOTE_NEIGHBOURS, _smaller_class(y) - 1)


def _inner_folds(settings: ModelSettings, y: Events) -> StratifiedKFold:
    folds = min(INNER_FOLDS, _smaller_class(y))
    return StratifiedKFold(folds, shuffle=True, random_state=settings.seed)
