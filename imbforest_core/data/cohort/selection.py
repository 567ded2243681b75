"""Which rows a model learns from and which are held out, with their groups and sites."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from imbforest_core.data.choices import Choices
from imbforest_core.data.cohort.conditions import Condition, Mask
from imbforest_core.data.cohort.dates import holds_dates
from imbforest_core.data.cohort.flow import Flow
from imbforest_core.data.predictors import merges_in
from imbforest_core.errors import DataError
from imbforest_core.reading.columns import Column
from imbforest_core.text import counted, listed, quoted

MOST_SITES = 100


@dataclass(frozen=True, eq=False)
class Selection:
    flow: Flow
    held_out: Mask
    conditions: tuple[Condition, ...]
    """The cohort's, in the file's own labels."""
    notices: tuple[str, ...]
    doubts: dict[Condition, tuple[str, ...]]
    """What was odd about each condition, in words that quote its values."""


def select_rows(columns: Mapping[str, Column], rows: int, choices: Choices) -> Selection:
    """`choices` name the columns as the file does."""
    flow = Flow("Rows in the file", np.ones(rows, bool))
    conditions: list[Condition] = []
    notices: list[str] = []
    doubts = {}
    for condition in map(Condition.parse, choices.where):
        column = columns[condition.column]
        conditions.append(condition.spelt_out(merges_in(column, choices)))
        verdict = conditions[-1].test(column)
        flow.keep(condition, verdict)
        if not flow.rows:
            alone = "" if not verdict.meets.any() else " together with the conditions before it"
            hint = " ".join(verdict.notices) or _range_of(column)
            raise DataError(
                f"No row meets {quoted(condition)}{alone}. {hint} Change the condition."
            )
        doubts[condition] = verdict.notices
    held_out = np.zeros(rows, bool)
    if choices.hold_out:
        condition = Condition.parse(choices.hold_out)
        column = columns[condition.column]
        verdict = condition.spelt_out(merges_in(column, choices)).test(column)
        held_out = flow.is_in & verdict.meets
        if held_out.sum() in (0, flow.rows):
            hint = " ".join(verdict.notices) or _range_of(column)
            raise DataError(
                f"{'Every' if held_out.any() else 'No'} row of the cohort meets "
                f"{quoted(condition)}, so there is nothing to "
                f"{'learn from' if held_out.any() else 'hold out'}. {hint} Change the condition."
            )
        flow.exclude(f"Held out for testing: {quoted(condition)}", held_out)
        # Learning from them could be learning from the very period or site that is being tested.
        if unknown := flow.exclude(f"No value to judge {quoted(condition)} by", verdict.unknown):
            notices.append(
                f"Left out {counted(unknown, 'row')} with no value in {quoted(column.name)}, which "
                "could belong on either side of the hold-out."
            )
        doubts[condition] = verdict.notices
    if site := choices.split_by:
        blank = np.asarray(pd.isna(columns[site].labels))
        if unknown := flow.exclude(f"No site in {quoted(site)}", blank):
            notices.append(f"Left out {counted(unknown, 'row')} with no site in {quoted(site)}.")
        if not flow.rows:
            raise DataError(
                f"{quoted(site)} is empty, so it names no sites. Choose another column."
            )
    return Selection(flow, held_out, tuple(conditions), tuple(notices), doubts)


def _range_of(column: Column) -> str:
    name = quoted(column.name)
    if column.is_numeric and column.filled:
        values = column.numbers.values
        return f"{name} runs from {np.nanmin(values):.10g} to {np.nanmax(values):.10g}."
    return f"{name} holds {listed(column.labels.categories, most=3) or 'nothing'}."


def marks_a_setting(column: Column) -> bool:
    """Whether rows held out by this column have labels that mean nothing to the model."""
    return column.role != "numeric" or holds_dates(column) or column.distinct <= 2


def check_sites(name: str, sites: pd.Categorical) -> None:
    if len(sites.categories) == 1:
        raise DataError(
            f"{quoted(name)} has only one site, {quoted(sites.categories[0])}, among the rows "
            "analysed, so none can be left out. Choose another column, or validate without sites."
        )
    if len(sites.categories) > MOST_SITES:
        raise DataError(
            f"{quoted(name)} has {len(sites.categories):,} different values, and at most "
            f"{MOST_SITES} can be sites. If it identifies patients, make it the group column."
        )
