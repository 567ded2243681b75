"""Predict for a file: scores to download and, with outcomes, an external validation."""

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from imbforest_core.data.matching import Overrules
from imbforest_core.deploy import refits
from imbforest_core.deploy.cohorts import column_shifts
from imbforest_core.deploy.explaining import reasons_for
from imbforest_core.deploy.model import SavedModel
from imbforest_core.deploy.overlap import training_rows
from imbforest_core.deploy.scoring import ScoredFile, outcome_labels, score_table, spare_columns
from imbforest_core.deploy.validating import why_not_validated
from imbforest_core.errors import QuestionError
from imbforest_core.reading.options import ReadOptions
from imbforest_core.reading.read import read_bytes
from imbforest_core.reading.table import Table
from imbforest_core.report import wording
from imbforest_core.text import counted, listed
from imbforest_core.threshold.consequences import free_names
from imbforest_core.writing.tables import to_csv_bytes
from pages.parts.predict.file_validation import show_shifts, show_validation
from pages.parts.predict.model_choice import InUse
from pages.parts.predict.patient_form import ONE_PATIENT, VIEW, current_form
from pages.parts.predict.questions import show_question, show_undoing
from pages.shell import address, jobs, python_script, sources, state, text, view
from pages.shell.linking import linked, with_default
from pages.shell.tables import show_table
from pages.shell.text import file_stem

PREVIEW_ROWS = 200
PREVIEW_COLUMNS = 100
MOST_BLANK_COLUMNS = 100
MOST_LABELS = 20
_EXTRAS = {"intervals": "Add each risk's interval", "reasons": "Add each row's three main reasons"}
_OPEN = "open_scored_row"
address.keep_on_reload("file_to_score")


@dataclass
class FileToScore:
    name: str
    content: bytes
    digest: str
    sheet: str | None = None
    outcome: str | None = None
    """None is the model's own name for it."""
    events: tuple[str, ...] = ()
    """With none, it reads the outcome's labels as in training."""
    chosen_for: object = None
    with_reasons: bool = False
    with_intervals: bool = False
    overrules: Overrules = field(default_factory=Overrules)

    def choose_outcome(self, column: str | None) -> None:
        self.outcome, self.events = column, ()

    def choose_events(self, labels: list[str]) -> None:
        self.events = tuple(labels)

    def overrule(self, overrules: Overrules) -> None:
        self.overrules = overrules


def _take() -> None:
    # The uploader empties when the page is left, so its bytes are kept here.
    st.session_state.pop("file_to_score", None)
    if (form := st.session_state.get("patient")) is not None:
        form.offer(None)
    if (file := st.session_state["scoring_upload"]) is not None:
        content = file.getvalue()
        digest = hashlib.sha256(content).hexdigest()
        st.session_state["file_to_score"] = FileToScore(file.name, content, digest)


def show_file(in_use: InUse, top: DeltaGenerator) -> None:
    """The answer goes in `top`."""
    model, dataset = in_use.model, state.current_dataset()
    st.file_uploader(
        "A table to score. If it has the outcome too, the model is validated on it.",
        key="scoring_upload",
        on_change=_take,
    )
    upload: FileToScore | None = st.session_state.get("file_to_score")
    python_script.note(new_file="patients.csv" if upload is None else upload.name)
    if upload is None:
        with top:
            text.answer("Upload a table to get a score, a risk and a flag for each of its rows.")
        names = [column.name for column in model.schema.predictors]
        st.caption(text.literal(f"It needs the columns {listed(names, most=30)}, in any order."))
        return
    if (table := _read(model, upload)) is None:
        return
    # What was chosen for one model or sheet says nothing of another.
    if upload.chosen_for != (chosen_for := (model.schema, upload.sheet)):
        upload.chosen_for, upload.outcome, upload.events = chosen_for, None, ()
        upload.overrules = Overrules()
    outcome, events, overrules = upload.outcome, upload.events, upload.overrules
    rows_key = in_use.key, upload.digest, upload.name, upload.sheet, overrules
    inputs = *rows_key, outcome, events, dataset.key
    on_data = sources.in_use().table

    def score() -> tuple[ScoredFile | QuestionError, bool]:
        learnt = training_rows(model, dataset, on_data)
        try:
            return score_table(
                model, table, outcome=outcome, events=events, learnt=learnt, overrules=overrules
            ), learnt is not None
        except QuestionError as question:
            return question, False

    python_script.note(sheet=upload.sheet, outcome=outcome, events=events, overrules=overrules)
    if (found := jobs.run("scoring", score, title="Scoring", inputs=inputs)) is None:
        return
    scored, has_training_table = found
    current_form(model).offer(None if isinstance(scored, QuestionError) else scored)
    if isinstance(scored, QuestionError):
        with top:
            text.answer(text.literal(f"{upload.name} is not scored until this is settled."))
        show_question(scored, overrules, upload.overrule, "scoring")
        return
    python_script.note(can_validate=scored.is_judged.any(), has_training_table=has_training_table)
    with top:
        text.answer(text.literal(f"{upload.name}: {wording.flagged_rows(model, scored)}"))
    _show_scored(in_use, scored, upload, rows_key)
    if scored.overlap.is_learnt.all():
        return
    st.subheader("Validation on this file", anchor=False)
    if problem := why_not_validated(model, scored, "Choose its column or its label below."):
        st.info(text.literal(problem), icon=":material/info:")
    if problem or outcome or events:
        _ask_for_outcome(model, scored, upload)
    if not problem:
        show_validation(model, scored, inputs)
        return
    shifts = jobs.run(
        "shifts",
        lambda: column_shifts(model.inputs, scored.matched.X),
        title="Comparing",
        inputs=rows_key,
    )
    if shifts is not None:
        with st.expander("How these patients differ from the training rows"):
            show_shifts(shifts)


