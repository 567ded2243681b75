"""Permutation importance of O'Brien and Ishwaran (2019, section 6), with intervals."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from imbforest_core.data.rows import checked_weights
from imbforest_core.errors import DataError, SettingError
from imbforest_core.models import checks
from imbforest_core.models.bagged import Bag, BaggedClassifier
from imbforest_core.models.base import Training
from imbforest_core.models.brf import BRFClassifier
from imbforest_core.models.columns import as_table
from imbforest_core.models.rfq import RFClassifier
from imbforest_core.models.voting import scale_odds
from imbforest_core.progress import stage, step
from imbforest_core.trees.compiling import Array, kernel_ready
from imbforest_core.trees.permuting import shuffled_counts

BLOCK_TREES = 20
SUBSAMPLE_SHARE = 0.2
SUBSAMPLE_EVENTS = 10
"""A subsample grows past SUBSAMPLE_SHARE to hold this many of each class, up to half the rows."""
FEWEST_FOR_ERRORS = 6
FEWEST_FOR_INTERVALS = 20
"""Rows, or groups, of the rarer class. With 10, one interval in seven missed the truth."""


def variable_importance(
    model: Any,
    X: Any,
    y: Any,
    *,
    intervals: bool = False,
    level: float = 0.95,
    subsamples: int = 25,
) -> pd.DataFrame:
    """How much worse the out-of-bag rows are called when each column is shuffled among them.

    For RFQ this is the fall in the G-mean of blocks of 20 trees, and for BRF of single trees. For
    a plain forest (`q=0.5`) it is the rise in single trees' error rate. It says what the model
    uses, not what causes the event; correlated columns share their importance.

    Parameters
    ----------
    model : RFQClassifier or BRFClassifier
        Fitted to two classes. If it was fitted with `groups`, whole groups are left out and
        subsampled here too.
    X : array or DataFrame of shape (rows, columns)
        The data it was fitted to, in the same order.
    y : array-like of shape (rows,)
        Their labels.
    intervals : bool, default=False
        Whether to refit on stratified subsamples, for a standard error (Ishwaran and Lu,
        Statistics in Medicine, 2019). The interval is Student's, since that error is rough.
    level : float, default=0.95
        The intervals' confidence level.
    subsamples : int, default=25
        How many refits.

    Returns
    -------
    DataFrame
        A row per column, in X's order and indexed by name, with `importance` and, for intervals,
        `standard_error`, `low` and `high`. The last two are NaN with fewer than 20 events.

    Examples
    --------
    >>> from imbforest_core import RFQClassifier
    >>> X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)), columns=["a", "b", "c"])
    >>> y = X["b"] > 1.5
    >>> model = RFQClassifier(100, random_state=0).fit(X, y)
    >>> variable_importance(model, X, y)["importance"].idxmax()
    'b'
    """
    if not isinstance(model, BaggedClassifier):
        raise SettingError(
            f"Importance needs out-of-bag rows, which a {type(model).__name__} does not have. "
            "Pass a fitted RFQClassifier or BRFClassifier."
        )
    checks.check_share("level", level, whole=False)
    holds = checks.is_count(subsamples) and subsamples >= 2
    checks.require(holds, "subsamples", subsamples, "a whole number from 2")
    training = _training_data(model, X, y)
    names = pd.DataFrame(as_table(X), copy=False).columns.to_flat_index()
    with stage(0, 0.1 if intervals else 1):
        importance = bag_importance(model, model.bag_, training)
    table = pd.DataFrame({"importance": importance}, index=names.rename("column"))
    if intervals:
        with stage(0.1, 1):
            table["standard_error"] = error = standard_errors(model, training, subsamples)
        reach = error * errors_in_reach(fewest_units(training), subsamples, level)
        table["low"], table["high"] = importance - reach, importance + reach
    return table


def _training_data(model: BaggedClassifier, X: Any, y: Any) -> Training:
    values = kernel_ready(model._encode(X))
    if len(model.classes_) > 2:
        raise DataError("Importance is for two classes. Fit one class against the rest.")
    groups, weights = model.bag_.plan.sampling.groups, model.sample_weight_
    is_event = np.asarray(y).ravel() == model.pos_label_
    if weights is not None and len(weights) == len(is_event) == values.shape[1]:
        kept = weights > 0
        values, is_event, weights = kernel_ready(values[:, kept]), is_event[kept], weights[kept]
        weights = checked_weights(weights, len(weights))
    random = np.random.RandomState(int(model.bag_.seeds[0]) % 2**32)
    training = Training(values, is_event, groups if len(groups) else None, random, weights)
    if training.digest() != model.training_digest_:
        raise DataError(
            "X and y are not the data this model was fitted to. Importance uses each tree's "
            "out-of-bag rows, so pass the training data, unchanged and in the same order."
        )
    return training


def bag_importance(model: BaggedClassifier, bag: Bag, training: Training) -> Array:
    """Each column's importance in one forest of `model`'s kind, grown on `training`."""
    plain = isinstance(model, RFClassifier) or getattr(model, "q", None) == 0.5
    single_trees = plain or isinstance(model, BRFClassifier)
    batches = shuffled_counts(
        bag.forest,
        kernel_ready(training.values),
        training.is_event,
        bag.plan.sampling,
        bag.seeds,
        block=1 if single_trees else min(BLOCK_TREES, len(bag.forest)),
        threshold=float(scale_odds(np.array(bag.plan.threshold), 1 / bag.plan.odds_factor)),
        threads=model._threads,
        row_weights=training.weights,
    )
    rows, right, change = (np.concatenate(parts) for parts in zip(*batches, strict=True))
    defined = rows.any(axis=1) if plain else rows.all(axis=1)
    if not defined.any():
        raise DataError(
            "No tree left out rows of both classes, so importance is undefined. "
            "Use more trees, or data with more events."
        )
    rows, right, change = rows[defined, None], right[defined, None], change[defined]
    if plain:
        return np.asarray(-change.sum(axis=2) / rows.sum(axis=2)).mean(axis=0)
    before, after = (
        np.sqrt((hits.clip(0) / rows).prod(axis=2)) for hits in (right, right + change)
    )
    return np.asarray(before - after).mean(axis=0)


def fewest_units(training: Training) -> int:
    """How many rows, or groups if there are any, the rarer class has."""
    units = np.arange(len(training.is_event)) if training.groups is None else training.groups
    return min(len(np.unique(units[training.is_event == label])) for label in (True, False))


def errors_in_reach(events: int, subsamples: float = np.inf, level: float = 0.95) -> float:
    """How many standard errors an interval reaches either way; NaN if the events are too few.

    The error has the luck of the subsamples and that of the events. Importances have heavier tails
    than a normal figure, so each counts for half a degree of freedom.
    """
    if events < FEWEST_FOR_INTERVALS:
        return np.nan
    return float(stdtrit(1 / (2 / (subsamples - 1) + 2 / events), (1 + level) / 2))


def standard_errors(model: BaggedClassifier, training: Training, subsamples: int) -> Array:
    """The spread of importances over refits on b of the N rows, its variance scaled by b/(N − b).

    Subsamples this large overlap, so the b/N of small ones would understate it.
    """
    rows = len(training.is_event)
    units = np.arange(rows) if training.groups is None else training.groups
    has_event = np.bincount(units, weights=training.is_event) > 0
    strata = [np.flatnonzero(has_event), np.flatnonzero(~has_event)]
    fewest = fewest_units(training)
    if fewest < FEWEST_FOR_ERRORS:
        raise DataError(
            f"The error of an importance needs {FEWEST_FOR_ERRORS} or more "
            f"{'rows' if training.groups is None else 'groups'} of each class, and the rarer has "
            f"{fewest}. Use data with more {'events' if training.groups is None else 'groups'}."
        )
    share = min(0.5, max(SUBSAMPLE_SHARE, SUBSAMPLE_EVENTS / fewest))
    draws = []
    for number in range(subsamples):
        chosen = [training.random.permutation(s)[: round(share * len(s))] for s in strata]
        part = training.take(np.isin(units, np.concatenate(chosen)))
        with step(2 * number, 2 * subsamples):
            bag = model._grow_bag(part)
        with step(2 * number + 1, 2 * subsamples):
            draws.append(bag_importance(model, bag, part))
    return np.asarray(np.sqrt(share / (1 - share) * np.var(draws, axis=0, ddof=1)))
