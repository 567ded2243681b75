"""Lesson 6: ETE's synthetic events and chosen trees, and the cost of balancing before a split."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.metrics import roc_auc_score

from imbforest_core.data.folds import make_folds
from imbforest_core.lessons import TREES
from imbforest_core.lessons.worlds import World
from imbforest_core.metrics.thresholds import Counts, counts_at, threshold_curve
from imbforest_core.models.checks import share_of
from imbforest_core.models.ete import ETEClassifier
from imbforest_core.models.rfq import RFClassifier
from imbforest_core.models.synthetic import synthetic_events
from imbforest_core.trees.compiling import Array

EVENTS, OTHERS = 30, 570
WORLD = World(EVENTS / (EVENTS + OTHERS), gap=2, columns=5)
NEW_ROWS = 2000
"""Of each class, to judge the kept trees on."""
KEPT_SHARES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0)
FOLDS = 3
FOLD_TREES = 100
_FORESTS = {"ete": ETEClassifier, "smote": RFClassifier}


def balance(X: Array, y: Array, method: str) -> tuple[Array, Array]:
    """The rows, followed by as many of "ete"'s or "smote"'s events as make the classes equal."""
    if method == "smote":
        return SMOTE(random_state=0).fit_resample(X, y)
    count = len(y) - 2 * int(y.sum())
    made = synthetic_events(X[y].T, np.zeros(X.shape[1], int), count, np.random.RandomState(0))
    return np.vstack([X, made.T]), np.append(y, np.ones(count, bool))


@lru_cache(maxsize=32)
def synthetic_rows(events: int, clusters: int) -> pd.DataFrame:
    """x1, x2 and kind: non-event, event, or the method that made the row up.

    With two clusters, every other event is mirrored to the far side of the non-events.
    """
    X, y = World(WORLD.prevalence, gap=3, spread=0.8, columns=2).sample(events, OTHERS, seed=0)
    if clusters == 2:
        X[:events:2, 0] *= -1
    parts = {"non-event": X[~y], "event": X[y]}
    parts |= {method: balance(X, y, method)[0][len(y) :] for method in _FORESTS}
    tables = [pd.DataFrame(p, columns=["x1", "x2"]).assign(kind=k) for k, p in parts.items()]
    return pd.concat(tables, ignore_index=True)


def relative_spread(rows: pd.DataFrame, method: str) -> float:
    """The root-mean-square distance of a method's rows from their centre, over the real events'."""
    variance = rows.groupby("kind").var(ddof=0).sum(axis=1)
    return float(np.sqrt(variance[method] / variance["event"]))


@dataclass(frozen=True, eq=False)
class TreeSelection:
    """ETE with the best of its trees kept."""

    trees: pd.DataFrame
    """rank, left_out_error and kept."""
    counts: Counts
    """On new, real rows."""
    counts_with_all: Counts

    @property
    def kept(self) -> int:
        return int(self.trees.kept.sum())

    @property
    def kept_error(self) -> float:
        return float(self.trees.left_out_error[self.trees.kept].mean())


@lru_cache(maxsize=1)
def _ranked_trees() -> tuple[Array, dict[float, Counts]]:
    ete = ETEClassifier(TREES, keep=1.0, random_state=0).fit(*WORLD.sample(EVENTS, OTHERS, seed=0))
    X, y = WORLD.sample(NEW_ROWS, NEW_ROWS, seed=1)
    staged = zip(KEPT_SHARES, ete.staged_scores(X, KEPT_SHARES), strict=True)
    return ete.tree_errors_, {share: counts_at(y, s, ete.threshold_) for share, s in staged}


def select_trees(share: float) -> TreeSelection:
    """Keep `share` of the trees, one of `KEPT_SHARES`."""
    errors, counts = _ranked_trees()
    rank = np.arange(1, TREES + 1)
    trees = {"rank": rank, "left_out_error": errors, "kept": rank <= share_of(TREES, share)}
    return TreeSelection(pd.DataFrame(trees), counts[share], counts[1.0])


@dataclass(frozen=True, eq=False)
class SplitOrder:
    """What cross-validation reports, at a threshold of 0.5."""

    auc: float
    counts: Counts
    real_counts: Counts
    """Without the synthetic rows that were tested."""
    curve: pd.DataFrame


def _cross_validate(X: Array, y: Array, method: str, *, balance_first: bool) -> SplitOrder:
    real = len(y)
    if balance_first:
        X, y = balance(X, y, method)
    scores = np.empty(len(y))
    for train, test in make_folds(y, folds=FOLDS)[0]:
        rows = (X[train], y[train]) if balance_first else balance(X[train], y[train], method)
        forest = _FORESTS[method](FOLD_TREES, pos_label=True, random_state=0).fit(*rows)
        scores[test] = forest.event_scores(X[test])
    return SplitOrder(
        float(roc_auc_score(y, scores)),
        counts_at(y, scores, 0.5),
        counts_at(y[:real], scores[:real], 0.5),
        threshold_curve(y, scores, pos_label=True),
    )


@lru_cache(maxsize=8)
def leaky_and_honest(method: str, shuffled: bool) -> tuple[SplitOrder, SplitOrder]:
    """The same table and method, balanced before the split and then inside each training fold."""
    X, y = WORLD.sample(EVENTS, OTHERS, seed=0)
    if shuffled:
        y = np.random.default_rng(0).permutation(y)
    return (
        _cross_validate(X, y, method, balance_first=True),
        _cross_validate(X, y, method, balance_first=False),
    )
