"""What model.json says of a forest, whose nodes are in arrays beside it."""

from typing import Annotated

from pydantic import Field

from imbforest_core.limits import MAX_COLUMNS
from imbforest_core.stored import Labels, Record
from imbforest_core.trees.coding import MAX_BINS

StoredLevels = Annotated[
    tuple[Annotated[Labels, Field(max_length=MAX_BINS)] | None, ...],
    Field(min_length=1, max_length=MAX_COLUMNS),
]
"""`Columns.levels`."""


class StoredForest(Record):
    levels: StoredLevels
    odds_factor: Annotated[float, Field(gt=0, le=1e13)]
