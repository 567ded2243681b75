"""Settling the outcome: which of its classes, or which cut-off and horizon, make the event."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from imbforest_core.data.choices import Choices, FollowUp
from imbforest_core.data.classes import (
    Classes,
    find_class,
    find_classes,
    read_classes,
    settle_classes,
)
from imbforest_core.data.cohort import follow_up
from imbforest_core.data.cohort.dates import holds_dates
from imbforest_core.data.cohort.follow_up import Endpoint, Mask
from imbforest_core.data.guesses import MOST_CLASSES, is_continuous
from imbforest_core.data.observing import dated_statuses
from imbforest_core.data.schema import ColumnSchema, Cutoff, Schema
from imbforest_core.data.traps.classes import (
    ALL_OTHERS,
    check_censored,
    suggest_event,
    unknown_among,
)
from imbforest_core.data.traps.policy import Precautions
from imbforest_core.errors import DataError
from imbforest_core.reading import cells as text
from imbforest_core.reading.columns import Column
from imbforest_core.reading.notations import DAYS, HOURS
from imbforest_core.reading.table import Table
from imbforest_core.text import joined, listed, quoted


@dataclass(frozen=True, eq=False)
class Outcome:
    """What was settled about the outcome."""

    schema: Schema
    """Without predictors, as yet."""
    events: tuple[str, ...]
    """As `Choices` would name them."""
    notices: tuple[str, ...]


def suggest_cutoff(column: Column) -> Cutoff:
    """About the highest tenth."""
    values = column.numbers.values
    ninetieth = np.nanquantile(values, 0.9, method="higher")
    return Cutoff(">" if ninetieth == np.nanmin(values) else "≥", float(ninetieth))


def is_measured(column: Column, choices: Choices) -> bool:
    """Whether the event is a cut-off on the outcome's column, and not some of its classes."""
    events = choices.events
    if len(events) != 1 or choices.follow_up or not (column.is_numeric and Cutoff.parse(events[0])):
        return False
    return is_continuous(column) or find_class(events[0], read_classes(column).categories) is None


def settle_outcome(
    table: Table, choices: Choices, rows: Mask, cohort: Mask, precautions: Precautions
) -> Outcome:
    """From the `rows` that a model will learn from. The `cohort` also has those held out."""
    name, events = str(choices.outcome), choices.events
    column, is_followed = table.columns[name], choices.follow_up is not None
    if is_dated(column, choices):
        return _dated(table, choices, rows, cohort)
    if is_measured(column, choices):
        return _cut(column, Cutoff.parse(events[0]), rows)
    _check_is_no_measurement(column, choices)
    classes = settle_classes(column, choices, precautions)
    merged, left_out, counts = classes.merged, classes.left_out, classes.counts
    labels = classes.labels.set_categories(counts.index.astype("str"))
    _check_classes(quoted(name), counts, int(labels.isna().sum()), is_followed)
    chosen = find_classes(classes.of(events), name, counts.index)
    chosen = chosen or (_guess(column, counts, is_followed),)
    here = pd.Series(labels[rows]).value_counts(sort=False)
    _check_events(name, chosen, here, is_followed)
    notices = list(_about_letter_case(column))
    if choices.follow_up:
        statuses = labels[cohort].remove_unused_categories().categories
        endpoint = _endpoint(table, choices.follow_up, name, chosen, statuses, classes)
        times = endpoint.times(table.columns, name, table.row_numbers)
        follow_up.check_times(endpoint, times[cohort], table.row_numbers[cohort])
        follow_up.check_horizon(endpoint, labels[rows], times[rows])
        said = classes.of(label for label in choices.follow_up.censored if label != ALL_OTHERS)
        censored = (*find_classes(said, name, counts.index), *choices.follow_up.censored)
        check_censored(name, endpoint.censored, censored)
        if not events:
            notices.append(f"No event was named, so {listed(chosen)} in {quoted(name)} was taken.")
        if not endpoint.start:
            notices += _about_numbers("the follow-up time", table.columns[endpoint.time])
        outcome = ColumnSchema(name, endpoint.classes, merged=tuple(merged.items()))
        schema = Schema((), outcome, endpoint.classes[1], left_out, endpoint)
    else:
        event = " or ".join(chosen)
        levels = dict.fromkeys(event if x in chosen else x for x in here.index[here > 0])
        if len(chosen) > 1:
            merged = {old: event if new in chosen else new for old, new in merged.items()}
            merged |= dict.fromkeys(chosen, event)
        outcome = ColumnSchema(name, tuple(levels), merged=tuple(merged.items()))
        schema = Schema((), outcome, event, left_out)
    return Outcome(schema, classes.as_named(chosen, events), tuple(notices))


