"""How one encoded column becomes terms of an additive model.

An unknown input gets zeros, and while a model is fitted its terms average zero over the training
rows. Weighting a column's terms by their coefficients gives its effect, in the same form.
"""

import math
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from imbforest_core.models.linear.splines import Spline, few_bits
from imbforest_core.trees.compiling import Array

FARTHEST = 1e9
"""Standard deviations. To a straight line, a value further out counts as unknown."""


@dataclass(frozen=True, eq=False)
class Line:
    """A number's distance from its mean in standard deviations, times each of `slopes`."""

    mean: float
    deviation: float
    slopes: Array

    @classmethod
    def learn(cls, values: Array, weights: Array | None = None) -> "Line":
        """One term, or none for a constant column."""
        known = values[~np.isnan(values)]
        if len(known) and known.min() < known.max():
            size = np.abs(known).max()
            shares = known / size
            worth = None if weights is None else weights[~np.isnan(values)]
            mean = np.average(shares, weights=worth)
            if deviation := float(np.sqrt(np.average((shares - mean) ** 2, weights=worth)) * size):
                return cls(float(mean * size), deviation, np.ones(1))
        return cls(0.0, 1.0, np.ones(0))

    @property
    def width(self) -> int:
        return len(self.slopes)

    def at(self, values: Array) -> Array:
        """(rows, terms)."""
        with np.errstate(over="ignore"):
            distances = (values / 2 - self.mean / 2) / self.deviation * 2
        return np.where(np.abs(distances) <= FARTHEST, distances, 0)[:, None] * self.slopes

    def weighted(self, coefficients: Array) -> "Line":
        return replace(self, slopes=np.array([self.slopes @ coefficients]))

    def lowered(self, amount: float) -> "Line":
        """This effect less `amount`, but still 0 for an unknown input."""
        steps = amount / float(self.slopes[0]) if amount else 0.0
        return replace(self, mean=self.mean + steps * self.deviation)

    def rounded(self) -> "Line":
        unit = math.ldexp(0.5, math.frexp(self.deviation)[1])
        mean = round(self.mean / unit * 256) / 256 * unit
        return Line(mean, unit, few_bits(self.slopes * (unit / self.deviation)))

    def with_blanks_unknown(self) -> "Line":
        return self

    @property
    def nbytes(self) -> int:
        return self.slopes.nbytes


@dataclass(frozen=True, eq=False)
class Lookup:
    """Terms read from a table: by level for a category, and between knots for a number."""

    knots: Array | None
    """Increasing; None for a category. Past either end the terms stay level."""
    table: Array
    """A row for each level or knot, and a last one for a blank."""

    @property
    def width(self) -> int:
        return int(self.table.shape[1])

    def at(self, values: Array) -> Array:
        """(rows, terms)."""
        below, above, share = self._places(values)
        if self.knots is None:
            return self.table[below]
        return self.table[below] + share[:, None] * (self.table[above] - self.table[below])

    def weighted(self, coefficients: Array) -> "Lookup":
        return replace(self, table=(self.table @ coefficients)[:, None])

    def lowered(self, amount: float) -> "Lookup":
        """This effect less `amount`, but still 0 for a blank of which nothing was learnt."""
        table = self.table - amount
        table[-1] *= self.table[-1] != 0
        return replace(self, table=table)

    def rounded(self) -> "Lookup":
        return replace(self, table=few_bits(self.table))

    def with_blanks_unknown(self) -> "Lookup":
        return replace(self, table=np.vstack([self.table[:-1], np.zeros(self.width)]))

    @property
    def nbytes(self) -> int:
        return self.table.nbytes + (0 if self.knots is None else self.knots.nbytes)

    def centred(self, values: Array, *, learns_blanks: bool) -> "Lookup":
        """With terms that average zero over `values`; `learns_blanks` adds one for being blank."""
        below, above, share = self._places(values)
        size = len(self.table)
        counts = np.bincount(below, 1 - share, size) + np.bincount(above, share, size)
        table = self.table - counts[:-1] @ self.table[:-1] / max(counts[:-1].sum(), 1)
        table[-1] = 0
        if learns_blanks:
            is_blank = np.arange(size) == size - 1
            table = np.column_stack([table, is_blank - counts[-1] / len(values)])
        return replace(self, table=table)

    def _places(self, values: Array) -> tuple[Array, Array, Array]:
        """The table's rows on either side of each value, and how far it lies towards the second."""
        blank, last = np.isnan(values), len(self.table) - 1
        if self.knots is None:
            rows = np.where(blank, last, values).astype(np.intp)
            return rows, rows, np.zeros(len(values))
        reached = np.searchsorted(self.knots, values, "right")
        below, above = np.maximum(reached - 1, 0), np.minimum(reached, last - 1)
        # Halved, since the gap between two floats can be too large for a float.
        low, high = self.knots[below] / 2, self.knots[above] / 2
        share = np.divide(
            values / 2 - low, high - low, out=np.zeros(len(values)), where=(high > low) & ~blank
        )
        return np.where(blank, last, below), np.where(blank, last, above), share


Terms: TypeAlias = Line | Lookup | Spline


def level_counts_in(values: Array, levels: int) -> Array:
    """How many rows hold each level of a category."""
    return np.bincount(values[~np.isnan(values)].astype(np.intp), minlength=levels)


def indicators(term_of_level: Array) -> Lookup:
    """0/1 terms, not yet centred. Each level names its term, counted from 0, or -1 for none."""
    table = np.append(term_of_level, -1)[:, None] == np.arange(term_of_level.max(initial=-1) + 1)
    return Lookup(None, table.astype(np.float64))
