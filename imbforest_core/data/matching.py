"""Read a test or scoring file with the training file's columns and types."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from imbforest_core.data.cohort.conditions import Condition, Verdict
from imbforest_core.data.cohort.flow import Flow
from imbforest_core.data.labels import merge_labels, recode
from imbforest_core.data.measurements import Measurements, blank_wild_values, read_measurements
from imbforest_core.data.new_columns import BY_PLACE, as_trained, check_columns, find_columns
from imbforest_core.data.observing import Observed, observe
from imbforest_core.data.scales import (
    RIGHT,
    Span,
    doubt_about_scale,
    read_units_answer,
    units_question,
)
from imbforest_core.data.schema import ColumnSchema, Schema, time_column
from imbforest_core.data.traps.policy import Precautions
from imbforest_core.errors import DataError, ImbForestError, SettingError
from imbforest_core.reading.cells import find_name, read_labels
from imbforest_core.reading.columns import Column, read_column
from imbforest_core.reading.numeric import Numbers
from imbforest_core.reading.table import Table
from imbforest_core.text import counted, listed, quoted


@dataclass(frozen=True)
class Overrules:
    """What the user has said of a test or scored file, in place of what would be done or asked."""

    units: tuple[str, ...] = ()
    """Answers such as `creatinine=1/88.4`, `creatinine=unknown` and `creatinine=right`."""
    overruled: tuple[str, ...] = ()
    """What is not to be done: `codes`, `codes:age`, `cohort`, `overlap`, `patients`, or the
    question about `repeated` names."""

    def keeps_codes(self, column: str) -> bool:
        named = [key.removeprefix("codes:") for key in self.overruled if key.startswith("codes:")]
        return "codes" in self.overruled or find_name(column, named) is not None

    def switched(self, key: str, is_overruled: bool) -> "Overrules":
        others = tuple(old for old in self.overruled if old != key)
        return replace(self, overruled=others + (key,) * is_overruled)

    def with_units(self, answer: str) -> "Overrules":
        """In place of any earlier answer for that column."""
        others = self.without_units(read_units_answer(answer)[0]).units
        return replace(self, units=(*others, answer))

    def without_units(self, column: str) -> "Overrules":
        others = (old for old in self.units if read_units_answer(old)[0] != column)
        return replace(self, units=tuple(others))


@dataclass(frozen=True, eq=False)
class Matched:
    table: Table
    X: pd.DataFrame
    """Every row of the file, with the training file's columns, types and categories."""
    has_outcome: NDArray[np.bool_]
    """The row is in the cohort and has an outcome, so it can test the model."""
    labels: pd.Series | None
    """The classes of the rows `X[has_outcome]` only; None when no row has an outcome."""
    y: NDArray[np.bool_] | None
    """Like `labels`, and True for an event."""
    notices: tuple[str, ...]
    flow: Flow
    """Why the other rows cannot."""
    observed: Observed | None = None
    cohort: Mapping[Condition, Verdict] = field(default_factory=dict)
    """How each row fares by each of the training cohort's conditions that could be applied."""
    measurements: Mapping[str, Measurements] = field(default_factory=dict)
    """What was done with each numeric predictor."""

    @property
    def cells(self) -> pd.DataFrame:
        """The file's own cells, untouched, in the rows of `X`."""
        return self.table.to_frame()[self.table.own_names]


