"""From the members' scores to one risk: a small logistic regression with weights above zero."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from imbforest_core.data.rows import Rows
from imbforest_core.models.linear.solving import log_loss
from imbforest_core.models.voting import scale_odds
from imbforest_core.progress import report, watch
from imbforest_core.trees.compiling import Array

MARGIN = 0.02
"""Keeps a forest's score of exactly 0 from being a veto. Saved blends are scored with it."""
EVENNESS = 5.0
"""The penalty on unequal weights, so that few events give nearly equal ones."""
STEADINESS = 5.0
"""The penalty on a total weight other than 1, which keeps it finite under separation."""
LEAST_WEIGHT = 1e-3
"""Above zero, so that rows are still ranked where the members show no skill."""
ALIKE_SPREADS = 1.1
DRAFT_ROWS = 10_000


def evidence(scores: Array, prevalence: float) -> Array:
    """Scores on the members' common scale: log odds at equal priors, 0 at the prevalence.

    >>> evidence(np.array([0.0, 0.1, 1.0]), 0.1).round(2) + 0
    array([-3.89,  0.  ,  3.89])
    """
    return logit(MARGIN + (1 - 2 * MARGIN) * scale_odds(scores, (1 - prevalence) / prevalence))


@dataclass(frozen=True, eq=False)
class Stack:
    intercept: float
    weights: Array

    @classmethod
    def fit(
        cls, members: Array, y: Array, prevalence: float, worth: Array | float = 1.0
    ) -> "Stack":
        """`members` is their held-out evidence, as (members, rows).

        The intercept is for `prevalence`, whatever the share of events in these rows. `worth` is
        how much each row counts.
        """
        even = np.full(len(members), 1 / len(members))
        if y.all() or not y.any():
            return cls(float(logit(prevalence)), even)

        def loss_and_gradient(line: Array) -> tuple[float, Array]:
            weights = line[1:]
            log_odds = line[0] + weights @ members
            errors = worth * (expit(log_odds) - y)
            uneven, excess = weights - weights.mean(), sum(weights) - 1
            loss = (
                log_loss(log_odds, y, worth) + EVENNESS * uneven @ uneven + STEADINESS * excess**2
            )
            slopes = members @ errors + 2 * EVENNESS * uneven + 2 * STEADINESS * excess
            return loss, np.append(errors.sum(), slopes)

        bounds = [(None, None), *[(LEAST_WEIGHT, None)] * len(members)]
        own = logit(np.mean(worth * y) / np.mean(worth))
        start = np.append(own, even)
        line = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(float(line[0] + logit(prevalence) - own), line[1:])

    def log_odds(self, members: Array) -> Array:
        # Not a matrix product, whose rounding would depend on how many rows are scored together.
        weighted = sum(w * row for w, row in zip(self.weights, members, strict=True))
        return np.asarray(self.intercept + weighted)


def cross_fitted_risks(
    members: Array, rows: Rows, folds: Array, teach: Array | bool = True
) -> Array:
    """Each row's risk from a stack that was fitted without its fold, to the rows that `teach`."""
    y, worth = rows.y, rows.weights_within_class
    log_odds, count = np.empty(len(y)), folds.max() + 1
    for fold in range(count):
        report(fold / count)
        inside = folds == fold
        rest = ~inside & teach
        stack = Stack.fit(members[:, rest], y[rest], rows.prevalence, worth[rest])
        log_odds[inside] = stack.log_odds(members[:, inside])
    return expit(log_odds)


def rough_risks(members: Array, rows: Rows, folds: Array) -> Array:
    """`cross_fitted_risks` for a draft. Of a big class, only every so many rows teach."""
    teach = np.zeros(len(rows), bool)
    for places in map(np.flatnonzero, (rows.y, ~rows.y)):
        teach[places[:: 1 + len(places) // DRAFT_ROWS]] = True
    with watch(lambda *_: None):  # It is no step of the fit, and must not move its bar.
        return cross_fitted_risks(members, rows, folds, teach)


def on_the_scale_of(stack: Stack, members: Array, risks: Array) -> Array:
    """Cross-fitted `risks`, in their own order, spread as the final `stack` spreads those rows.

    With little signal the folds' stacks differ, and the final one may be nearly flat. A threshold
    from their scale would then flag every new patient, or none. Where they agree, nothing changes.
    """
    final = stack.log_odds(members)
    spread = np.std(logit(np.clip(risks, 1e-15, 1 - 1e-15)))
    if final.std() / ALIKE_SPREADS <= spread <= final.std() * ALIKE_SPREADS:
        return risks
    return np.asarray(expit(np.sort(final))[np.searchsorted(np.sort(risks), risks)])
