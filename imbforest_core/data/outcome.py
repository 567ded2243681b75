"""The outcome: its classes, which of them are the event, and each row's class."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from imbforest_core.data.choices import Choices, FollowUp
from imbforest_core.data.cohort import follow_up
from imbforest_core.data.cohort.dates import holds_dates
from imbforest_core.data.cohort.flow import Flow
from imbforest_core.data.cohort.follow_up import Endpoint, HorizonRisk, Mask
from imbforest_core.data.cohort.weights import read_weights
from imbforest_core.data.guesses import MOST_CLASSES, is_continuous
from imbforest_core.data.labels import Indices, merge_labels, recode
from imbforest_core.data.schema import ColumnSchema, Cutoff, Schema
from imbforest_core.data.traps.classes import (
    ALL_OTHERS,
    check_censored,
    spellings_in,
    suggest_event,
    unknown_among,
)
from imbforest_core.data.traps.policy import Precautions
from imbforest_core.errors import DataError
from imbforest_core.formatting import as_set
from imbforest_core.reading import cells as text
from imbforest_core.reading.cells import find_name
from imbforest_core.reading.columns import Column
from imbforest_core.reading.notations import DAYS, HOURS
from imbforest_core.reading.table import Table
from imbforest_core.text import counted, joined, listed, quoted


@dataclass(frozen=True, eq=False)
class Outcome:
    """What was settled about the outcome."""

    schema: Schema
    """Without predictors, as yet."""
    events: tuple[str, ...]
    """As `Choices` would name them."""
    notices: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Observed:
    """The outcome in each row of a file."""

    labels: pd.Categorical
    """Missing where a row has no outcome."""
    without_outcome: int
    blank: int
    """Those of them whose outcome or follow-up time is not filled in."""
    notices: tuple[str, ...] = ()
    risk: HorizonRisk | None = None
    times: NDArray[np.float64] | None = None
    lost: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    """The rows whose follow-up ended before the horizon, with the outcome open."""
    sampling: NDArray[np.float64] | None = None
    """Each row's sampling weight."""
    ever: Mask | None = None
    """The row had the event at some time, if only after the horizon."""


def suggest_cutoff(column: Column) -> Cutoff:
    """About the highest tenth."""
    values = column.numbers.values
    ninetieth = np.nanquantile(values, 0.9, method="higher")
    return Cutoff(">" if ninetieth == np.nanmin(values) else "≥", float(ninetieth))


def read_classes(column: Column) -> pd.Categorical:
    """A column's cells as an outcome's classes, in which letter case never counts."""
    as_numbers = column.is_numeric and not column.numbers.odd_cells and not column.numbers.unit
    cells = pa.array(column.numbers.values + 0.0, from_pandas=True) if as_numbers else column.cells
    return text.read_labels(cells, merge_case=True)


def find_class(wanted: str, classes: Collection[str]) -> str | None:
    spelt = text.read_labels(pa.array([wanted], text.TEXT)).categories
    key = text.caseless(spelt[0]) if len(spelt) else None
    return next((label for label in classes if text.caseless(label) == key), None)


@dataclass(frozen=True, eq=False)
class Classes:
    """An outcome's classes in every row of a file, once labels are merged and spellings joined."""

    labels: pd.Categorical
    merged: dict[str, str]
    """The class that each of some of the file's labels became."""
    left_out: tuple[str, ...]
    """The classes that stand for "no outcome"."""
    spellings: dict[str, list[str]]
    """The labels of each class that was joined without the user's say."""

    @property
    def counts(self) -> pd.Series:
        """Of the classes that are outcomes."""
        counts = pd.Series(self.labels).value_counts(sort=False)
        return counts.drop(list(self.left_out), errors="ignore")

    def of(self, labels: Iterable[str]) -> tuple[str, ...]:
        """The classes that a user means by `labels`."""
        joined_to = {label: name for name, same in self.spellings.items() for label in same}
        return tuple(
            dict.fromkeys(joined_to.get(find_class(x, joined_to) or "", x) for x in labels)
        )

    def as_named(self, classes: Iterable[str], named: Collection[str]) -> tuple[str, ...]:
        """`classes` in labels that still name them if their spellings are parted again."""
        labels: list[str] = []
        for name in classes:
            same = self.spellings.get(name, [name])
            labels += [label for label in same if find_class(label, named)] or same[:1]
        return tuple(labels)


