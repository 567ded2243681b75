"""Each row's outcome, in the training table or another, as a schema defines it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.classes import (
    find_class,
    read_classes,
)
from imbforest_core.data.cohort import follow_up
from imbforest_core.data.cohort.flow import Flow
from imbforest_core.data.cohort.follow_up import Endpoint, HorizonRisk, Mask
from imbforest_core.data.cohort.weights import read_weights
from imbforest_core.data.labels import Indices, merge_labels, recode
from imbforest_core.data.schema import Schema
from imbforest_core.data.traps.classes import (
    spellings_in,
    unknown_among,
)
from imbforest_core.data.traps.policy import Precautions
from imbforest_core.errors import DataError
from imbforest_core.formatting import as_set
from imbforest_core.reading.cells import find_name
from imbforest_core.reading.columns import Column
from imbforest_core.reading.table import Table
from imbforest_core.text import counted, listed, quoted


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


def observe(
    schema: Schema,
    table: Table,
    columns: Mapping[str, Column],
    flow: Flow,
    precautions: Precautions,
) -> Observed:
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
    follow_up.check_reach(
        endpoint, times[rows], is_lost[rows], f" in {quoted(table.name)}", precautions
    )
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
        return dated_statuses(column, endpoint), 0, ()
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


def dated_statuses(column: Column, endpoint: Endpoint) -> pd.Categorical:
    codes = pd.isna(column.labels).astype(int)
    return pd.Categorical.from_codes(codes, pd.Index(endpoint.statuses, dtype="str"))
