"""A fitted logistic regression as a paper gives it: odds ratios, the equation, and cautions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import t as student

from imbforest_core.data.dataset import Dataset
from imbforest_core.data.labels import stratified_units
from imbforest_core.data.rows import Rows
from imbforest_core.formatting import as_set, digits, number, p_value, ratio
from imbforest_core.metrics.intervals import student_reach
from imbforest_core.metrics.sample_size import Headcount
from imbforest_core.models.fitting import FittedMethod
from imbforest_core.models.linear.terms import Line, Lookup
from imbforest_core.models.wild import without_wild
from imbforest_core.text import counted, joined, quoted

ENOUGH_EVENTS_PER_TERM = 10


class _Term(NamedTuple):
    column: str
    comparison: str
    """What the odds ratio sets against what."""
    symbol: str
    """Its name in the equation."""
    per_step: float
    """Turns the model's own coefficient into that of `comparison`."""
    per_unit: float
    """Turns it into that of the equation."""
    at_zero: float
    """The model's own term where `symbol` is 0."""
    separates: bool


@dataclass(frozen=True, eq=False)
class OddsRatios:
    terms: pd.DataFrame
    """column, comparison, odds_ratio, low, high, p, and the equation's symbol and coefficient.

    An interval or p-value that may not be given is NaN.
    """
    intercept: float
    is_penalised: bool
    cautions: tuple[str, ...]
    """Why they are unreliable, if they are."""
    key: str
    """How to read them."""

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.cautions, self.key)

    @property
    def equation(self) -> str:
        """In the table's own units, a line for each term."""
        lines = [f"log odds = {number(self.intercept, '.6g').replace('-', '−', 1)}"]
        for symbol, value in zip(self.terms["symbol"], self.terms["coefficient"], strict=True):
            lines.append(f"    {'−' if value < 0 else '+'} {number(abs(value), '.6g')} × {symbol}")
        return "\n".join([*lines, "score = 1 / (1 + exp(−log odds))"])

    def table(self) -> pd.DataFrame:
        """As text."""
        terms = self.terms
        table = pd.DataFrame({"Predictor": terms["column"], "Comparison": terms["comparison"]})
        table["Penalised odds ratio" if self.is_penalised else "Odds ratio"] = [
            ratio(value) for value in terms["odds_ratio"]
        ]
        if terms["low"].notna().any():
            table["Rough 95% interval" if self.is_penalised else "95% interval"] = [
                f"{ratio(low)} to {ratio(high)}"
                for low, high in zip(terms["low"], terms["high"], strict=True)
            ]
        if not self.is_penalised:
            table["p-value"] = [p_value(p) for p in terms["p"]]
        return table


def odds_ratios(fitted: FittedMethod, dataset: Dataset) -> OddsRatios:
    """For a logistic regression that was fitted to all of `dataset`."""
    model = fitted.estimator
    terms = pd.DataFrame(list(_terms(fitted, dataset)), columns=list(_Term._fields))
    slopes, is_penalised = model.coefficients_[1:], model.penalty_reason_ is not None
    variances = np.nan if model.covariance_ is None else np.diag(model.covariance_)[1:]
    errors = np.sqrt(np.broadcast_to(variances, slopes.shape))
    degrees = _degrees_of_freedom(dataset)
    reach, per_step = student_reach(degrees) * errors, terms["per_step"].to_numpy(float)
    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        table = terms[["column", "comparison", "symbol"]].assign(
            odds_ratio=np.exp(slopes * per_step),
            low=np.exp((slopes - reach) * per_step),
            high=np.exp((slopes + reach) * per_step),
            p=np.nan if is_penalised else 2 * student.sf(np.abs(slopes / errors), degrees),
            coefficient=slopes * terms["per_unit"].to_numpy(float),
        )
    intercept = float(model.coefficients_[0] + slopes @ terms["at_zero"].to_numpy(float))
    cautions = tuple(_cautions(fitted, dataset, terms))
    return OddsRatios(table, intercept, is_penalised, cautions, _key(dataset))


def _degrees_of_freedom(dataset: Dataset) -> float:
    """With groups the errors are estimated, and mostly from the groups of the rarer class."""
    if dataset.groups is None:
        return math.inf
    return max(int(np.sum(stratified_units(dataset.y, dataset.groups)[1] == 0)) - 1, 1)


