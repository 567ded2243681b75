"""RFQvsel: RFQ on the columns whose importance is significant."""

import warnings
from statistics import NormalDist

import numpy as np

from imbforest_core.models.base import ForestClassifier, Training
from imbforest_core.models.docstrings import with_shared_parts
from imbforest_core.models.importance import (
    FEWEST_FOR_ERRORS,
    bag_importance,
    fewest_units,
    standard_errors,
)
from imbforest_core.models.rfq import RFQClassifier
from imbforest_core.progress import stage
from imbforest_core.trees.compiling import Array

SIGNIFICANCE = 0.05
SUBSAMPLES = 25
_TOO_FEW = (
    f"RFQvsel needs {FEWEST_FOR_ERRORS} or more rows, or groups, of each class to test the "
    "columns. It has kept them all, and so is plain RFQ. Use data with more events."
)


@with_shared_parts
class RFQVselClassifier(ForestClassifier):
    """RFQ, refitted without the columns whose importance is not significant at 5%.

    A column stays if its `variable_importance` lies 1.96 standard errors above 0 (O'Brien and
    Ishwaran, 2019, section 8). If none does, or a class has too few rows for that (under 6),
    nothing tells the columns apart and all stay. There are no out-of-bag scores: those rows chose
    the columns, so they would flatter. Judge it on other rows. It takes two classes only.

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
    support_ : ndarray of shape (columns,)
        Whether each column was kept.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(600, 5))
    >>> model = RFQVselClassifier(100, random_state=0).fit(X, X[:, 2] > 1.3)
    >>> bool(model.support_[2])
    True
    """

    __init__ = RFQClassifier.__init__

    def _check_settings(self) -> None:
        self._forest()._check_settings()

    def _forest(self) -> RFQClassifier:
        return RFQClassifier(**self.get_params())

    def _fit_event(self, training: Training) -> None:
        forest = self._forest()
        forest.columns_ = self.columns_
        significant = self._significant(forest, training)
        self.support_ = significant if significant.any() else ~significant
        with stage(0.95, 1):
            bag = forest._grow_bag(training, self.support_)
        # Number the columns as X does again, so that this forest takes the whole table.
        bag.forest.nodes["column"] = np.flatnonzero(self.support_)[bag.forest.nodes["column"]]
        self.bag_, self.forest_ = bag, bag.forest
        self.threshold_ = bag.plan.threshold

    def _significant(self, forest: RFQClassifier, training: Training) -> Array:
        if fewest_units(training) < FEWEST_FOR_ERRORS:
            warnings.warn(_TOO_FEW, stacklevel=4)
            return np.zeros(len(training.values), bool)
        with stage(0, 0.1):
            bag = forest._grow_bag(training)
        with stage(0.1, 0.15):
            importance = bag_importance(forest, bag, training)
        with stage(0.15, 0.95):
            errors = standard_errors(forest, training, SUBSAMPLES)
        return np.asarray(importance > NormalDist().inv_cdf(1 - SIGNIFICANCE / 2) * errors)

    def _scores(self, values: Array) -> Array:
        return self.bag_.scores(values, self._threads)
