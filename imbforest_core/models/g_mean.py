"""The G-mean of predicted labels: the estimators' `score`, and `g_mean_scorer`."""

import math
import warnings

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import recall_score
from sklearn.utils.multiclass import unique_labels


def g_mean(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The geometric mean of the classes' recalls. It needs no `pos_label`, being symmetric."""
    classes = unique_labels(y_true)
    if len(classes) < 2:
        problem = "These rows hold one class, so the G-mean is undefined. Use stratified folds."
        warnings.warn(problem, UndefinedMetricWarning, stacklevel=2)
        return math.nan
    recalls = recall_score(
        y_true, y_pred, labels=classes, average=None, sample_weight=sample_weight
    )
    return float(np.prod(recalls) ** (1 / len(classes)))
