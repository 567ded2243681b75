"""Entering one patient: the most telling inputs first, and nothing filled in unasked."""

from dataclasses import dataclass, field

import numpy as np
import streamlit as st
from numpy.typing import NDArray

from imbforest_core.data.matching import Overrules
from imbforest_core.data.schema import ColumnSchema, Schema
from imbforest_core.deploy import patient as patients
from imbforest_core.deploy.inputs import InputSummary
from imbforest_core.deploy.model import SavedModel
from imbforest_core.deploy.scoring import ScoredFile
from imbforest_core.formatting import as_set
from imbforest_core.text import counted
from pages.shell import address, assets, state, text, view
from pages.shell.fields import number_field
from pages.shell.linking import linked

BLANK, TYPICAL, ROW = "An empty form", "Typical values", "A row of the table"
FILE_ROW = "A row of the file"
VIEW, ONE_PATIENT = "predict", "One patient"
"""The session's key for what Predict shows, and the value for this form."""
FIRST_FIELDS = 12
MOST_FIELDS = 60
MOST_BUTTON_LETTERS, BUTTON_PADDING = 26, 5
"""Choices that are this short together, with their buttons' padding, fit side by side."""
_ASKED_ROW = "predict_asked_row"
address.keep_on_reload("patient")


@dataclass
class Form:
    subject: object
    """The model's columns and training rows. With others, the form starts afresh."""
    order: list[str]
    along: str
    added: list[str] = field(default_factory=list)
    """Of a very wide table, the further inputs that have a field."""
    start: str = BLANK
    row_number: int = 0
    edits: dict[str, patients.Value] = field(default_factory=dict)
    blanks_as_trained: bool = False
    overrules: Overrules = field(default_factory=Overrules)
    file: ScoredFile | None = None
    """The file that was scored last, whose rows can be opened."""
    file_place: int = 0

    @property
    def is_untouched(self) -> bool:
        return self.start == BLANK and not self.edits and self.file is None

    def overrule(self, overrules: Overrules) -> None:
        self.overrules = overrules

    def enter(self, name: str, value: patients.Value) -> None:
        """What was said of the last value's units says nothing of this one's."""
        self.edits = self.edits | {name: value}
        self.overrules = self.overrules.without_units(name)

    def start_from(self, start: str) -> None:
        # A row of the table gets the risk that it would get in a scored file.
        self.start, self.edits, self.blanks_as_trained = start, {}, start == ROW
        self.overrules = Overrules()
        if start == FILE_ROW and self.file is not None:
            self.blanks_as_trained = not self.file.has_unknown_column
            self.overrules = self.file.overrules_of_a_row

    def undo(self) -> None:
        blanks_as_trained = self.blanks_as_trained
        self.start_from(self.start)
        self.blanks_as_trained = blanks_as_trained

    def offer(self, file: ScoredFile | None) -> None:
        if file is not self.file:
            self.file, self.file_place = file, 0
            if self.start == FILE_ROW:
                self.start_from(BLANK)

    def go_to_file_row(self, row_number: int) -> None:
        assert self.file is not None
        self.file_place = _place_among(self.file.matched.table.row_numbers, row_number)
        self.start_from(FILE_ROW)

    def go_to_row(self, row_number: int) -> None:
        self.row_number = row_number
        self.start_from(ROW)

    @property
    def place(self) -> int:
        """Among the current table's rows, that of `row_number` or else the nearest after it."""
        return _place_among(state.current_dataset().row_numbers, self.row_number)


def _place_among(numbers: NDArray[np.integer], row_number: int) -> int:
    return min(int(numbers.searchsorted(row_number)), len(numbers) - 1)


def open_row(row_number: int) -> None:
    """Leave this page for Predict, with that row of the current table in the form."""
    st.session_state.pop(state.OPENED_MODEL, None)
    st.session_state[_ASKED_ROW] = row_number
    view.put(VIEW, ONE_PATIENT)
    st.switch_page(assets.page("predict"))


def current_form(model: SavedModel) -> Form:
    dataset = state.current_dataset()
    subject = model.schema, model.training.values_sha256, dataset.key
    if "patient" not in st.session_state or st.session_state["patient"].subject != subject:
        order = patients.by_importance(model)
        first_row = int(dataset.row_numbers[0])
        st.session_state["patient"] = Form(subject, order, order[0], row_number=first_row)
    form: Form = st.session_state["patient"]
    if (row_number := st.session_state.pop(_ASKED_ROW, None)) is not None:
        form.go_to_row(row_number)
    return form


