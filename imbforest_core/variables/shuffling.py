"""Importance for any method: the fall in AUC when a column is shuffled among held-out rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata

from imbforest_core import progress
from imbforest_core.data.rows import Rows
from imbforest_core.errors import DataError
from imbforest_core.metrics.measures import beats_chance
from imbforest_core.models.fitting import FittedMethod
from imbforest_core.models.methods import DEFAULT_METHOD
from imbforest_core.validation.splits import Fold, Splits

MEASURE = "Fall in AUC when shuffled"

# These bound the cost, whatever the table's shape.
MOST_EVENTS = 1000
OTHERS_PER_EVENT = 10
MOST_COLUMNS = 150
MOST_CELLS = 100_000_000
"""Scored in one fold."""
ROWS_PER_COLUMN = 1500
"""A fold with fewer rows than this shuffles each column again, up to MOST_SHUFFLES times."""
MOST_SHUFFLES = 5
BATCH_CELLS = 2_000_000
SHORTLIST_TREES = 100


class _Shuffled(NamedTuple):
    rows: NDArray[np.intp]
    scores: NDArray[np.float64]
    by_column: dict[int, NDArray[np.float64]]
    """The scores after each shuffle of that column, as (shuffles, rows)."""


def shuffled_importance(splits: Splits, method: str) -> pd.DataFrame:
    """`importance`, `standard_error` and `model_beats_chance`. The error holds the models fixed.

    Each fold's AUC is taken on its own, and the folds are weighted by their events. The error is
    that of DeLong et al. (1988), with each group's rows summed first (Obuchowski, 1997).
    """
    truth, X = splits.truth, splits.scored.X
    y, groups = truth.y, truth.groups
    judged = rows_to_judge(y, splits.settings.seed)
    (folds,) = splits.run(partial(_shuffle_fold, method, judged), "Shuffling each column")
    folds = [fold for fold in folds if 0 < y[fold.rows].sum() < len(fold.rows)]
    if not folds:
        raise DataError(
            "No held-out part has rows of both classes, so importance is undefined. "
            "Use data with more events."
        )
    rows = np.concatenate([fold.rows for fold in folds])
    units = np.unique(rows if groups is None else groups[rows], return_inverse=True)[1]
    groupings = [units] if truth.site_codes is None else [units, truth.site_codes[rows]]
    found = np.zeros((X.shape[1], 2))
    for column in {column for fold in folds for column in fold.by_column}:
        fall, pulls = _fall_in_auc(folds, column, truth)
        errors = (np.linalg.norm(np.bincount(each, pulls)) for each in groupings)
        found[column] = fall, max(errors)
    # Places within a fold, since the scores of different fits need not share a scale.
    places = np.concatenate([(rankdata(fold.scores) - 0.5) / len(fold.rows) for fold in folds])
    has_learnt = beats_chance(truth.take(rows), places, splits.settings.seed)
    table = pd.DataFrame(found, X.columns.rename("column"), ["importance", "standard_error"])
    return table.assign(model_beats_chance=has_learnt)


def columns_shuffled(rows: int, columns: int) -> int:
    """How many of a table's columns each fold shuffles."""
    fold_rows = min(rows, MOST_EVENTS * (1 + OTHERS_PER_EVENT)) / 5
    return min(columns, MOST_COLUMNS, max(10, int(MOST_CELLS / (fold_rows * columns))))


def rows_to_judge(y: NDArray[np.bool_], seed: int) -> NDArray[np.bool_]:
    """A sample by class, which leaves the AUC as it is."""
    random = np.random.default_rng(seed)
    rarer, commoner = sorted((np.flatnonzero(y), np.flatnonzero(~y)), key=len)
    rarer = random.permutation(rarer)[:MOST_EVENTS]
    commoner = random.permutation(commoner)[: max(MOST_EVENTS, OTHERS_PER_EVENT * len(rarer))]
    return np.isin(np.arange(len(y)), np.append(rarer, commoner))


