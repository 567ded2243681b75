"""Each column's role, and its values among the rows analysed."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.choices import Choices
from imbforest_core.data.dataset import ColumnSummary
from imbforest_core.data.labels import Indices, merge_labels
from imbforest_core.data.patients.identifiers import Identifier, as_written
from imbforest_core.data.schema import ColumnSchema
from imbforest_core.errors import DataError
from imbforest_core.reading.cells import case_variants, caseless, read_labels
from imbforest_core.reading.columns import Column, Role
from imbforest_core.reading.description import Description
from imbforest_core.reading.numeric import decimals_in
from imbforest_core.reading.reasons import Reason
from imbforest_core.text import joined, listed, quoted

Typed: TypeAlias = NDArray[np.float64] | pd.Categorical


def merges_in(column: Column, choices: Choices) -> dict[str, str]:
    """The level that each of the column's labels becomes, for those that are merged."""
    merged = dict(choices.merged_levels.get(column.name, {}))
    if column.name in choices.merge_case:
        caseless_labels = read_labels(
            column.cells, merge_case=True, known=column.description.levels
        )
        kept = {caseless(x): x for x in caseless_labels.categories}
        moved = {caseless(old): new for old, new in merged.items()}
        for label in chain.from_iterable(case_variants(column.labels.categories)):
            merged.setdefault(label, moved.get(caseless(label), kept[caseless(label)]))
    # A level that is also a label stands for itself too.
    joined_to = (
        [new for new in merged.values() if new in column.labels.categories] if merged else []
    )
    return {new: new for new in joined_to} | merged


def about_merges(columns: Mapping[str, Column], choices: Choices) -> Iterator[str]:
    for name, merged in choices.merged_levels.items():
        labels = columns[name].labels.categories
        if absent := [label for label in merged if label not in labels]:
            yield (
                f"{quoted(name)} has no label {listed(absent)} to merge. Its labels are "
                f"{listed(labels, most=10)}."
            )


def type_column(
    column: Column,
    rows: Indices,
    choices: Choices,
    duty: str | None,
    identifier: Identifier | None,
) -> tuple[Typed, ColumnSummary]:
    """A column with a `duty`, such as being the group, is no predictor whatever its role."""
    name, merged = column.name, merges_in(column, choices)
    identifier = identifier if identifier and identifier.is_sure else None
    chosen: Role | None = "ignored" if duty else choices.roles.get(name)
    role = chosen or ("ignored" if identifier else "categorical" if merged else column.role)
    guess = identifier.reason if identifier else column.reason_to_ignore
    is_label = merged or name in (choices.group, choices.split_by)
    values: Typed
    if role == "ignored" and identifier and not merged:
        values = as_written(column)[rows].remove_unused_categories()
    elif role == "numeric" or (role == "ignored" and column.is_numeric and not is_label):
        values = column.numbers.values if len(rows) == column.rows else column.numbers.values[rows]
    else:
        values = merge_labels(column.labels, merged)
        values = values if len(rows) == len(values) else values[rows].remove_unused_categories()
    if not chosen and not guess and len(rows) < column.rows and _is_constant(values):
        role, guess = "ignored", Reason.CONSTANT_IN_COHORT
    variants = case_variants(values.categories) if role == "categorical" else []  # type: ignore[union-attr]
    return values, ColumnSummary(
        name=name,
        role=role,
        missing=int(pd.isna(values).sum()),
        reason=duty or guess or "by choice" if role == "ignored" else "",
        notices=() if isinstance(values, pd.Categorical) else column.numbers.notices,
        case_variants=tuple(chain.from_iterable(variants)),
        is_guessed=role == "ignored" and not chosen,
        is_identifier=identifier is not None,
    )


def without_late_visits(columns: Mapping[str, Column], outcome: str | None) -> dict[str, Column]:
    """What was recorded at the outcome's visit, or later, was not known in advance."""
    if (visit := columns[str(outcome)].description.visit) is None:
        return dict(columns)

    def marked(column: Column) -> Column:
        about = column.description
        # An outcome of the first visit has nothing else to be predicted from.
        if about.visit is None or about.visit < max(visit, 1) or column.name == outcome:
            return column
        return replace(column, description=replace(about, unused=Reason.LATE_VISIT))

    return {name: marked(column) for name, column in columns.items()}


def _is_constant(values: Typed) -> bool:
    return len(pd.unique(values)) == 1


def describe_predictors(
    frame: pd.DataFrame,
    summaries: tuple[ColumnSummary, ...],
    columns: Mapping[str, Column],
    choices: Choices,
) -> tuple[ColumnSchema, ...]:
    used = [column for column in summaries if column.role != "ignored"]
    if all(column.missing == len(frame) for column in used):
        reasons = joined(f"{quoted(c.name)} ({c.reason or 'no values'})" for c in summaries)
        raise DataError(
            f"No column is left to predict {quoted(choices.outcome)} from"
            f"{f': {reasons} cannot serve' if summaries else ''}. Give a column the role numeric "
            "or categorical, add one, or check how the file was read."
        )

    def describe(name: str, role: Role) -> ColumnSchema:
        column, values = columns[name], frame[name]
        numbers, label = column.numbers, column.description.label
        if role == "numeric":
            decimals = decimals_in(values.to_numpy())
            kept = replace(_kept(column), decimals=decimals, stray_units=numbers.stray_units)
            return ColumnSchema(name, None, numbers.decimal, numbers.unit, (), label, kept)
        merged, levels = tuple(sorted(merges_in(column, choices).items())), values.cat.categories
        return ColumnSchema(
            name, tuple(levels), merged=merged, label=label, description=_kept(column)
        )

    return tuple(describe(column.name, column.role) for column in used)


def _kept(column: Column) -> Description:
    """What a new file is read by. A title or heading that is no part of the name is not."""
    about = column.description
    has_parts = about.kind == "pair" or about.visit is not None or about.full_name == column.name
    source, part = (about.source, about.part) if has_parts and about.part else ("", "")
    return Description(
        "" if about.kind == "category" else about.kind,
        value_labels=about.value_labels,
        no_values=about.no_values,
        source=source,
        part=part,
        visit=about.visit,
        repeated_in=about.repeated_in,
    )
