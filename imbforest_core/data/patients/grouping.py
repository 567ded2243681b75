"""Which rows must stay together, whether or not the user named a group column."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.cohort.conditions import Mask
from imbforest_core.data.cohort.flow import Flow
from imbforest_core.data.labels import Indices, group_codes
from imbforest_core.data.patients.copies import find_copies
from imbforest_core.data.patients.groups import complete_groups
from imbforest_core.data.patients.identifiers import Identifier
from imbforest_core.data.traps.policy import Precautions
from imbforest_core.reading.columns import Column, name_words
from imbforest_core.text import counted, quoted

Codes = NDArray[np.int64]

_NOT_A_PATIENT = frozenset(
    {"hospital", "site", "centre", "center", "clinic", "ward", "unit", "icu", "practice"}
    | {"doctor", "physician", "surgeon", "provider", "diagnosis", "region", "country"}
)
_MOST_ROWS_OF_A_PATIENT = 20
_COMMON_REPEATS = 0.1


@dataclass(frozen=True, eq=False)
class Grouping:
    columns: dict[str, Column]
    """Those whose values keep rows together, each with its blanks filled and its spellings one."""
    notices: tuple[str, ...] = ()

    def codes(self, rows: Indices) -> Codes | None:
        """Rows that share a value of any of the columns share a code."""
        return linked(*(group_codes(column.labels[rows]) for column in self.columns.values()))


def linked(*groupings: Codes | None) -> Codes | None:
    """The smallest groups that part none of those given.

    >>> linked(np.array([0, 0, 1, 2]), None, np.array([0, 1, 1, 2])).tolist()
    [0, 0, 0, 1]
    """
    given = [codes for codes in groupings if codes is not None]
    if len(given) < 2:
        return given[0] if given else None
    from scipy.sparse import coo_array, csgraph

    rows = len(given[0])
    firsts = np.concatenate([np.unique(codes, return_index=True)[1][codes] for codes in given])
    links = np.ones(len(firsts)), (np.tile(np.arange(rows), len(given)), firsts)
    return group_codes(csgraph.connected_components(coo_array(links, (rows, rows)), False)[1])


def group_patients(
    named: Grouping,
    columns: Mapping[str, Column],
    identifiers: Mapping[str, Identifier],
    flow: Flow,
    y: Mask,
    precautions: Precautions,
) -> Grouping:
    """`named`, and every identifier that repeats across its groups. `y` covers the whole file.

    Rows that such an identifier leaves blank go out of `flow`.
    """
    grouping = named
    repeating = [name for name, found in identifiers.items() if found.repeats]
    for name in sorted(repeating, key=lambda n: (not identifiers[n].is_sure, -columns[n].distinct)):
        if name in grouping.columns:
            continue
        column, notices = complete_groups(columns[name], columns)
        wider = Grouping(grouping.columns | {name: column}, grouping.notices + tuple(notices))
        before, after = grouping.codes(flow.places), wider.codes(flow.places)
        assert after is not None
        if not _is_worth_keeping_together(name, before, after):
            continue
        facts = {"rows": counted(flow.rows, "row"), "groups": counted(after.max() + 1, "group")}
        if precautions.take("patients", name, **facts):
            if identifiers[name].is_sure and before is None:
                _leave_out_unidentified(column, flow, y, precautions)
            grouping = wider
    return grouping


def names_a_setting(name: str, rows_each: float) -> bool:
    """New patients come to the same hospitals and doctors, so those need not be new."""
    return bool(_NOT_A_PATIENT & set(name_words(name))) and rows_each > _MOST_ROWS_OF_A_PATIENT


def _is_worth_keeping_together(name: str, before: Codes | None, after: Codes) -> bool:
    sizes = np.bincount(after)
    if len(sizes) == (len(after) if before is None else before.max() + 1):
        return False
    if names_a_setting(name, sizes.mean()):
        return False
    # Two columns that cut across each other chain all the rows into one group.
    return before is None or sizes.max() <= len(after) / 4


def _leave_out_unidentified(column: Column, flow: Flow, y: Mask, precautions: Precautions) -> None:
    blank = flow.is_in & (column.labels.codes < 0)
    known = flow.is_in & ~blank
    repeats = pd.Series(column.labels.codes[known]).duplicated().mean()
    is_a_risk = blank.any() and repeats >= _COMMON_REPEATS and 0 < y[known].mean() < 1
    if is_a_risk and precautions.take(
        "unidentified", column.name, rows=counted(blank.sum(), "row")
    ):
        flow.exclude(f"No identifier in {quoted(column.name)}", blank)


def with_copies(
    groups: Codes | None, X: pd.DataFrame, y: Mask, precautions: Precautions
) -> Codes | None:
    """`groups`, widened so that no row is parted from its copies."""
    together = linked(groups, copies := find_copies(X, y))
    if copies is None or together is None:
        return groups
    if groups is not None and together.max() == groups.max():
        return groups
    if groups is not None and np.bincount(together).max() > len(y) / 4:
        return groups
    count = f"{len(y) - copies.max() - 1:,} of {len(y):,}"
    return together if precautions.take("copies", copies=count) else groups


def regrouped(names: Iterable[str], columns: Mapping[str, Column]) -> Grouping:
    """The same grouping for another file, by those of the columns that it has."""
    found = {name: complete_groups(columns[name], columns) for name in names if name in columns}
    notices = tuple(notice for _, said in found.values() for notice in said)
    return Grouping({n: replace(column, name=n) for n, (column, _) in found.items()}, notices)
