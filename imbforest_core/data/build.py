"""From a table and the user's choices to a Dataset."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from imbforest_core.data import checks, guesses, privacy, testing
from imbforest_core.data.choices import Choices, in_the_names_of
from imbforest_core.data.cohort.censoring import Loss
from imbforest_core.data.cohort.conditions import Condition
from imbforest_core.data.cohort.follow_up import check_reach
from imbforest_core.data.cohort.selection import (
    Selection,
    check_sites,
    marks_a_setting,
    select_rows,
)
from imbforest_core.data.cohort.weights import as_patients
from imbforest_core.data.dataset import ColumnSummary, Dataset
from imbforest_core.data.labels import Indices, merge_labels
from imbforest_core.data.observing import Observed, observe
from imbforest_core.data.outcome import settle_outcome
from imbforest_core.data.patients.grouping import Grouping, group_patients, with_copies
from imbforest_core.data.patients.groups import check_groups, fill_in, join_spellings
from imbforest_core.data.patients.identifiers import Identifier, find_identifiers, is_private
from imbforest_core.data.predictors import (
    Typed,
    about_merges,
    describe_predictors,
    merges_in,
    type_column,
    without_late_visits,
)
from imbforest_core.data.rows import Rows
from imbforest_core.data.schema import Schema
from imbforest_core.data.traps.codes import find_codes
from imbforest_core.data.traps.policy import Precautions, caution_from
from imbforest_core.data.traps.predictors import (
    calendar_columns,
    entry_columns,
    final_statuses,
    leaking_columns,
)
from imbforest_core.data.weighing import weighed, weighting_words
from imbforest_core.digests import digest
from imbforest_core.errors import DataError, SettingError
from imbforest_core.reading.cells import is_text
from imbforest_core.reading.columns import Column, Role
from imbforest_core.reading.formats.typed import read_frame
from imbforest_core.reading.table import Table
from imbforest_core.text import counted, quoted

Columns = Mapping[str, Column]
_ROWS_WORTH_SHARING = 50_000
"""A tall frame shares its table's numbers. A wide one is quicker with its own, in one block."""


def build_dataset(table: Table, choices: Choices, test: Table | None = None) -> Dataset:
    """Settle the cohort, the outcome and each column's role, and step round every trap."""
    if test is not None and choices.hold_out:
        raise SettingError("There is both a test file and a rule to hold rows out. Keep one.")
    name = guesses.suggest_outcome(table) if choices.outcome is None else choices.outcome
    choices = in_the_names_of(table, replace(choices, outcome=name))
    precautions = Precautions(choices.overruled, choices.vouched)
    table = as_patients(table, choices.weight, choices.weight_kind)
    codes = find_codes(table, choices, precautions)
    table = table.with_missing(codes)
    columns, notices = without_late_visits(table.columns, choices.outcome), []
    duties = _duties(columns, choices)
    for heading in filter(None, (choices.group, choices.split_by)):
        columns[heading], filled = fill_in(columns[heading], columns)
        notices += filled
    selection = select_rows(columns, table.rows, choices)
    if choices.group:  # Only now, since a condition names a value as the file spells it.
        columns[choices.group], joined = join_spellings(columns[choices.group])
        notices += joined
    flow, held_out = selection.flow, selection.held_out
    outcome = settle_outcome(table, choices, flow.is_in, flow.is_in | held_out, precautions)
    if choices.weight_kind == "count":
        flow.steps[0] = replace(flow.steps[0], label="Patients in the file, by its counts")
    schema = replace(outcome.schema, weight=choices.weight, weight_kind=choices.weight_kind)
    observed = observe(schema, table, columns, flow, precautions)
    choices = replace(choices, events=outcome.events)
    dataset, grouped = _assemble(
        table, columns, choices, duties, schema, observed, selection, precautions
    )
    dataset = replace(dataset, precautions=tuple(precautions.taken))
    warnings = (
        *table.reading.warnings,
        *notices,
        *grouped,
        *selection.notices,
        *privacy.about_conditions(selection, dataset.identifiers),
        *outcome.notices,
        *about_merges(columns, choices),
        *_about_rows_left_out(dataset, observed.blank),
        *checks.find_warnings(dataset),
    )
    cohort = [c for c in selection.conditions if c.column not in dataset.identifiers]
    dataset = replace(
        dataset,
        schema=replace(dataset.schema, cohort=tuple(map(str, cohort))),
        warnings=warnings,
        caution=caution_from(precautions.taken),
        missing_codes=(*table.options.missing, *codes),
    )
    dataset = replace(dataset, key=_key(table, dataset, precautions))
    if test is not None:
        test = as_patients(test.with_missing(codes), choices.weight, choices.weight_kind)
        dataset = testing.with_test_file(dataset, columns, selection, test, precautions)
    elif choices.hold_out:
        dataset = testing.with_held_out(dataset, columns, selection, table, precautions)
    return privacy.withheld(replace(dataset, precautions=tuple(precautions.taken)), selection)