def match_table(
    schema: Schema,
    table: Table,
    *,
    outcome_required: bool = False,
    spans: Mapping[str, Span] | None = None,
    overrules: Overrules | None = None,
) -> Matched:
    """Columns are matched by name, in any order. Whatever does not fit is named in a notice.

    With the training rows' `spans`, evident codes and wild values are read as missing, and a
    column that seems to be in other units raises a QuestionError.
    """
    spans, overrules = spans or {}, overrules or Overrules()
    table, sources = find_columns(schema, table)
    check_columns(schema, table, sources, outcome_required, BY_PLACE in overrules.overruled)
    kept = {name for name in sources if overrules.keeps_codes(name)}
    table = as_trained(schema, table, sources, spans, kept)
    numeric = {column.name: column for column in schema.predictors if column.levels is None}
    answers = units_answers(schema, overrules)
    measured = {
        name: read_measurements(
            column,
            table,
            sources[name],
            spans.get(name),
            answers.get(name),
            overrules.keeps_codes(name),
        )
        for name, column in numeric.items()
    }
    flow, cohort, of_cohort = _select_cohort(
        schema, table, sources, measured, outcome_required, overrules
    )
    # Only the rows that may be in the cohort need be like the training rows.
    may_be_in = flow.is_in.copy()
    if not may_be_in.all():
        may_be_in |= np.all([verdict.meets | verdict.unknown for verdict in cohort.values()], 0)
    _settle_units(measured, spans, answers, overrules, may_be_in)
    notices = [*table.reading.warnings, *of_cohort]
    # Rows outside the cohort are scored too, but do not test.
    rows = flow.is_in if outcome_required else np.ones(table.rows, bool)
    columns: dict[str, NDArray | pd.Categorical] = {}
    for column in schema.predictors:
        name, source = column.name, sources[column.name]
        if column.levels is None:
            columns[name], said = measured[name].values, list(measured[name].notices)
        else:
            columns[name], said = match_labels(column, table.cells[source], rows)
        if pd.isna(columns[name]).all() and table.rows > 1:
            said.append("no row has a usable value, so the scores cannot draw on it")
        if said:
            notices.append(f"Column {quoted(name)}: {'; '.join(said)}.")
    X, observed = pd.DataFrame(columns), None
    if schema.outcome.name in sources and flow.rows:
        try:
            observed, said = _read_outcome(schema, table, sources, flow, overrules)
            notices += said
        except DataError as error:
            if outcome_required:
                raise
            notices.append(f"{error} The outcome was not used.")
    nobody = np.zeros(table.rows, bool)
    matched = Matched(table, X, nobody, None, None, tuple(notices), flow, None, cohort, measured)
    if observed is None or not flow.rows:
        return matched
    known = pd.Series(observed.labels[flow.is_in], name=schema.outcome.name)
    y = (known == schema.event).to_numpy()
    return replace(matched, has_outcome=flow.is_in, labels=known, y=y, observed=observed)


def units_answers(schema: Schema, overrules: Overrules) -> dict[str, float | str]:
    """By the predictors' own names. Of two answers for a column, the later holds."""
    numeric = [column.name for column in schema.predictors if column.levels is None]
    answers = map(read_units_answer, overrules.units)
    return {_numeric_input(name, numeric): answer for name, answer in answers}


def _numeric_input(name: str, numeric: list[str]) -> str:
    if (found := find_name(name, numeric)) is None:
        raise SettingError(
            f"{quoted(name)} is not one of the model's numeric inputs. Name one of these: "
            f"{listed(numeric, most=30) or 'it has none'}."
        )
    return found


def _settle_units(
    measured: Mapping[str, Measurements],
    spans: Mapping[str, Span],
    answers: Mapping[str, float | str],
    overrules: Overrules,
    rows: NDArray[np.bool_],
) -> None:
    def doubts() -> Iterator[tuple[str, str]]:
        for name, found in measured.items():
            if name not in spans or answers.get(name) == RIGHT:
                continue
            values = found.values[rows & ~np.isin(found.values, found.codes)]
            if doubt := found.doubt or doubt_about_scale(values, spans[name]):
                yield name, f"{doubt}, even after your factor" if name in answers else doubt

    if asked := dict(doubts()):
        first, *others = asked
        raise units_question(first, asked[first], others)
    for name, found in measured.items():
        if name in spans and answers.get(name) != RIGHT and not overrules.keeps_codes(name):
            blank_wild_values(found, spans[name])


