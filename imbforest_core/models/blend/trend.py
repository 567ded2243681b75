"""The blend's smooth member: ridge logistic regression on splines, with held-out scores."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri
from sklearn.utils.extmath import randomized_svd

from imbforest_core.models.base import Training
from imbforest_core.models.linear.additive import AdditiveModel, Design, levels_within
from imbforest_core.models.linear.solving import left_out_log_odds, log_loss, newton
from imbforest_core.models.linear.terms import Lookup, indicators, level_counts_in
from imbforest_core.models.wild import without_wild
from imbforest_core.progress import stage, step
from imbforest_core.trees.compiling import Array

FEWEST_ROWS = 5
"""Behind a knot, a level's term or a blank's term, so that none describes one patient."""
KNOT_SHARES = ndtr(np.linspace(-3.5, 3.5, 57))
"""The sorted values are cut into blocks here: evenly in normal scores, so finely in the tails."""
SPLINE_KNOTS = 4
PENALTIES = 10 ** np.arange(3.5, -2.1, -0.5)
OTHERS_PER_EVENT = 4
"""The most that the non-events weigh in all. The fit then serves the rows near the threshold, and
not only the few at high risk."""
TOLERANCE = 0.1
"""After a Newton step this small, the error left is about its square."""

# These bound the cost, whatever the table's shape.
MAX_ROWS = 30_000
MAX_DESIGN_CELLS = 20_000_000
MAX_DIRECTIONS = 400
LEVEL_TERMS = (200, 50, 20, 5, 1)


def fit_trend(training: Training, level_counts: Array, folds: Array) -> tuple[AdditiveModel, Array]:
    """The model, and each row's score from a fit without it or, with groups, without its fold."""
    values, y = without_wild(training.values, level_counts), training.is_event
    rows = _rows_to_learn_from(y, training.random)
    weights = _weights(y[rows]) * training.rows.weights_within_class[rows]
    prevalence = training.rows.prevalence
    shift = logit(prevalence) - logit(np.average(y[rows], weights=weights))
    with stage(0, 0.2):
        design = _design(values, level_counts, room=MAX_DESIGN_CELLS / len(rows))
    with stage(0.2, 0.3):
        matrix, in_full = _condensed(design.matrix(values, rows), training.random)

    def model_of(coefficients: Array) -> AdditiveModel:
        full = in_full(coefficients)
        full[0] += shift
        return design.model(full, values)

    with stage(0.3, 1):
        if training.groups is None:
            coefficients, left_out = _by_rows(matrix, y[rows], weights)
            model = model_of(coefficients)
            log_odds = model.log_odds(values) if len(rows) < len(y) else np.empty(len(y))
            log_odds[rows] = left_out + shift
        else:
            coefficients, by_fold = _by_folds(
                matrix, y[rows], weights, folds[rows], folds.max() + 1
            )
            model, log_odds = model_of(coefficients), np.empty(len(y))
            for fold, without in enumerate(by_fold):
                log_odds[folds == fold] = model_of(without).log_odds(values[:, folds == fold])
    return model.at_average_risk(values, prevalence), expit(log_odds)


def _weights(y: Array) -> Array:
    return np.where(y, 1.0, min(1.0, OTHERS_PER_EVENT * y.sum() / (~y).sum()))


def _by_rows(matrix: Array, y: Array, weights: Array) -> tuple[Array, Array]:
    """Coefficients and left-out log odds, relaxing the penalty while those improve."""
    best, least, start = (np.empty(0), np.empty(0)), np.inf, None
    for place, penalty in enumerate(PENALTIES):
        with step(place, len(PENALTIES)):
            solution = newton(matrix, y, penalty, start, TOLERANCE, weights)
        start, left_out = solution.coefficients, left_out_log_odds(matrix, y, solution, weights)
        loss = log_loss(left_out, y, weights)
        if loss < least:
            best, least = (start, left_out), loss
        elif loss > least + 1:
            break
    return best


