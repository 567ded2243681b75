"""Restricted cubic splines, and which columns the events can afford them for.

The knots and the basis are those of Harrell, Regression Modeling Strategies, sections 2.4 and 4.1.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata

from imbforest_core.trees.compiling import Array

KNOT_QUANTILES = {3: (0.1, 0.5, 0.9), 4: (0.05, 0.35, 0.65, 0.95)}
EVENTS_PER_TERM = 10
FEWEST_VALUES = 6
MOST_BENDS = 60
"""Terms beyond the straight lines, which bounds the time of a fit."""
WIDEST, NARROWEST = 1e9, 1e-9
"""The span of the knots, in the column's units. A value so many spans away counts as unknown."""


@dataclass(frozen=True, eq=False)
class Spline:
    """Cubic between the knots, and a straight line beyond the outer two."""

    knots: Array
    weights: Array
    """(knots, terms), for a constant, the place between the outer knots, and each bend."""

    @classmethod
    def learn(cls, values: Array, count: int) -> "Spline | None":
        """With up to `count` knots, and terms that are uncorrelated. None if values are too few."""
        known = values[~np.isnan(values)]
        if (knots := knots_of(known, count)) is None:
            return None
        basis = cls(knots, np.eye(len(knots))).at(known)[:, 1:]
        variances, directions = np.linalg.eigh(np.cov(basis, rowvar=False))
        if variances[0] < 1e-12 * variances[-1]:
            return None
        whitening = directions / np.sqrt(variances)
        return cls(knots, np.vstack([-basis.mean(axis=0) @ whitening, whitening]))

    @property
    def width(self) -> int:
        return int(self.weights.shape[1])

    @property
    def span(self) -> float:
        return float(self.knots[-1] - self.knots[0])

    def at(self, values: Array) -> Array:
        """(rows, terms)."""
        with np.errstate(over="ignore"):
            places = (values - self.knots[0]) / self.span
        known = np.abs(places) <= WIDEST
        places = np.where(known, places, 0)[:, None]
        *starts, inner, _ = (self.knots - self.knots[0]) / self.span
        starts, inside = np.array(starts), np.minimum(places, 1)
        bends = _cubed(inside - starts) - _cubed(inside - inner) * (1 - starts) / (1 - inner)
        # The cubes cancel past the last knot, and would lose every digit in doing so.
        bends += (places - inside) * 3 * (1 - starts) * (inner - starts)
        return np.column_stack([known, places, bends]) @ self.weights

    def weighted(self, coefficients: Array) -> "Spline":
        return replace(self, weights=(self.weights @ coefficients)[:, None])

    def lowered(self, amount: float) -> "Spline":
        """This effect less `amount`, but still 0 for an unknown input."""
        return replace(self, weights=np.vstack([self.weights[0] - amount, self.weights[1:]]))

    def rounded(self) -> "Spline":
        return replace(self, weights=few_bits(self.weights))

    def with_blanks_unknown(self) -> "Spline":
        return self

    @property
    def nbytes(self) -> int:
        return self.knots.nbytes + self.weights.nbytes


def few_bits(values: Array) -> Array:
    """Rounded so that all but the top three bytes of each float are 0."""
    fractions, exponents = np.frexp(values)
    return np.ldexp(np.rint(fractions * 2**13) / 2**13, exponents)


def _cubed(values: Array) -> Array:
    """0 below 0. Multiplying is many times as fast as NumPy's power."""
    above = np.maximum(values, 0)
    return above * above * above


def knots_of(known: Array, count: int) -> Array | None:
    """At quantiles, and rounded so that an equation can print them whole.

    >>> knots_of(np.arange(101.0), 3).tolist(), knots_of(np.arange(101.0) % 2, 3)
    ([10.0, 50.0, 90.0], None)
    """
    if len(np.unique(known)) < FEWEST_VALUES:
        return None
    for quantiles in (KNOT_QUANTILES[each] for each in range(count, 2, -1)):
        knots = np.quantile(known, quantiles, method="nearest")
        if NARROWEST < (span := float(knots[-1]) - float(knots[0])) < WIDEST:
            knots = np.unique(knots.round(2 - math.floor(math.log10(span))))
            if len(knots) == len(quantiles):
                return knots
    return None


def knot_counts(
    values: Array, y: Array, named: Collection[int], others: Collection[int], spare: int
) -> dict[int, int]:
    """How many knots each column gets, by its place, when there are `spare` terms to spend.

    The `named` always get 3. The `others` get them while the terms last, those most related to
    the outcome first. That is judged without a look at the shape, which would flatter the fit.
    """
    ranked = [
        p for p in others if spare > len(named) and knots_of(_known(values[p]), 3) is not None
    ]
    if spare < 2 * (len(named) + len(ranked)):
        ranked.sort(key=lambda place: -_association(values[place], y))
    bent = [*named, *ranked[: max(spare - len(named), 0)]]
    return {place: 3 + (rank < spare - len(bent)) for rank, place in enumerate(bent)}


def _known(values: Array) -> Array:
    return values[~np.isnan(values)]


def _association(values: Array, y: Array) -> float:
    """The outcome's sum of squares that a parabola in the ranks explains."""
    outcomes = y[~np.isnan(values)].astype(float)
    design = np.vander(rankdata(_known(values)) / len(outcomes), 3)
    fitted = design @ np.linalg.lstsq(design, outcomes)[0]
    return float(np.sum((fitted - outcomes.mean()) ** 2))
