"""The coefficients of a logistic model with a ridge penalty, Σ penalty · coefficient² / 2.

A matrix's first column is the intercept's, which is never penalised. `weights` is how much each
row's loss counts.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.special import expit, logit

from imbforest_core.progress import report
from imbforest_core.trees.compiling import Array

NEWTON_STEPS = 30
"""A likelihood with a maximum needs about ten. One without is still climbing after any number."""
GRADIENT_STEPS = 500
BLOCK_ROWS = 16_384
_HALVINGS = 40


class Solution(NamedTuple):
    coefficients: Array
    root: Array
    """The lower Cholesky factor of the penalised Hessian."""
    settled: bool

    def covariance(self) -> Array:
        return cho_solve((self.root, True), np.eye(len(self.root)))


def newton(
    matrix: Array,
    y: Array,
    penalty: float,
    start: Array | None = None,
    tolerance: float = 1e-8,
    weights: Array | float = 1.0,
) -> Solution:
    """Newton's method, halving a step that overshoots. Unpenalised, it can raise LinAlgError."""
    penalties = _penalties(matrix, penalty)
    coefficients = _null_model(matrix, y, weights) if start is None else start
    log_odds = matrix @ coefficients
    loss = log_loss(log_odds, y, weights) + _penalty_on(coefficients, penalties)
    for done in range(NEWTON_STEPS):
        report(done / (done + 3))
        gradient = matrix.T @ (weights * (y - expit(log_odds))) - penalties * coefficients
        root = cholesky(_information(matrix, log_odds, weights) + np.diag(penalties), lower=True)
        step = cho_solve((root, True), gradient)
        if np.abs(step).max() < tolerance:
            return Solution(coefficients + step, root, True)
        for _ in range(_HALVINGS):
            log_odds = matrix @ (coefficients + step)
            new_loss = log_loss(log_odds, y, weights) + _penalty_on(coefficients + step, penalties)
            if new_loss <= loss * (1 + 1e-12):
                break
            step /= 2
        coefficients, loss = coefficients + step, new_loss
    return Solution(coefficients, root, False)


def descend(matrix: Array, y: Array, penalty: float, weights: Array | float = 1.0) -> Array:
    """The same coefficients by L-BFGS, for more terms than a Hessian can be made for."""
    penalties, calls = _penalties(matrix, penalty), 0

    def loss_and_gradient(coefficients: Array) -> tuple[float, Array]:
        nonlocal calls
        calls += 1
        report(calls / (calls + 50))
        log_odds = matrix @ coefficients
        gradient = matrix.T @ (weights * (expit(log_odds) - y)) + penalties * coefficients
        return log_loss(log_odds, y, weights) + _penalty_on(coefficients, penalties), gradient

    start, options = _null_model(matrix, y, weights), {"maxiter": GRADIENT_STEPS}
    return minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x


def left_out_log_odds(matrix: Array, y: Array, solution: Solution, weights: Array) -> Array:
    """Each row's log odds after one Newton step away from having learnt from it.

    Rad and Maleki, "A scalable estimate of the out-of-sample prediction error via approximate
    leave-one-out cross-validation", JRSS B, 2020.
    """
    log_odds = matrix @ solution.coefficients
    variances = expit(log_odds) * expit(-log_odds)
    whitened = solve_triangular(solution.root, matrix.T, lower=True, check_finite=False)
    # The first row is the intercept's part. Leaving it out keeps the prevalence fixed, as
    # stratified folds do; with it, a model of nothing would rank every event last.
    reach = weights * np.einsum("ij,ij->j", whitened[1:], whitened[1:])
    return log_odds - reach * (y - expit(log_odds)) / np.maximum(1 - variances * reach, 1e-9)


def log_loss(log_odds: Array, y: Array, weights: Array | float = 1.0) -> float:
    return float((weights * np.logaddexp(0, np.where(y, -log_odds, log_odds))).sum())


def _penalty_on(coefficients: Array, penalties: Array) -> float:
    return float(penalties @ coefficients**2) / 2


def _penalties(matrix: Array, penalty: float) -> Array:
    return np.append(0.0, np.full(matrix.shape[1] - 1, penalty))


def _null_model(matrix: Array, y: Array, weights: Array | float = 1.0) -> Array:
    return np.append(logit(np.mean(weights * y) / np.mean(weights)), np.zeros(matrix.shape[1] - 1))


def _information(matrix: Array, log_odds: Array, weights: Array | float) -> Array:
    roots = np.sqrt(weights * expit(log_odds) * expit(-log_odds))
    total = np.zeros((matrix.shape[1],) * 2)
    for start in range(0, len(matrix), BLOCK_ROWS):
        block = matrix[start : start + BLOCK_ROWS] * roots[start : start + BLOCK_ROWS, None]
        total += block.T @ block
    return total
