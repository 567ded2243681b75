"""The blend as a scikit-learn classifier.

Three members are enough. Shrunken leaves, random cuts, and other leaf sizes, margins and penalties
each gain at most about 0.1 points of AUC. Boosted trees, a kernel model and interactions in the
trend either do not help, or lose ground on tables outside the two benchmark sets.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from imbforest_core.errors import DataError
from imbforest_core.models.base import EventClassifier, Training
from imbforest_core.models.blend.frozen import MEMBERS, FrozenBlend
from imbforest_core.models.blend.stack import (
    Stack,
    cross_fitted_risks,
    evidence,
    on_the_scale_of,
    rough_risks,
)
from imbforest_core.models.blend.trend import fit_trend
from imbforest_core.models.frozen import FrozenForest
from imbforest_core.models.linear.tuning import deal_folds
from imbforest_core.models.rfq import RFQClassifier
from imbforest_core.progress import Draft, Receiver, draft_receiver, stage
from imbforest_core.threads import thread_count
from imbforest_core.trees.compiling import Array

HELLINGER = {"criterion": "hellinger", "majority_ratio": 4, "min_samples_leaf": 3}


class BlendClassifier(EventClassifier):
    """Two forests and a smooth trend, weighted by how well each predicts rows it has not seen.

    It is ImbForest's own, and not from the papers. It keeps RFQ's rule, to flag a row whose risk
    reaches the prevalence, and gives that rule a better estimate of the risk: a forest cannot draw
    a smooth trend, and a smooth trend misses interactions. It is for two classes.

    Parameters
    ----------
    n_estimators : int, default=500
        The number of trees in each of the two forests.
    q : float, default=None
        The threshold. None is the training prevalence.
    majority_ratio : float, default=None
        As in `RFQClassifier`, for the RFQ member.
    max_features : float, int, "sqrt" or None, default=1/3
        As in `RFQClassifier`, for both forests.
    pos_label : label, default=None
        The event. None is the rarer class and, at a tie, the last.
    n_jobs : int or None, default=-1
        Threads; -1 is every core. The result does not depend on it.
    random_state : int, RandomState or None, default=None
        The seed.

    Attributes
    ----------
    classes_, pos_label_, prevalence_, threshold_
        As in `RFQClassifier`.
    weights_ : dict
        What the log odds of "rfq", "hellinger" and "trend" are each multiplied by.
    shares_ : dict
        Each member's weight times the spread of its log odds, as a share of all three.
    oob_scores_ : ndarray of shape (rows,)
        Each training row's score from members and weights that were fitted without it or, if
        `fit` was given groups, without its group.
    forest_oob_scores_ : ndarray of shape (2, rows)
        The same from "rfq" and from "hellinger" alone.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(500, 5, weights=[0.95], flip_y=0, random_state=0)
    >>> model = BlendClassifier(100, random_state=0).fit(X, y)
    >>> model.threshold_, list(model.weights_)
    (0.05, ['rfq', 'hellinger', 'trend'])
    """

    gives_drafts = True

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        q: float | None = None,
        majority_ratio: float | None = None,
        max_features: float | int | str | None = 1 / 3,
        pos_label: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.q = q
        self.majority_ratio = majority_ratio
        self.max_features = max_features
        self.pos_label = pos_label
        self.n_jobs = n_jobs
        self.random_state = random_state

    def freeze(self) -> FrozenBlend:
        return self.blend_

    def _check_settings(self) -> None:
        self._forest()._check_settings()

    def _fit_event(self, training: Training) -> None:
        y, prevalence = training.is_event, training.rows.prevalence
        if training.groups is not None and not training.groups.any():
            raise DataError(
                "Every row is in one group, and the blend weighs its members on groups that they "
                "have not seen. Give rows from several groups, or no groups."
            )
        folds = deal_folds(y, training.groups, training.random)
        receiver, trees = draft_receiver(), self.n_estimators

        def send_draft(done: int, forests: Callable[[], list[Array]]) -> None:
            """The blend of the forests so far, with weights from the other folds."""

            def risks() -> Array:
                return rough_risks(_held_out(forests(), prevalence), training.rows, folds)

            if receiver:
                receiver(Draft(risks, done, 2 * trees, lacking="trend"))

        with stage(0, 0.5):
            on_draft = receiver and (lambda x: send_draft(x.done, lambda: [x.scores()]))
            rfq, rfq_scores = self._grow(self._forest(), training, on_draft)
        with stage(0.5, 0.75):
            hellinger, hellinger_scores = self._grow(self._forest(**HELLINGER), training)
            send_draft(2 * trees, lambda: [rfq_scores, hellinger_scores])
        with stage(0.75, 0.97):
            trend, trend_scores = fit_trend(training, self.columns_.level_counts, folds)
        held_out = _held_out([rfq_scores, hellinger_scores, trend_scores], prevalence)
        stack = Stack.fit(held_out, y, prevalence, training.rows.weights_within_class)
        with stage(0.97, 1):
            risks = cross_fitted_risks(held_out, training.rows, folds)
        self.oob_scores_ = on_the_scale_of(stack, held_out, risks)
        self.forest_oob_scores_ = np.array([rfq_scores, hellinger_scores])
        self.oob_decision_function_ = self._by_class(self.oob_scores_)
        self.blend_ = FrozenBlend(self.columns_, (rfq, hellinger), trend, stack, prevalence)
        self.weights_ = dict(zip(MEMBERS, stack.weights.tolist(), strict=True))
        # A member whose scores hardly vary moves nothing, whatever its weight.
        sway = stack.weights * np.maximum(held_out.std(axis=1), 1e-9)
        self.shares_ = dict(zip(MEMBERS, (sway / sway.sum()).tolist(), strict=True))
        self.threshold_ = prevalence if self.q is None else float(self.q)

    def _scores(self, values: Array) -> Array:
        return self.blend_.scores(values, thread_count(self.n_jobs))

    def _forest(self, **differences: Any) -> RFQClassifier:
        return RFQClassifier(**self.get_params() | differences)

    def _grow(
        self, member: RFQClassifier, training: Training, on_draft: Receiver | None = None
    ) -> tuple[FrozenForest, Array]:
        """A member forest and its out-of-bag scores, from the columns as they are already read."""
        member.columns_ = self.columns_
        bag = member._grow_bag(training, receiver=on_draft)
        return FrozenForest(self.columns_, bag.forest, bag.plan.odds_factor), bag.oob_scores


def _held_out(scores: list[Array], prevalence: float) -> Array:
    """A forest of a few trees leaves some rows unscored; of those it has nothing to say."""
    return np.nan_to_num(evidence(np.array(scores), prevalence))
