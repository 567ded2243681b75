"""A fitted logistic regression as a paper gives it: odds ratios, the equation, and cautions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import pinvh
from scipy.special import expit
from scipy.stats import t as student

from imbforest_core.data.dataset import Dataset
from imbforest_core.data.labels import stratified_units
from imbforest_core.data.rows import Rows
from imbforest_core.data.schema import ColumnSchema
from imbforest_core.formatting import as_set, digits, number, p_value, ratio
from imbforest_core.metrics.intervals import FEWEST_DEGREES, student_reach
from imbforest_core.metrics.sample_size import Headcount
from imbforest_core.models.fitting import FittedMethod
from imbforest_core.models.linear.splines import Spline
from imbforest_core.models.linear.terms import Line, Lookup
from imbforest_core.models.wild import without_wild
from imbforest_core.text import counted, joined, quoted
from imbforest_core.variables.equation import equation

ENOUGH_EVENTS_PER_TERM = 10


class _Term(NamedTuple):
    column: str
    comparison: str
    """What the odds ratio sets against what."""
    span: slice
    """The model's coefficients that it rests on."""
    contrast: NDArray
    """Turns those into its log odds ratio."""
    separates: bool


@dataclass(frozen=True, eq=False)
class OddsRatios:
    terms: pd.DataFrame
    """column, comparison, odds_ratio, low, high and p. What may not be given is NaN."""
    equation: str
    is_penalised: bool
    cautions: tuple[str, ...]
    """Why they are unreliable, if they are."""
    key: str
    """How to read them."""

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.cautions, self.key)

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
    model, each = fitted.estimator, list(_terms(fitted, dataset))
    terms, covariances = pd.DataFrame(each, columns=list(_Term._fields)), [model.covariance_]
    if model.covariance_ is not None and dataset.per_row.site_codes is not None:
        covariances.append(_between_sites(fitted, dataset))

    def variance(term: _Term) -> float:
        contrast, span = term.contrast, term.span
        return max(
            np.nan if x is None else contrast @ x[span, span] @ contrast for x in covariances
        )

    logs = np.array([term.contrast @ model.coefficients_[term.span] for term in each])
    errors, degrees = np.sqrt(list(map(variance, each))), _degrees_of_freedom(dataset)
    reach, is_penalised = student_reach(degrees) * errors, model.penalty_reason_ is not None
    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        table = terms[["column", "comparison"]].assign(
            odds_ratio=np.exp(logs),
            low=np.exp(logs - reach),
            high=np.exp(logs + reach),
            p=np.nan if is_penalised else 2 * student.sf(np.abs(logs / errors), degrees),
        )
    columns = zip(dataset.X, model.design_.terms, strict=True)
    references = {name: _levels_of(own)[1] for name, own in columns if isinstance(own, Lookup)}
    written = equation(model.freeze(), list(dataset.X), references)
    cautions = tuple(_cautions(fitted, dataset, terms))
    return OddsRatios(table, written, is_penalised, cautions, _key(dataset))


def _between_sites(fitted: FittedMethod, dataset: Dataset) -> NDArray[np.float64]:
    """The coefficients' covariance by leaving out each site, with one Newton step for each.

    The plain sandwich is too small with few sites.
    """
    from imbforest_core.models.linear.logistic import PENALTY  # Late: it imports scikit-learn.

    model, rows = fitted.estimator, dataset.per_row
    sites = rows.site_codes
    assert sites is not None
    matrix = model.design_.matrix(_as_fitted(fitted, dataset))
    risks, count = expit(matrix @ model.coefficients_), sites.max() + 1
    pulls = matrix * (rows.each_weight * (rows.y - risks))[:, None]
    scaled = matrix * np.sqrt(rows.each_weight * risks * (1 - risks))[:, None]
    penalty = PENALTY * bool(model.penalty_reason_) * (np.arange(matrix.shape[1]) > 0)
    whole = scaled.T @ scaled + np.diag(penalty)
    steps = np.array(
        [
            pinvh(whole - scaled[own].T @ scaled[own], rtol=1e-10) @ pulls[own].sum(axis=0)
            for own in (sites == site for site in range(count))
        ]
    )
    return np.asarray(steps.T @ steps * (count - 1) / count)


