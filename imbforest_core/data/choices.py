"""Everything that a user decides about a table, as plain values that a study file can hold."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from imbforest_core.data.cohort.conditions import Condition
from imbforest_core.data.traps.policy import TRAPS
from imbforest_core.errors import SettingError
from imbforest_core.reading.columns import ROLES, Role
from imbforest_core.reading.table import Table
from imbforest_core.text import joined, quoted


@dataclass(frozen=True)
class FollowUp:
    """Makes the outcome "the event by `horizon`", from a status and the time at which it held."""

    time: str
    """The column of follow-up times."""
    horizon: float
    """In that column's unit."""
    competing: tuple[str, ...] = ()
    """Statuses that rule the event out, and so count as no event."""
    censored: tuple[str, ...] = ()
    """Statuses that only end the follow-up, where their names do not show it."""


@dataclass(frozen=True)
class Choices:
    """What the user has decided about a table. Whatever is left open is suggested."""

    outcome: str | None = None
    """With `follow_up`, the column of statuses."""
    events: tuple[str, ...] = ()
    """The classes that count as the event, or one cut-off such as `>=7.5`."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    merge_case: tuple[str, ...] = ()
    """Predictors in whose labels letter case does not count."""
    merged_levels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For a column, the level that each of some of its labels becomes."""
    left_out: tuple[str, ...] = ()
    """Classes, such as "unknown", whose rows count as having no outcome."""
    all_classes: bool = False
    follow_up: FollowUp | None = None
    where: tuple[str, ...] = ()
    """Conditions, such as `age>=18`, all of which a row must meet to be in the cohort."""
    group: str | None = None
    split_by: str | None = None
    """The column of sites, to be left out one at a time."""
    hold_out: str | None = None
    """A condition. The rows that meet it only test the model."""
    overruled: tuple[str, ...] = ()
    """The precautions to undo: each a trap's name, alone or as `name:column`."""
    units: tuple[str, ...] = ()
    """For a test file's columns that seem to be in other units, as `Overrules` has them."""

    @property
    def vouched(self) -> list[str]:
        """The columns that the user made predictors."""
        return [name for name, role in self.roles.items() if role != "ignored"]


def roles_of(
    numeric: Iterable[str], categorical: Iterable[str], ignored: Iterable[str]
) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for role, names in zip(ROLES, (numeric, categorical, ignored), strict=True):
        for name in names:
            if roles.setdefault(name, role) != role:
                raise SettingError(f"{quoted(name)} cannot be both {roles[name]} and {role}.")
    return roles


def in_the_names_of(table: Table, choices: Choices) -> Choices:
    """The same choices, with each column named as `table` has it, and conditions in one style."""

    def named(name: str | None, purpose: str) -> str | None:
        return None if name is None else table.find(name, purpose)

    def restated(written: str) -> str:
        condition = Condition.parse(written)
        column = table.find(condition.column, f"for the condition {quoted(written)}")
        return str(replace(condition, column=column))

    def overrule(written: str) -> str:
        trap, _, column = (part.strip() for part in written.partition(":"))
        if trap not in TRAPS:
            raise SettingError(
                f"{quoted(written)} is no precaution to overrule. Give one of "
                f"{joined(TRAPS, len(TRAPS))}, alone or with a column, as in “codes:age”."
            )
        return f"{trap}:{table.find(column, 'to overrule a precaution in')}" if column else trap

    follow_up = choices.follow_up
    if follow_up:
        time = table.find(follow_up.time, "to use as the follow-up time")
        follow_up = replace(follow_up, time=time, horizon=float(follow_up.horizon))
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
        where=tuple(dict.fromkeys(map(restated, choices.where))),
        group=named(choices.group or None, "to group by"),
        split_by=named(choices.split_by or None, "to take the sites from"),
        hold_out=restated(choices.hold_out) if choices.hold_out else None,
        overruled=tuple(dict.fromkeys(map(overrule, choices.overruled))),
    )
