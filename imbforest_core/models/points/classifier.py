"""Choosing a score's items and points, by making them imitate a smooth model.

Cut-offs that are picked straight from a few events follow their noise. The blend's trend has
smoothed that away, so the items are fitted to its log odds (Paul et al., Annals of Statistics,
2008). That is least squares, and one matrix of products then judges every set of items exactly.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from imbforest_core.limits import MAX_ITEMS
from imbforest_core.models import checks
from imbforest_core.models.base import EventClassifier, Training
from imbforest_core.models.blend.trend import fit_trend
from imbforest_core.models.linear.solving import BLOCK_ROWS, newton
from imbforest_core.models.linear.terms import level_counts_in
from imbforest_core.models.linear.tuning import FEWEST_ROWS, deal_folds
from imbforest_core.models.points.frozen import MOST_POINTS, FrozenPoints, Item
from imbforest_core.models.settings import USUAL_ITEMS
from imbforest_core.progress import report, stage
from imbforest_core.trees.compiling import Array

WINDOWS = (0, 0.01, 0.025, 0.05, *np.linspace(0.1, 0.9, 11), 0.95, 0.975, 0.99, 1)
"""Quantiles. Between each two, the roundest number is a cut-off to try."""
MOST_COLUMNS, MOST_LEVELS = 30, 20
"""Items are sought in the columns on which the smooth model leans most, and in common levels."""
LEAST_GAIN = 0.002
"""Of the variance of the log odds. An item must explain so much, and so must larger points."""
FLATTEST = 1e-3


class PointsClassifier(EventClassifier):
    """A few yes-or-no items with round cut-offs, each worth 1 to 5 points.

    Parameters
    ----------
    max_items : int, default=8
    q : float or None, default=0.5
        The threshold. None is the training prevalence.
    pos_label : label, default=None
        The event. None is the rarer class and, at a tie, the last.
    random_state : int, RandomState or None, default=None
        The seed. It matters only with groups, or on a very long or wide table.
    """

    def __init__(
        self,
        max_items: int = USUAL_ITEMS,
        *,
        q: float | None = 0.5,
        pos_label: Any = None,
        random_state: Any = None,
    ) -> None:
        self.max_items = max_items
        self.q = q
        self.pos_label = pos_label
        self.random_state = random_state

    def freeze(self) -> FrozenPoints:
        return self.card_

    def _check_settings(self) -> None:
        checks.check_threshold(self.q)
        holds = checks.is_count(self.max_items) and self.max_items <= MAX_ITEMS
        checks.require(holds, "max_items", self.max_items, f"a number from 1 to {MAX_ITEMS}")

    def _fit_event(self, training: Training) -> None:
        values, rows, level_counts = training.values, training.rows, self.columns_.level_counts
        with stage(0, 0.7):
            folds = deal_folds(rows.y, rows.groups, training.random)
            trend = fit_trend(training, level_counts, folds)[0].with_blanks_unknown()
        columns = np.sort(np.argsort(-trend.spreads, kind="stable")[:MOST_COLUMNS]).tolist()
        tried = [x for c in columns for x in _conditions(c, values[c], level_counts[c])]
        log_odds = trend.log_odds(values)
        # Between equal weights, which serve the many at low risk, and the likelihood's own.
        weights = rows.each_weight * np.sqrt(expit(log_odds) * expit(-log_odds))
        with stage(0.7, 0.95):
            products = _products(tried, values, log_odds, weights)
        chosen = _best_set(products, self.max_items)
        points = _whole_points(products[np.ix_([*chosen, -1], [*chosen, -1])])
        items = [
            _worth(tried[place], count, level_counts)
            for place, count in sorted(zip(chosen, points, strict=True))
            if count
        ]
        self.card_ = _with_line(FrozenPoints(self.columns_, tuple(items), 0.0, 1.0), training)
        self.threshold_ = float(rows.prevalence if self.q is None else self.q)

    def _scores(self, values: Array) -> Array:
        return self.card_.score_of(self.card_.totals(values))


def roundest(low: float, high: float) -> float:
    """Above `low`, and at most `high`.

    >>> roundest(71, 78), roundest(0.012, 0.019), roundest(0, 1), roundest(-3, 2)
    (75.0, 0.015, 1.0, 0.0)
    """
    size = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(size, max(size - 15, -300), -1):
        for step in (10.0**power, 10.0**power / 2):
            first, last = math.floor(low / step + 1e-9) + 1, math.floor(high / step + 1e-9)
            steps = 0 if first <= 0 <= last else (first + last) // 2
            if low < (cut := float(f"{steps * step:.15g}")) <= high:
                return cut
    return high


def _conditions(column: int, values: Array, levels: int) -> Iterator[Item]:
    """Each splits off enough rows that it describes no one patient."""
    known = values[~np.isnan(values)]
    if levels:
        commonest = np.argsort(-level_counts_in(known, levels), kind="stable")[:MOST_LEVELS]
        items = [Item(column, levels=(level,)) for level in np.sort(commonest).tolist()]
    else:
        edges = (
            np.unique(np.quantile(known, WINDOWS, method="lower")).tolist() if len(known) else []
        )
        items = [Item(column, cut) for cut in map(roundest, edges, edges[1:])]
    for item in items:
        if FEWEST_ROWS <= (met := int(item.is_met(known).sum())) <= len(known) - FEWEST_ROWS:
            yield replace(item, share=met / len(known))


def _products(items: list[Item], values: Array, target: Array, weights: Array) -> Array:
    """The weighted covariances of the items and, last, `target`. A blank is an item's mean."""
    weights = (weights + 1e-12) / (weights + 1e-12).sum()
    products, means = np.zeros((len(items) + 1,) * 2), np.zeros(len(items) + 1)
    for start in range(0, len(target), BLOCK_ROWS):
        report(start / len(target))
        rows = slice(start, start + BLOCK_ROWS)
        own = ((item, values[item.column, rows]) for item in items)
        met = (np.where(np.isnan(column), x.share, x.is_met(column)) for x, column in own)
        roots = np.sqrt(weights[rows])
        block = np.array([*met, target[rows]]) * roots
        products += block @ block.T
        means += block @ roots
    return products - np.outer(means, means)


