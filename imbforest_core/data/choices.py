"""Everything that a user decides about a table, as plain values that a study file can hold."""

import csv
import operator
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, replace
from typing import Any

import numpy as np

from imbforest_core.data.cohort.conditions import Condition
from imbforest_core.data.cohort.follow_up import read_horizon
from imbforest_core.data.cohort.weights import WEIGHT_KINDS, WeightKind
from imbforest_core.data.traps.policy import TRAPS
from imbforest_core.errors import Answer, QuestionError, SettingError
from imbforest_core.options import (
    Declaration,
    Keywords,
    Kind,
    Number,
    OneOf,
    Option,
    Spelling,
    Switch,
    Texts,
    check_options,
    declared,
    option,
    options_of,
    part,
    refusal,
)
from imbforest_core.reading.columns import ROLES, Role
from imbforest_core.reading.table import Table
from imbforest_core.text import joined, quoted


class _Merges(Kind):
    """For each column, the level that some of its labels become."""

    metavar = "COL=A,B"
    is_repeated = True

    def parse(self, name: str, typed: str) -> dict[str, dict[str, str]]:
        column, _, written = typed.partition("=")
        labels = [label.strip() for label in next(csv.reader([written], skipinitialspace=True), [])]
        if len(labels) < 2 or not all(labels):
            remedy = "Give a column and two or more of its labels, such as “stage=III,IV”."
            raise refusal(name, typed, remedy)
        return {column.strip(): dict.fromkeys(labels, " or ".join(labels))}

    def read(self, name: str, value: Any) -> dict[str, dict[str, str]]:
        merged: dict[str, dict[str, str]] = {}
        for each in value if isinstance(value, list) else [value]:
            if not isinstance(each, Mapping) or not all(
                isinstance(x, Mapping) for x in each.values()
            ):
                example = "{'stage': {'IV': 'III'}}"
                raise SettingError(f"{name} must be a dict of dicts, such as {example}.")
            for column, levels in each.items():
                merged.setdefault(str(column), {}).update(
                    {str(a): str(b) for a, b in levels.items()}
                )
        return merged


_ROLE_OPTIONS: dict[Role, Option] = {
    "ignored": Option("ignore", Texts(), "do not predict from this column", metavar="COL"),
    "numeric": Option("numeric", Texts(), "predict from this column, as numbers", metavar="COL"),
    "categorical": Option(
        "categorical", Texts(), "predict from this column, as labels", metavar="COL"
    ),
}


def _with_roles(old: Mapping[str, Role], given: Keywords, _: Spelling) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for role in ROLES:
        for name in given.get(_ROLE_OPTIONS[role].keyword, ()):
            if roles.setdefault(name, role) != role:
                raise SettingError(f"{quoted(name)} cannot be both {roles[name]} and {role}.")
    return {**old, **roles}


def _by_role(roles: Mapping[str, Role]) -> Keywords:
    named = {
        each.keyword: [n for n in roles if roles[n] == role] for role, each in _ROLE_OPTIONS.items()
    }
    return {keyword: names for keyword, names in named.items() if names}


class _Horizon(Kind):
    """
    >>> _Horizon().parse("--horizon", "30"), _Horizon().parse("--horizon", "1 Years")
    (30.0, '1 year')
    """

    _length = Number(0, includes_limits=False)

    def parse(self, name: str, typed: str) -> Any:
        return self.read(name, typed if typed[-1:].isalpha() else self._length.parse(name, typed))

    def read(self, name: str, value: Any) -> float | str:
        if not isinstance(value, str):
            return self._length.read(name, value)
        if (found := read_horizon(value)) is None:
            raise refusal(name, value, "Give a number above 0, or a length such as “3 years”.")
        length, unit = self._length.read(name, found[0]), found[1]
        return (
            f"{np.format_float_positional(length, trim='-')} {unit[:-1] if length == 1 else unit}"
        )


def _column(keyword: str, help: str) -> Any:
    return option(None, keyword, Kind(), help, metavar="COL")


def _several(keyword: str, metavar: str, help: str, **more: Any) -> Any:
    return option((), keyword, Texts(), help, metavar=metavar, **more)


@dataclass(frozen=True)
class FollowUp:
    """Makes the outcome "the event by `horizon`", from a status and the time at which it held."""

    time: str = option(
        MISSING,
        "time",
        Kind(),
        "the column of follow-up times; the outcome is the status at that time",
        metavar="COL",
    )
    horizon: float | str = option(
        MISSING,
        "horizon",
        _Horizon(),
        'predict the event by this time: in the unit of the follow-up, or as "3 years"',
        metavar="H",
    )
    competing: tuple[str, ...] = _several("competing", "LABEL", "a status that rules the event out")
    censored: tuple[str, ...] = _several(
        "censored", "LABEL", "a status that only ends the follow-up"
    )
    start: str | None = _column("start", "the date on which follow-up began, with --end")
    """With it, `time` is the column of the dates on which follow-up ended."""

    def __post_init__(self) -> None:
        check_options(self)