def _ask_for_outcome(model: SavedModel, scored: ScoredFile, upload: FileToScore) -> None:
    table = scored.matched.table
    with st.container(horizontal=True):
        if spare := spare_columns(model.schema, table):
            column = linked("scoring_outcome", upload.outcome, upload.choose_outcome)
            name = model.schema.outcome.name
            hint = name if name in spare else "Choose a column"
            with_default(
                st.selectbox, "The outcome in this file", spare, none=hint, width=280, **column
            )
        labels = outcome_labels(table, scored.outcome)
        if 0 < len(labels) <= MOST_LABELS and (
            upload.events or upload.outcome or not scored.is_judged.any()
        ):
            events = linked("scoring_event", list(upload.events), upload.choose_events)
            question = text.literal(f"The labels that mean “{model.schema.event_words}”")
            with_default(st.multiselect, question, labels, select_all=False, width=280, **events)


def _read(model: SavedModel, upload: FileToScore) -> Table | None:
    content, name, options = upload.content, upload.name, ReadOptions(sheet=upload.sheet)
    table = jobs.run(
        "scoring_table",
        lambda: read_bytes(content, name, options, like=model.training_reading),
        title="Reading the file",
        inputs=(upload.digest, name, options, model.training_reading),
    )
    if table is not None and len(table.reading.sheets) > 1:
        sheet = linked("scoring_sheet", table.reading.sheet, lambda x: setattr(upload, "sheet", x))
        sheets = table.reading.sheets
        st.selectbox("Sheet", sheets, sheets.index(table.reading.sheet), width=280, **sheet)
    return table


def _show_scored(
    in_use: InUse, scored: ScoredFile, upload: FileToScore, rows_key: Hashable
) -> None:
    table, is_marked = scored.matched.table, not scored.blanks.by_column.empty
    with st.container():
        if scored.notices or scored.patients.notices or upload.overrules.overruled:
            with st.container(border=True):
                st.markdown("**What ImbForest did with your file**")
                notices = *scored.notices, *scored.patients.notices
                st.markdown("\n".join(f"- {text.literal(notice)}" for notice in notices))
                show_undoing(scored, upload.overrules, upload.overrule, "scoring")
    download, choice = st.container(horizontal=True, vertical_alignment="center"), st.container()
    slot, asked = download.empty(), list[pd.DataFrame | None]()
    for name, label in _EXTRAS.items():
        is_on, key = getattr(upload, f"with_{name}"), f"scoring_{name}"
        download.checkbox(
            label, is_on, **linked(key, is_on, partial(setattr, upload, f"with_{name}"))
        )
    with choice:
        if upload.with_intervals:
            title, found = "Asking the refits", None
            if in_use.has_refits():
                found = jobs.run("intervals", scored.intervals, title=title, inputs=rows_key)
                st.caption(refits.KEY)
            asked.append(found)
        if upload.with_reasons:
            title = "Finding each row's reasons"
            asked.append(
                jobs.run("reasons", lambda: reasons_for(scored), title=title, inputs=rows_key)
            )
    more = [columns for columns in asked if columns is not None]
    slot.download_button(
        "Download the scored file",
        lambda: to_csv_bytes(scored.with_results(marked=is_marked, more=more), like=table),
        f"{file_stem(upload.name)}-scored.csv",
        "text/csv",
        key="download_scored",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
        disabled=len(more) < len(asked),
    )
    _show_preview(scored, is_marked, more)
    if is_marked:
        with st.expander(f"Blanks in {counted(len(scored.blanks.by_column), 'input')}"):
            show_table(scored.blanks.table().head(MOST_BLANK_COLUMNS), "blanks")


def _open_row(rows: pd.Index) -> None:
    st.session_state["patient"].go_to_file_row(int(rows[st.session_state[_OPEN].row]))
    view.put(VIEW, ONE_PATIENT)


def _show_preview(scored: ScoredFile, is_marked: bool, more: list[pd.DataFrame]) -> None:
    table = scored.matched.table
    cells = table.to_frame(np.arange(min(table.rows, PREVIEW_ROWS))).iloc[:, :PREVIEW_COLUMNS]
    added = scored.added_columns(marked=is_marked, more=more).head(PREVIEW_ROWS)
    # The first column usually names the patient, and must stay in sight beside long reasons.
    first, rest = cells.iloc[:, :1], cells.iloc[:, 1:]
    rows = pd.Index(table.row_numbers[: len(cells)], name="Row")
    shown = pd.concat([first, added, rest], axis=1).set_axis(rows)
    [link] = free_names(["open"], list(shown))
    shown.insert(0, link, "Why?")
    button = st.column_config.ButtonColumn(
        "", key=_OPEN, pinned=True, type="tertiary", on_click=_open_row, args=(rows,)
    )
    st.dataframe(
        shown,
        placeholder="–",
        height=min(250, 38 + 35 * len(cells)),
        column_config={link: button}
        | {
            name: st.column_config.NumberColumn(format="percent")
            for name in added
            if name.endswith(("risk", *refits.INTERVAL_COLUMNS))
        },
    )
    marks = "the inputs that each row lacks, " if is_marked else ""
    why = " A last column has a note on each row that needs one." * scored.rows.has_notes
    notes = " ".join(table.reading.notes)
    st.caption(
        text.literal(
            f"The first {counted(len(cells), 'row')}. The download has every row and column of "
            f"your file, followed by {marks}score, risk and flagged (1 or 0).{why} {notes}"
        )
    )
