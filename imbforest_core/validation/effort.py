"""Roughly how long a fit will take, to say so before it starts."""

import math

from imbforest_core.data.dataset import Dataset
from imbforest_core.models.checks import split_rule
from imbforest_core.models.methods import METHODS
from imbforest_core.models.settings import ModelSettings
from imbforest_core.threads import thread_count

USUAL_TREES = 1000
STEP_SECONDS = 1.5e-9
"""For one row and one column at one level of a tree, measured with `benchmarks.fit`."""


def fit_seconds(dataset: Dataset, settings: ModelSettings, method: str = "rfq") -> float:
    """For one fit to the whole table: good to a factor of two for a forest, else a guess."""
    rows, ratio = dataset.rows, settings.majority_ratio
    is_subsampled = ratio is not None and "majority_ratio" in METHODS[method].settings
    drawn = min(rows, (1 + ratio) * dataset.events) if ratio and is_subsampled else rows
    candidates = split_rule(
        settings.max_features or 1 / 3, 1, "gini", dataset.X.shape[1]
    ).candidates
    steps = (settings.trees or USUAL_TREES) * (drawn * candidates + rows) * math.log2(drawn)
    return METHODS[method].effort * steps * STEP_SECONDS / thread_count(-1)
