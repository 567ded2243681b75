"""RFQ, the random forest that flags at the prevalence, and the plain forest beside it."""

import math
from typing import Any

from imbforest_core.models import checks
from imbforest_core.models.bagged import BaggedClassifier, Plan
from imbforest_core.models.base import Training
from imbforest_core.models.docstrings import with_shared_parts
from imbforest_core.trees.sampling import bootstrap, by_class


@with_shared_parts
class RFQClassifier(BaggedClassifier):
    """A random forest that flags a row when its score reaches q, by default the prevalence.

    The trees are those of an ordinary forest. Flagging at the prevalence and not at 0.5 maximises
    sensitivity plus specificity (O'Brien and Ishwaran, "A random forests quantile classifier for
    class imbalanced data", Pattern Recognition, 2019).

    Parameters
    ----------
    n_estimators : int, default=1000
        The number of trees.
    {q and majority_ratio}
    max_features : float, int, "sqrt" or None, default=1/3
        The columns tried at a node: a share (rounded up), a count, their root, or None for all.
    {parameters}

    Attributes
    ----------
    {attributes}
    {out of bag}

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(500, weights=[0.95], flip_y=0, random_state=0)
    >>> model = RFQClassifier(200, random_state=0).fit(X, y)
    >>> model.threshold_
    0.05
    >>> model.predict(X[:3]).shape
    (3,)
    """

    def __init__(
        self,
        n_estimators: int = 1000,
        *,
        q: float | None = None,
        majority_ratio: float | None = None,
        max_features: float | int | str | None = 1 / 3,
        min_samples_leaf: int = 1,
        criterion: str = "gini",
        pos_label: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.q = q
        self.majority_ratio = majority_ratio
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.criterion = criterion
        self.pos_label = pos_label
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _check_settings(self) -> None:
        super()._check_settings()
        checks.check_threshold(self.q)
        ratio = self.majority_ratio
        holds = ratio is None or (checks.is_number(ratio) and ratio > 0)
        checks.require(holds, "majority_ratio", ratio, "above 0, or None to draw from all rows")

    def _plan(self, training: Training) -> Plan:
        is_event, prevalence = training.is_event, training.rows.prevalence
        rows, events = len(is_event), int(is_event.sum())
        threshold = prevalence if self.q is None else float(self.q)
        if self.majority_ratio is None and training.weights is None:
            return Plan(bootstrap(rows, training.groups), threshold)
        # By class, so that light events, as in a case-cohort sample, are still all learnt from.
        others = math.ceil(min(rows - events, (self.majority_ratio or math.inf) * events))
        weights = training.rows.each_weight
        odds_factor = float(others * weights[is_event].mean() / weights[~is_event].sum())
        sampling = by_class(is_event, events, others, training.groups, training.chances)
        return Plan(sampling, threshold, odds_factor)


class RFClassifier(RFQClassifier):
    """The plain forest: RFQ at 0.5, which unlike `q=0.5` also votes among several classes."""

    def _plan(self, training: Training) -> Plan:
        return super()._plan(training)._replace(threshold=0.5)