def settle_classes(column: Column, choices: Choices, precautions: Precautions) -> Classes:
    name, in_file, follow_up = column.name, read_classes(column), choices.follow_up
    merged = dict(choices.merged_levels.get(name, {}))
    labels = merge_labels(in_file, merged)
    left_out = [find_class(label, in_file.categories) or label for label in choices.left_out]
    counts = pd.Series(labels).value_counts(sort=False).drop(left_out, errors="ignore")
    if len(counts) > MOST_CLASSES:
        return Classes(labels, merged, tuple(left_out), {})
    named = [*choices.events, *(follow_up.competing + follow_up.censored if follow_up else ())]
    unknown = unknown_among(counts, column.suspected_codes, follow_up is not None)
    if unknown := [label for label in unknown if not find_class(label, named)]:
        rows = counted(counts[unknown].sum(), "row")
        left_out += unknown * precautions.take("unknown", name, rows=rows, labels=listed(unknown))
    families = spellings_in(counts.index.drop(unknown))
    families = [same for same in families if not all(find_class(x, choices.events) for x in same)]
    said = "; ".join(f"{listed(x)} ({counted(counts[x].sum(), 'row')})" for x in families)
    if not (families and precautions.take("spellings", name, spellings=said)):
        return Classes(labels, merged, tuple(left_out), {})
    joined_to = {label: " or ".join(same) for same in families for label in same}
    merged = {old: joined_to.get(new, new) for old, new in merged.items()} | joined_to
    spellings = {" or ".join(same): sorted(same, key=lambda x: -counts[x]) for same in families}
    return Classes(merge_labels(in_file, merged), merged, tuple(left_out), spellings)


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
    statuses = _dated_statuses(table.columns[name], endpoint)
    follow_up.check_horizon(endpoint, statuses[rows], times[rows])
    schema = Schema((), ColumnSchema(name, endpoint.classes), endpoint.classes[1], (), endpoint)
    return Outcome(schema, (), ())


def _dated_statuses(column: Column, endpoint: Endpoint) -> pd.Categorical:
    codes = pd.isna(column.labels).astype(int)
    return pd.Categorical.from_codes(codes, pd.Index(endpoint.statuses, dtype="str"))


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


def find_classes(wanted: Sequence[str], name: str, classes: Collection[str]) -> tuple[str, ...]:
    """In the order of `classes`, so that the same choice always has the same name."""
    found = [find_class(label, classes) for label in wanted]
    if None in found:
        raise DataError(
            f"The outcome {quoted(name)} has no class {quoted(wanted[found.index(None)])}. "
            f"Choose from {listed(classes, most=20)}."
        )
    return tuple(label for label in classes if label in found)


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


def observe(schema: Schema, table: Table, columns: Mapping[str, Column], flow: Flow) -> Observed:
    """Read the outcome of the rows in `flow`, and take those that have none out of it.

    `columns` has the outcome's column and any follow-up time, under the names in `schema`.
    """
    name, endpoint, before = schema.outcome.name, schema.follow_up, flow.rows
    labels, blank, notices = _observe_classes(schema, table, columns[name], flow)
    if endpoint is None:
        without_outcome = before - flow.rows
        return Observed(
            labels, without_outcome, blank, notices, sampling=_sampling(schema, table, flow)
        )
    times = endpoint.times(columns, name, table.row_numbers)
    follow_up.check_times(endpoint, times[flow.is_in], table.row_numbers[flow.is_in])
    lacking = (
        f"No date in {quoted(endpoint.start)} or" if endpoint.start else "No follow-up time in"
    )
    blank += flow.exclude(f"{lacking} {quoted(endpoint.time)}", np.isnan(times))
    without_outcome, sampling = before - flow.rows, _sampling(schema, table, flow)
    rows, weights = flow.places, None if sampling is None else sampling[flow.places]
    risk = follow_up.horizon_risk(endpoint, labels[rows], times[rows], weights)
    ever, labels = np.asarray(labels.isin(endpoint.events)), endpoint.split(labels, times)
    is_lost = np.asarray(labels.isna())
    follow_up.check_reach(endpoint, times[rows], is_lost[rows], f" in {quoted(table.name)}")
    early = f"Follow-up ended before {endpoint.worded or as_set(endpoint.horizon)}, with no event"
    without_outcome += flow.exclude(early, is_lost, even_none=True)
    lost = flow.steps[-1].places
    return Observed(labels, without_outcome, blank, notices, risk, times, lost, sampling, ever)


def _sampling(schema: Schema, table: Table, flow: Flow) -> NDArray[np.float64] | None:
    """The sampling weights, if the file has them. Rows that stand for nobody leave `flow`."""
    name = find_name(schema.weight or "", table.cells)
    if name is None or schema.weight_kind != "sampling":
        return None
    weights = read_weights(table, name, "sampling", flow.places)
    flow.exclude(f"A weight of 0 in {quoted(name)}", weights == 0)
    return weights