def is_dated(column: Column, choices: Choices) -> bool:
    """Whether the outcome's column holds the dates of the events."""
    return bool(choices.follow_up and choices.follow_up.start) and holds_dates(column)


def _dated(table: Table, choices: Choices, rows: Mask, cohort: Mask) -> Outcome:
    name, chosen = str(choices.outcome), choices.follow_up
    assert chosen is not None
    if choices.events or choices.left_out or chosen.competing or chosen.censored:
        raise DataError(
            f"The outcome {quoted(name)} holds dates, so it has no classes to name: a date is an "
            "event, and a blank is none. For several statuses, use a column of them as the outcome."
        )
    endpoint = replace(_timed(table, chosen, (name,), (), (follow_up.NO_DATE,)), is_dated=True)
    times = endpoint.times(table.columns, name, table.row_numbers)
    follow_up.check_times(endpoint, times[cohort], table.row_numbers[cohort])
    statuses = dated_statuses(table.columns[name], endpoint)
    follow_up.check_horizon(endpoint, statuses[rows], times[rows])
    schema = Schema((), ColumnSchema(name, endpoint.classes), endpoint.classes[1], (), endpoint)
    return Outcome(schema, (), ())


def _check_is_no_measurement(column: Column, choices: Choices) -> None:
    if not is_continuous(column):
        return
    is_class = choices.events and find_class(choices.events[0], read_classes(column).categories)
    if is_class and column.distinct <= MOST_CLASSES:
        return
    typed = str(suggest_cutoff(column)).replace("≥", ">=").replace(" ", "")
    remedy = (
        "With a follow-up time, the outcome is the column of statuses, such as alive or dead."
        if choices.follow_up
        else f"Give a cut-off as the event, such as “{typed}” (about the top tenth)."
    )
    raise DataError(
        f"The outcome {quoted(column.name)} is a measurement with {column.distinct:,} different "
        f"values, not a set of classes. {remedy}"
    )


def _guess(column: Column, counts: pd.Series, is_followed: bool) -> str:
    codes = [code for code in column.suspected_codes if code in counts.index]
    if len(counts) - len(codes) < (1 if is_followed else 2):
        raise DataError(
            f"The outcome {quoted(column.name)} has only one class besides {listed(codes)}, which "
            "looks like a code for “missing”. Name the event if it is one, or choose another "
            "column."
        )
    unknown = {*codes, *unknown_among(counts, codes, is_followed)}
    return suggest_event(column.name, counts.drop(list(unknown)), is_followed)


def _check_classes(name: str, counts: pd.Series, blank: int, is_followed: bool) -> None:
    if len(counts) == 0:
        raise DataError(f"The outcome {name} is empty. Choose another column.")
    if len(counts) > MOST_CLASSES:
        raise DataError(
            f"The outcome {name} has {len(counts):,} different labels, and at most {MOST_CLASSES} "
            "can be classes. Choose another column."
        )
    if len(counts) == 1 and not is_followed:
        remedy = "If a blank means “no event”, fill the blanks in; or choose" if blank else "Choose"
        raise DataError(
            f"The outcome {name} has only one class, {quoted(counts.index[0])}, so there is nothing"
            f" to tell apart. {remedy} a column with both events and other rows."
        )


def _check_events(name: str, chosen: tuple[str, ...], counts: pd.Series, is_followed: bool) -> None:
    events = counts[list(chosen)].sum()
    if len(chosen) == len(counts) and not is_followed:
        raise DataError(
            f"Every class of {quoted(name)} is counted as the event. Leave at least one out."
        )
    if events == 0 or (events == counts.sum() and not is_followed):
        raise DataError(_one_sided(f"{name} = {' or '.join(chosen)}", events))


