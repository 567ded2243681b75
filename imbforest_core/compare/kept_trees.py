"""ETE's performance against the share of its trees that it keeps (Safi and Gul, Figures 11-12)."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core import progress
from imbforest_core.compare.results import check_size
from imbforest_core.data.dataset import Dataset
from imbforest_core.errors import DataError
from imbforest_core.metrics.thresholds import Counts
from imbforest_core.models.methods import METHODS
from imbforest_core.models.settings import ModelSettings
from imbforest_core.validation.splits import Fold, FoldPlan, Splits, development

SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
PUBLISHED_SHARE = 0.2
RATES = {
    "g_mean": "g_mean",
    "tpr": "tpr",
    "tnr": "tnr",
    "precision": "ppv",
    "error_rate": "error_rate",
}


def kept_trees_curve(
    dataset: Dataset, keys: Sequence[str], settings: ModelSettings, plan: FoldPlan
) -> pd.DataFrame:
    """A row for each variant in `keys` and each share, at ETE's own threshold.

    The folds and seeds are the comparison's, so the published share repeats its figures.
    """
    if dataset.all_classes:
        raise DataError("ETE is a two-class method. Set one class against the rest.")
    validation = Splits(development(dataset), settings, plan)
    rows = []
    for index, key in enumerate(keys):
        check_size(key, dataset, plan)
        with progress.step(index, len(keys)):
            repeats = validation.run(partial(_flags_by_share, key), METHODS[key].label)
        for flags in validation.pooled(repeats):
            for share, flagged in zip(SHARES, flags.T, strict=True):
                counts = Counts.of(validation.truth, flagged)
                rates = {name: getattr(counts, field) for name, field in RATES.items()}
                rows.append({"key": key, "method": METHODS[key].label, "share": share} | rates)
    by_share = pd.DataFrame(rows).groupby(["key", "method", "share"], sort=False, as_index=False)
    return by_share.mean()


def _flags_by_share(key: str, fold: Fold) -> NDArray[np.bool_]:
    """Shaped (test row, share)."""
    with progress.stage(0.0, 0.8):
        fitted = fold.fit(key, keep=1.0)
    with progress.stage(0.8, 1.0):
        return fitted.threshold <= fitted.estimator.staged_scores(fold.X_test, SHARES).T
