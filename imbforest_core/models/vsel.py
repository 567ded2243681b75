"""RFQvsel: RFQ on the columns whose importance is significant."""

import numpy as np
from scipy.special import ndtri

from imbforest_core.models.base import ForestClassifier, Training
from imbforest_core.models.importance import bag_importance, standard_errors
from imbforest_core.models.rfq import RFQClassifier
from imbforest_core.progress import stage
from imbforest_core.trees.compiling import Array

SIGNIFICANCE = 0.05
SUBSAMPLES = 25


class RFQVselClassifier(ForestClassifier):
    """RFQ, refitted without the columns whose importance is not significant at 5%.

    A column stays if its 95% interval from `variable_importance` lies above 0 (O'Brien and
    Ishwaran, 2019, section 8). If none does, nothing tells the columns apart and all stay. There
    are no out-of-bag scores: those rows chose the columns, so they would flatter. Judge it on
    other rows. It takes two classes only, and the parameters of `RFQClassifier`.

    Attributes
    ----------
    classes_, pos_label_, prevalence_, threshold_
    support_ : for each column, whether it was kept.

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
        with stage(0, 0.1):
            bag = forest._grow_bag(training)
        with stage(0.1, 0.15):
            importance = bag_importance(forest, bag, training)
        with stage(0.15, 0.95):
            errors = standard_errors(forest, training, SUBSAMPLES)
        self.support_ = importance > ndtri(1 - SIGNIFICANCE / 2) * errors
        if not self.support_.any():
            self.support_[:] = True
        with stage(0.95, 1):
            bag = forest._grow_bag(training, self.support_)
        # Number the columns as X does again, so that this forest takes the whole table.
        bag.forest.nodes["column"] = np.flatnonzero(self.support_)[bag.forest.nodes["column"]]
        self.bag_, self.forest_ = bag, bag.forest
        self.threshold_ = bag.plan.threshold

    def _scores(self, values: Array) -> Array:
        return self.bag_.scores(values, self._threads)