def _follow_up_field() -> Any:
    """`end` is the name of `time` where that goes with `start`."""
    plain = part(FollowUp, is_optional=True).metadata["declaration"]
    end = Option("end", Kind(), "the date of the status, or of last contact", metavar="COL")

    def merge(old: FollowUp | None, given: Keywords, spell: Spelling) -> FollowUp:
        time, start = (next(options_of(FollowUp, name)) for name in ("time", "start"))
        dates = [each for each in (start, end) if each.keyword in given]
        if dates and "time" in given:
            raise SettingError(f"Give {spell(time)}, or {spell(start)} and {spell(end)}, not both.")
        if len(dates) == 1 and not (old and old.start):
            raise SettingError(f"{spell(start)} and {spell(end)} go together. Give both.")
        if "end" in given:
            given = {**given, "time": given["end"]}
        elif "time" in given and old:
            old = replace(old, start=None)
        return plain.merge(old, given, lambda each: spell(end if dates and each == time else each))

    def split(value: FollowUp | None) -> Keywords:
        keywords = plain.split(value)
        if "start" in keywords:
            keywords["end"] = keywords.pop("time")
        return keywords

    return declared(None, Declaration((*plain.options, end), merge, split))


@dataclass(frozen=True)
class Choices:
    """What the user has decided about a table. Whatever is left open is suggested."""

    outcome: str | None = _column("outcome", "the column to predict (default: the likeliest)")
    events: tuple[str, ...] = _several(
        "event", "LABEL", 'the class to find, by default the rarest; or a cut-off such as ">=7.5"'
    )
    roles: Mapping[str, Role] = declared(
        dict, Declaration(tuple(_ROLE_OPTIONS.values()), _with_roles, _by_role)
    )
    merge_case: tuple[str, ...] = _several(
        "merge_case", "COL", "letter case does not count in this column's labels", adds=operator.add
    )
    merged_levels: Mapping[str, Mapping[str, str]] = option(
        dict, "merge", _Merges(), "make these labels of a column one level", adds=operator.or_
    )
    left_out: tuple[str, ...] = _several("no_outcome", "LABEL", "a class whose rows are left out")
    all_classes: bool = option(
        False, "all_classes", Switch(), "compare on every class, not one against the rest"
    )
    follow_up: FollowUp | None = _follow_up_field()
    where: tuple[str, ...] = _several(
        "where", "CONDITION", 'keep only the rows that meet this, such as "age>=18"'
    )
    group: str | None = _column("group", "keep rows that share this column's value together")
    split_by: str | None = _column(
        "split_by", "validate by leaving out one of these sites at a time"
    )
    hold_out: str | None = option(
        None,
        "hold_out",
        Kind(),
        'only test on the rows that meet this, such as "admitted>=2022-01-01"',
        metavar="CONDITION",
    )
    overruled: tuple[str, ...] = _several(
        "overrule", "NAME", 'undo a precaution, such as "copies" or "codes:age"', adds=operator.add
    )
    units: tuple[str, ...] = _several(
        "units", "COL=ANSWER", "for a test file in other units: a factor, unknown or right"
    )
    weight: str | None = _column(
        "weight", "the column that says how many patients each row is, or stands for"
    )
    weight_kind: WeightKind | None = option(
        None,
        "weight_kind",
        OneOf(list(WEIGHT_KINDS)),
        "whether --weight holds counts or sampling weights",
    )

    def __post_init__(self) -> None:
        check_options(self)

    @property
    def vouched(self) -> list[str]:
        """The columns that the user made predictors."""
        return [name for name, role in self.roles.items() if role != "ignored"]


def in_the_names_of(table: Table, choices: Choices) -> Choices:
    """The same choices, with each column named as `table` has it, and conditions in one style."""

    def named(name: str | None, purpose: str) -> str | None:
        return None if name is None else table.find(name, purpose)

    def restated(written: str) -> str:
        condition = Condition.parse(written)
        column = table.find(condition.column, f"for the condition {quoted(written)}")
        return str(replace(condition, column=column))

    def overrule(written: str) -> str:
        trap, _, column = (word.strip() for word in written.partition(":"))
        if trap not in TRAPS:
            raise SettingError(
                f"{quoted(written)} is no precaution to overrule. Give one of "
                f"{joined(TRAPS, len(TRAPS))}, alone or with a column, as in “codes:age”."
            )
        return f"{trap}:{table.find(column, 'to overrule a precaution in')}" if column else trap

    follow_up = choices.follow_up
    if follow_up:
        time = table.find(follow_up.time, "to use as the follow-up time")
        follow_up = replace(
            follow_up, time=time, start=named(follow_up.start, "to start follow-up")
        )
    weight = named(choices.weight or None, "to weigh the rows by")
    if weight and not choices.weight_kind:
        raise QuestionError(
            f"Is {quoted(weight)} a count or a sampling weight? The intervals differ.",
            [Answer(means, "weight_kind", kind) for kind, means in WEIGHT_KINDS.items()],
        )
    if choices.weight_kind and not weight:
        raise SettingError("A kind of weight cannot stand alone. Name the weight's column too.")
    return replace(
        choices,
        outcome=named(choices.outcome, "to use as the outcome"),
        roles={table.find(name, "to give a role"): role for name, role in choices.roles.items()},
        merge_case=tuple(table.find(name, "to merge labels in") for name in choices.merge_case),
        merged_levels={
            table.find(name, "to merge labels in"): dict(levels)
            for name, levels in choices.merged_levels.items()
        },
        follow_up=follow_up,
        weight=weight,
        where=tuple(dict.fromkeys(map(restated, choices.where))),
        group=named(choices.group or None, "to group by"),
        split_by=named(choices.split_by or None, "to take the sites from"),
        hold_out=restated(choices.hold_out) if choices.hold_out else None,
        overruled=tuple(dict.fromkeys(map(overrule, choices.overruled))),
    )