def _key(table: Table, dataset: Dataset, precautions: Precautions) -> str:
    choices = dataset.choices
    # The schema has the outcome and the predictors; these are the choices that it leaves out.
    about = (
        (choices.where, choices.hold_out, choices.group, choices.split_by, dataset.all_classes),
        (choices.merged_levels, sorted(choices.merge_case)),
        *sorted(choices.overruled),
        *((precaution.keys, precaution.is_overruled) for precaution in precautions.taken),
        *filter(None, [dataset.weighting]),
    )
    return digest(table.digest, table.options, dataset.schema, about)


def _duties(columns: Columns, choices: Choices) -> dict[str, str]:
    """The columns that serve another purpose than to predict."""
    duties: dict[str, str] = {}
    for name, duty in (
        (choices.outcome, "outcome"),
        (choices.follow_up.time if choices.follow_up else None, "follow-up time"),
        (choices.follow_up.start if choices.follow_up else None, "follow-up start"),
        (choices.weight, "weight"),
        (choices.group, "group"),
        (choices.split_by, "site"),
    ):
        if name in duties:
            raise DataError(
                f"{quoted(name)} cannot be both {duties[name]} and {duty}. Choose another {duty}."
            )
        if name is not None:
            duties[name] = duty
    reasons = {name: f"the {duty} column" for name, duty in duties.items()}
    if choices.hold_out:
        name = Condition.parse(choices.hold_out).column
        if duties.get(name) in ("outcome", "follow-up time"):
            raise DataError(
                f"Rows cannot be held out by their {duties[name]}, {quoted(name)}: the test would "
                "then be of no real patients. Hold them out by a date, a site or a predictor."
            )
        if marks_a_setting(columns[name]):
            reasons.setdefault(name, "rows are held out by it")
    return reasons


def _assemble(
    table: Table,
    columns: Columns,
    choices: Choices,
    duties: Mapping[str, str],
    schema: Schema,
    observed: Observed,
    selection: Selection,
    precautions: Precautions,
) -> tuple[Dataset, tuple[str, ...]]:
    """With notices of what it took to find the groups."""
    name, flow = schema.outcome.name, selection.flow
    is_event = np.asarray(observed.labels == schema.event)
    time = schema.follow_up.time if schema.follow_up and not schema.follow_up.start else None
    others = {n: column for n, column in columns.items() if n not in (name, time, choices.weight)}
    outcomes = is_event[flow.places].astype(float)
    found = find_identifiers(others, flow.places, outcomes, choices.vouched, choices.group)
    found.pop(choices.split_by or "", None)
    if is_counted := choices.weight_kind == "count":
        found = _unrepeated(found, columns, table)
    named = _named_grouping(table, columns, choices.group, flow.places)
    grouping = group_patients(named, columns, found, flow, is_event, precautions)
    sure = [n for n, identifier in found.items() if identifier.is_sure]
    patients = [n for n in grouping.columns if n in sure or n == choices.group]

    rows = flow.places
    labels, y, groups = observed.labels[rows], is_event[rows], grouping.codes(rows)
    typed: dict[str, Typed] = {name: labels}
    summaries: list[ColumnSummary] = []
    for heading in (heading for heading in columns if heading != name):
        is_filled = heading in patients and heading not in choices.vouched
        column = (grouping.columns if is_filled else columns)[heading]
        typed[heading], summary = type_column(
            column, rows, choices, duties.get(heading), found.get(heading)
        )
        summaries.append(summary)
    frame = pd.DataFrame({n: typed[n] for n in columns}, copy=len(rows) < _ROWS_WORTH_SHARING)

    X = frame[[summary.name for summary in summaries if summary.role != "ignored"]]
    reasons = {}
    if choices.hold_out:
        by, tested = Condition.parse(choices.hold_out).column, np.flatnonzero(selection.held_out)
        reasons = calendar_columns(X, columns, by, tested, precautions)
    if schema.follow_up and observed.times is not None:
        reaches, kept = (
            observed.times[rows] >= schema.follow_up.horizon,
            X.drop(columns=list(reasons)),
        )
        reasons |= entry_columns(kept, y, reaches, columns, rows, observed.lost, precautions)
        once = ~pd.Series(groups if groups is not None else rows).duplicated().to_numpy()
        if observed.ever is not None and y.sum() < (ever := observed.ever[rows]).sum() < len(y):
            kept = X.drop(columns=list(reasons))[once]
            reasons |= final_statuses(kept, ever[once], columns, precautions)
    reasons |= leaking_columns(X.drop(columns=list(reasons)), y, groups, columns, precautions)
    summaries = [
        replace(c, role="ignored", reason=reasons[c.name]) if c.name in reasons else c
        for c in summaries
    ]
    sites = frame[choices.split_by].array if choices.split_by else None
    if sites is not None:
        check_sites(str(choices.split_by), sites)
    predictors = describe_predictors(frame, tuple(summaries), columns, choices)
    X = frame[[column.name for column in predictors]]
    known = Rows(y, groups if is_counted else with_copies(groups, X, y, precautions), sites)
    schema = replace(schema, predictors=predictors)
    per_row, loss = _weighed(
        known, rows, X, observed, schema, columns, grouping, choices, precautions
    )
    dataset = Dataset(
        name=table.name,
        key="",
        X=X,
        per_row=per_row,
        labels=frame[name],
        outcome=name,
        event=schema.event,
        table=frame,
        row_numbers=table.row_numbers[rows],
        schema=schema,
        group_column=next(iter(patients), None),
        grouped_by=tuple(grouping.columns),
        site_column=choices.split_by,
        all_classes=choices.all_classes and len(labels.categories) > 2,
        rows_without_outcome=observed.without_outcome,
        flow=tuple(flow.steps),
        horizon_risk=observed.risk,
        loss=loss,
        weighting=weighting_words(per_row, observed, schema),
        columns=tuple(summaries),
        identifiers=tuple(n for n, c in others.items() if n in sure or is_private(c)),
        file_digest=table.digest,
        choices=choices,
        read_options=table.options,
        encoding=table.training_reading.options.encoding,
    )
    return dataset, grouping.notices


