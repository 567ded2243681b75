"""What model.json says of a points score, which has no arrays."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from imbforest_core.limits import MAX_ITEMS
from imbforest_core.models.linear.storage import LARGEST, LogOdds
from imbforest_core.models.points.frozen import MOST_POINTS
from imbforest_core.models.stored_forest import StoredLevels
from imbforest_core.stored import Count, Record, Share


class _Item(Record):
    column: Count
    cut: float | None
    above: bool
    levels: tuple[Count, ...]
    points: Annotated[int, Field(ge=1, le=MOST_POINTS)]
    unknown: Count
    share: Share

    def suits(self, levels: tuple[str, ...] | None) -> bool:
        if levels is None:
            return self.cut is not None and not self.levels
        return self.cut is None and bool(self.levels) and max(self.levels) < len(levels)


class StoredPoints(Record):
    levels: StoredLevels
    intercept: LogOdds
    slope: Annotated[float, Field(gt=0, le=LARGEST)]
    items: Annotated[tuple[_Item, ...], Field(max_length=MAX_ITEMS)]

    @model_validator(mode="after")
    def _items_suit(self) -> Self:
        for item in self.items:
            if item.column >= len(self.levels) or not item.suits(self.levels[item.column]):
                raise ValueError("an item does not suit its column")
            if item.unknown > item.points:
                raise ValueError("an item gives more points when it is unknown than when met")
        return self
