"""Methods side by side: what `imbforest compare` and the Compare page do."""

from collections.abc import Iterable
from typing import Any, Literal

import pandas as pd

from imbforest_core.api.arguments import AUTO
from imbforest_core.api.study import THRESHOLDS, Study
from imbforest_core.validation.splits import FoldPlan


def compare_methods(
    X: Any,
    y: Any = None,
    methods: str | Iterable[str] | None = None,
    *,
    folds: int = FoldPlan.folds,
    groups: Any = None,
    random_state: int = 0,
    pos_label: Any = None,
    repeats: int = FoldPlan.repeats,
    thresholds: Literal["fair", "published"] = "fair",
    n_estimators: int | None = None,
    max_features: float | str | None = None,
    min_samples_leaf: int = 1,
    criterion: str = "gini",
    majority_ratio: float | str | None = AUTO,
    size_limits: bool = True,
    splines: str | Iterable[str] = (),
    max_items: int = 8,
) -> pd.DataFrame:
    """Cross-validate several methods on the same folds, with 95% intervals.

    Parameters
    ----------
    X, y, groups, pos_label, random_state
        As for `fit_model`. If `StudyData` has sites, they take the place of folds.
    methods : str or list of str, optional
        The methods' keys, or "all". By default "rfq", "brf", "ete", "blend", "logistic",
        "logistic-splines" and "ridge".
    folds : int, default=5
    repeats : int, default=1
        How many times the folds are dealt. The results are averaged.
    thresholds : {"fair", "published"}, default="fair"
        Where the methods flag, for `g_mean` and the rates. "fair" sets them all by one rule, inside
        each training fold, so that what differs is the model. "published" is each paper's own
        threshold, which is 0.5 for most.
    n_estimators, max_features, min_samples_leaf, criterion, majority_ratio
        As for `fit_model`. Each method heeds those that apply to it.
    size_limits : bool, default=True
        Leave out the methods that would be very slow on a table of this size.
    max_items : int, default=8
        Of the method "points".
    splines : str or list of str, optional
        Numeric predictors to which logistic regression fits a curve.

    Returns
    -------
    DataFrame
        A row for each method, indexed by its key. `auc`, `average_precision`, `brier_skill` and
        `net_benefit` need no threshold. `g_mean`, `tpr` (sensitivity), `tnr` (specificity),
        `precision` and `error_rate` are at `threshold`; `fair_g_mean` and `published_g_mean` give
        the G-mean at each kind. Every measure has its interval, as in `auc_low` and `auc_high`.
        A method that could not run has NaN and an `error`, and is warned of.

        Overlapping intervals do not show that two methods are alike, since both were scored on
        the same rows. `attrs["verdict"]` says in words what their paired differences show, and
        `attrs["measured_on"]` which rows were scored.

        A test set plays no part in these. Its figures stand beside them, as in `test_auc` and
        `test_g_mean`, and `attrs["test_measured_on"]` names its rows.

    Examples
    --------
    >>> from imbforest_core import read_sample
    >>> table = compare_methods(read_sample("yeast"), "site", ["rfq", "rf"], n_estimators=50)
    >>> table["published_g_mean"].idxmax()
    'rfq'
    """
    THRESHOLDS.read("thresholds", thresholds)
    study = Study(
        X,
        y,
        methods=methods,
        folds=folds,
        groups=groups,
        random_state=random_state,
        pos_label=pos_label,
        repeats=repeats,
        n_estimators=n_estimators,
        max_features=max_features,
        min_samples_leaf=min_samples_leaf,
        criterion=criterion,
        majority_ratio=majority_ratio,
        size_limits=size_limits,
        splines=splines,
        max_items=max_items,
    )
    return study.compare(thresholds)