def _unrepeated(
    found: dict[str, Identifier], columns: Columns, table: Table
) -> dict[str, Identifier]:
    """A number that repeats only because its row has a count is no one patient's."""
    in_file = len(np.unique(table.row_numbers))
    return {
        name: replace(each, repeats=each.repeats and columns[name].distinct < in_file)
        for name, each in found.items()
    }


def _weighed(
    known: Rows,
    rows: Indices,
    X: pd.DataFrame,
    observed: Observed,
    schema: Schema,
    columns: Columns,
    grouping: Grouping,
    choices: Choices,
    precautions: Precautions,
) -> tuple[Rows, Loss | None]:
    places, sites, endpoint = np.append(rows, observed.lost), None, schema.follow_up
    if not len(observed.lost) or endpoint is None or observed.times is None:
        return weighed(known, places, X, observed, schema)
    if choices.split_by:
        column = columns[choices.split_by]
        labels = merge_labels(column.labels, merges_in(column, choices))[places]
        sites, is_lost = labels.codes.astype(np.intp), np.arange(len(places)) >= len(rows)
        for site in np.unique(sites):
            where, times = f" at {quoted(labels.categories[site])}", observed.times[places]
            check_reach(endpoint, times[sites == site], is_lost[sites == site], where, precautions)
    X = testing.predictors_in(schema, columns, places)[0].iloc[places]
    return weighed(known, places, X, observed, schema, grouping.codes(places), sites)


def _named_grouping(table: Table, columns: Columns, name: str | None, rows: Indices) -> Grouping:
    if name is None:
        return Grouping({})
    column = columns[name]
    if len(column.labels[rows].dropna().unique()) < 2:
        raise DataError(
            f"{quoted(column.name)} does not tell any rows apart, so it cannot be the group "
            "column. Choose one that identifies each patient."
        )
    check_groups(column, rows, table.row_numbers, table.name)
    return Grouping({name: column})


def _about_rows_left_out(dataset: Dataset, blank: int) -> Iterator[str]:
    endpoint = dataset.schema.follow_up
    if blank:
        rows = f"Left out {counted(blank, 'row')} with no outcome in {quoted(dataset.outcome)}"
        yield (
            f"{rows} or no time in {quoted(endpoint.time)}."
            if endpoint
            else f"{rows}. If a blank means “no event”, fill it in."
        )


def dataset_from_frame(
    frame: pd.DataFrame, outcome: str, event: object = None, *, name: str
) -> Dataset:
    """A Dataset from a frame made in code. Every other column is a predictor, of its own type.

    >>> frame = pd.DataFrame({"dose": [1, 2, 3], "reaction": ["none", "none", "rash"]})
    >>> dataset_from_frame(frame, "reaction", name="trial").event
    'rash'
    """
    table = read_frame(frame)
    content = digest(list(table.cells), checks.row_hashes(frame).tobytes())
    roles: dict[str, Role] = {
        column: "categorical"
        if is_text(cells) or table.description(column).is_categorical
        else "numeric"
        for column, cells in table.cells.items()
    }
    choices = Choices(outcome, () if event is None else (str(event),), roles)
    return build_dataset(replace(table, name=name, digest=content), choices)


def source_of(dataset: Dataset) -> tuple[Table, Choices]:
    """A table and choices that give the same rows again, for a Dataset that came from no file."""
    table = replace(read_frame(dataset.table), name=dataset.name, digest=dataset.key)
    roles = {column.name: column.role for column in dataset.columns}
    return table, Choices(
        dataset.outcome,
        (dataset.event,),
        roles,
        group=dataset.choices.group,
        all_classes=dataset.all_classes,
    )
