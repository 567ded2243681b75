"""ETE, the enhanced tree ensemble: balance with synthetic events, then keep the best trees."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from imbforest_core.models import checks
from imbforest_core.models.base import ForestClassifier, Training
from imbforest_core.models.docstrings import with_shared_parts
from imbforest_core.models.synthetic import synthetic_events
from imbforest_core.progress import stage, step
from imbforest_core.trees.compiling import Array
from imbforest_core.trees.routing import UNIT
from imbforest_core.trees.sampling import bootstrap, in_proportion, subsample

BALANCING_SHARE = 0.05
"""Of a fit's progress bar."""


@with_shared_parts
class ETEClassifier(ForestClassifier):
    """A forest grown on events topped up with synthetic ones, of which the best trees are kept.

    Each synthetic event is the means and modes of one bootstrap sample of the real events (Safi
    and Gul, "An enhanced tree ensemble for classification in the presence of extreme class
    imbalance", Mathematics 12(20), 3243, 2024). They form one tight clump, so on real rows ETE
    often finds few events at its threshold of 0.5. It takes two classes only.

    Parameters
    ----------
    n_estimators : int, default=1500
        The number of trees grown.
    selection : {"oob", "subsample"}, default="oob"
        Whether trees grow on bootstraps or on samples without replacement. Either way a tree is
        ranked by its error on the rows it left out. With `sample_weight`, both draw with
        replacement.
    keep : float, default=0.2
        The share of the trees kept.
    subsample : float, default=0.9
        The share of the rows that a tree draws when `selection` is "subsample".
    max_features : float, int, "sqrt" or None, default="sqrt"
        The columns tried at a node: a share (rounded up), a count, their root, or None for all.
    {parameters}

    Attributes
    ----------
    {attributes}
    n_synthetic_ : int
        How many rows were added.
    tree_errors_ : ndarray of shape (n_estimators,)
        The left-out error of every tree grown, lowest first. It counts synthetic rows, so it ranks
        trees and is no measure of performance.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(500, weights=[0.95], flip_y=0, random_state=0)
    >>> ETEClassifier(100, random_state=0).fit(X, y).n_synthetic_
    450
    """

    def __init__(
        self,
        n_estimators: int = 1500,
        *,
        selection: str = "oob",
        keep: float = 0.2,
        subsample: float = 0.9,
        max_features: float | int | str | None = "sqrt",
        min_samples_leaf: int = 1,
        criterion: str = "gini",
        pos_label: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.selection = selection
        self.keep = keep
        self.subsample = subsample
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.criterion = criterion
        self.pos_label = pos_label
        self.n_jobs = n_jobs
        self.random_state = random_state

    def staged_scores(self, X: Any, shares: Sequence[float]) -> Array:
        """The event's scores had each of `shares` of the trees been kept, as (shares, rows)."""
        values = self._encode(X)
        sizes = [checks.share_of(len(self.tree_errors_), share) for share in shares]
        holds = all(share > 0 for share in shares) and max(sizes) <= len(self.forest_)
        checks.require(holds, "shares", shares, f"above 0 and at most keep, {self.keep}")
        totals, done, scores = np.zeros(values.shape[1], np.int64), 0, {}
        for number, size in enumerate(sorted(set(sizes))):
            with step(number, len(sizes)):
                totals += self.forest_.part(done, size).totals(values, self._threads)
            done, scores[size] = size, totals / (size * UNIT)
        return np.array([scores[size] for size in sizes])

    def _check_settings(self) -> None:
        super()._check_settings()
        holds = self.selection in ("oob", "subsample")
        checks.require(holds, "selection", self.selection, '"oob" or "subsample"')
        checks.check_share("keep", self.keep, whole=True)
        checks.check_share("subsample", self.subsample, whole=False)

    def _fit_event(self, training: Training) -> None:
        values, is_event = training.values, training.is_event
        self.n_synthetic_ = max(0, len(is_event) - 2 * int(is_event.sum()))
        events, chances = np.flatnonzero(is_event), training.chances
        if chances is not None:
            shares = chances[events] / chances[events].sum()
            events = training.random.choice(events, len(events), p=shares)
        with stage(0, BALANCING_SHARE):
            synthetic = synthetic_events(
                values[:, events], self.columns_.level_counts, self.n_synthetic_, training.random
            )
        values = np.hstack([values, synthetic])
        is_event = np.concatenate([is_event, np.ones(self.n_synthetic_, bool)])
        rows = len(is_event)
        if self.selection == "oob":
            sampling = bootstrap(rows)
        else:
            sampling = subsample(rows, min(rows - 1, checks.share_of(rows, self.subsample)))
        if chances is not None:
            sampling = in_proportion(np.append(chances, np.ones(self.n_synthetic_)), sampling.size)
        with stage(BALANCING_SHARE, 1):
            seeds = self._seeds(training.random)
            grown = self._grow(values, is_event, sampling, seeds, synthetic_rows=self.n_synthetic_)
        ranking = np.argsort(grown.oob_errors, kind="stable")
        self.tree_errors_ = grown.oob_errors[ranking]
        self.forest_ = grown.forest.take(ranking[: checks.share_of(len(ranking), self.keep)])
        self.threshold_ = 0.5
        # From all the trees, since those kept were chosen for doing well on these very rows.
        self._left_out_scores = grown.oob_scores[: len(training.is_event)]
