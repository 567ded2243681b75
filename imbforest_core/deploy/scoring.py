"""Score a file with a saved model, and find the rows that could judge it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.classes import find_class, find_classes, read_classes
from imbforest_core.data.cohort.weights import checked_counts, read_weights
from imbforest_core.data.matching import Matched, Overrules, column_of, match_table, units_answers
from imbforest_core.data.new_columns import BY_PLACE, BY_PLACE_MEANS, find_columns
from imbforest_core.data.observing import Observed
from imbforest_core.data.rows import Rows
from imbforest_core.data.scales import RIGHT, UNKNOWN
from imbforest_core.data.schema import ColumnSchema, Schema
from imbforest_core.data.traps.classes import spellings_in, unknown_among
from imbforest_core.data.weighing import weighed
from imbforest_core.deploy.blanks import Blanks
from imbforest_core.deploy.card import total_columns
from imbforest_core.deploy.model import SavedModel
from imbforest_core.deploy.overlap import (
    Overlap,
    TrainingRows,
    find_overlap,
)
from imbforest_core.deploy.patient import Patient, patient_frame, with_blanks_unknown
from imbforest_core.deploy.patient_groups import PatientGroups
from imbforest_core.deploy.refits import FEWEST_EVENTS, FEWEST_TREES, intervals
from imbforest_core.deploy.row_notes import RowNotes
from imbforest_core.errors import Answer, DataError, SettingError
from imbforest_core.reading.cells import find_name
from imbforest_core.reading.formats.typed import read_frame
from imbforest_core.reading.table import Table
from imbforest_core.text import counted, joined, listed, quoted
from imbforest_core.threshold.consequences import free_names

MARK_COLUMN = "missing_inputs"
_OVERRULED = {
    "cohort": "the rows outside the cohort are to be flagged and judged too",
    "overlap": "the rows that match the training rows are other patients'",
    "patients": "every row is another patient's",
    BY_PLACE: BY_PLACE_MEANS,
}


@dataclass(frozen=True, eq=False)
class ScoredFile:
    model: SavedModel
    """As it was applied, which an explanation must follow."""
    matched: Matched
    results: pd.DataFrame
    """score, risk and flagged, for every row of the file. `rows` says why any are missing."""
    rows: RowNotes
    blanks: Blanks
    overlap: Overlap
    outcome: str
    """The column in which the outcome was looked for."""
    notices: tuple[str, ...]
    coded: tuple[str, ...] = ()
    """The inputs in which codes or wild values were found."""
    overrules: Overrules = field(default_factory=Overrules)

    @property
    def is_judged(self) -> NDArray[np.bool_]:
        """The rows that can judge the model: new to it, scored, and with an outcome."""
        return self.matched.has_outcome & self.rows.has_score & ~self.overlap.is_learnt

    @property
    def is_outside_cohort(self) -> NDArray[np.bool_]:
        return self.rows.has_score & ~self.rows.has_flag

    def is_outside_unseen(self, place: int, in_form: "ScoredFile") -> bool:
        """Whether a row is outside the cohort by a column that is no input, which a form lacks."""
        return bool(self.is_outside_cohort[place]) and any(
            not (verdict.meets[place] or verdict.unknown[place])
            for condition, verdict in self.matched.cohort.items()
            if condition not in in_form.matched.cohort
        )

    @property
    def has_unknown_column(self) -> bool:
        """If so, none of its blanks was taken for a test that was not ordered."""
        return UNKNOWN in units_answers(self.model.schema, self.overrules).values()

    @property
    def overrules_of_a_row(self) -> Overrules:
        """For a row of `matched.X` in a form, whose units have been converted already."""
        answers = units_answers(self.model.schema, self.overrules)
        units = tuple(f"{name}={RIGHT}" for name, said in answers.items() if said == RIGHT)
        return replace(self.overrules, units=units)

    @property
    def _y(self) -> NDArray[np.bool_]:
        y = np.zeros(len(self.results), bool)
        if self.matched.y is not None:
            y[self.matched.has_outcome] = self.matched.y
        return y

    @property
    def judged(self) -> tuple[Rows, NDArray[np.float64]]:
        """Those rows as patients, and their scores."""
        rows, places = self._judged_patients
        return rows, self.results.score.to_numpy()[places]

    @property
    def places_judged(self) -> NDArray[np.intp]:
        return self._judged_patients[1]

    @property
    def X_judged(self) -> pd.DataFrame:
        return self.matched.X.iloc[self.places_judged]

    @cached_property
    def _judged_patients(self) -> tuple[Rows, NDArray[np.intp]]:
        """Weighted by this file alone, with each one's place in it."""
        matched, schema = self.matched, self.model.schema
        observed = matched.observed or Observed(pd.Categorical([]), 0, 0)
        places = np.append(np.flatnonzero(matched.has_outcome), observed.lost)
        name, kind = find_name(schema.weight or "", matched.table.cells), schema.weight_kind
        if name and kind:
            weights = read_weights(matched.table, name, kind, places)
            if kind == "count":
                places = places.repeat(checked_counts(weights[places], name, matched.X.shape[1]))
            else:
                places, observed = places[weights[places] > 0], replace(observed, sampling=weights)
        known = places[matched.has_outcome[places]]
        rows = weighed(Rows(self._y[known]), places, matched.X.iloc[places], observed, schema)[0]
        rows, known = rows.take(self.is_judged[known]), known[self.is_judged[known]]
        if (codes := self.patients.codes) is not None:
            rows = replace(rows, groups=codes[np.cumsum(self.is_judged)[known] - 1])
        if site := find_name(self.model.training.site_column or "", matched.table.cells):
            sites = matched.table.columns[site].labels[known]
            rows = replace(rows, sites=sites.remove_unused_categories())
        return rows, known

    @cached_property
    def patients(self) -> PatientGroups:
        if not self.is_judged.any():
            return PatientGroups()
        is_counted = self.model.schema.weight_kind == "count" and find_name(
            self.model.schema.weight or "", self.matched.table.cells
        )
        may_infer = "patients" not in self.overrules.overruled and not is_counted
        y, group = self._y[self.is_judged], self.model.training.group_column
        return PatientGroups.of(self.matched, self.is_judged, y, group, may_infer)

    def undoable(self, judging: bool = True) -> list[Answer]:
        """How to overrule each thing that was done, or that `judging` the rows would do."""
        keys = [f"codes:{name}" for name in self.coded if not self.overrules.keeps_codes(name)]
        keys += ["cohort"] * bool(self.is_outside_cohort.any())
        if judging:
            keys += ["overlap"] * self.overlap.is_inferred
            keys += ["patients"] * self.patients.is_inferred
        return [Answer(overruled_means(key), "overrule", key) for key in keys]

    def intervals(self) -> pd.DataFrame:
        """INTERVAL_COLUMNS, withheld wherever the risk or the flag is."""
        check_intervals(self.model)
        found = intervals(self.model.refits(), self.matched.X, self.results.risk.to_numpy())
        return found.assign(share_flagged=found.share_flagged.where(self.rows.has_flag))

    @property
    def totals(self) -> pd.DataFrame:
        """Those of a points score. Any other model has no columns here."""
        return total_columns(self.model, self.matched.X).where(self.results.risk.notna(), axis=0)

    def added_columns(self, *, marked: bool, more: Sequence[pd.DataFrame] = ()) -> pd.DataFrame:
        """What the scored file gains, under names that its own columns do not have."""
        marks = [self.blanks.marks().rename(MARK_COLUMN)] if marked else []
        notes = self.rows.notes if self.rows.has_notes else None
        taken = list(self.matched.table.cells)
        parts = (
            pd.DataFrame(part)
            for part in (*marks, self.results, self.totals, *more, notes)
            if part is not None
        )
        return pd.concat([x.set_axis(free_names(list(x), taken), axis=1) for x in parts], axis=1)

    def with_results(self, *, marked: bool, more: Sequence[pd.DataFrame] = ()) -> pd.DataFrame:
        """The file's own cells as they are, and then the added columns."""
        added = self.added_columns(marked=marked, more=more)
        return pd.concat([self.matched.cells, added], axis=1)