def show_form(model: SavedModel, form: Form) -> dict[str, patients.Value]:
    """Gives the patient, with the most telling inputs first."""
    known = _show_start(model, form) | form.edits
    patient = {name: known.get(name) for name in form.order}
    pairs = zip(model.schema.predictors, model.inputs, strict=True)
    columns = {column.name: (column, seen) for column, seen in pairs}

    def show_fields(names: list[str]) -> None:
        for first in range(0, len(names), 2):
            for cell, name in zip(st.columns(2), names[first : first + 2], strict=False):
                with cell:
                    _show_field(form, *columns[name], patient[name])

    show_fields(form.order[:FIRST_FIELDS])
    if rest := form.order[FIRST_FIELDS:]:
        with st.expander(f"{counted(len(rest), 'more input')}, of less weight in the model"):
            if len(form.order) > MOST_FIELDS:
                added = linked("patient_added", form.added, lambda x: setattr(form, "added", x))
                st.multiselect("Inputs to enter", rest, form.added, max_selections=200, **added)
            show_fields(form.added if len(form.order) > MOST_FIELDS else rest)
    if form.edits:
        undo = f"Undo {counted(len(form.edits), 'change')}"
        label = "Clear the form" if form.start == BLANK else undo
        st.button(label, on_click=form.undo, type="tertiary", icon=":material/undo:")
    return patient


def _inputs_of(schema: Schema) -> list[tuple[object, ...]]:
    return [(x.name, x.role, set(x.levels or ()), x.unit, x.merged) for x in schema.predictors]


def _show_start(model: SavedModel, form: Form) -> dict[str, patients.Value]:
    dataset = state.current_dataset()
    has_rows = _inputs_of(dataset.schema) == _inputs_of(model.schema)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.segmented_control(
            "Start from",
            [BLANK, TYPICAL, *[ROW] * has_rows, *[FILE_ROW] * (form.file is not None)],
            default=form.start,
            wrap=True,
            required=True,
            help="A typical value is the median, or the commonest category.",
            **linked("patient_start", form.start, form.start_from),
        )
        if form.start == FILE_ROW and form.file is not None:
            numbers = form.file.matched.table.row_numbers
            shown = int(numbers[form.file_place])
            row = linked("patient_file_row", shown, form.go_to_file_row)
            st.number_input("Row", int(numbers[0]), int(numbers[-1]), shown, width=150, **row)
            return patients.patient_in_row(form.file.matched.X, form.file_place)
        if form.start != ROW:
            return patients.typical_patient(model) if form.start == TYPICAL else {}
        numbers = dataset.row_numbers
        row = linked("patient_row", form.row_number, form.go_to_row)
        ends = int(numbers.min()), int(numbers.max())
        st.number_input("Row", *ends, form.row_number, width=150, **row)
    if (found := numbers[form.place]) != form.row_number:
        st.caption(f"Row {form.row_number:,} is not among those analysed. This is row {found:,}.")
    return patients.patient_in_row(dataset.X, form.place)


def _show_field(
    form: Form, column: ColumnSchema, seen: InputSummary, value: patients.Value
) -> None:
    def take(new: patients.Value) -> None:
        form.enter(column.name, new)

    name = f"input_{column.role}_{column.name}"
    label = text.literal(f"{column.title} ({column.unit})" if column.unit else column.title)
    about = [f"The column {text.literal(column.name)}."] if column.label else []
    choices = patients.choices(column, seen)
    if choices is None:
        if seen.low is not None and seen.high is not None:
            about.append(f"The training rows run from {as_set(seen.low)} to {as_set(seen.high)}.")
        assert not isinstance(value, str)
        number_field(
            label, name, value, take, placeholder="Not given", help=" ".join(about) or None
        )
        return
    if value is not None and value not in choices:
        choices[value] = str(value)
    options = {"help": " ".join(about) or None, **linked(name, value, take)}
    if 0 < sum(len(words) + BUTTON_PADDING for words in choices.values()) <= MOST_BUTTON_LETTERS:
        shown = {choice: text.literal(words) for choice, words in choices.items()}
        st.segmented_control(label, shown, default=value, format_func=shown.__getitem__, **options)
    else:
        listed: dict[float | str | None, str] = {None: "(not given)"}
        listed.update(choices.items())
        options["placeholder"] = "Not given"
        st.selectbox(label, listed, list(listed).index(value), listed.__getitem__, **options)
