"""Two normal classes, for which every rule's performance is known exactly."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chndtr, expit, logit, ndtr

from imbforest_core.errors import SettingError
from imbforest_core.trees.compiling import Array


def threshold_grid(span: tuple[float, float], count: int) -> Array:
    """Thresholds over `span`, evenly spaced in their log odds."""
    return expit(np.linspace(logit(span[0]), logit(span[1]), count))


@dataclass(frozen=True)
class World:
    """Non-events are unit normals. Events lie `gap` further along the first column.

    The rule "flag when the true risk is at least q" flags a half-space when `spread` is 1, and a
    ball when the events are tighter than that.

    >>> world = World(prevalence=0.02, gap=2)
    >>> float(world.boundary(0.02)), round(float(world.boundary(0.5)), 2)
    (1.0, 2.95)
    """

    prevalence: float
    gap: float
    spread: float = 1.0
    """The events' standard deviation in every column."""
    columns: int = 1

    def __post_init__(self) -> None:
        if not (0 < self.prevalence < 1 and self.gap > 0 and 0 < self.spread <= 1):
            raise SettingError(
                f"{self} cannot be simulated. Give a prevalence between 0 and 1, a gap above 0, "
                "and a spread above 0 and at most 1."
            )

    @property
    def imbalance_ratio(self) -> float:
        return (1 - self.prevalence) / self.prevalence

    def sample(self, events: int, others: int, seed: int) -> tuple[Array, Array]:
        """X and y, the events first.

        Each class and column has a random stream of its own, so the rows on show stay where they
        are when a control adds rows or columns.
        """

        def normals(is_event: bool, rows: int) -> Array:
            streams = (np.random.default_rng([seed, is_event, c]) for c in range(self.columns))
            return np.column_stack([stream.standard_normal(rows) for stream in streams])

        X = np.vstack([self.spread * normals(True, events), normals(False, others)])
        X[:events, 0] += self.gap
        return X, np.arange(events + others) < events

    def densities(self, X: ArrayLike) -> tuple[Array, Array]:
        """f(x | event) and f(x | non-event) at each row."""
        events, others = self._log_densities(X)
        return np.exp(events), np.exp(others)

    def risk(self, X: ArrayLike) -> Array:
        """p(x), the true probability that each row is an event."""
        events, others = self._log_densities(X)
        return expit(events - others + logit(self.prevalence))

    def ball(self, q: ArrayLike) -> tuple[float, Array]:
        """The centre, on the first column, and the radius of the flagged region. `spread` < 1."""
        tightness = 1 - self.spread**2
        peak = self.gap**2 / (2 * tightness) - self.columns * math.log(self.spread)
        squared = 2 * self.spread**2 / tightness * (peak - self._log_ratio(q))
        return self.gap / tightness, np.sqrt(np.maximum(squared, 0))

    def boundary(self, q: ArrayLike) -> Array:
        """Where on the first column the true risk first reaches q; NaN if it never does."""
        if self.spread == 1:
            return self.gap / 2 + self._log_ratio(q) / self.gap
        centre, radius = self.ball(q)
        return np.where(radius > 0, centre - radius, np.nan)

    def rates(self, q: ArrayLike) -> tuple[Array, Array]:
        """The exact TPR and TNR of flagging where the true risk is at least q."""
        if self.spread == 1:
            return ndtr(self.gap - self.boundary(q)), ndtr(self.boundary(q))
        # A normal row's squared distance from the ball's centre is non-central chi-squared.
        centre, radius = self.ball(q)
        offset = (centre - self.gap) / self.spread
        return (
            chndtr((radius / self.spread) ** 2, self.columns, offset**2),
            1 - chndtr(radius**2, self.columns, centre**2),
        )

    def g_mean(self, q: ArrayLike) -> Array:
        tpr, tnr = self.rates(q)
        return np.sqrt(tpr * tnr)

    def _log_ratio(self, q: ArrayLike) -> Array:
        """The log of f(x | event) / f(x | non-event) at which the risk is q (equation 4)."""
        return logit(q) - logit(self.prevalence)

    def _log_densities(self, X: ArrayLike) -> tuple[Array, Array]:
        rows = np.asarray(X, dtype=np.float64).reshape(-1, self.columns)
        constant = self.columns * math.log(2 * math.pi) / 2
        standard = (rows - self.gap * np.eye(1, self.columns)) / self.spread
        return (
            -(standard**2).sum(axis=1) / 2 - constant - self.columns * math.log(self.spread),
            -(rows**2).sum(axis=1) / 2 - constant,
        )
