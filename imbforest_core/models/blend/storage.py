"""What model.json says of a blend, whose members' arrays lie beside it."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from imbforest_core.models.columns import Columns
from imbforest_core.models.frozen import FrozenForest
from imbforest_core.models.linear.storage import LARGEST, LogOdds
from imbforest_core.models.stored_forest import StoredLevels
from imbforest_core.stored import Record, damaged_model
from imbforest_core.trees.compiling import Array
from imbforest_core.trees.storage import forest_from_arrays

_Weight = Annotated[float, Field(ge=0, le=LARGEST)]
_OddsFactor = Annotated[float, Field(gt=0, le=1e13)]


class _Weights(Record):
    rfq: _Weight
    hellinger: _Weight
    trend: _Weight


class _OddsFactors(Record):
    rfq: _OddsFactor
    hellinger: _OddsFactor


class StoredBlend(Record):
    levels: StoredLevels
    prevalence: Annotated[float, Field(ge=1 / LARGEST, le=1 - 1 / LARGEST)]
    intercept: LogOdds
    weights: _Weights
    odds_factors: _OddsFactors
    trend_intercept: LogOdds


def arrays_of(member: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    prefix = f"{member}/"
    return {name.removeprefix(prefix): x for name, x in arrays.items() if name.startswith(prefix)}


def forest_of(columns: Columns, arrays: Mapping[str, Array], odds_factor: float) -> FrozenForest:
    forest = forest_from_arrays(arrays, columns.level_counts)
    if not forest.has_cover:
        raise damaged_model("a forest of the blend lacks its counts of rows")
    return FrozenForest(columns, forest, odds_factor)