def _degrees_of_freedom(dataset: Dataset) -> float:
    """With groups the errors are estimated, and mostly from the groups of the rarer class."""
    degrees = math.inf
    if dataset.groups is not None:
        degrees = max(int(np.sum(stratified_units(dataset.y, dataset.groups)[1] == 0)) - 1, 1)
    if (sites := dataset.per_row.site_codes) is not None:
        degrees = min(degrees, max(int(sites.max()), FEWEST_DEGREES))
    return degrees


def _as_fitted(fitted: FittedMethod, dataset: Dataset) -> NDArray[np.float64]:
    columns = fitted.estimator.columns_
    return without_wild(columns.encode(dataset.X), columns.level_counts)


def _terms(fitted: FittedMethod, dataset: Dataset) -> Iterator[_Term]:
    model = fitted.estimator
    columns = dataset.schema.predictors, model.design_.terms, model.columns_.levels
    for values, span, column, terms, levels in zip(
        _as_fitted(fitted, dataset), model.design_.spans, *columns, strict=True
    ):
        seen = values[~np.isnan(values)], dataset.y[~np.isnan(values)]
        if isinstance(terms, Lookup):
            yield from _level_terms(column, span, levels, terms, *seen)
        elif isinstance(terms, Spline):
            yield from _knot_terms(column.name, span, column.unit, terms)
        elif terms.width:
            yield _number_term(column.name, span, column.unit, terms, *seen)


def _knot_terms(name: str, span: slice, unit: str, spline: Spline) -> Iterator[_Term]:
    """A curve has no one ratio, so each knot is set against the second."""
    knots, terms = spline.knots, spline.at(spline.knots)
    for place in (0, *range(2, len(knots))):
        comparison = f"{as_set(knots[place])} against {as_set(knots[1])} {unit}".strip()
        yield _Term(name, comparison, span, terms[place] - terms[1], False)


def _number_term(
    name: str, span: slice, unit: str, line: Line, values: NDArray, y: NDArray
) -> _Term:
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
    return _Term(name, comparison, span, np.array([step / line.deviation]), bool(separates))


def _levels_of(terms: Lookup) -> tuple[NDArray[np.bool_], int]:
    """Which levels each term holds, as (levels, terms), and the level that is in none."""
    holds = terms.table[:-1] - terms.table[:-1].min(axis=0, initial=np.inf) > 0.5
    return holds, int(holds.any(axis=1).argmin()) if len(holds) else 0


def _level_terms(
    column: ColumnSchema,
    span: slice,
    levels: tuple[str, ...],
    terms: Lookup,
    values: NDArray,
    y: NDArray,
) -> Iterator[_Term]:
    (holds, reference), places = _levels_of(terms), values.astype(np.intp)
    # The levels that share a term, or that have none.
    sets = [np.flatnonzero(~holds.any(axis=1)), *map(np.flatnonzero, holds.T)]
    if column.description.kind == "scale":
        order = {level: place for place, level in enumerate(column.levels or ())}
        sets.sort(key=lambda own: (len(own) > 1, order.get(levels[own[0]], 0)))
        reference = sets[0][0]
    for own in sets[1:]:
        level = levels[own[0]] if len(own) == 1 else f"one of {len(own):,} rarer levels"
        sides = y[np.isin(places, own)], y[places == reference]
        separates = any(side.all() or not side.any() for side in sides)
        contrast = 1.0 * holds[own[0]] - holds[reference]
        yield _Term(column.name, f"{level} against {levels[reference]}", span, contrast, separates)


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
    if shared := [quoted(name) for name in (dataset.group_column, dataset.site_column) if name]:
        key += f" The intervals allow for rows that share a {' or a '.join(shared)}."
    if blanks := int(dataset.X.isna().any(axis=1).sum()):
        key += (
            f" In the fit, a blank counts as its column's average ({counted(blanks, 'row')} with "
            "any), and the intervals do not allow for that."
        )
    return key