def _shuffle_fold(method: str, judged: NDArray[np.bool_], fold: Fold) -> _Shuffled:
    X = fold.X_test[judged[fold.X_test.index]]
    if X.empty:
        return _Shuffled(np.empty(0, np.intp), np.empty(0), {})
    with progress.stage(0, 0.4):
        fitted = fold.fit(method)
    with progress.stage(0.4, 0.45):
        columns = _shortlist(fold, columns_shuffled(len(judged), X.shape[1]))
    with progress.stage(0.45, 0.5):
        scores = fitted.scores(X)
    with progress.stage(0.5, 1):
        by_column = dict(_shuffled_scores(fitted, X, columns, fold))
    return _Shuffled(X.index.to_numpy(), scores, by_column)


def _shortlist(fold: Fold, count: int) -> list[int]:
    """All columns or, if too many, those that a small forest on the training rows uses most."""
    if count == fold.X_train.shape[1]:
        return list(range(count))
    settings = replace(fold.settings, trees=SHORTLIST_TREES)
    forest = replace(fold, settings=settings).fit(DEFAULT_METHOD).estimator
    return np.argsort(-forest.feature_importances_, kind="stable")[:count].tolist()


def _shuffled_scores(
    fitted: FittedMethod, X: pd.DataFrame, columns: list[int], fold: Fold
) -> Iterator[tuple[int, NDArray[np.float64]]]:
    random = np.random.default_rng(fold.settings.seed)
    affordable = MOST_CELLS // (X.size * len(columns))
    shuffles = max(1, min(MOST_SHUFFLES, ROWS_PER_COLUMN // len(X), affordable))
    size, at_once = shuffles * len(X), max(1, BATCH_CELLS // (shuffles * X.size))
    for start in range(0, len(columns), at_once):
        batch = columns[start : start + at_once]
        own = np.tile(np.arange(len(X)), shuffles * len(batch))
        copies = X.iloc[own].reset_index(drop=True)
        for place, column in enumerate(batch):
            # Values come from the whole fold, since the judged rows are richer in events.
            donors = [random.permutation(len(fold.X_test))[: len(X)] for _ in range(shuffles)]
            values = fold.X_test.iloc[np.concatenate(donors), column].array
            copies.iloc[place * size : (place + 1) * size, column] = values
        with progress.stage(start / len(columns), (start + len(batch)) / len(columns)):
            scores = fitted.scores(copies).reshape(len(batch), shuffles, len(X))
        yield from zip(batch, scores, strict=True)


def _fall_in_auc(folds: list[_Shuffled], column: int, truth: Rows) -> tuple[float, NDArray]:
    """The fall, and how far each row pulls it from its expected value."""
    falls = []
    for fold in folds:
        rows, shuffled = truth.take(fold.rows), fold.by_column.get(column, fold.scores[None])
        changes = _placements(fold.scores[None], rows) - _placements(shuffled, rows)
        falls.append((changes.mean(axis=0), rows.y, rows.each_weight))
    of_events, events = np.hstack([(fall[y], weights[y]) for fall, y, weights in falls])
    mean, pulls = np.average(of_events, weights=events), []
    for fall, y, weights in falls:
        of_others = fall - np.average(fall[~y], weights=weights[~y])
        odds = weights[y].sum() / weights[~y].sum()
        pulls.append(weights * np.where(y, fall - mean, of_others * odds))
    return float(mean), np.concatenate(pulls) / events.sum()


def _placements(scores: NDArray, rows: Rows) -> NDArray:
    """The share of the other class that each row is rightly ordered against; a tie is half.

    >>> _placements(np.array([[1, 2, 2, 3]]), Rows(np.array([False, False, True, True]))).tolist()
    [[1.0, 0.75, 0.75, 1.0]]
    """
    y, weights, placements = rows.y, rows.each_weight, []
    for each in scores:
        levels = np.unique(each, return_inverse=True)[1]
        at = np.array([np.bincount(levels, weights * side) for side in (y, ~y)])
        events, others = (at.cumsum(axis=1) - at / 2) / at.sum(axis=1, keepdims=True)
        placements.append(np.where(y, others[levels], 1 - events[levels]))
    return np.array(placements)
