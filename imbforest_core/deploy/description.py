"""A saved model's model.json, and back. docs/model-format.md describes every field.

The fields are spelt out, not read off the classes: a stored format must not change when they do.
A field that has a default is written only when it differs, so one can be added to this version.
"""

import math
from collections.abc import Mapping
from dataclasses import astuple
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from imbforest_core.data.cohort.conditions import Condition
from imbforest_core.data.schema import ColumnSchema, Schema
from imbforest_core.data.stored_schema import StoredSchema
from imbforest_core.deploy.inputs import InputSummary
from imbforest_core.deploy.migrating import FORMAT, FORMAT_VERSION, migrated
from imbforest_core.deploy.model import (
    Cohort,
    Development,
    PlainModel,
    SavedModel,
    Threshold,
    TrainingSummary,
    known,
)
from imbforest_core.errors import FileError, SettingError
from imbforest_core.metrics.bootstrap import Estimate
from imbforest_core.metrics.recalibration import Recalibration
from imbforest_core.metrics.thresholds import Counts
from imbforest_core.models.blend.frozen import FrozenBlend
from imbforest_core.models.frozen import FrozenForest, FrozenScorer
from imbforest_core.models.linear.frozen import FrozenLogistic
from imbforest_core.models.methods import METHODS
from imbforest_core.models.settings import ModelSettings
from imbforest_core.reading.options import MissingCode, ReadOptions
from imbforest_core.stored import Count, Digest, InnerShare, Record, Share, damaged_model
from imbforest_core.text import quoted
from imbforest_core.threshold.rules import Rule
from imbforest_core.trees.compiling import Array

SCORERS: dict[str, type[FrozenScorer]] = {
    kind.KIND: kind for kind in (FrozenForest, FrozenLogistic, FrozenBlend)
}

_PLAIN = "plain/"
"""Begins the names of the plain model's arrays."""
_Positive = Annotated[Count, Field(ge=1)]
_Size = Annotated[float, Field(ge=0)]
_AboveZero = Annotated[float, Field(gt=0)]


class _Settings(Record):
    trees: _Positive | None
    max_features: Count | _Size | Literal["sqrt"] | None
    min_samples_leaf: _Positive
    criterion: Literal["gini", "hellinger"]
    majority_ratio: _Size | None
    seed: Count
    splines: tuple[str, ...] = ()


class _Input(Record):
    typical: float | str | None
    low: float | None
    high: float | None
    blank_share: Share | None
    mean: float | None
    sd: _Size | None
    level_shares: tuple[Share, ...] | None
    is_whole: bool
    is_two_valued: bool
    sizes: tuple[_AboveZero, _AboveZero, _AboveZero] | None = None

    def suits(self, column: ColumnSchema) -> bool:
        typical, low, high, shares = self.typical, self.low, self.high, self.level_shares
        if column.levels is not None:
            has_shares = shares is None or len(shares) == len(column.levels)
            is_plain = low is high is self.mean is self.sd is None and not self.is_two_valued
            return is_plain and has_shares and typical in (None, *column.levels)
        if shares is not None or (self.mean is None) != (self.sd is None):
            return False
        if low is None or high is None:
            return typical is low is high is self.mean is None and not self.is_two_valued
        return isinstance(typical, float) and low <= typical <= high


class _Calibration(Record):
    intercept: Annotated[float, Field(ge=-1e12, le=1e12)]
    slope: Annotated[float, Field(ge=1e-12, le=1e12)]
    margin: Annotated[float, Field(ge=1e-12, le=1)]
    prevalence: InnerShare


class _Rule(Record):
    kind: str
    value: _Size
    confidence: InnerShare | None = None

    def build(self) -> Rule:
        try:
            return Rule(self.kind, self.value, self.confidence)
        except SettingError as error:
            raise damaged_model("its threshold's rule is impossible") from error


_Sums = Annotated[
    tuple[Annotated[float, Field(ge=0, le=1e100)], ...], Field(min_length=4, max_length=4)
]


class _Counts(Record):
    tp: Count
    fp: Count
    tn: Count
    fn: Count
    weights: _Sums | tuple[()] = ()
    squares: _Sums | tuple[()] = ()


class _Threshold(Record):
    q: Share
    rule: _Rule
    clinic_prevalence: InnerShare | None
    rationale: str
    note: str
    counts: _Counts

    def build(self) -> Threshold:
        parts: dict[str, Any] = {"rule": self.rule.build(), "counts": Counts(**dict(self.counts))}
        return Threshold(**dict(self) | parts)


class _Training(Record):
    name: str
    rows: Count
    events: _Positive
    group_column: str | None
    file_sha256: Digest
    values_sha256: Digest
    test_file_sha256: Digest | None
    measured_on: str
    hold_out: str | None = None
    recognition: Share | None = None


class _Cohort(Record):
    name: str
    rows: _Positive
    events: _Positive
    file_sha256: Digest
    values_sha256: Digest


class _Reading(Record):
    encoding: str | None
    delimiter: Literal[",", ";", "\t", "|", " "] | None
    decimal: Literal[".", ","] | None
    header_row: Count | None
    missing: tuple[tuple[str, str | None], ...]
    """Each code, and its column or None for all."""
    keep_visits: bool = False

    def build(self) -> ReadOptions:
        fields = dict(self)
        fields["missing"] = tuple(MissingCode(*pair) for pair in self.missing)
        return ReadOptions(**fields)


class _Scorer(Record):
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


class _Plain(Record):
    scorer: _Scorer
    q: Share