def _by_folds(
    matrix: Array, y: Array, weights: Array, folds: Array, count: int
) -> tuple[Array, Array]:
    """The same by real refits, as one Newton step cannot forget a whole group."""
    fits = np.zeros((count, matrix.shape[1]))
    fits[:, 0] = logit(np.average(y, weights=weights))
    best, least = (PENALTIES[0], fits.copy()), np.inf
    for place, penalty in enumerate(PENALTIES):
        for fold in range(count):
            kept = folds != fold
            if y[kept].any() and not y[kept].all():
                with step(place * count + fold, len(PENALTIES) * count + 1):
                    fits[fold] = newton(
                        matrix[kept], y[kept], penalty, fits[fold], TOLERANCE, weights[kept]
                    ).coefficients
        # A fold rich in events leaves few to learn from, which would mark its own rows down.
        shifted = fits.copy()
        shifted[:, 0] += logit(y.mean()) - _log_odds_without(y, folds, count)
        loss = log_loss((matrix @ shifted.T)[np.arange(len(y)), folds], y, weights)
        if loss < least:
            best, least = (penalty, shifted), loss
        elif loss > least + 1:
            break
    with step(len(PENALTIES) * count, len(PENALTIES) * count + 1):
        penalty, by_fold = best
        whole = newton(matrix, y, penalty, by_fold.mean(axis=0), TOLERANCE, weights)
    return whole.coefficients, by_fold


def _log_odds_without(y: Array, folds: Array, count: int) -> Array:
    """Of the event outside each fold; that of all rows where a class would be lacking."""
    events = y.sum() - np.bincount(folds[y], minlength=count)
    others = (~y).sum() - np.bincount(folds[~y], minlength=count)
    shares = np.where(events * others > 0, events / np.maximum(events + others, 1), y.mean())
    return logit(shares)


def _rows_to_learn_from(y: Array, random: np.random.RandomState) -> Array:
    """All rows or, past MAX_ROWS, a sample by class, which moves only the intercept."""
    if len(y) <= MAX_ROWS:
        return np.arange(len(y))
    rarer, commoner = sorted((np.flatnonzero(y), np.flatnonzero(~y)), key=len)
    rarer = random.permutation(rarer)[: MAX_ROWS // 2]
    return np.sort(np.append(rarer, random.permutation(commoner)[: MAX_ROWS - len(rarer)]))


def _condensed(matrix: Array, random: np.random.RandomState) -> tuple[Array, Callable]:
    """The matrix on its leading principal directions if it is wide, and the way back.

    Ridge shrinks the other directions most. They are chosen without the outcome, because columns
    picked for their link to it would carry each row's label into its held-out score.
    """
    count = min(MAX_DIRECTIONS, len(matrix))
    if matrix.shape[1] - 1 <= count:
        return matrix, np.copy
    directions = randomized_svd(matrix[:, 1:], count, n_iter=1, random_state=random)[2].T
    condensed = np.column_stack([matrix[:, 0], matrix[:, 1:] @ directions])
    return condensed, lambda coefficients: np.append(coefficients[0], directions @ coefficients[1:])


def _design(values: Array, level_counts: Array, room: float) -> Design:
    numbers = int(np.sum(level_counts == 0))
    curved = numbers * (SPLINE_KNOTS + 1) <= room
    most = levels_within(room - numbers, level_counts, LEVEL_TERMS)
    return Design.learn(values, level_counts, partial(_smooth_terms, curved=curved, most=most))


def _smooth_terms(values: Array, levels: int, curved: bool, most: int) -> Lookup:
    blanks = int(np.isnan(values).sum())
    if levels:
        counts = level_counts_in(values, levels)
        commonest = np.argsort(-counts, kind="stable")[: most if levels > 1 else 0]
        own = commonest[counts[commonest] >= FEWEST_ROWS]
        term_of_level = np.full(levels, -1)
        term_of_level[own] = np.arange(len(own))
        terms = indicators(term_of_level)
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