def score_table(
    model: SavedModel,
    table: Table,
    *,
    outcome: str | None = None,
    events: Sequence[str] = (),
    learnt: TrainingRows | None = None,
    row_names: Sequence[object] | None = None,
    overrules: Overrules | None = None,
) -> ScoredFile:
    """`outcome` is its column and `events` its labels, where the training table had others.

    With `learnt`, from `overlap.training_rows`, single training rows are recognised. Notices call
    the rows by `row_names`, or else as the file numbers them. Raises QuestionError where a
    column seems to be in other units.
    """
    if table.rows == 0:
        raise DataError("The table has no rows to score. Give one with at least one patient.")
    schema = model.schema if outcome is None else _with_outcome(model.schema, table, outcome)
    schema, of_labels = _with_events(schema, table, events) if events else (schema, [])
    overrules = overrules or Overrules()
    _check_overruled(model.schema, overrules)
    restored = {name: x for name, x in table.with_codes.items() if overrules.keeps_codes(name)}
    table = replace(table, cells=table.cells | restored) if restored else table
    matched = match_table(schema, table, spans=model.spans, overrules=overrules)
    if UNKNOWN in units_answers(schema, overrules).values():
        # Or the model would take the whole column for a test that was not ordered.
        model = with_blanks_unknown(model)
    names = table.row_numbers if row_names is None else row_names
    overlap, blanks = find_overlap(model, matched, learnt), Blanks.of(model, matched.X)
    if "overlap" in overrules.overruled and overlap.is_learnt.any():
        count = counted(int(overlap.is_learnt.sum()), "row")
        notice = f"Taken as new patients, as you said: {count} that matched the training rows."
        overlap = Overlap(np.zeros(table.rows, bool), notice)
    rows = RowNotes.of(model, matched, blanks, names, "cohort" in overrules.overruled)
    of_codes = dict(_known_codes(matched))
    notices = (
        overlap.notice,
        *rows.notices,
        blanks.warning(names),
        *of_labels,
        *of_codes.values(),
        *matched.notices,
        *_outside_range(model, matched.X[rows.has_flag]),
    )
    results, said = rows.withhold(model.apply(matched.X)), tuple(filter(None, notices))
    found = (name for name, column in matched.measurements.items() if column.codes)
    coded = tuple(dict.fromkeys([*of_codes, *found]))
    outcome = schema.outcome.name
    return ScoredFile(
        model, matched, results, rows, blanks, overlap, outcome, said, coded, overrules
    )