def _terms(fitted: FittedMethod, dataset: Dataset) -> Iterator[_Term]:
    model = fitted.estimator
    columns = dataset.schema.predictors, model.design_.terms, model.columns_.levels
    as_fitted = without_wild(model.columns_.encode(dataset.X), model.columns_.level_counts)
    for values, column, terms, levels in zip(as_fitted, *columns, strict=True):
        known = ~np.isnan(values)
        if isinstance(terms, Lookup):
            yield from _level_terms(column.name, levels, terms, values[known], dataset.y[known])
        elif terms.width:
            yield _number_term(column.name, column.unit, terms, values[known], dataset.y[known])


def _number_term(name: str, unit: str, line: Line, values: NDArray, y: NDArray) -> _Term:
    low, high = float(values.min()), float(values.max())
    if np.isin(values, (low, high)).all() and math.isfinite(high - low):
        step, comparison = high - low, f"{as_set(high)} against {as_set(low)}"
    else:
        # The power of ten nearest to its spread, so that the ratio is neither 1.00 nor 0.00.
        step = 10.0 ** min(math.floor(math.log10(line.deviation) + 0.3), 308)
        step = max(step, 1) if np.all(values == values.round()) else step
        comparison = f"per {as_set(step) if 1e-9 < step < 1e12 else number(step, '.0e')} {unit}"
        comparison = f"{comparison.strip()} more"
    events, others = values[y], values[~y]
    separates = len(events) * len(others) > 0 and (
        events.min() >= others.max() or events.max() <= others.min()
    )
    per_step, per_unit, at_zero = (value / line.deviation for value in (step, 1, -line.mean))
    return _Term(name, comparison, name, per_step, per_unit, at_zero, bool(separates))


def _level_terms(
    name: str, levels: tuple[str, ...], terms: Lookup, values: NDArray, y: NDArray
) -> Iterator[_Term]:
    at_zero = terms.table[:-1].min(axis=0)
    holds = terms.table[:-1] - at_zero > 0.5
    reference, places = int(holds.any(axis=1).argmin()), values.astype(np.intp)
    for term in range(terms.width):
        named = [levels[place] for place in np.flatnonzero(holds[:, term])]
        level = named[0] if len(named) == 1 else f"one of {len(named):,} rarer levels"
        sides = y[holds[places, term]], y[places == reference]
        separates = any(side.all() or not side.any() for side in sides)
        comparison, symbol = f"{level} against {levels[reference]}", f"[{name} is {level}]"
        yield _Term(name, comparison, symbol, 1.0, 1.0, float(at_zero[term]), separates)


def _cautions(fitted: FittedMethod, dataset: Dataset, terms: pd.DataFrame) -> Iterator[str]:
    if fitted.estimator.penalty_reason_:
        yield f"{fitted.remark} That pulls the odds ratios towards 1, so they get no p-values."
    if separating := list(terms["column"][terms["separates"].astype(bool)].unique()):
        yield (
            f"Some values of {joined(map(quoted, separating))} go with only one outcome. Their "
            "odds ratios are unreliable: the penalty, not the data, sets their size."
        )
    events, others = (Headcount.of(Rows(y, dataset.groups)).events for y in (dataset.y, ~dataset.y))
    fewer = min(events, others)
    if fewer < ENOUGH_EVENTS_PER_TERM * len(terms):
        kind = "event" if fewer == events else "non-event"
        kind = kind if dataset.groups is None else f"independent {kind}"
        yield (
            f"With {counted(fewer, kind)} for {counted(len(terms), 'term')}, or "
            f"{digits(fewer / len(terms), 2)} each, the odds ratios are unreliable. "
            f"A common minimum is {ENOUGH_EVENTS_PER_TERM} each."
        )


def _key(dataset: Dataset) -> str:
    key = (
        f"An odds ratio above 1 goes with higher odds of the event ({dataset.schema.event_words}) "
        "among rows that agree on the other predictors. It is an association, and does not say "
        f"what changing the predictor would do. Fitted to all {counted(dataset.rows, 'row')}."
    )
    if dataset.group_column:
        key += f" The intervals allow for rows that share a {quoted(dataset.group_column)}."
    if blanks := int(dataset.X.isna().any(axis=1).sum()):
        key += (
            f" In the fit, a blank counts as its column's average ({counted(blanks, 'row')} with "
            "any), and the intervals do not allow for that."
        )
    return key
