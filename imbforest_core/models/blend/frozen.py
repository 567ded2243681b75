"""A fitted blend: all that scores and explains a row, and nothing about training rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit

from imbforest_core.models.blend.stack import Stack, evidence
from imbforest_core.models.columns import Columns
from imbforest_core.models.frozen import FrozenForest, carried
from imbforest_core.models.linear.additive import AdditiveModel
from imbforest_core.models.linear.frozen import encoded, levels_as_json
from imbforest_core.models.voting import scale_odds
from imbforest_core.progress import step
from imbforest_core.threads import thread_count
from imbforest_core.trees.compiling import Array

FORESTS = ("rfq", "hellinger")
MEMBERS = (*FORESTS, "trend")
"""In the order of the stack's weights."""


@dataclass(frozen=True, eq=False)
class FrozenBlend:
    KIND: ClassVar[str] = "blend"

    columns: Columns
    forests: tuple[FrozenForest, ...]
    trend: AdditiveModel
    stack: Stack
    prevalence: float

    @property
    def nbytes(self) -> int:
        return self.trend.nbytes + sum(member.nbytes for member in self.forests)

    @property
    def has_unknowns(self) -> bool:
        return True

    def scores(self, values: Array, threads: int) -> Array:
        """`values` is (columns, rows), as `Columns.encode` gives them."""
        scores = []
        for place, member in enumerate(self.forests):
            with step(place, len(self.forests)):
                scores.append(scale_odds(member.forest.scores(values, threads), member.odds_factor))
        scores.append(self.trend.scores(values))
        return expit(self.stack.log_odds(self._evidence(np.array(scores))))

    def event_scores(self, X: Any) -> Array:
        return self.scores(encoded(self.columns, X), thread_count(-1))

    def contributions(self, X: Any) -> tuple[float, Array]:
        parts = []
        for place, member in enumerate(self.forests):
            with step(place, len(self.forests)):
                parts.append(carried(self._evidence, *member.contributions(X)))
        shares = self.trend.shares(encoded(self.columns, X))
        parts.append(carried(lambda x: self._evidence(expit(x)), self.trend.intercept, shares))
        baselines, values = zip(*parts, strict=True)
        baseline = float(self.stack.log_odds(np.array(baselines)))
        return carried(expit, baseline, np.tensordot(self.stack.weights, values, axes=1))

    def with_blanks_unknown(self) -> Self:
        forests = tuple(member.with_blanks_unknown() for member in self.forests)
        return replace(self, forests=forests, trend=self.trend.with_blanks_unknown())

    def importances(self) -> Array:
        members = [*(member.importances() for member in self.forests), self.trend.importances()]
        weighted = self.stack.weights @ np.array(members)
        return weighted / (weighted.sum() or 1)

    def score_noise(self, score: float) -> float:
        """As if each forest gave this very score."""
        variance = 0.0
        for weight, member in zip(self.stack.weights, self.forests, strict=False):
            ends = np.clip(score + np.array([-1, 1]) * member.score_noise(score), 0, 1)
            variance += (weight * np.ptp(self._evidence(ends)) / 2) ** 2
        return score * (1 - score) * math.sqrt(variance)

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        from imbforest_core.models.linear.storage import curves_to_arrays

        members = dict(zip(FORESTS, self.forests, strict=True))
        description = {
            "levels": levels_as_json(self.columns),
            "prevalence": self.prevalence,
            "intercept": self.stack.intercept,
            "weights": dict(zip(MEMBERS, self.stack.weights.tolist(), strict=True)),
            "odds_factors": {name: member.odds_factor for name, member in members.items()},
            "trend_intercept": self.trend.intercept,
        }
        parts = {name: member.to_parts()[1] for name, member in members.items()}
        parts["trend"] = curves_to_arrays(self.trend)
        return description, {
            f"{member}/{name}": array for member in parts for name, array in parts[member].items()
        }

    @classmethod
    def from_parts(cls, description: Any, arrays: Mapping[str, Array]) -> Self:
        from imbforest_core.models.blend.storage import StoredBlend, arrays_of, forest_of
        from imbforest_core.models.linear.storage import curves_from_arrays
        from imbforest_core.stored import damaged_model

        stored = StoredBlend.read(description, damaged_model)
        columns = Columns(stored.levels)
        forests = tuple(
            forest_of(columns, arrays_of(name, arrays), getattr(stored.odds_factors, name))
            for name in FORESTS
        )
        curves = arrays_of("trend", arrays)
        trend = curves_from_arrays(stored.trend_intercept, curves, columns.level_counts)
        weights = np.array([getattr(stored.weights, name) for name in MEMBERS])
        return cls(columns, forests, trend, Stack(stored.intercept, weights), stored.prevalence)

    def _evidence(self, scores: Array) -> Array:
        return evidence(scores, self.prevalence)
