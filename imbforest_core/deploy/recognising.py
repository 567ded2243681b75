"""How well a model's scores tell the patients that it learnt from, from new ones.

This is membership inference by a threshold on the loss (Yeom et al., 2018). A training row's
held-out score stands for what the same patient would get as a new one, so no refit is needed.
"""

import numpy as np
from numpy.typing import NDArray

from imbforest_core.metrics.thresholds import RankedScores
from imbforest_core.models.blend.frozen import FrozenBlend
from imbforest_core.models.fitting import FittedMethod
from imbforest_core.models.frozen import FrozenScorer
from imbforest_core.validation.held_out import HeldOutScores

MOST_ROWS = 1000
"""Of each class. The AUC's standard error is then at most about 0.01."""


def recognition(scorer: FrozenScorer, fitted: FittedMethod, held_out: HeldOutScores) -> float:
    """An AUC of training patients against new ones: 0.5 tells nothing, and 1 tells every one.

    It is the worst of the two outcomes, and of whatever scores the file lets a reader work out.
    """
    y = held_out.y
    sides = [np.flatnonzero(side) for side in (y, ~y)]
    taken = np.concatenate([side[:: -(-len(side) // MOST_ROWS)] for side in sides])
    rows = held_out.rows[taken]
    scorers = [(scorer, held_out.scores[taken])]
    if isinstance(scorer, FrozenBlend):  # Its mixture hides much that its forests still hold.
        left_out = fitted.estimator.forest_oob_scores_
        scorers += [(each, x[rows]) for each, x in zip(scorer.forests, left_out, strict=True)]
    X = held_out.dataset.X.iloc[rows]
    return round(max(_worst_auc(each.event_scores(X), x, y[taken]) for each, x in scorers), 3)


def _worst_auc(as_trained: NDArray, as_new: NDArray, y: NDArray[np.bool_]) -> float:
    """Having learnt from a patient raises an event's score, and lowers any other's."""
    aucs = [0.5]
    for side, sign in ((y, 1), (~y, -1)):
        if (side := side & np.isfinite(as_new)).any():
            trained, new = (np.sort(sign * x[side]) for x in (as_trained, as_new))
            aucs.append(RankedScores(trained, new).auc)
    return max(aucs)
