"""The scorers in a model file: the model's own, the plain one, and the refits."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from imbforest_core.data.schema import Schema
from imbforest_core.deploy.refits import FEWEST_REFITS, Refit
from imbforest_core.metrics.recalibration import Recalibration
from imbforest_core.models.blend.frozen import FrozenBlend
from imbforest_core.models.frozen import FrozenForest, FrozenScorer
from imbforest_core.models.linear.frozen import FrozenLogistic
from imbforest_core.models.points.frozen import FrozenPoints
from imbforest_core.stored import Count, InnerShare, Record, Share, damaged_model
from imbforest_core.text import quoted
from imbforest_core.trees.compiling import Array

SCORERS: dict[str, type[FrozenScorer]] = {
    kind.KIND: kind for kind in (FrozenForest, FrozenLogistic, FrozenBlend, FrozenPoints)
}
REFITS_MEMBER = "refits.bin"
"""All their arrays, end to end: a member for each would be larger than a small model's arrays."""
MOST_REFITS = 200


class StoredCalibration(Record):
    intercept: Annotated[float, Field(ge=-1e12, le=1e12)]
    slope: Annotated[float, Field(ge=1e-12, le=1e12)]
    margin: Annotated[float, Field(ge=1e-12, le=1)]
    prevalence: InnerShare


class StoredScorer(Record):
    kind: str
    description: dict[str, Any]
    """Checked by the scorer of that kind."""
    arrays: dict[str, Literal["<f8", "<f4", "<i8", "<i4", "<i2", "<u8", "<u4", "<u2", "|u1"]]

    def member(self, array: str) -> str:
        return f"{self.kind}/{array}.bin"

    def build(self, members: Mapping[str, bytes]) -> FrozenScorer:
        if self.kind not in SCORERS:
            raise damaged_model(f"it holds a model of the unknown kind {quoted(self.kind)}")
        if members.keys() != set(map(self.member, self.arrays)):
            raise damaged_model("parts of it are missing, or it holds others")
        try:
            arrays = {
                name: np.frombuffer(members[self.member(name)], dtype)
                for name, dtype in self.arrays.items()
            }
        except ValueError as error:
            raise damaged_model("an array ends in the middle of a number") from error
        scorer = SCORERS[self.kind].from_parts(self.description, arrays)
        if scorer.to_parts()[1].keys() != arrays.keys():
            raise damaged_model("parts of it are missing, or it holds others")
        return scorer


class _Refit(Record):
    scorer: StoredScorer
    calibration: StoredCalibration
    q: Share
    sizes: tuple[Count, ...]
    """Of its arrays in bytes, in the order in which they are listed."""


StoredRefits = Annotated[
    tuple[_Refit, ...], Field(min_length=FEWEST_REFITS, max_length=MOST_REFITS)
]


def scorer_parts(scorer: FrozenScorer) -> tuple[dict[str, Any], dict[str, Array]]:
    description, arrays = scorer.to_parts()
    arrays = {name: x.astype(x.dtype.newbyteorder("<"), copy=False) for name, x in arrays.items()}
    types = {name: array.dtype.str for name, array in arrays.items()}
    stored = StoredScorer.model_construct(kind=scorer.KIND, description=description, arrays=types)
    return dict(stored), {stored.member(name): array for name, array in arrays.items()}


def suiting(schema: Schema, scorer: FrozenScorer) -> FrozenScorer:
    if len(scorer.columns.levels) != len(schema.predictors):
        raise damaged_model("its parts disagree on the number of columns")
    for column, levels in zip(schema.predictors, scorer.columns.levels, strict=True):
        unknown = {*(levels or ())} - {*(column.levels or ())}
        if (column.levels is None) != (levels is None) or unknown:
            raise damaged_model("its parts disagree on a column's type or categories")
    return scorer


def refits_parts(refits: Sequence[Refit]) -> tuple[list[dict[str, Any]], Array]:
    """Their part of model.json, and the bytes of REFITS_MEMBER."""
    stored, pieces = [], [np.empty(0, np.uint8)]
    for refit in refits:
        scorer, arrays = scorer_parts(refit.scorer)
        sizes, curve = [x.nbytes for x in arrays.values()], refit.recalibration
        calibration = StoredCalibration.fields_of(curve)
        stored.append({"scorer": scorer, "calibration": calibration, "q": refit.q, "sizes": sizes})
        pieces += [np.ascontiguousarray(array).view(np.uint8) for array in arrays.values()]
    return stored, np.concatenate(pieces)


def built_refits(stored: Sequence[_Refit], content: bytes, schema: Schema) -> tuple[Refit, ...]:
    is_listed = all(len(each.sizes) == len(each.scorer.arrays) for each in stored)
    if not is_listed or sum(sum(each.sizes) for each in stored) != len(content):
        raise damaged_model("its refits are not of the sizes that it lists")
    refits, end = [], 0
    for each in stored:
        members = {}
        for name, size in zip(each.scorer.arrays, each.sizes, strict=True):
            members[each.scorer.member(name)] = content[end : (end := end + size)]
        scorer = suiting(schema, each.scorer.build(members))
        refits.append(Refit(scorer, Recalibration(**dict(each.calibration)), each.q))
    return tuple(refits)
