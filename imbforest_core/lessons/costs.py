"""Lesson 3: the cost-weighted risk of every threshold (Theorem 1)."""

from dataclasses import dataclass

import pandas as pd
from numpy.typing import ArrayLike

from imbforest_core.lessons.worlds import World, threshold_grid

WORLD = World(prevalence=0.02, gap=2.5)
SPAN = (0.0005, 0.98)
PER_ROWS = 1000


@dataclass(frozen=True)
class Prices:
    """The cost of each kind of error.

    >>> Prices(false_alarm=1, miss=49).best_q
    0.02
    """

    false_alarm: float
    miss: float

    @property
    def best_q(self) -> float:
        return self.false_alarm / (self.false_alarm + self.miss)

    @property
    def without_model(self) -> float:
        """The cost of `PER_ROWS` rows if everyone is flagged or no one, whichever is cheaper."""
        return float(self.costs([0.0, 1.0]).total.min())

    def costs(self, q: ArrayLike) -> pd.DataFrame:
        """The expected cost of `PER_ROWS` rows at each q: false_alarms, misses and total."""
        tpr, tnr = WORLD.rates(q)
        alarms = PER_ROWS * self.false_alarm * (1 - WORLD.prevalence) * (1 - tnr)
        misses = PER_ROWS * self.miss * WORLD.prevalence * (1 - tpr)
        return pd.DataFrame(
            {"q": q, "false_alarms": alarms, "misses": misses, "total": alarms + misses}
        )

    def total(self, q: float) -> float:
        return float(self.costs([q]).total.iloc[0])

    def curve(self) -> pd.DataFrame:
        return self.costs(threshold_grid(SPAN, 300))
