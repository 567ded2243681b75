"""A fitted two-class forest cut down to what scoring needs, with nothing about training rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from imbforest_core.errors import DataError, FileError
from imbforest_core.limits import MAX_COLUMNS
from imbforest_core.models.base import ForestClassifier
from imbforest_core.models.columns import Columns, as_table
from imbforest_core.models.voting import scale_odds
from imbforest_core.trees.coding import MAX_BINS
from imbforest_core.trees.compiling import Array
from imbforest_core.trees.forest import Forest
from imbforest_core.trees.storage import forest_from_arrays, forest_to_arrays
from imbforest_core.trees.threads import thread_count


@dataclass(frozen=True, eq=False)
class FrozenForest:
    columns: Columns
    forest: Forest
    odds_factor: float

    @classmethod
    def of(cls, model: ForestClassifier) -> "FrozenForest":
        """Freeze any fitted two-class forest of this package; its scores stay the same."""
        if len(model.classes_) > 2:
            raise DataError("Only a two-class forest can be kept. Set one class against the rest.")
        factor = model.bag_.plan.odds_factor if hasattr(model, "bag_") else 1.0
        return cls(model.columns_, model.forest_, factor)

    def event_scores(self, X: Any) -> Array:
        """Scores for rows whose columns come in the order of the training table's."""
        table, wanted = as_table(X), len(self.columns.levels)
        if table.shape[1] != wanted:
            raise DataError(f"The forest needs {wanted} columns, and X has {table.shape[1]}.")
        scores = self.forest.scores(self.columns.encode(table), thread_count(-1))
        return scale_odds(scores, self.odds_factor)

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """A description in plain JSON types, and the arrays of `trees.storage.ARRAYS`."""
        levels = [None if names is None else list(names) for names in self.columns.levels]
        return {"levels": levels, "odds_factor": self.odds_factor}, forest_to_arrays(self.forest)

    @classmethod
    def from_parts(cls, description: Any, arrays: Mapping[str, Array]) -> "FrozenForest":
        """The reverse of `to_parts`, for parts that cannot be trusted; raises FileError."""
        if not _is_description(description):
            raise FileError(
                "The saved forest is damaged: its columns are not described properly. "
                "Use another copy, or fit it again."
            )
        columns = Columns(tuple(None if x is None else tuple(x) for x in description["levels"]))
        forest = forest_from_arrays(arrays, columns.level_counts)
        return cls(columns, forest, float(description["odds_factor"]))


def _is_description(description: Any) -> bool:
    if not isinstance(description, dict):
        return False
    levels, factor = description.get("levels"), description.get("odds_factor")
    return (
        isinstance(factor, int | float)
        and 0 < factor <= 1
        and isinstance(levels, list)
        and 1 <= len(levels) <= MAX_COLUMNS
        and all(names is None or _are_levels(names) for names in levels)
    )


def _are_levels(names: Any) -> bool:
    return (
        isinstance(names, list)
        and all(isinstance(name, str) for name in names)
        and len(set(names)) == len(names) <= MAX_BINS
    )
