"""Choices carried over to a table that has changed, or to an outcome from follow-up."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from imbforest_core.data.choices import Choices, FollowUp
from imbforest_core.data.classes import Classes, find_class, settle_classes
from imbforest_core.data.cohort.conditions import Condition
from imbforest_core.data.cohort.dates import holds_dates, read_days
from imbforest_core.data.cohort.follow_up import Endpoint, suggest_horizon
from imbforest_core.data.schema import Cutoff
from imbforest_core.data.traps.classes import ALL_OTHERS, suggest_event
from imbforest_core.data.traps.policy import TRAPS, Precaution, Precautions
from imbforest_core.errors import Answer, DataError, QuestionError
from imbforest_core.options import as_texts, edited, keywords_of
from imbforest_core.reading.cells import find_name
from imbforest_core.reading.table import Table
from imbforest_core.text import quoted


def classes_of(table: Table, choices: Choices) -> Classes:
    """Each row's class or status, from which the events and those left out are chosen."""
    name = table.find(str(choices.outcome), "to use as the outcome")
    return settle_classes(table.columns[name], choices, Precautions(choices.overruled))


def still_applying(choices: Choices, table: Table) -> tuple[Choices, tuple[str, ...]]:
    """The choices that `table` has the columns and classes for, and a phrase for each other one."""
    dropped: list[str] = []

    def keeps(column: str | None, phrase: str) -> bool:
        if column is not None and find_name(column, table.cells) is None:
            dropped.append(phrase.format(quoted(column)))
            return False
        return True

    def keeps_condition(written: str | None, kind: str) -> bool:
        is_kept = written is None or find_name(Condition.parse(written).column, table.cells)
        dropped.extend([] if is_kept else [f"the {kind} {quoted(written)}"])
        return bool(is_kept)

    if not keeps(choices.outcome, "the outcome {}"):
        choices = replace(choices, outcome=None, events=(), left_out=(), all_classes=False)
    follow_up = choices.follow_up
    if follow_up and keeps(follow_up.time, "the follow-up time {}") and choices.outcome is None:
        dropped.append(f"the follow-up time {quoted(follow_up.time)}")
    if follow_up and not (choices.outcome and find_name(follow_up.time, table.cells)):
        follow_up = None
    if follow_up and not keeps(follow_up.start, "the start of follow-up {}"):
        follow_up = None
    if not keeps(choices.weight, "the weight {}"):
        choices = replace(choices, weight=None, weight_kind=None)
    choices = replace(
        choices,
        follow_up=follow_up,
        roles={n: role for n, role in choices.roles.items() if keeps(n, "the role of {}")},
        merge_case=tuple(n for n in choices.merge_case if keeps(n, "the merged spellings of {}")),
        merged_levels={
            n: m for n, m in choices.merged_levels.items() if keeps(n, "the merged levels of {}")
        },
        where=tuple(written for written in choices.where if keeps_condition(written, "condition")),
        group=choices.group if keeps(choices.group, "the group column {}") else None,
        split_by=choices.split_by if keeps(choices.split_by, "the site column {}") else None,
        hold_out=choices.hold_out if keeps_condition(choices.hold_out, "hold-out") else None,
        overruled=tuple(
            key
            for key in choices.overruled
            if keeps(key.partition(":")[2] or None, "what was overruled in {}")
        ),
    )
    if choices.outcome is not None:
        choices = _with_known_classes(choices, table, dropped)
    return choices, tuple(dropped)


def _with_known_classes(choices: Choices, table: Table, dropped: list[str]) -> Choices:
    found = classes_of(table, choices)
    classes = [*found.labels.categories, *chain.from_iterable(found.spellings.values()), ALL_OTHERS]
    is_numeric = table.columns[table.find(str(choices.outcome), "")].is_numeric

    def known(labels: tuple[str, ...], kind: str) -> tuple[str, ...]:
        kept = [x for x in labels if find_class(x, classes) or (is_numeric and Cutoff.parse(x))]
        dropped.extend(f"the {kind} {quoted(label)}" for label in labels if label not in kept)
        return tuple(kept)

    choices = replace(choices, events=known(choices.events, "event"))
    if (follow_up := choices.follow_up) is None:
        return choices
    competing = known(follow_up.competing, "competing status")
    censored = known(follow_up.censored, "censored status")
    return replace(choices, follow_up=replace(follow_up, competing=competing, censored=censored))


