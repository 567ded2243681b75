"""The one way in which any method is fitted."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.rows import Rows
from imbforest_core.models.methods import METHODS
from imbforest_core.models.settings import ModelSettings
from imbforest_core.progress import Receiver, drafts_to


@dataclass(frozen=True, eq=False)
class FittedMethod:
    key: str
    estimator: Any
    prevalence: float
    """Of the training rows."""
    seconds: float

    @property
    def threshold(self) -> float:
        return METHODS[self.key].published_q(self.prevalence)

    @property
    def remark(self) -> str:
        describe = METHODS[self.key].remark
        return describe(self.estimator) if describe else ""

    def scores(self, X: pd.DataFrame) -> NDArray[np.float64]:
        return np.asarray(self.estimator.event_scores(X), dtype=np.float64)


def fit_method(
    key: str,
    settings: ModelSettings,
    X: pd.DataFrame,
    rows: Rows,
    *,
    read_out_of_bag: bool = False,
    on_draft: Receiver | None = None,
    **overrules: Any,
) -> FittedMethod:
    """Fit the method `key`, with `overrules` of its estimator's parameters.

    A fit leaves out whole groups only if its left-out rows are used: by the method itself, or by a
    caller who says `read_out_of_bag`. Otherwise it draws rows, as the papers define it.
    """
    method = METHODS[key]
    estimator = method.build(settings.among(X)).set_params(**overrules)
    given: dict[str, Any] = (
        {"groups": rows.groups} if method.needs_groups or read_out_of_bag else {}
    )
    if rows.weights is not None and method.learns_from_weights:
        given["sample_weight"] = rows.weights
    started = time.perf_counter()
    # The drafts of a forest within another model would not be that model's.
    with drafts_to(on_draft if getattr(estimator, "gives_drafts", False) else None):
        estimator.fit(X, rows.y, **given)
    return FittedMethod(key, estimator, rows.prevalence, time.perf_counter() - started)
