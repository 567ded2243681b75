"""An additive model whose ridge penalty is the one with the least held-out log loss."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit
from sklearn.utils.extmath import randomized_svd

from imbforest_core.data.labels import stratified_units
from imbforest_core.models.base import Training
from imbforest_core.models.linear.additive import AdditiveModel, Design
from imbforest_core.models.linear.solving import left_out_log_odds, log_loss, newton
from imbforest_core.models.linear.terms import Lookup, indicators, level_counts_in
from imbforest_core.models.wild import without_wild
from imbforest_core.progress import stage, step
from imbforest_core.trees.compiling import Array

FOLDS = 5
FEWEST_ROWS = 5
"""Behind a knot, a level's term or a blank's term, so that none describes one patient."""
PENALTIES = 10 ** np.arange(3.5, -2.1, -0.5)
TOLERANCE = 0.1
"""After a Newton step this small, the error left is about its square."""

# These bound the cost, whatever the table's shape.
MAX_ROWS = 30_000
MAX_DESIGN_CELLS = 20_000_000
MAX_DIRECTIONS = 400
LEVEL_TERMS = (200, 50, 20, 5, 1)


def fit_tuned(
    training: Training,
    level_counts: Array,
    folds: Array,
    design_of: Callable[[Array, Array, float], Design],
    others_per_event: float = np.inf,
) -> tuple[AdditiveModel, Array]:
    """The model, and each row's score from a fit without it or, with groups, without its fold.

    `design_of` takes the values, the level counts and the room for terms. `others_per_event` is
    the most that the non-events weigh in all.
    """
    values, y = without_wild(training.values, level_counts), training.is_event
    rows = _rows_to_learn_from(y, training.random)
    weights = _weights(y[rows], others_per_event) * training.rows.weights_within_class[rows]
    prevalence = training.rows.prevalence
    shift = logit(prevalence) - logit(np.average(y[rows], weights=weights))
    with stage(0, 0.2):
        design = design_of(values, level_counts, MAX_DESIGN_CELLS / len(rows))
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


def _weights(y: Array, others_per_event: float) -> Array:
    return np.where(y, 1.0, min(1.0, others_per_event * y.sum() / (~y).sum()))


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


def level_terms(values: Array, levels: int, most: int) -> Lookup:
    """A term for each of the `most` commonest levels. The penalty makes a reference needless."""
    counts = level_counts_in(values, levels)
    commonest = np.argsort(-counts, kind="stable")[: most if levels > 1 else 0]
    own = commonest[counts[commonest] >= FEWEST_ROWS]
    term_of_level = np.full(levels, -1)
    term_of_level[own] = np.arange(len(own))
    return indicators(term_of_level)


def deal_folds(y: Array, groups: Array | None, random: np.random.RandomState) -> Array:
    """Each row's fold. Groups stay whole, and those with events are shared out evenly."""
    units, strata = stratified_units(y, groups)
    order = np.lexsort((random.permutation(len(strata)), strata))
    return (np.argsort(order) % FOLDS)[units]
