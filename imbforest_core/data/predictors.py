"""Each column's role, and its values among the rows analysed."""

from collections.abc import Iterator, Mapping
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
from imbforest_core.reading.cells import case_variants, caseless, read_labels, zero_variants
from imbforest_core.reading.columns import Column, Role
from imbforest_core.text import joined, listed, quoted

Typed: TypeAlias = NDArray[np.float64] | pd.Categorical


def merges_in(column: Column, choices: Choices) -> dict[str, str]:
    """The level that each of the column's labels becomes, for those that are merged."""
    merged = dict(choices.merged_levels.get(column.name, {}))
    if column.name in choices.merge_case:
        kept = {caseless(x): x for x in read_labels(column.cells, merge_case=True).categories}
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
        values = column.numbers.values[rows]
    else:
        values = merge_labels(column.labels, merged)
        values = values if len(rows) == len(values) else values[rows].remove_unused_categories()
    if not chosen and not guess and len(rows) < len(column.cells) and _is_constant(values):
        role, guess = "ignored", "constant among the rows analysed"
    variants = case_variants(values.categories) if role == "categorical" else []  # type: ignore[union-attr]
    return values, ColumnSummary(
        name=name,
        role=role,
        missing=int(pd.isna(values).sum()),
        reason=duty or guess or "by choice" if role == "ignored" else "",
        notices=_notices(column, role, values),
        case_variants=tuple(chain.from_iterable(variants)),
        is_guessed=role == "ignored" and not chosen,
        is_identifier=identifier is not None,
    )


def _notices(column: Column, role: Role, values: Typed) -> tuple[str, ...]:
    if not isinstance(values, pd.Categorical):
        return column.numbers.notices
    if role == "ignored" or not (joined_codes := zero_variants(column.cells)):
        return ()
    return (
        f"{listed(joined_codes)} lost the zeros after the point, which joins some of them; if "
        "they are different codes, put a letter before each code in the file",
    )


def _is_constant(values: Typed) -> bool:
    return len(pd.unique(values)) == 1


def describe_predictors(
    frame: pd.DataFrame,
    summaries: tuple[ColumnSummary, ...],
    columns: Mapping[str, Column],
    labels: Mapping[str, str],
    choices: Choices,
) -> tuple[ColumnSchema, ...]:
    """`labels` say what the columns hold, where the file does."""
    used = [column for column in summaries if column.role != "ignored"]
    if all(column.missing == len(frame) for column in used):
        reasons = joined(f"{quoted(c.name)} ({c.reason or 'no values'})" for c in summaries)
        raise DataError(
            f"No column is left to predict {quoted(choices.outcome)} from"
            f"{f': {reasons} cannot serve' if summaries else ''}. Give a column the role numeric "
            "or categorical, add one, or check how the file was read."
        )

    def describe(name: str, role: Role) -> ColumnSchema:
        numbers, label = columns[name].numbers, labels.get(name, "")
        if role == "numeric":
            return ColumnSchema(name, None, numbers.decimal, numbers.unit, label=label)
        merged = tuple(sorted(merges_in(columns[name], choices).items()))
        return ColumnSchema(name, tuple(frame[name].cat.categories), merged=merged, label=label)

    return tuple(describe(column.name, column.role) for column in used)