def _one_sided(event: str, events: int) -> str:
    return (
        f"{'Every' if events else 'No'} row that is left to learn from has the event "
        f"{quoted(event)}. Loosen the conditions on the cohort, or hold fewer rows out."
    )


def _about_letter_case(column: Column) -> Iterator[str]:
    spellings = text.present(column.cells).drop_null().unique().to_pylist()
    for variants in text.case_variants(spellings):
        yield f"In the outcome {quoted(column.name)}, {listed(variants)} were read as one class."


def _endpoint(
    table: Table,
    chosen: FollowUp,
    name: str,
    events: tuple[str, ...],
    statuses: pd.Index,
    classes: Classes,
) -> Endpoint:
    known = classes.counts.index
    competing = find_classes(classes.of(chosen.competing), name, known)
    if both := set(competing) & set(events):
        raise DataError(f"{listed(both)} cannot be both the event and compete with it. Choose one.")
    censored = tuple(label for label in statuses if label not in (*events, *competing))
    return _timed(table, chosen, events, competing, censored)


def _timed(table: Table, chosen: FollowUp, *statuses: tuple[str, ...]) -> Endpoint:
    column, (events, competing, censored) = table.columns[chosen.time], statuses
    endpoint = Endpoint(column.name, 0, events, competing, censored, start=chosen.start or "")
    if not chosen.start:
        follow_up.check_time_column(column)
        is_duration = column.description.kind == "duration"
        unit = {HOURS: "hours", DAYS: "days"}.get(column.numbers.unit, "") if is_duration else ""
        endpoint = replace(endpoint, decimal=column.numbers.decimal, counted_in=unit)
    elif plain := [n for n in (chosen.start, chosen.time) if not holds_dates(table.columns[n])]:
        raise DataError(
            f"{quoted(plain[0])} holds no dates, so follow-up cannot start or end on it. Choose "
            "another column, or give a length of follow-up."
        )
    horizon = follow_up.horizon_in(chosen.horizon, endpoint.unit, column.name)
    worded = chosen.horizon if isinstance(chosen.horizon, str) else ""
    return replace(endpoint, horizon=horizon, worded=worded)


def _cut(column: Column, cutoff: Cutoff | None, rows: Mask) -> Outcome:
    assert cutoff is not None
    if not column.filled:
        raise DataError(f"The outcome {quoted(column.name)} is empty. Choose another column.")
    values = column.numbers.values
    labels = cutoff.split(values)
    if labels.value_counts().min() == 0:
        raise DataError(
            f"The cut-off {cutoff} puts every row on one side, since {quoted(column.name)} runs "
            f"from {np.nanmin(values):g} to {np.nanmax(values):g}. Choose one in between."
        )
    if (counts := labels[rows].value_counts()).min() == 0:
        raise DataError(_one_sided(f"{column.name} {cutoff}", counts.iloc[1]))
    outcome = ColumnSchema(column.name, None, column.numbers.decimal, column.numbers.unit)
    notices = tuple(_about_numbers("the outcome", column))
    return Outcome(Schema((), outcome, str(cutoff)), (str(cutoff),), notices)


def _about_numbers(role: str, column: Column) -> Iterator[str]:
    name = quoted(column.name)
    yield from (f"{role.capitalize()} {name}: {notice}." for notice in column.numbers.notices)


def describe_rest(labels: pd.Series, outcome: str, event: str) -> Iterator[str]:
    """Say which classes are lumped together, since one of them may be a slip or mean "unknown"."""
    rest = labels[labels != event].cat.remove_unused_categories().value_counts()
    classes = joined((f"{quoted(label)} ({count:,})" for label, count in rest.items()), most=8)
    yield (
        f"The outcome {quoted(outcome)} has {len(rest) + 1} classes, so {quoted(event)} stands "
        f"against the rest: {classes}. Correct or leave out any that is not a true non-event."
    )
