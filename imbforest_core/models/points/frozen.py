"""A fitted points score: its items, and the line from their total to log odds."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from imbforest_core.models.columns import Columns
from imbforest_core.models.frozen import carried
from imbforest_core.models.linear.frozen import encoded, levels_as_json
from imbforest_core.trees.compiling import Array

MOST_POINTS = 5


@dataclass(frozen=True)
class Item:
    """A condition on one column: a number from `cut` up, or below it, or one of some `levels`."""

    column: int
    cut: float | None = None
    above: bool = True
    levels: tuple[int, ...] = ()
    points: int = 1
    unknown: int = 0
    """The points of a patient whose value is not known."""
    share: float = 0.0
    """Of the training rows with a value, those who met it."""

    def is_met(self, values: Array) -> Array:
        """It means nothing for a blank."""
        if self.cut is None:
            return np.isin(values, self.levels)
        return (values >= self.cut) == self.above

    def points_for(self, values: Array) -> Array:
        return np.where(np.isnan(values), self.unknown, self.points * self.is_met(values))


@dataclass(frozen=True, eq=False)
class FrozenPoints:
    KIND: ClassVar[str] = "points"

    columns: Columns
    items: tuple[Item, ...]
    intercept: float
    slope: float

    @property
    def nbytes(self) -> int:
        return 64 * len(self.items)

    @property
    def has_unknowns(self) -> bool:
        return True

    def totals(self, values: Array) -> Array:
        """`values` is (columns, rows), as `Columns.encode` gives them."""
        points = (item.points_for(values[item.column]) for item in self.items)
        return sum(points, np.zeros(values.shape[1], int))

    def score_of(self, totals: ArrayLike) -> Array:
        return expit(self.intercept + self.slope * np.asarray(totals))

    def event_scores(self, X: Any) -> Array:
        return self.score_of(self.totals(encoded(self.columns, X)))

    def column_points(self) -> dict[int, list[int]]:
        """For each column with an item, the points that it can give: when unknown, last."""
        found = {}
        for column in dict.fromkeys(item.column for item in self.items):
            own, levels = [x for x in self.items if x.column == column], self.columns.levels[column]
            known = [-np.inf, *(x.cut for x in own)] if levels is None else range(len(levels))
            values = np.array([*known, np.nan])
            found[column] = np.sum([item.points_for(values) for item in own], axis=0).tolist()
        return found

    def column_ranges(self) -> dict[int, tuple[int, int]]:
        return {column: (min(x), max(x)) for column, x in self.column_points().items()}

    def total_ranges(self, X: Any) -> tuple[Array, Array, Array]:
        """Each row's total, and the least and most that its unknown items could make it."""
        values = encoded(self.columns, X)
        total = self.totals(values)
        least, most = total.copy(), total.copy()
        for column, points in self.column_points().items():
            is_blank = np.isnan(values[column])
            least += is_blank * (min(points) - points[-1])
            most += is_blank * (max(points) - points[-1])
        return total, least, most

    def contributions(self, X: Any) -> tuple[float, Array]:
        values = encoded(self.columns, X)
        shares = np.zeros(values.shape[::-1])
        for item in self.items:
            shares[:, item.column] += item.points_for(values[item.column]) - item.unknown
        return carried(self.score_of, sum(item.unknown for item in self.items), shares)

    def with_blanks_unknown(self) -> Self:
        return self

    def importances(self) -> Array:
        spreads = np.zeros(len(self.columns.levels))
        for item in self.items:
            spreads[item.column] += item.points * np.sqrt(item.share * (1 - item.share))
        return spreads / (spreads.sum() or 1)

    def score_noise(self, score: float) -> float:
        return 0.0

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        items = [asdict(item) | {"levels": list(item.levels)} for item in self.items]
        line = {"intercept": self.intercept, "slope": self.slope}
        return {"levels": levels_as_json(self.columns), **line, "items": items}, {}

    @classmethod
    def from_parts(cls, description: Any, arrays: Mapping[str, Array]) -> Self:
        from imbforest_core.models.points.storage import StoredPoints
        from imbforest_core.stored import damaged_model

        stored = StoredPoints.read(description, damaged_model)
        items = tuple(Item(**dict(item)) for item in stored.items)
        return cls(Columns(stored.levels), items, stored.intercept, stored.slope)
