"""An additive model as plain arrays, and back with every number checked.

In both forms `effects` runs through the columns in order, and a category has one for each level
and then one for a blank.
"""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from pydantic import Field

from imbforest_core.models.linear.additive import AdditiveModel
from imbforest_core.models.linear.splines import NARROWEST, WIDEST, Spline
from imbforest_core.models.linear.terms import Line, Lookup, Terms
from imbforest_core.models.stored_forest import StoredLevels
from imbforest_core.stored import Record, damaged_model
from imbforest_core.trees.compiling import Array

LARGEST = 1e12
"""Far above any effect that a fit gives, and far below any that could overflow in a sum."""
MAX_KNOTS = 256

LogOdds = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]


class StoredLogistic(Record):
    levels: StoredLevels
    intercept: LogOdds


def lines_to_arrays(model: AdditiveModel) -> dict[str, Array]:
    """A straight line has a mean, a standard deviation and one effect, that of a deviation.

    A spline has knots and as many effects. A model with none has no arrays of knots.
    """
    lines = [effect for effect in model.effects if isinstance(effect, Line)]
    arrays = {
        "means": np.array([line.mean for line in lines]),
        "deviations": np.array([line.deviation for line in lines]),
        **_effects_and_spreads(model),
    }
    numbers = (effect for effect in model.effects if not isinstance(effect, Lookup))
    knots = [effect.knots if isinstance(effect, Spline) else np.empty(0) for effect in numbers]
    return arrays | _knots_to_arrays(knots) if len(knots) > len(lines) else arrays


def lines_from_arrays(
    intercept: float, arrays: Mapping[str, Array], level_counts: Array
) -> AdditiveModel:
    numbers = int(np.sum(level_counts == 0))
    knots = _knots(arrays, numbers) if "knots" in arrays else [np.empty(0)] * numbers
    for each in filter(len, knots):
        is_spread = len(each) > 2 and NARROWEST <= float(each[-1]) - float(each[0]) <= WIDEST
        _require(is_spread and np.diff(each).min() > 1e-6 * np.ptp(each), "a spline is impossible")
    lines = sum(not len(each) for each in knots)
    means, deviations = _array(arrays, "means", lines), _array(arrays, "deviations", lines)
    _require(np.all(deviations > 0), "a standard deviation is not above 0")
    scales, next_knots = zip(means.tolist(), deviations.tolist(), strict=True), iter(knots)
    sizes = level_counts + 1
    sizes[level_counts == 0] = [len(each) or 1 for each in knots]

    def of_a_number(part: Array) -> Terms:
        own = next(next_knots)
        return Spline(own, part[:, None]) if len(own) else Line(*next(scales), part)

    effects = [
        Lookup(None, part[:, None]) if levels else of_a_number(part)
        for levels, part in zip(level_counts, _effects(arrays, sizes), strict=True)
    ]
    return AdditiveModel(intercept, tuple(effects), _spreads(arrays, len(effects)))


def curves_to_arrays(model: AdditiveModel) -> dict[str, Array]:
    """A number has knots, an effect at each, and then one for a blank."""
    knots = [x.knots for x in model.effects if isinstance(x, Lookup) and x.knots is not None]
    return _knots_to_arrays(knots) | _effects_and_spreads(model)


def curves_from_arrays(
    intercept: float, arrays: Mapping[str, Array], level_counts: Array
) -> AdditiveModel:
    knots = _knots(arrays, int(np.sum(level_counts == 0)))
    _require(all(map(len, knots)), "a curve has no knots, or too many")
    sizes, next_knots = level_counts.copy(), iter(knots)
    sizes[level_counts == 0] = [len(each) for each in knots]
    effects = [
        Lookup(None if levels else next(next_knots), part[:, None])
        for levels, part in zip(level_counts, _effects(arrays, sizes + 1), strict=True)
    ]
    return AdditiveModel(intercept, tuple(effects), _spreads(arrays, len(effects)))


def _knots_to_arrays(knots: list[Array]) -> dict[str, Array]:
    return {
        "knot_counts": np.array([len(each) for each in knots], np.int64),
        "knots": np.concatenate([np.empty(0), *knots]),
    }


def _knots(arrays: Mapping[str, Array], numbers: int) -> list[Array]:
    counts = _array(arrays, "knot_counts", numbers, "<i8")
    _require(np.all((counts >= 0) & (counts <= MAX_KNOTS)), "a curve has no knots, or too many")
    knots = np.split(_array(arrays, "knots", counts.sum()), np.cumsum(counts))[:-1]
    _require(all(np.all(each[1:] > each[:-1]) for each in knots), "a curve's knots do not increase")
    return knots


def _effects_and_spreads(model: AdditiveModel) -> dict[str, Array]:
    effects = [
        x.slopes if isinstance(x, Line) else (x.table if isinstance(x, Lookup) else x.weights)[:, 0]
        for x in model.effects
    ]
    return {"effects": np.concatenate(effects), "spreads": model.spreads}


def _spreads(arrays: Mapping[str, Array], columns: int) -> Array:
    spreads = _array(arrays, "spreads", columns)
    _require(np.all((spreads >= 0) & (spreads <= LARGEST)), "an effect's spread is impossible")
    return spreads


def _effects(arrays: Mapping[str, Array], sizes: Array) -> list[Array]:
    effects = _array(arrays, "effects", sizes.sum())
    _require(np.all(np.abs(effects) <= LARGEST), "an effect is impossibly large")
    return np.split(effects, np.cumsum(sizes)[:-1])


def _array(arrays: Mapping[str, Array], name: str, size: int, dtype: str = "<f8") -> Array:
    holds = name in arrays and arrays[name].dtype == dtype and arrays[name].shape == (size,)
    _require(holds, f"its array {name!r} is missing, or of the wrong type or length")
    _require(np.isfinite(arrays[name]).all(), f"its array {name!r} holds NaN or infinity")
    return arrays[name]


def _require(holds: bool | np.bool_, fault: str) -> None:
    if not holds:
        raise damaged_model(fault)
