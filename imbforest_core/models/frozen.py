"""A fitted two-class model cut down to what scoring needs, with nothing about training rows."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from imbforest_core.errors import DataError
from imbforest_core.models.base import ForestClassifier
from imbforest_core.models.columns import Columns, as_table
from imbforest_core.models.voting import scale_odds
from imbforest_core.threads import thread_count
from imbforest_core.trees.compiling import Array
from imbforest_core.trees.forest import Forest
from imbforest_core.trees.storage import forest_from_arrays, forest_to_arrays

_TINY = 1e-9


class FrozenScorer(Protocol):
    """What a saved model needs of a method. X has the training table's columns, in their order."""

    KIND: ClassVar[str]
    """Its name in the model file."""

    @property
    def columns(self) -> Columns: ...

    @property
    def nbytes(self) -> int:
        """About how large its arrays are."""

    @property
    def has_unknowns(self) -> bool:
        """Whether an input can count as unknown, which an explanation needs too."""

    def event_scores(self, X: Any) -> Array:
        """From 0 to 1. Any input may be missing, or an unseen category."""

    def contributions(self, X: Any) -> tuple[float, Array]:
        """The score with every input unknown, and Shapley values as (rows, columns).

        Each row's values add up to its score less that baseline.
        """

    def with_blanks_unknown(self) -> Self:
        """The same, but a blank is unknown even where training showed what blanks go with."""

    def importances(self) -> Array:
        """A rough weight for each column, enough to put the most telling first."""

    def score_noise(self, score: float) -> float:
        """Roughly the standard deviation that another seed would give a score of this size."""

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """A description in plain JSON types, and one-dimensional arrays of numbers by name."""

    @classmethod
    def from_parts(cls, description: Any, arrays: Mapping[str, Array]) -> Self:
        """The reverse of `to_parts`, for parts that cannot be trusted; raises FileError."""


@dataclass(frozen=True, eq=False)
class FrozenForest:
    KIND: ClassVar[str] = "forest"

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

    @property
    def nbytes(self) -> int:
        return self.forest.nodes.nbytes

    @property
    def has_unknowns(self) -> bool:
        return self.forest.has_cover

    def event_scores(self, X: Any) -> Array:
        scores = self.forest.scores(self._encode(X), thread_count(-1))
        return scale_odds(scores, self.odds_factor)

    def contributions(self, X: Any) -> tuple[float, Array]:
        parts = self.forest.contributions(self._encode(X), thread_count(-1))
        return carried(lambda x: scale_odds(x, self.odds_factor), self.forest.base_score(), parts)

    def with_blanks_unknown(self) -> Self:
        if self.forest.saw_blanks is None or not self.forest.saw_blanks.any():
            return self
        none = np.zeros_like(self.forest.saw_blanks)
        return replace(self, forest=replace(self.forest, saw_blanks=none))

    def importances(self) -> Array:
        return self.forest.importances(len(self.columns.levels))

    def score_noise(self, score: float) -> float:
        return math.sqrt(score * (1 - score) * self.odds_factor / len(self.forest))

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        levels = [None if names is None else list(names) for names in self.columns.levels]
        return {"levels": levels, "odds_factor": self.odds_factor}, forest_to_arrays(self.forest)

    @classmethod
    def from_parts(cls, description: Any, arrays: Mapping[str, Array]) -> Self:
        from imbforest_core.models.stored_forest import StoredForest
        from imbforest_core.stored import damaged_model

        stored = StoredForest.read(description, damaged_model)
        columns = Columns(stored.levels)
        return cls(columns, forest_from_arrays(arrays, columns.level_counts), stored.odds_factor)

    def _encode(self, X: Any) -> Array:
        table, wanted = as_table(X), len(self.columns.levels)
        if table.shape[1] != wanted:
            raise DataError(f"The forest needs {wanted} columns, and X has {table.shape[1]}.")
        return self.columns.encode(table)


def carried(
    step: Callable[[Array], Array], baseline: float, contributions: Array
) -> tuple[float, Array]:
    """A baseline and Shapley values taken through a rising `step`, so that they still add up.

    Each row is multiplied by the step's change in output over its change in input.

    >>> carried(np.square, 1.0, np.array([[3.0, -1.0]]))
    (1.0, array([[12., -4.]]))
    """
    change = contributions.sum(axis=1)
    # Where a row's values cancel, the slope over a tiny change stands in for 0 / 0.
    change = np.where(np.abs(change) < _TINY, -_TINY if baseline > 0.5 else _TINY, change)
    start = step(np.array([baseline]))
    return float(start[0]), contributions * ((step(baseline + change) - start) / change)[:, None]
