"""A saved model's model.json, and back. docs/model-format.md describes every field.

The fields are spelt out, not read off the classes: a stored format must not change when they do.
A field that has a default is written only when it differs, so one can be added to this version.
"""

import math
from collections.abc import Mapping
from dataclasses import astuple
from typing import Annotated, Any, Literal, Self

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
from imbforest_core.deploy.stored_scorers import (
    REFITS_MEMBER,
    StoredCalibration,
    StoredRefits,
    StoredScorer,
    built_refits,
    refits_parts,
    scorer_parts,
    suiting,
)
from imbforest_core.errors import FileError, SettingError
from imbforest_core.metrics.bootstrap import Estimate
from imbforest_core.metrics.recalibration import Recalibration
from imbforest_core.metrics.thresholds import Counts
from imbforest_core.models.linear.frozen import FrozenLogistic
from imbforest_core.models.methods import METHODS
from imbforest_core.models.settings import USUAL_ITEMS, ModelSettings
from imbforest_core.reading.options import MissingCode, ReadOptions
from imbforest_core.stored import Count, Digest, InnerShare, Record, Share, damaged_model
from imbforest_core.text import quoted
from imbforest_core.threshold.rules import Rule
from imbforest_core.trees.compiling import Array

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
    max_items: _Positive = USUAL_ITEMS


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
    luck: tuple[Share, Share] = (0.0, 0.0)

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
    site_column: str | None = None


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


class _Plain(Record):
    scorer: StoredScorer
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
        scorer = suiting(schema, self.plain.scorer.build(members))
        if not isinstance(scorer, FrozenLogistic):
            raise damaged_model("its plain model is not a logistic regression")
        return Development(figures, PlainModel(scorer, self.plain.q))


class _Document(Record):
    format: str
    version: _Positive
    made_with: str
    method: str
    settings: _Settings
    calibration: StoredCalibration
    threshold: _Threshold
    training: _Training
    columns: StoredSchema
    inputs: tuple[_Input, ...]
    reading: _Reading
    recalibrated_on: _Cohort | None
    scorer: StoredScorer
    preparation: tuple[str, ...] = ()
    development: _Development | None = None
    refits: StoredRefits | None = None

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
    scorer, arrays = scorer_parts(model.scorer)
    threshold, cohort = model.threshold, model.recalibrated_on
    stored: dict[str, Any] = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "made_with": model.made_with,
        "method": model.method,
        "settings": _Settings.fields_of(model.settings),
        "calibration": StoredCalibration.fields_of(model.recalibration),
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
            scorer, more = scorer_parts(plain.scorer)
            kept["plain"] = {"scorer": scorer, "q": plain.q}
            arrays |= {_PLAIN + name: array for name, array in more.items()}
    if refits := model.refits():
        stored["refits"], arrays[REFITS_MEMBER] = refits_parts(refits)
    # Checked as it will be on opening, so that no file is written that could not be reopened.
    document = _Document.read(stored, _unsavable).model_dump(exclude_defaults=True)
    return document, arrays


def _unsavable(fault: str) -> FileError:
    return FileError(f"The model cannot be saved: {fault}. Change that, and fit it again.")


def rebuild(stored: object, members: Mapping[str, bytes]) -> SavedModel:
    """The reverse of `describe`, for parts that cannot be trusted. Raises FileError."""
    document = _Document.read(migrated(stored), damaged_model)
    schema, kept = document.columns.build(), document.development
    apart = [name for name in members if kept and kept.plain and name.startswith(_PLAIN)]
    plain = {name.removeprefix(_PLAIN): members[name] for name in apart}
    own = {name: content for name, content in members.items() if name not in apart}
    content = own.pop(REFITS_MEMBER, b"") if document.refits else b""
    refits = built_refits(document.refits or (), content, schema)
    scorer = suiting(schema, document.scorer.build(own))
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
        refits=known(refits),
    )
