"""Logistic regression as a model file holds it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit

from imbforest_core.errors import DataError
from imbforest_core.models.columns import Columns, as_table
from imbforest_core.models.frozen import carried
from imbforest_core.models.linear.additive import AdditiveModel
from imbforest_core.trees.compiling import Array


@dataclass(frozen=True, eq=False)
class FrozenLogistic:
    KIND: ClassVar[str] = "logistic"

    columns: Columns
    additive: AdditiveModel

    @property
    def nbytes(self) -> int:
        return self.additive.nbytes

    @property
    def has_unknowns(self) -> bool:
        return True

    def event_scores(self, X: Any) -> Array:
        return self.additive.scores(encoded(self.columns, X))

    def contributions(self, X: Any) -> tuple[float, Array]:
        shares = self.additive.shares(encoded(self.columns, X))
        return carried(expit, self.additive.intercept, shares)

    def with_blanks_unknown(self) -> Self:
        return self

    def rounded(self) -> "FrozenLogistic":
        """Its effects to about three digits and without `importances`, which packs far smaller."""
        effects = tuple(effect.rounded() for effect in self.additive.effects)
        additive = AdditiveModel(self.additive.intercept, effects, np.zeros(len(effects)))
        return FrozenLogistic(self.columns, additive)

    def importances(self) -> Array:
        return self.additive.importances()

    def score_noise(self, score: float) -> float:
        return 0.0

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        from imbforest_core.models.linear.storage import lines_to_arrays

        description = {"levels": levels_as_json(self.columns), "intercept": self.additive.intercept}
        return description, lines_to_arrays(self.additive)

    @classmethod
    def from_parts(cls, description: Any, arrays: Mapping[str, Array]) -> Self:
        from imbforest_core.models.linear.storage import StoredLogistic, lines_from_arrays
        from imbforest_core.stored import damaged_model

        stored = StoredLogistic.read(description, damaged_model)
        columns = Columns(stored.levels)
        return cls(columns, lines_from_arrays(stored.intercept, arrays, columns.level_counts))


def encoded(columns: Columns, X: Any) -> Array:
    table, wanted = as_table(X), len(columns.levels)
    if table.shape[1] != wanted:
        raise DataError(f"The model needs {wanted} columns, and X has {table.shape[1]}.")
    return columns.encode(table)


def levels_as_json(columns: Columns) -> list[list[str] | None]:
    return [None if names is None else list(names) for names in columns.levels]
