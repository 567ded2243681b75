"""The blend's smooth member: ridge logistic regression on splines, with held-out scores."""

from functools import partial

import numpy as np
from scipy.special import ndtr, ndtri

from imbforest_core.models.base import Training
from imbforest_core.models.linear.additive import AdditiveModel, Design, levels_within
from imbforest_core.models.linear.terms import Lookup
from imbforest_core.models.linear.tuning import FEWEST_ROWS, LEVEL_TERMS, fit_tuned, level_terms
from imbforest_core.trees.compiling import Array

KNOT_SHARES = ndtr(np.linspace(-3.5, 3.5, 57))
"""The sorted values are cut into blocks here: evenly in normal scores, so finely in the tails."""
SPLINE_KNOTS = 4
OTHERS_PER_EVENT = 4
"""The most that the non-events weigh in all. The fit then serves the rows near the threshold, and
not only the few at high risk."""


def fit_trend(training: Training, level_counts: Array, folds: Array) -> tuple[AdditiveModel, Array]:
    """The model, and each row's score from a fit without it or, with groups, without its fold."""
    return fit_tuned(training, level_counts, folds, _design, OTHERS_PER_EVENT)


def _design(values: Array, level_counts: Array, room: float) -> Design:
    numbers = int(np.sum(level_counts == 0))
    curved = numbers * (SPLINE_KNOTS + 1) <= room
    most = levels_within(room - numbers, level_counts, LEVEL_TERMS)
    return Design.learn(values, level_counts, partial(_smooth_terms, curved=curved, most=most))


def _smooth_terms(values: Array, levels: int, curved: bool, most: int) -> Lookup:
    blanks = int(np.isnan(values).sum())
    if levels:
        terms = level_terms(values, levels, most)
    else:
        terms = _curve(np.sort(values)[: len(values) - blanks], curved)
    return terms.centred(values, learns_blanks=FEWEST_ROWS <= blanks < len(values))


def _curve(ordered: Array, curved: bool) -> Lookup:
    """The normal score of a number's rank and, if `curved`, cubic B-splines of that."""
    knots = _knots(ordered) if len(ordered) else np.zeros(1)
    if len(knots) < 2:
        return Lookup(np.zeros(1), np.zeros((2, 0)))
    ranks = np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")
    table = normal = ndtri(ranks / (2 * len(ordered)))[:, None]
    if curved and np.count_nonzero(ordered[1:] > ordered[:-1]) > 1 and normal[-1] > normal[0]:
        places = (normal - normal[0]) / (normal[-1] - normal[0]) * (SPLINE_KNOTS - 1)
        gaps = np.abs(places - np.arange(-1, SPLINE_KNOTS + 1))
        splines = (np.maximum(2 - gaps, 0) ** 3 - 4 * np.maximum(1 - gaps, 0) ** 3) / 6
        table = np.column_stack([normal, splines])
        # The splines already span a level and a line. Turning the basis to drop those two spare
        # directions halves the work, and changes neither the fit nor its penalty.
        _, sizes, directions = np.linalg.svd(table - table.mean(axis=0), full_matrices=False)
        table = table @ directions[sizes > 1e-8].T
    return Lookup(knots, np.vstack([table, np.zeros(table.shape[1])]))


def _knots(ordered: Array) -> Array:
    """The means of blocks of sorted values: at most 58, each of FEWEST_ROWS rows or more."""
    starts = np.unique(np.append(0, KNOT_SHARES * len(ordered) // FEWEST_ROWS)).astype(np.intp)
    starts = starts[: max(1, np.sum(starts < len(ordered) // FEWEST_ROWS))] * FEWEST_ROWS
    sizes = np.diff(starts, append=len(ordered))
    with np.errstate(over="ignore"):
        means = np.add.reduceat(ordered / np.repeat(sizes, sizes), starts)
    # Clipping undoes rounding, so that a block of equal values has that very value as its mean.
    return np.unique(means.clip(ordered[starts], ordered[starts + sizes - 1]))
