"""BRF, the balanced random forest."""

from typing import Any

from imbforest_core.models.bagged import BaggedClassifier, Plan
from imbforest_core.models.base import Training
from imbforest_core.models.docstrings import with_shared_parts
from imbforest_core.trees.sampling import by_class


@with_shared_parts
class BRFClassifier(BaggedClassifier):
    """A random forest whose trees each see the two classes in equal numbers, flagging at 0.5.

    Each tree draws as many rows of each class as the smaller has, with replacement (Chen, Liaw and
    Breiman, "Using random forest to learn imbalanced data", 2004). Its scores belong to a world
    where half the rows are events, so they are far from risks.

    Parameters
    ----------
    n_estimators : int, default=1000
        The number of trees.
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
    >>> model = BRFClassifier(200, random_state=0).fit(X, y)
    >>> model.threshold_, model.oob_decision_function_.shape
    (0.5, (500, 2))
    """

    def __init__(
        self,
        n_estimators: int = 1000,
        *,
        max_features: float | int | str | None = 1 / 3,
        min_samples_leaf: int = 1,
        criterion: str = "gini",
        pos_label: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.criterion = criterion
        self.pos_label = pos_label
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _plan(self, training: Training) -> Plan:
        is_event = training.is_event
        # The smaller class, even if the event is the other: it is undersampling that balances.
        size = int(min(is_event.sum(), (~is_event).sum()))
        return Plan(by_class(is_event, size, size, training.groups, training.chances), 0.5)