def _gains(products: Array, chosen: list[int]) -> Array:
    """How much of the target's variance each item would explain, beside the `chosen`."""
    through = np.linalg.solve(products[np.ix_(chosen, chosen)], products[chosen])
    variances = np.diag(products) - np.sum(products[chosen] * through, axis=0)
    shared = products[-1] - products[chosen, -1] @ through
    is_new = variances > 1e-6 * np.diag(products) + 1e-12
    return np.divide(shared**2, variances, out=np.zeros(len(shared)), where=is_new)[:-1]


def _best_set(products: Array, most: int) -> list[int]:
    """Add the best item, then swap any for a better one until none can be, and so on."""
    chosen: list[int] = []
    while len(chosen) < most:
        gains = _gains(products, chosen)
        if gains.max(initial=0) <= LEAST_GAIN * products[-1, -1] + 1e-12:
            break
        chosen.append(int(gains.argmax()))
        unchanged = 0
        while unchanged < len(chosen):
            first, *rest = chosen
            gains = _gains(products, rest)
            is_beaten = gains.max() > gains[first] + 1e-6 * products[-1, -1]
            chosen = [*rest, int(gains.argmax()) if is_beaten else first]
            unchanged = 1 if is_beaten else unchanged + 1
    return chosen


def _whole_points(products: Array) -> list[int]:
    """Rounded at many scales, since one scale loses most. The smallest that does as well wins."""
    among, shared = products[:-1, :-1], products[:-1, -1]
    if not len(shared):
        return []
    exact = np.linalg.solve(among, shared)
    scales = np.linspace(1, MOST_POINTS + 0.49, 200) / np.abs(exact).max()
    tried = np.rint(np.outer(scales, exact)).astype(int)
    explained = (tried @ shared) ** 2 / np.sum(tried @ among * tried, axis=1)
    best = tried[np.argmax(explained >= explained.max() - LEAST_GAIN * products[-1, -1])]
    return (best // np.gcd.reduce(best)).tolist()


def _worth(item: Item, points: int, level_counts: Array) -> Item:
    """A condition that lowers the risk becomes its opposite, so that a card only ever adds."""
    if points < 0:
        others = tuple(x for x in range(level_counts[item.column]) if x not in item.levels)
        item = replace(item, above=item.cut is None, levels=others, share=1 - item.share)
    return replace(item, points=abs(points), share=round(item.share, 4))


def _with_line(card: FrozenPoints, training: Training) -> FrozenPoints:
    """The line from the total to the outcome's log odds, and the points of each unknown item.

    Those add up to the total at the prevalence, so that a blank does not pass for healthy, and are
    shared out by each item's mean odds.
    """
    rows = training.rows

    def fitted(card: FrozenPoints) -> FrozenPoints:
        totals = card.totals(training.values)
        matrix = np.column_stack([np.ones(len(totals)), totals])
        intercept, slope = newton(matrix, rows.y, 1.0, weights=rows.each_weight).coefficients
        if slope < FLATTEST:
            intercept, slope = logit(rows.prevalence) - FLATTEST * totals.mean(), FLATTEST
        return replace(card, intercept=float(intercept), slope=float(slope))

    first = fitted(card)
    points, shares = (
        np.array([getattr(x, name) for x in card.items]) for name in ("points", "share")
    )
    due, unknown = np.log1p(shares * np.expm1(first.slope * points)) / first.slope, 0 * points
    for _ in range(
        min(round((logit(rows.prevalence) - first.intercept) / first.slope), int(points.sum()))
    ):
        unknown[np.argmax(np.where(unknown < points, due - unknown, -np.inf))] += 1
    items = (replace(x, unknown=int(n)) for x, n in zip(card.items, unknown, strict=True))
    return fitted(replace(card, items=tuple(items)))
