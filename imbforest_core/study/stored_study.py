"""The study file's JSON, spelt out so that it does not change when a class does.

docs/study-format.md describes every field.
"""

from typing import Annotated, Literal

from pydantic import Field

from imbforest_core.limits import MAX_COLUMNS, MAX_TREES
from imbforest_core.stored import Count, Digest, InnerShare, Labels, Record

_Positive = Annotated[int, Field(ge=1, lt=2**63)]


class _Reading(Record):
    sheet: str | None
    encoding: str | None
    delimiter: Literal[",", ";", "\t", "|", " "] | None
    decimal: Literal[".", ","] | None
    header_row: Count | None
    missing: tuple[tuple[str, str | None], ...]


class _File(Record):
    name: str
    sha256: Digest
    reading: _Reading


class _FollowUp(Record):
    time: str
    horizon: Annotated[float, Field(gt=0)]
    competing: Labels
    censored: Labels = ("*",)


class _Choices(Record):
    outcome: str
    events: tuple[str, ...]
    roles: dict[str, Literal["numeric", "categorical", "ignored"]]
    merge_case: Labels
    merged_levels: dict[str, dict[str, str]]
    left_out: Labels
    all_classes: bool
    follow_up: _FollowUp | None
    where: tuple[str, ...]
    group: str | None
    split_by: str | None
    hold_out: str | None
    overruled: Labels = ()
    units: Labels = ()


class _Data(Record):
    file: _File
    choices: _Choices
    test: _File | None


class _Settings(Record):
    trees: Annotated[int, Field(ge=1, le=MAX_TREES)] | None
    max_features: _Positive | Annotated[float, Field(gt=0, le=1)] | Literal["sqrt"] | None
    min_samples_leaf: _Positive
    criterion: Literal["gini", "hellinger"]
    majority_ratio: Annotated[float, Field(gt=0)] | None
    seed: Annotated[int, Field(ge=0, lt=2**32)]


class _Validation(Record):
    folds: Annotated[int, Field(ge=2, le=10_000)]
    repeats: Annotated[int, Field(ge=1, le=10_000)]
    size_limits: bool


class _Rule(Record):
    kind: str
    value: float


class _ExistingScore(Record):
    column: str
    higher_is_event: bool | None
    cut_off: float | None


class _Pin(Record):
    number: _Positive
    summary: dict[str, str]
    model_key: Digest


class _Analysis(Record):
    data: _Data
    method: str
    settings: _Settings
    validation: _Validation
    compared: Labels | None
    rule: _Rule
    prevalence: InnerShare | None
    existing_score: _ExistingScore | None
    subgroups: Labels
    pins: Annotated[tuple[_Pin, ...], Field(max_length=100)]
    notes: str
    with_patient_rows: bool


class _Table(Record):
    rows: Count
    events: Count
    columns: Annotated[dict[str, str], Field(max_length=MAX_COLUMNS)]


class StoredStudy(Record):
    format: str
    version: Literal[1, 2]
    made_with: str
    analysis: _Analysis
    table: _Table