def match_labels(
    column: ColumnSchema, cells: pa.Array, rows: NDArray[np.bool_]
) -> tuple[pd.Categorical, list[str]]:
    """A file's labels as the training data's levels, and what to say of those among `rows`."""
    levels, merged = column.levels or (), dict(column.merged)
    # The labels that were merged are recognised as the levels are, in another letter case too.
    known = list(dict.fromkeys([*levels, *merged]))
    labels, is_scale = read_labels(cells, known=known), column.description.kind == "scale"
    recoded = merge_labels(recode(labels, known), merged)
    recoded = recoded.set_categories(pd.Index(levels, dtype="str"), ordered=is_scale)
    notices = []
    unseen = rows & pd.notna(labels) & pd.isna(recoded)
    if unseen.any():
        notices.append(
            f"{counted(int(unseen.sum()), 'cell')} with a category that the training data lack "
            f"({listed(labels[unseen].unique())}), read as missing; those have {listed(levels)}"
        )
    if respelt := sorted(set(labels[rows & pd.notna(recoded)].unique()) - set(known)):
        notices.append(f"{listed(respelt)} matched to the training data in another letter case")
    return recoded, notices


def column_of(table: Table, source: str) -> Column:
    """One column's meaning, without the cost of working out every other's."""
    return read_column(
        source, table.cells.held[source], table.number_style, table.description(source)
    )


def _select_cohort(
    schema: Schema,
    table: Table,
    sources: Mapping[str, str],
    measured: Mapping[str, Measurements],
    is_test_file: bool,
    overrules: Overrules,
) -> tuple[Flow, dict[Condition, Verdict], list[str]]:
    flow = Flow("Rows in the file", np.ones(table.rows, bool))
    verdicts: dict[Condition, Verdict] = {}
    notices = []
    for condition in map(Condition.parse, schema.cohort):
        said = f"The training cohort's condition {quoted(condition)}"
        source = sources.get(condition.column) or find_name(condition.column, table.cells)
        if source is None:
            notices.append(f"{said} was not applied: there is no such column here.")
            continue
        column = column_of(table, source)
        if condition.column in measured:
            numbers = Numbers(measured[condition.column].values)
            column = replace(column, numbers=numbers, is_numeric=True)
        try:
            verdict = condition.test(column)
        except ImbForestError as error:
            notices.append(f"{said} was not applied. {error}")
            continue
        verdicts[condition] = verdict
        if "cohort" in overrules.overruled:
            notices.append(f"{said} was not applied, as you said.")
        elif is_test_file and not (verdict.meets & flow.is_in).any():
            notices.append(
                f"{said} is met by no row, so it was not applied. These are other patients than "
                "the model was made for."
            )
        else:
            flow.keep(condition, verdict)
    if is_test_file and (outside := table.rows - flow.rows):
        notices.append(
            f"Outside the training cohort ({listed(schema.cohort)}), and so in no performance "
            f"figure: {counted(outside, 'row')}."
        )
    return flow, verdicts, notices


def _read_outcome(
    schema: Schema, table: Table, sources: dict[str, str], flow: Flow, overrules: Overrules
) -> tuple[Observed, list[str]]:
    name, endpoint = schema.outcome.name, schema.follow_up
    columns, notices = {name: column_of(table, sources[name])}, []
    measured = time_column(endpoint) if endpoint else schema.outcome
    if endpoint and endpoint.start:
        if lacking := [date for date in (endpoint.start, endpoint.time) if date not in sources]:
            raise DataError(
                f"{quoted(table.name)} has the outcome {quoted(name)}, but not {listed(lacking)}, "
                "by which follow-up is dated. Add or rename that."
            )
        columns |= {
            date: column_of(table, sources[date]) for date in (endpoint.start, endpoint.time)
        }
    elif measured.levels is None:
        if measured.name not in sources:
            raise DataError(
                f"{quoted(table.name)} has the status {quoted(name)}, but not the follow-up time "
                f"{quoted(measured.name)} that goes with it. Add or rename that column."
            )
        found = read_measurements(measured, table, sources[measured.name])
        if found.doubt:
            raise DataError(
                f"{quoted(measured.name)} gives the outcome, but here {found.doubt}. Convert it."
            )
        columns[measured.name] = replace(
            column_of(table, sources[measured.name]), numbers=Numbers(found.values)
        )
        notices += [f"Column {quoted(measured.name)}: {notice}." for notice in found.notices]
    observed = observe(schema, table, columns, flow, Precautions(overrules.overruled))
    return observed, [*notices, *observed.notices]
