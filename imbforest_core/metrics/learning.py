"""The luck of learning, which an interval that takes held-out scores as independent leaves out.

Each held-out row also taught the models that scored the others, so a chance likeness between two
rows counts twice (Bates, Hastie and Tibshirani, 2023). For a linear score in d columns, the extra
variance is the ordinary one times d / (d + λ), where λ is the signal's noncentrality. That is the
share of the score that is learnt noise: all of it with no signal, and little with a strong one.
`benchmarks.promises` checks this for forests and the blend too.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from imbforest_core.data.rows import Rows
from imbforest_core.metrics.bootstrap import Draws, Estimate, Measures

COLUMNS = 4, 40
"""A flexible model learns more noise than few columns suggest, and a wide one less than many."""
HEAVY_TAILS = 1.25
"""On noise the variance doubles, and the errors are not quite normal."""
SHRINKAGE, NARROWEST = 0.35, 0.05
"""How much less spread the final model's scores can have than the held-out ones, on noise; and
the least that they can have where those rank worse than chance, as the final model may be flat."""


@dataclass(frozen=True)
class Learning:
    noise: float = 0.0
    """The share of the scores' variance that is learnt noise."""
    is_below_chance: bool = False

    @classmethod
    def of(cls, auc: float, rows: Rows, columns: int) -> "Learning":
        """For held-out scores of `rows` from a model of so many `columns`."""
        size = 1 / sum(1 / _patients(rows, side) for side in (rows.y, ~rows.y))
        lead = ndtri(np.clip(auc, 1e-6, 1 - 1e-6)) * math.sqrt(2 * size)
        # A lucky AUC would vouch for itself, so it is taken one standard error lower.
        squared, terms = max(lead - 1, 0) ** 2, np.clip(columns, *COLUMNS)
        signal = (squared + math.sqrt(squared**2 + 4 * squared * terms)) / 2
        return cls(float(terms / (terms + signal)), auc < 0.5)

    @property
    def variance(self) -> float:
        """As a multiple of that for independent scores."""
        return 1 + HEAVY_TAILS * self.noise

    @property
    def least_spread(self) -> float:
        """Of the final model's scores, as a multiple of the held-out ones'."""
        return NARROWEST if self.is_below_chance else 1 - SHRINKAGE * self.noise

    def stretched(self, draws: Draws, *, is_share: bool = True) -> Draws:
        """A measure's draws, spread about its value by this variance."""
        if not self.noise:
            return draws
        wider = draws[0] + math.sqrt(self.variance) * (draws - draws[0])
        return wider.clip(0, 1) if is_share else wider

    def of_rates(self, measures: Measures) -> Measures:
        """`stretched`, for each of the shares among `measures`."""
        return {
            name: draws if name in ("tp", "fp", "tn", "fn") else self.stretched(draws)
            for name, draws in measures.items()
        }

    def outwards(self, rate: Estimate) -> Estimate:
        """A sensitivity or specificity, allowing for a final model whose scores are less spread.

        They reach the same threshold less often, so a rate moves away from one half.
        """
        shift = float(ndtr(ndtri(rate.value) / self.least_spread)) - rate.value
        low = rate.value - math.hypot(rate.value - rate.low, min(shift, 0))
        high = rate.value + math.hypot(rate.high - rate.value, max(shift, 0))
        return Estimate(rate.value, max(low, 0), min(high, 1)) if self.noise else rate


NO_LEARNING = Learning()
"""For scores that owe nothing to the rows that judge them."""


def _patients(rows: Rows, side: np.ndarray) -> float:
    """Kish's effective number, with each group's rows as one."""
    weights = rows.each_weight[side]
    if rows.groups is not None:
        weights = np.bincount(rows.groups[side], weights)
    return float(weights.sum() ** 2 / (weights @ weights))