def _observe_classes(
    schema: Schema, table: Table, column: Column, flow: Flow
) -> tuple[pd.Categorical, int, tuple[str, ...]]:
    """Each row's class or status, how many in `flow` were blank, and notices."""
    name, endpoint = schema.outcome.name, schema.follow_up
    if endpoint and endpoint.is_dated:
        return _dated_statuses(column, endpoint), 0, ()
    if schema.cutoff:
        labels = schema.cutoff.split(column.numbers.values)
        blank = flow.exclude(f"No number in {quoted(name)}", np.asarray(labels.isna()))
        return labels, blank, ()
    written = merge_labels(read_classes(column), dict(schema.outcome.merged), loosely=True)
    blank = flow.exclude(f"No outcome in {quoted(name)}", np.asarray(written.isna()))
    classes = endpoint.statuses if endpoint else schema.outcome.levels or ()
    written, unknown, said = _as_in_training(column, written, classes, schema)
    for label in (*schema.left_out, *unknown):
        flow.exclude(f"{quoted(label)} counts as no outcome", recode(written, [label]).codes == 0)
    unseen, notices = _unseen_classes(schema, table, written[flow.is_in], classes)
    return recode(written, [*classes, *unseen]), blank, (*said, *notices)


def _as_in_training(
    column: Column, written: pd.Categorical, classes: Sequence[str], schema: Schema
) -> tuple[pd.Categorical, list[str], list[str]]:
    """Another file's classes, respelt where they evidently mean the training data's.

    With those that mean "unknown", and notices of both.
    """
    counts = pd.Series(written).value_counts(sort=False)
    new = [x for x in counts.index if not find_class(x, (*classes, *schema.left_out))]
    # Tables disagree on what 1 stands for.
    words = [x for x in new if not x.isdecimal()]
    respelt = {
        label: known[0]
        for same in spellings_in([*classes, *words])
        for label in same
        if label in words and len(known := [x for x in same if x in classes]) == 1
    }
    is_coded_alike = len(new) < len(counts) or respelt
    every = counts.reindex([*classes, *new] if is_coded_alike else counts.index, fill_value=0)
    doubtful = unknown_among(every, column.suspected_codes, schema.follow_up is not None)
    unknown = [label for label in doubtful if label in new and label not in respelt]
    notices = [f"{quoted(old)} was read as the class {quoted(to)}." for old, to in respelt.items()]
    if unknown:
        rows = counted(counts[unknown].sum(), "row")
        notices.append(f"Left out {rows} whose outcome is {listed(unknown)}.")
    return merge_labels(written, respelt), unknown, notices


def _unseen_classes(
    schema: Schema, table: Table, written: pd.Categorical, classes: Sequence[str]
) -> tuple[list[str], tuple[str, ...]]:
    counts = pd.Series(written).value_counts(sort=False)
    counts = counts[counts > 0]
    unseen = [label for label in counts.index if find_class(label, classes) is None]
    if not unseen:
        return [], ()
    name, known = quoted(schema.outcome.name), len(counts) - len(unseen)
    if known < min(2, len(classes)):
        raise DataError(
            f"The outcome {name} is coded differently in {quoted(table.name)}: it has "
            f"{listed(unseen)}, where the training data have {listed(classes)}. Recode one of them."
        )
    new = f"{listed(unseen)} ({counted(counts[unseen].sum(), 'row')})"
    # Beside the event and other known classes, a new one is just another kind of "the rest".
    is_like_event = any(schema.event in same for same in spellings_in([*classes, *unseen]))
    if len(classes) <= 2 or schema.follow_up or is_like_event:
        raise DataError(
            f"The class {new} of {name} occurs only in {quoted(table.name)}, and the training data "
            f"have {listed(classes)}, so it is unclear whether it is the event. Recode those rows, "
            f"or leave them out by declaring {quoted(unseen[0])} as missing."
        )
    return unseen, (
        f"The class {new} of {name} is not in the training data, so no model can learn it. "
        f"Against the event {quoted(schema.event)} it counts as no event.",
    )


def describe_rest(labels: pd.Series, outcome: str, event: str) -> Iterator[str]:
    """Say which classes are lumped together, since one of them may be a slip or mean "unknown"."""
    rest = labels[labels != event].cat.remove_unused_categories().value_counts()
    classes = joined((f"{quoted(label)} ({count:,})" for label, count in rest.items()), most=8)
    yield (
        f"The outcome {quoted(outcome)} has {len(rest) + 1} classes, so {quoted(event)} stands "
        f"against the rest: {classes}. Correct or leave out any that is not a true non-event."
    )
