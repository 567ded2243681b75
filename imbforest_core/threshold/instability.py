"""How far a patient's risk and flag would move with another sample of the same size."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.metrics.recalibration import Floats
from imbforest_core.text import counted

EDGES = (0.05, 0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.875, 0.925, 0.96, 0.985)
"""Quantiles of the risk between which patients are pooled: finest among the few at high risk."""
BAND = {"low": 0.025, "lower": 0.25, "middle": 0.5, "upper": 0.75, "high": 0.975}
KEY = (
    "The model, its calibration and its threshold were made again on resamples of the patients "
    "(Riley and Collins, 2023). Each refit scored only the patients whom it had not drawn. This is "
    "the luck of the sample, and not how far the risks are from the truth."
)


@dataclass(frozen=True, eq=False)
class Instability:
    refits: int
    other_decision: float
    """The share of patients on whom the models of two samples disagree."""
    bands: pd.DataFrame
    """The model's own `risk`, and the quantiles of BAND of those that the refits give there."""

    @classmethod
    def of(
        cls, own: Floats, risks: Floats, flagged: NDArray[np.bool_], weights: Floats
    ) -> "Instability":
        """`risks` and `flagged` are (refits, patients), with NaN where a refit drew the patient.

        Decisions are compared between pairs of refits, which differ as two samples' models would.
        A refit and the model itself share a sample, and so agree too often.
        """
        is_new = ~np.isnan(risks)
        count, yes = is_new.sum(axis=0), (flagged & is_new).sum(axis=0)
        paired = count > 1
        split = 2 * yes * (count - yes) / np.maximum(count * (count - 1), 1)
        pools = np.searchsorted(np.quantile(own, EDGES), own)

        def band(pool: int) -> list[float]:
            inside = pools == pool
            cells = is_new & inside
            worth = np.broadcast_to(weights, risks.shape)[cells]
            spread = np.quantile(
                risks[cells], [*BAND.values()], method="inverted_cdf", weights=worth
            )
            return [np.average(own[inside], weights=weights[inside]), *spread]

        bands = pd.DataFrame(map(band, np.unique(pools[paired])), columns=["risk", *BAND])
        return cls(len(risks), float(np.average(split[paired], weights=weights[paired])), bands)

    @property
    def sentence(self) -> str:
        count = round(100 * self.other_decision)
        who = (
            f"About {count} in 100 patients, if not more,"
            if count
            else "Fewer than 1 in 100 patients"
        )
        return (
            f"{who} would get the other decision from a model built on another sample of this "
            f"size, going by {counted(self.refits, 'refit')}."
        )