class _Development(Record):
    figures: dict[str, tuple[float | None, float | None, float | None]]
    """Each value and its limits, with None for what is undefined."""
    plain: _Plain | None

    def build(self, schema: Schema, members: Mapping[str, bytes]) -> Development:
        figures = {
            name: Estimate(*(math.nan if each is None else each for each in parts))
            for name, parts in self.figures.items()
        }
        if self.plain is None:
            return Development(figures)
        scorer = _suiting(schema, self.plain.scorer.build(members))
        if not isinstance(scorer, FrozenLogistic):
            raise damaged_model("its plain model is not a logistic regression")
        return Development(figures, PlainModel(scorer, self.plain.q))


class _Document(Record):
    format: str
    version: _Positive
    made_with: str
    method: str
    settings: _Settings
    calibration: _Calibration
    threshold: _Threshold
    training: _Training
    columns: StoredSchema
    inputs: tuple[_Input, ...]
    reading: _Reading
    recalibrated_on: _Cohort | None
    scorer: _Scorer
    preparation: tuple[str, ...] = ()
    development: _Development | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.method not in METHODS:
            raise ValueError(f"its method, {quoted(self.method)}, is unknown")
        if self.training.events >= self.training.rows:
            raise ValueError("it counts as many events as rows")
        if self.training.hold_out is not None:
            Condition.parse(self.training.hold_out)
        if len(self.inputs) != len(self.columns.predictors):
            raise ValueError("its parts disagree on the number of columns")
        pairs = zip(self.inputs, self.columns.predictors, strict=True)
        if not all(seen.suits(column.build()) for seen, column in pairs):
            raise ValueError("a column's typical value does not suit its range or categories")
        return self


def describe(model: SavedModel) -> tuple[dict[str, Any], dict[str, Array]]:
    """model.json in plain types, and the arrays by their names in the archive."""
    scorer, arrays = _scorer_parts(model.scorer)
    threshold, cohort = model.threshold, model.recalibrated_on
    stored: dict[str, Any] = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "made_with": model.made_with,
        "method": model.method,
        "settings": _Settings.fields_of(model.settings),
        "calibration": _Calibration.fields_of(model.recalibration),
        "threshold": _Threshold.fields_of(threshold)
        | {"rule": _Rule.fields_of(threshold.rule), "counts": _Counts.fields_of(threshold.counts)},
        "training": _Training.fields_of(model.training),
        "columns": StoredSchema.of(model.schema).model_dump(),
        "inputs": list(map(_Input.fields_of, model.inputs)),
        "reading": _Reading.fields_of(model.reading),
        "recalibrated_on": cohort and _Cohort.fields_of(cohort),
        "scorer": scorer,
        "preparation": model.preparation,
    }
    if development := model.development():
        figures = {
            name: [each if math.isfinite(each) else None for each in astuple(estimate)]
            for name, estimate in development.figures.items()
        }
        kept: dict[str, Any] = {"figures": figures, "plain": None}
        stored["development"] = kept
        if plain := development.plain:
            scorer, more = _scorer_parts(plain.scorer)
            kept["plain"] = {"scorer": scorer, "q": plain.q}
            arrays |= {_PLAIN + name: array for name, array in more.items()}
    # Checked as it will be on opening, so that no file is written that could not be reopened.
    document = _Document.read(stored, _unsavable).model_dump(exclude_defaults=True)
    return document, arrays


def _scorer_parts(scorer: FrozenScorer) -> tuple[dict[str, Any], dict[str, Array]]:
    description, arrays = scorer.to_parts()
    arrays = {name: x.astype(x.dtype.newbyteorder("<"), copy=False) for name, x in arrays.items()}
    types = {name: array.dtype.str for name, array in arrays.items()}
    stored = _Scorer.model_construct(kind=scorer.KIND, description=description, arrays=types)
    return dict(stored), {stored.member(name): array for name, array in arrays.items()}


def _suiting(schema: Schema, scorer: FrozenScorer) -> FrozenScorer:
    if len(scorer.columns.levels) != len(schema.predictors):
        raise damaged_model("its parts disagree on the number of columns")
    for column, levels in zip(schema.predictors, scorer.columns.levels, strict=True):
        unknown = {*(levels or ())} - {*(column.levels or ())}
        if (column.levels is None) != (levels is None) or unknown:
            raise damaged_model("its parts disagree on a column's type or categories")
    return scorer


def _unsavable(fault: str) -> FileError:
    return FileError(f"The model cannot be saved: {fault}. Change that, and fit it again.")


def rebuild(stored: object, members: Mapping[str, bytes]) -> SavedModel:
    """The reverse of `describe`, for parts that cannot be trusted. Raises FileError."""
    document = _Document.read(migrated(stored), damaged_model)
    schema, kept = document.columns.build(), document.development
    apart = [name for name in members if kept and kept.plain and name.startswith(_PLAIN)]
    plain = {name.removeprefix(_PLAIN): members[name] for name in apart}
    own = {name: content for name, content in members.items() if name not in apart}
    scorer = _suiting(schema, document.scorer.build(own))
    cohort = document.recalibrated_on
    return SavedModel(
        method=document.method,
        settings=ModelSettings(**dict(document.settings)),
        schema=schema,
        inputs=tuple(InputSummary(**dict(seen)) for seen in document.inputs),
        scorer=scorer,
        recalibration=Recalibration(**dict(document.calibration)),
        threshold=document.threshold.build(),
        training=TrainingSummary(**dict(document.training)),
        reading=document.reading.build(),
        recalibrated_on=Cohort(**dict(cohort)) if cohort else None,
        made_with=document.made_with,
        preparation=document.preparation,
        development=known(kept.build(schema, plain) if kept else None),
    )