def check_intervals(model: SavedModel) -> None:
    if model.refits():
        return
    if model.recalibrated_on:
        raise DataError("A recalibrated model gives no intervals. Use the model as it was fitted.")
    raise DataError(
        "This model has no refits, so it gives no intervals. Fit it again with --refits yes "
        "(refits=True in Python), or save it once What-if has finished refitting. That takes "
        f"{FEWEST_EVENTS} events and, for a forest, {FEWEST_TREES} trees."
    )


def score_form(model: SavedModel, patient: Patient, overrules: Overrules) -> ScoredFile:
    """One patient, by the same rules as a row of a file."""
    table = read_frame(patient_frame(model, patient)).with_missing(model.reading.missing)
    return score_table(model, table, overrules=overrules)


def overruled_means(key: str) -> str:
    """When the user should overrule that, as a clause."""
    if key in _OVERRULED:
        return _OVERRULED[key]
    column = key.partition(":")[2]
    return f"the values read as missing{f' in {quoted(column)}' * bool(column)} are real"


def _check_overruled(schema: Schema, overrules: Overrules) -> None:
    inputs = [column.name for column in schema.predictors]
    known = listed(["codes", *_OVERRULED])
    for key in overrules.overruled:
        trap, _, column = key.partition(":")
        is_of_input = trap == "codes" and find_name(column, inputs) is not None
        if not is_of_input and key not in ("codes", *_OVERRULED):
            raise SettingError(
                f"{quoted(key)} cannot be overruled in scoring. Give one of {known}, "
                f"or “codes:” and one of the model's inputs, as in {quoted(f'codes:{inputs[0]}')}."
            )