def with_follow_up(choices: Choices, table: Table, time: str, start: str | None = None) -> Choices:
    """`choices` with that follow-up, a horizon to start from, and an event if need be."""
    follow_up = replace(choices.follow_up or FollowUp(time, 1.0), time=time, start=start)
    outcome, times = table.columns[str(choices.outcome)], table.columns[time].numbers.values
    if start is not None:
        dates = Endpoint(time, 1.0, (), (), (), start=start, is_dated=holds_dates(outcome))
        times, time = np.ones(table.rows), "days"
        with suppress(DataError):  # Building the dataset will say.
            times = dates.times(table.columns, outcome.name, table.row_numbers)
        if dates.is_dated:
            horizon = suggest_horizon(time, times, pd.notna(outcome.labels))
            return replace(choices, events=(), follow_up=FollowUp(dates.time, horizon, start=start))
    statuses = classes_of(table, replace(choices, follow_up=follow_up))
    events = statuses.of(choices.events)
    with suppress(QuestionError):  # Building the dataset will ask.
        events = events or (suggest_event(str(choices.outcome), statuses.counts, True),)
    is_event = np.asarray(statuses.labels.isin(events or statuses.counts.index))
    horizon = suggest_horizon(time, times, is_event)
    named = statuses.as_named(events, choices.events)
    return replace(choices, events=named, follow_up=replace(follow_up, horizon=horizon))


def with_dated_follow_up(choices: Choices, table: Table, end: str | None = None) -> Choices:
    """`choices` with follow-up from the earliest column of dates to `end`, or to the latest."""
    dates = [name for name in date_columns(table) if name not in (choices.outcome, end)]
    if len(dates) < (1 if end else 2):
        return replace(choices, follow_up=FollowUp(end, 1.0) if end else None)
    return with_follow_up(choices, table, end or dates[-1], dates[0])


def date_columns(table: Table) -> list[str]:
    """The earliest first."""

    def middle(name: str) -> float:
        with suppress(DataError):
            days = read_days(table.columns[name])[0][0]
            if len(known := days[~np.isnat(days)]):
                return float(np.median(known.astype(int)))
        return np.inf

    return sorted((n for n, column in table.columns.items() if holds_dates(column)), key=middle)


def answered(choices: Choices, answer: Answer) -> Choices:
    """`choices` with the answer to a question that building their dataset asked."""
    if answer.option == "weight_kind":
        return edited(choices, {answer.option: answer.value})
    earlier = as_texts(keywords_of(choices).get(answer.option))
    return edited(choices, {answer.option: (*earlier, answer.value)})


def reversed_precaution(choices: Choices, precaution: Precaution) -> Choices:
    """`choices` that overrule a precaution which was taken, or take one that was overruled."""
    if not precaution.is_overruled:
        return replace(choices, overruled=(*choices.overruled, *precaution.keys))
    given_up = precaution.columns if TRAPS[precaution.trap].drops_column else ()
    return replace(
        choices,
        overruled=tuple(
            x for x in choices.overruled if x not in (precaution.trap, *precaution.keys)
        ),
        roles={name: role for name, role in choices.roles.items() if name not in given_up},
    )


def with_merged(
    merged: Mapping[str, str], labels: Collection[str], levels: Sequence[str], name: str
) -> dict[str, str]:
    """A column's merges once its present `levels` are one, called `name` if there is one.

    >>> with_merged({"a": "ab", "b": "ab"}, ["a", "b", "c", "d"], ["ab", "c"], "")
    {'a': 'ab or c', 'b': 'ab or c', 'c': 'ab or c'}
    """
    joining = (label for label in labels if merged.get(label, label) in levels)
    return {**merged, **dict.fromkeys(joining, name or " or ".join(levels))}
