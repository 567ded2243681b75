"""A Schema as a saved model holds it.

The fields are spelt out, not read off the classes: a stored format must not change when they do.
"""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from imbforest_core.data.cohort.conditions import Condition
from imbforest_core.data.cohort.follow_up import Endpoint
from imbforest_core.data.schema import ColumnSchema, Schema
from imbforest_core.limits import MAX_COLUMNS
from imbforest_core.reading.description import ColumnKind, Description
from imbforest_core.stored import Count, Labels, Record, distinct


class _Description(Record):
    kind: ColumnKind = ""
    value_labels: tuple[tuple[str, str], ...] = ()
    no_values: tuple[float, ...] = ()
    stray_units: Labels = ()
    decimals: Annotated[int, Field(ge=0, le=15)] | None = None
    source: str = ""
    part: str = ""
    visit: Count | None = None
    repeated_in: str = ""


class _Column(Record):
    name: str
    label: str
    description: _Description = Field(default_factory=_Description)

    def build(self) -> ColumnSchema:
        fields = {name: value for name, value in self if name != "type"}
        fields["description"] = Description(**dict(self.description))
        return ColumnSchema(**fields)


class _Numeric(_Column):
    type: Literal["numeric"]
    decimal: Literal[".", ","]
    unit: str


class _Categorical(_Column):
    type: Literal["categorical"]
    levels: Labels
    merged: tuple[tuple[str, str], ...]


_AnyColumn = Annotated[_Numeric | _Categorical, Field(discriminator="type")]


def _stored(column: ColumnSchema) -> _Numeric | _Categorical:
    kind = _Numeric if column.levels is None else _Categorical
    fields = {name: getattr(column, name) for name in kind.model_fields if name != "type"}
    description = _Description(**_Description.fields_of(column.description))
    return kind.model_validate({**fields, "type": column.role, "description": description})


class _Endpoint(Record):
    time: str
    horizon: Annotated[float, Field(gt=0)]
    events: Annotated[Labels, Field(min_length=1)]
    competing: Labels
    censored: Labels
    decimal: Literal[".", ","]
    start: str = ""
    is_dated: bool = False
    worded: str = ""
    counted_in: Literal["", "hours", "days"] = ""


class StoredSchema(Record):
    version: Annotated[int, Field(ge=1, le=1)]
    predictors: Annotated[tuple[_AnyColumn, ...], Field(min_length=1, max_length=MAX_COLUMNS)]
    outcome: _AnyColumn
    event: str
    left_out: Labels
    follow_up: _Endpoint | None
    cohort: tuple[str, ...]
    weight: str | None = None
    weight_kind: Literal["count", "sampling"] | None = None

    @classmethod
    def of(cls, schema: Schema) -> Self:
        return cls(
            version=1,
            predictors=tuple(map(_stored, schema.predictors)),
            outcome=_stored(schema.outcome),
            event=schema.event,
            left_out=schema.left_out,
            follow_up=_Endpoint(**vars(schema.follow_up)) if schema.follow_up else None,
            cohort=schema.cohort,
            weight=schema.weight,
            weight_kind=schema.weight_kind,
        )

    def build(self) -> Schema:
        return Schema(
            predictors=tuple(column.build() for column in self.predictors),
            outcome=self.outcome.build(),
            event=self.event,
            left_out=self.left_out,
            follow_up=Endpoint(**dict(self.follow_up)) if self.follow_up else None,
            cohort=self.cohort,
            weight=self.weight,
            weight_kind=self.weight_kind,
        )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        schema = self.build()
        distinct([column.name for column in (*schema.predictors, schema.outcome)])
        classes = schema.cutoff.classes if schema.cutoff else schema.outcome.levels or ()
        if schema.event not in classes or len(classes) < 2:
            raise ValueError("the event is not one of the outcome's classes")
        if not set(classes).isdisjoint(schema.left_out):
            raise ValueError("a class is also left out")
        if endpoint := schema.follow_up:
            distinct(endpoint.statuses)
            if len(classes) != 2 or schema.event != classes[1] or schema.cutoff:
                raise ValueError("the outcome's classes are not those of its follow-up")
        for condition in schema.cohort:
            Condition.parse(condition)
        return self
