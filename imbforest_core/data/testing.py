"""The rows that only test a model: a separate file, or those that a condition holds out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from imbforest_core.data import checks
from imbforest_core.data.cohort.flow import Flow
from imbforest_core.data.cohort.selection import Selection
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.labels import Indices, merge_labels
from imbforest_core.data.matching import Overrules, match_labels, match_table
from imbforest_core.data.observing import Observed, observe
from imbforest_core.data.patients import leaks
from imbforest_core.data.patients.grouping import regrouped, with_copies
from imbforest_core.data.patients.groups import check_groups
from imbforest_core.data.patients.identifiers import as_written
from imbforest_core.data.predictors import Typed, merges_in
from imbforest_core.data.rows import Rows
from imbforest_core.data.scales import spans_of
from imbforest_core.data.schema import Schema
from imbforest_core.data.traps.policy import Precautions, caution_from
from imbforest_core.data.weighing import about_missing_weights, weighed, weighting_words
from imbforest_core.digests import digest
from imbforest_core.errors import Answer, DataError, QuestionError
from imbforest_core.reading.cells import find_name
from imbforest_core.reading.columns import Column
from imbforest_core.reading.table import Table
from imbforest_core.text import counted, quoted

Columns = Mapping[str, Column]


class _TestSource(NamedTuple):
    """`columns` and `X` cover every row of `table`, and `flow` says which of them test."""

    table: Table
    columns: Columns
    X: pd.DataFrame
    flow: Flow
    observed: Observed
    notices: tuple[str, ...]


def with_test_file(
    dataset: Dataset, columns: Columns, selection: Selection, table: Table, precautions: Precautions
) -> Dataset:
    """`dataset` is made of the rows of `columns` that are in `selection`."""
    schema = replace(dataset.schema, cohort=tuple(map(str, selection.conditions)))
    overrules = Overrules(dataset.choices.units, dataset.choices.overruled)
    matched = match_table(
        schema, table, outcome_required=True, spans=spans_of(dataset.X), overrules=overrules
    )
    if matched.observed is None or not matched.flow.rows:
        raise DataError(
            f"No row of the test file has an outcome in {quoted(dataset.outcome)}. "
            "Fill it in, or score the file instead of testing on it."
        )
    theirs = {n: table.columns[found] for n in columns if (found := find_name(n, table.cells))}
    dataset = replace(
        dataset, key=digest(dataset.key, table.digest, table.options, *overrules.units)
    )
    notices = (*matched.notices, *about_missing_weights(schema, list(table.cells)))
    source = _TestSource(table, theirs, matched.X, matched.flow, matched.observed, notices)
    return _attach(dataset, columns, selection.flow.places, source, precautions, "Test file")


def with_held_out(
    dataset: Dataset, columns: Columns, selection: Selection, table: Table, precautions: Precautions
) -> Dataset:
    condition = str(dataset.choices.hold_out)
    flow = Flow(f"Rows that meet {quoted(condition)}", selection.held_out)
    observed = observe(
        dataset.schema, replace(table, name="the held-out rows"), columns, flow, precautions
    )
    if not flow.rows:
        raise DataError(
            f"None of the rows that meet {quoted(condition)} has an outcome, so they can test "
            "nothing. Hold other rows out, or choose an earlier horizon if there is one."
        )
    X, notices = predictors_in(dataset.schema, columns, flow.places)
    dataset = replace(dataset, held_out_by=condition)
    source = _TestSource(table, columns, X, flow, observed, (*observed.notices, *notices))
    return _attach(dataset, columns, selection.flow.places, source, precautions, "Held-out part")


def predictors_in(
    schema: Schema, columns: Columns, rows: Indices
) -> tuple[pd.DataFrame, list[str]]:
    """Every row of the training file, typed as those learnt from, and notices about `rows`."""
    typed: dict[str, Typed] = {}
    notices = []
    among = np.isin(np.arange(columns[schema.outcome.name].rows), rows, kind="table")
    for column in schema.predictors:
        if column.levels is None:
            typed[column.name] = columns[column.name].numbers.values
        else:
            typed[column.name], said = match_labels(column, columns[column.name].cells, among)
            notices += [f"Column {quoted(column.name)}: {notice}." for notice in said]
    return pd.DataFrame(typed), notices


def _test_rows(dataset: Dataset, source: _TestSource) -> Dataset:
    table, columns, X, flow, seen, notices = source
    rows, group = flow.places, dataset.choices.group
    X = X.iloc[rows].reset_index(drop=True)
    labels = pd.Series(seen.labels[rows], name=dataset.outcome)
    others = {
        name: _like(dataset, name, columns[name], rows)
        for name in dataset.table
        if name in columns and name not in X and name != dataset.outcome
    }
    grouping = regrouped(dataset.grouped_by, columns)
    if group in grouping.columns and len(columns[group].labels[rows].dropna().unique()) > 1:
        check_groups(grouping.columns[group], rows, table.row_numbers, table.name)
    groups = grouping.codes(rows)
    # One new hospital makes a good test file, but no folds could be made of its single group.
    groups = groups if groups is not None and groups.max() > 0 else None
    y = (labels == dataset.event).to_numpy()
    is_named = groups is not None and dataset.group_column in grouping.columns
    site = dataset.site_column if dataset.site_column in others else None
    grouped_by = () if groups is None else tuple(grouping.columns)
    if dataset.choices.weight_kind != "count":
        groups = with_copies(groups, X, y, Precautions(dataset.choices.overruled))
    return Dataset(
        name=table.name,
        key=digest(dataset.key, "test"),
        X=X,
        per_row=Rows(y, groups, others[site] if site else None),
        labels=labels,
        outcome=dataset.outcome,
        event=dataset.event,
        table=pd.concat([X, pd.DataFrame(others, index=X.index), labels], axis="columns"),
        row_numbers=table.row_numbers[rows],
        schema=dataset.schema,
        group_column=dataset.group_column if is_named else None,
        grouped_by=grouped_by,
        warnings=(*notices, *(() if dataset.held_out_by else grouping.notices)),
        site_column=site,
        all_classes=dataset.all_classes,
        rows_without_outcome=seen.without_outcome,
        flow=tuple(flow.steps),
        horizon_risk=seen.risk,
        identifiers=tuple(name for name in dataset.identifiers if name in columns),
        file_digest=table.digest,
        choices=dataset.choices,
        read_options=table.options,
    )


def _like(dataset: Dataset, name: str, column: Column, rows: Indices) -> Typed:
    """A column that is no predictor, such as a subgroup or an old score, typed as in training."""
    if dataset.table[name].dtype.kind == "f":
        return column.numbers.values[rows]
    merged = merges_in(replace(column, name=name), dataset.choices)
    is_written = name in dataset.identifiers and not merged
    labels = as_written(column) if is_written else merge_labels(column.labels, merged)
    return labels[rows].remove_unused_categories()


def _attach(
    dataset: Dataset,
    columns: Columns,
    rows: Indices,
    source: _TestSource,
    precautions: Precautions,
    heading: str,
) -> Dataset:
    """`dataset`, which is made of the `rows` of `columns`, with its test set of other patients."""
    test, flow, caution = _test_rows(dataset, source), source.flow, ""
    # Before any training patient is left out, since those among the lost cannot be told apart.
    places, schema = np.append(flow.places, source.observed.lost), dataset.schema
    weights, loss = weighed(test.per_row, places, source.X.iloc[places], source.observed, schema)
    keys = leaks.patient_keys(dataset, columns, rows, source.columns, flow.places)
    is_shared, how = leaks.training_patients_in(test, dataset, columns, keys)
    if is_shared.any() and precautions.take(
        "overlap", rows=counted(is_shared.sum(), "row"), how=how
    ):
        if is_shared.all():
            raise QuestionError(
                f"Every test row is of a patient who is also in the training rows, {how}, so "
                "none can test the model. Use other patients. Or are these what you mean to test?",
                [Answer("you mean to test on known patients", "overrule", "overlap")],
            )
        is_known = np.isin(np.arange(source.table.rows), flow.places[is_shared])
        flow.exclude("The patient is also in the training rows", is_known)
        test, weights = _test_rows(dataset, source), weights.take(~is_shared)
    elif is_shared.any():
        caution = caution_from(precautions.taken[-1:])
    per_row = replace(test.per_row, weights=weights.weights, follow_up=weights.follow_up)
    weighting = weighting_words(per_row, source.observed, schema)
    test = replace(test, per_row=per_row, loss=loss, weighting=weighting)
    notices = (*test.warnings, *_about(test, source.observed.blank, dataset.group_column))
    return replace(
        dataset,
        test=replace(test, caution=caution),
        warnings=(*dataset.warnings, *(f"{heading}: {notice}" for notice in notices)),
    )


def _about(test: Dataset, blank: int, group: str | None) -> Iterator[str]:
    if blank:
        yield f"Left out {counted(blank, 'row')} with no outcome."
    if test.events == 0:
        yield "It has no events, so sensitivity and the G-mean are undefined."
    elif test.events == test.rows:
        yield "It has only events, so specificity and the G-mean are undefined."
    elif test.events < checks.FEW_EVENTS:
        yield f"It has only {counted(test.events, 'event')}, so results on it are rough."
    if group and test.group_column is None:
        yield (
            f"It has no column {quoted(group)} that tells rows apart, so its intervals "
            "take every row as independent."
        )
    yield from checks.about_few_groups(test.groups, group)
