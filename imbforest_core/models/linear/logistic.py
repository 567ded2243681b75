"""Plain logistic regression on a raw table."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import expit

from imbforest_core.models import checks
from imbforest_core.models.base import EventClassifier, Training
from imbforest_core.models.importance import fewest_units
from imbforest_core.models.linear.additive import Design, levels_within
from imbforest_core.models.linear.frozen import FrozenLogistic
from imbforest_core.models.linear.solving import Solution, descend, newton
from imbforest_core.models.linear.splines import EVENTS_PER_TERM, MOST_BENDS, Spline, knot_counts
from imbforest_core.models.linear.terms import Line, Terms, indicators, level_counts_in
from imbforest_core.models.wild import without_wild
from imbforest_core.options import as_texts
from imbforest_core.progress import stage
from imbforest_core.trees.compiling import Array

PENALTY = 1.0
FEWEST_EVENTS_PER_TERM = 5
"""Below this, maximum likelihood is too unstable to use (Vittinghoff and McCulloch, 2007)."""
MAX_NEWTON_TERMS = 600
MAX_DESIGN_CELLS = 100_000_000
LEVEL_TERMS = (50, 20, 10, 5, 2, 1)
"""The most terms a category gets: the first of these that keeps within MAX_DESIGN_CELLS."""
SMALLEST_REFERENCE = 0.05
VAGUE_ERROR, VAGUE_Z, LOST_INFORMATION = 1.5, 3.0, 10.0
"""A term nearly separates if its standard error is this large, its coefficient lies within so many
errors of 0, and its variance is so many times what it would be if every risk were alike."""

PenaltyReason = Literal["few events", "many terms", "overlap", "separation"]


class LogisticClassifier(EventClassifier):
    """Logistic regression with a straight line for each number and a term for each level.

    It is fitted by maximum likelihood where the table allows. With under 5 events a term, columns
    that repeat one another, or separation or nearly so, it takes a light ridge penalty instead. A
    blank is fitted as its column's mean, and scored as a value at which the risk is average. A wild
    value, such as 1e30 among ages, is fitted as a blank.

    Parameters
    ----------
    q : float or None, default=0.5
        The threshold. None is the training prevalence.
    pos_label : label, default=None
        The event. None is the rarer class and, at a tie, the last.
    splines : sequence of str, default=()
        The numeric columns that get a restricted cubic spline in place of a straight line. An
        array's are called x0, x1 and so on. One with fewer than 6 values keeps its line.
    auto_splines : bool, default=False
        Give the other numbers one too, as far as 10 events for each term allow.

    Attributes
    ----------
    penalty_reason_ : str or None
        Why it was penalised, if it was.
    knots_ : dict of str to ndarray
        Those of each column that has a spline.
    wild_values_ : int
        How many values were fitted as blanks for being wild.
    coefficients_ : ndarray of shape (1 + terms,)
        The intercept, then the terms of `design_`: standardised numbers and centred 0/1 levels.
    covariance_ : ndarray of shape (1 + terms, 1 + terms)
        Of the coefficients, allowing for groups and sampling weights; None past 600 terms.

    Examples
    --------
    >>> model = LogisticClassifier().fit([[0]] * 40 + [[1]] * 20, [0, 0, 0, 1] * 10 + [0, 1] * 10)
    >>> model.event_scores([[0], [1]]).round(6).tolist()
    [0.25, 0.5]
    """

    # For the pickles of earlier releases.
    wild_values_ = 0
    splines: Sequence[str] = ()
    auto_splines = False

    def __init__(
        self,
        *,
        q: float | None = 0.5,
        pos_label: Any = None,
        splines: Sequence[str] = (),
        auto_splines: bool = False,
    ) -> None:
        self.q = q
        self.pos_label = pos_label
        self.splines = splines
        self.auto_splines = auto_splines

    @property
    def knots_(self) -> dict[str, Array]:
        pairs = zip(self._names(), self.design_.terms, strict=True)
        return {name: terms.knots for name, terms in pairs if isinstance(terms, Spline)}

    def freeze(self) -> FrozenLogistic:
        return FrozenLogistic(self.columns_, self.additive_)

    def _check_settings(self) -> None:
        checks.check_threshold(self.q)

    def _fit_event(self, training: Training) -> None:
        y, level_counts = training.is_event, self.columns_.level_counts
        values = without_wild(training.values, level_counts)
        self.wild_values_ = int(np.isnan(values).sum() - np.isnan(training.values).sum())
        room = MAX_DESIGN_CELLS / len(y) - np.sum(level_counts == 0)
        terms_of = partial(
            _plain_terms,
            most=levels_within(room, level_counts, LEVEL_TERMS),
            weights=training.weights,
        )
        with stage(0, 0.2):
            self.design_ = self._bent(
                Design.learn(values, level_counts, terms_of), values, training
            )
        matrix = self.design_.matrix(values)
        self.penalty_reason_: PenaltyReason | None
        self.covariance_: Array | None
        with stage(0.2, 1):
            if matrix.shape[1] > MAX_NEWTON_TERMS:
                self.coefficients_ = descend(matrix, y, PENALTY, training.rows.each_weight)
                self.covariance_, self.penalty_reason_ = None, "many terms"
            else:
                solution, self.penalty_reason_ = _solve(matrix, training, self.design_, values)
                self.coefficients_ = solution.coefficients
                self.covariance_ = _covariance(matrix, training, solution, self.penalty_reason_)
        fitted = self.design_.model(self.coefficients_, values)
        self.additive_ = fitted.at_average_risk(values, training.rows.prevalence)
        self.threshold_ = float(training.rows.prevalence if self.q is None else self.q)

    def _names(self) -> list[str]:
        return list(
            getattr(self, "feature_names_in_", map("x{}".format, range(self.n_features_in_)))
        )

    def _bent(self, straight: Design, values: Array, training: Training) -> Design:
        """`straight`, with splines in place of some of its lines."""
        numbers = {
            name: place
            for place, name in enumerate(self._names())
            if isinstance(straight.terms[place], Line)
        }
        named, y = as_texts(self.splines), training.is_event
        holds = numbers.keys() >= set(named)
        checks.require(holds, "splines", self.splines, "a list of names of numeric columns")
        others = [
            place for name, place in numbers.items() if self.auto_splines and name not in named
        ]
        affordable = min(
            fewest_units(training) // EVENTS_PER_TERM,
            MAX_NEWTON_TERMS - 1,
            MAX_DESIGN_CELLS // len(y),
        )
        spare = min(affordable - (straight.spans[-1].stop - 1), MOST_BENDS)
        terms = list(straight.terms)
        for place, count in knot_counts(
            values, y, [numbers[n] for n in named], others, spare
        ).items():
            terms[place] = Spline.learn(values[place], count) or terms[place]
        return Design(tuple(terms))

    def _scores(self, values: Array) -> Array:
        return self.additive_.scores(values)


def _plain_terms(values: Array, levels: int, most: int, weights: Array | None) -> Terms:
    """A level is set against the first or, if that is rare, the commonest."""
    if not levels:
        return Line.learn(values, weights)
    counts = level_counts_in(values, levels)
    by_size = np.argsort(-counts, kind="stable")
    first_serves = counts[0] >= SMALLEST_REFERENCE * counts.sum()
    others = by_size[by_size != (0 if first_serves else by_size[0])]
    # Where there are too many, the rarest share the last term.
    own = others if len(others) <= most else others[: most - 1]
    term_of_level = np.full(levels, -1)
    term_of_level[others] = len(own)
    term_of_level[np.sort(own)] = np.arange(len(own))
    return indicators(term_of_level).centred(values, learns_blanks=False)


def _solve(
    matrix: Array, training: Training, design: Design, values: Array
) -> tuple[Solution, PenaltyReason | None]:
    reason: PenaltyReason = "separation"
    y, weights = training.is_event, training.rows.each_weight
    if fewest_units(training) < FEWEST_EVENTS_PER_TERM * (matrix.shape[1] - 1):
        reason = "few events"
    elif _terms_overlap(matrix):
        reason = "overlap"
    elif not _blanks_hide_separation(matrix, y, design, values):
        with stage(0, 0.6), suppress(np.linalg.LinAlgError):
            solution = newton(matrix, y, 0.0, weights=weights)
            if solution.settled and not _nearly_separates(matrix, y, solution):
                return solution, None
    with stage(0.6, 1):
        return newton(matrix, y, PENALTY, weights=weights), reason


def _blanks_hide_separation(matrix: Array, y: Array, design: Design, values: Array) -> bool:
    """Whether a column separates where it is known. A blank, at the mean, keeps the fit finite."""
    for column, span in zip(values, design.spans, strict=True):
        known = ~np.isnan(column)
        if known.all() or span.start == span.stop or not 0 < y[known].sum() < known.sum():
            continue
        # The sum of a category's terms sets its reference against the other levels.
        terms = np.column_stack([matrix[known, span], matrix[known, span].sum(axis=1).round(9)])
        events, others = terms[y[known]], terms[~y[known]]
        if np.any((events.min(0) >= others.max(0)) | (events.max(0) <= others.min(0))):
            return True
    return False


def _nearly_separates(matrix: Array, y: Array, solution: Solution) -> bool:
    """Whether the fit has pushed risks so near to 0 or 1 that the rows no longer hold a term."""
    variances = np.diag(solution.covariance())
    if_alike = np.diag(np.linalg.inv(matrix.T @ matrix)) / np.var(y)
    is_vague = np.sqrt(variances) > np.maximum(VAGUE_ERROR, np.abs(solution.coefficients) / VAGUE_Z)
    return bool(np.any((is_vague & (variances > LOST_INFORMATION * if_alike))[1:]))


def _terms_overlap(matrix: Array) -> bool:
    """Whether some term is, up to rounding, a weighted sum of others."""
    products = matrix.T @ matrix
    lengths = np.sqrt(np.diag(products))
    return bool(np.linalg.eigvalsh(products / np.outer(lengths, lengths))[0] < 1e-8)


def _covariance(
    matrix: Array, training: Training, solution: Solution, reason: PenaltyReason | None
) -> Array:
    """The inverse Hessian or, with groups or weights, the sandwich of Liang and Zeger (1986)."""
    inverse, groups = solution.covariance(), training.groups
    if groups is None and training.weights is not None:
        groups = np.arange(len(matrix))
    if groups is None or (count := groups.max() + 1) < 2:
        return inverse
    residuals = training.is_event - expit(matrix @ solution.coefficients)
    residuals *= training.rows.each_weight
    pulls = pd.DataFrame(matrix * residuals[:, None]).groupby(groups).sum().to_numpy()
    spread = pulls.T @ pulls * count / (count - 1)
    if reason:
        # The penalty's own uncertainty: without it, a term that separates would look exact.
        spread[1:, 1:] += PENALTY * np.eye(len(spread) - 1)
    return inverse @ spread @ inverse
