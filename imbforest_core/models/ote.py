"""OTE, the optimal trees ensemble: accurate trees, each kept only if it helps the others."""

from typing import Any

import numpy as np

from imbforest_core.errors import DataError
from imbforest_core.models import checks
from imbforest_core.models.base import ForestClassifier, Training
from imbforest_core.models.docstrings import with_shared_parts
from imbforest_core.progress import stage, step
from imbforest_core.trees.compiling import Array
from imbforest_core.trees.forest import Forest
from imbforest_core.trees.sampling import bootstrap, in_proportion

GROWING_SHARE = 0.95
"""Of a fit's progress bar."""


@with_shared_parts
class OTEClassifier(ForestClassifier):
    """A small forest chosen from a large one, flagging at 0.5. It takes two classes only.

    Trees are ranked by out-of-bag error. The best are then offered one by one, and each is kept
    only if the Brier score on rows set aside improves (Khan et al., "Ensemble of optimal trees,
    random forest and random projection ensemble classification", 2020). It does nothing about
    imbalance: it is the method that ETE builds on.

    Parameters
    ----------
    n_estimators : int, default=1500
        The number of trees grown.
    keep : float, default=0.2
        The share of the trees that are offered.
    validation : float, default=0.1
        The share of each class set aside, and used only to choose trees.
    max_features : float, int, "sqrt" or None, default="sqrt"
        The columns tried at a node: a share (rounded up), a count, their root, or None for all.
    {parameters}

    Attributes
    ----------
    {attributes}
    n_kept_ : int
        How many trees were kept.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(500, weights=[0.9], random_state=0)
    >>> OTEClassifier(100, random_state=0).fit(X, y).n_kept_ <= 20
    True
    """

    def __init__(
        self,
        n_estimators: int = 1500,
        *,
        keep: float = 0.2,
        validation: float = 0.1,
        max_features: float | int | str | None = "sqrt",
        min_samples_leaf: int = 1,
        criterion: str = "gini",
        pos_label: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.keep = keep
        self.validation = validation
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.criterion = criterion
        self.pos_label = pos_label
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _check_settings(self) -> None:
        super()._check_settings()
        checks.check_share("keep", self.keep, whole=True)
        checks.check_share("validation", self.validation, whole=False)

    def _fit_event(self, training: Training) -> None:
        values, is_event = training.values, training.is_event
        aside = np.zeros(len(is_event), bool)
        for members in (np.flatnonzero(is_event), np.flatnonzero(~is_event)):
            size = min(len(members) - 1, checks.share_of(len(members), self.validation))
            aside[training.random.choice(members, size, replace=False)] = True
        if not aside.any():
            raise DataError("OTE sets rows aside to choose its trees, so it needs more than two.")
        with stage(0, GROWING_SHARE):
            sampling, seeds = bootstrap(int((~aside).sum())), self._seeds(training.random)
            if training.weights is not None:
                sampling = in_proportion(training.weights[~aside], sampling.size)
            grown = self._grow(values[:, ~aside], is_event[~aside], sampling, seeds)
        ranking = np.argsort(grown.oob_errors, kind="stable")
        offered = grown.forest.take(ranking[: checks.share_of(len(ranking), self.keep)])
        with stage(GROWING_SHARE, 1):
            judges = training.take(aside)
            helpful = helpful_trees(offered, judges.values, judges.is_event, judges.weights)
            self.forest_ = offered.take(helpful)
        self.n_kept_ = len(self.forest_)
        self.threshold_ = 0.5


def helpful_trees(
    offered: Forest, values: Array, is_event: Array, weights: Array | None = None
) -> list[int]:
    """The trees that, taken in order, each lower the Brier score of those before."""
    kept: list[int] = []
    total, best = np.zeros(len(is_event)), np.inf
    for tree in range(len(offered)):
        with step(tree, len(offered)):
            trial = total + offered.part(tree, tree + 1).scores(values, threads=1)
        brier = float(np.average((trial / (len(kept) + 1) - is_event) ** 2, weights=weights))
        if brier < best:
            kept.append(tree)
            total, best = trial, brier
    return kept