def _known_codes(matched: Matched) -> Iterator[tuple[str, str]]:
    """Each input in which the reader blanked a code of the training file's, with a notice."""
    table = matched.table
    for source, written in table.with_codes.items():
        name = find_name(source, list(matched.X))
        blanked = written.filter(table.cells[source].is_null()).drop_null()
        if name is not None and len(blanked):
            values = dict.fromkeys(str(code).removesuffix(".0") for code in blanked.unique())
            cells = f"{listed(values)} in {counted(len(blanked), 'cell')}"
            yield name, f"Column {quoted(name)}: {cells} was read as missing, being a known code."


def _with_outcome(schema: Schema, table: Table, outcome: str) -> Schema:
    name = table.find(outcome, "to take as the outcome")
    if name not in spare_columns(schema, table):
        raise DataError(
            f"{quoted(name)} is one of the model's inputs, so it cannot be the outcome too. "
            "Choose another column."
        )
    return replace(schema, outcome=replace(schema.outcome, name=name))


def _with_events(schema: Schema, table: Table, wanted: Sequence[str]) -> tuple[Schema, list[str]]:
    """The schema, in which any horizon still holds, and what to say of the other labels."""
    name = table.find(schema.outcome.name, "to take as the outcome")
    labels, endpoint = outcome_labels(table, name), schema.follow_up
    if endpoint and endpoint.is_dated:
        raise DataError(
            f"{quoted(name)} is read as the event's date, so there is no label to name."
        )
    named, column = find_classes(wanted, name, labels), column_of(table, name)
    alike = (same for same in spellings_in(labels) if not set(named).isdisjoint(same))
    events = tuple(dict.fromkeys([*named, *(label for same in alike for label in same)]))
    counts = pd.Series(read_classes(column)).value_counts(sort=False)
    unknown = unknown_among(counts, column.suspected_codes, endpoint is not None)

    def here(known: Sequence[str]) -> tuple[str, ...]:
        return tuple(x for x in labels if x not in events and find_class(x, known) is not None)

    left_out = here([*schema.left_out, *unknown])
    competing = tuple(x for x in here(endpoint.competing if endpoint else ()) if x not in left_out)
    rest = tuple(label for label in labels if label not in (*events, *left_out, *competing))
    notices = []
    if events != named:
        notices.append(f"In {quoted(name)}, {listed(events)} were read as one event.")
    if left_out:
        rows = counted(int(counts[list(left_out)].sum()), "row")
        notices.append(f"Left out {rows} whose outcome is {listed(left_out)}.")
    if len(rest) > 1:
        notices.append(f"In {quoted(name)}, {listed(rest, most=10)} all count as no event.")
    if endpoint is None:
        event = " or ".join(events)
        outcome = ColumnSchema(name, (*rest, event), merged=tuple((x, event) for x in events))
    else:
        if endpoint.competing and not competing:
            notices.append(
                f"In training, {listed(endpoint.competing)} ruled the event out. No row here has "
                "that status, so all follow-up that ends early without the event counts as lost."
            )
        endpoint = replace(endpoint, events=events, competing=competing, censored=rest)
        event, outcome = endpoint.classes[1], ColumnSchema(name, endpoint.classes)
    changed = replace(schema, outcome=outcome, event=event, left_out=left_out, follow_up=endpoint)
    return changed, notices


def outcome_labels(table: Table, outcome: str) -> tuple[str, ...]:
    """The classes of that column, or none if the file lacks it."""
    name = find_name(outcome, table.cells)
    return () if name is None else tuple(read_classes(column_of(table, name)).categories)


def spare_columns(schema: Schema, table: Table) -> list[str]:
    """The file's columns that are not inputs, and so could hold the outcome."""
    sources = find_columns(schema, table)[1]
    inputs = {sources.get(column.name) for column in schema.predictors}
    return [name for name in table.own_names if name not in inputs]


def _outside_range(model: SavedModel, X: pd.DataFrame) -> Iterator[str]:
    pairs = zip(X.items(), model.inputs, strict=True)
    outside = {name: n for (name, values), seen in pairs if (n := seen.count_outside(values))}
    if outside:
        worst_first = sorted(outside, key=lambda name: -outside[name])
        where = joined(f"{outside[name]:,} in {quoted(name)}" for name in worst_first)
        yield (f"Values outside the training range: {where}. The model has seen nothing like them.")
