"""Ridge logistic regression with a tuned penalty: the plain model for few events."""

from typing import Any

import numpy as np

from imbforest_core.models import checks
from imbforest_core.models.base import EventClassifier, Training
from imbforest_core.models.linear.additive import Design, levels_within
from imbforest_core.models.linear.frozen import FrozenLogistic
from imbforest_core.models.linear.terms import Line, Terms
from imbforest_core.models.linear.tuning import LEVEL_TERMS, deal_folds, fit_tuned, level_terms
from imbforest_core.trees.compiling import Array


class RidgeLogisticClassifier(EventClassifier):
    """A straight line for each standardised number and a term for each level, all shrunk.

    The penalty is the one with the least leave-one-out log loss or, with groups, the least over
    five grouped folds. Blanks and wild values are treated as in `LogisticClassifier`.

    Parameters
    ----------
    q : float or None, default=0.5
        The threshold. None is the training prevalence.
    pos_label : label, default=None
        The event. None is the rarer class and, at a tie, the last.
    random_state : int, RandomState or None, default=None
        The seed. It matters only with groups, or on a very long or wide table.
    """

    def __init__(
        self, *, q: float | None = 0.5, pos_label: Any = None, random_state: Any = None
    ) -> None:
        self.q = q
        self.pos_label = pos_label
        self.random_state = random_state

    def freeze(self) -> FrozenLogistic:
        return FrozenLogistic(self.columns_, self.additive_)

    def _check_settings(self) -> None:
        checks.check_threshold(self.q)

    def _fit_event(self, training: Training) -> None:
        folds = deal_folds(training.is_event, training.groups, training.random)
        self.additive_, _ = fit_tuned(training, self.columns_.level_counts, folds, _design)
        self.threshold_ = float(training.rows.prevalence if self.q is None else self.q)

    def _scores(self, values: Array) -> Array:
        return self.additive_.scores(values)


def _design(values: Array, level_counts: Array, room: float) -> Design:
    most = levels_within(room - np.sum(level_counts == 0), level_counts, LEVEL_TERMS)

    def terms_of(column: Array, levels: int) -> Terms:
        if not levels:
            return Line.learn(column)
        return level_terms(column, levels, most).centred(column, learns_blanks=False)

    return Design.learn(values, level_counts, terms_of)
