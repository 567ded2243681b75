"""How the model does on a scored file that has outcomes, and how that file differs."""

from collections.abc import Hashable, Sequence

import streamlit as st

from imbforest_core.cautions import Concern
from imbforest_core.deploy import cohorts, recalibrating
from imbforest_core.deploy.archive import ENDING, model_bytes
from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.deploy.model import SavedModel
from imbforest_core.deploy.scoring import ScoredFile
from imbforest_core.deploy.validating import validate
from imbforest_core.report import elsewhere, tables, wording
from imbforest_core.report.appraisal import IN_FILE, appraise_file
from imbforest_core.report.calibration import TABLE_KEY
from imbforest_core.report.model_report import model_report_bytes
from imbforest_core.study.analysis import ExistingScore
from imbforest_core.study.examining import FileQuestions, ValidatedFile, file_columns
from pages.parts.what_if import evidence_step
from pages.parts.what_if.keep_step import offer_report
from pages.shell import charts, jobs, python_script, text, view
from pages.shell.tables import show_table
from pages.shell.text import file_stem

MOST_COLUMNS = 30


def show_validation(model: SavedModel, scored: ScoredFile, inputs: Hashable) -> None:
    """`inputs` stand for the model and the file."""
    remedy = "Load its training table on the Data page to check."
    validation = jobs.run(
        "validation", lambda: validate(model, scored, remedy), title="Validating", inputs=inputs
    )
    if validation is None:
        return
    st.markdown(text.literal(wording.validation_verdict(validation)))
    for caution, notice in zip(validation.cautions, validation.notices, strict=True):
        # Those about the patients stand beside the box that undoes them.
        if caution.concern is Concern.DATA and notice not in scored.patients.notices:
            text.show_warning(notice)
    worst = st.container()
    questions = _ask_questions(scored)
    file = jobs.run(
        "validated_file",
        lambda: ValidatedFile.of(scored, validation, questions),
        title="Looking at rivals and subgroups",
        inputs=(inputs, questions),
    )
    names = ["Accuracy", "Are the risks right?", "Does it help?", evidence_step.EXAMINED]
    names += ["How the patients differ", "Recalibrate"]
    accuracy, calibration, benefit, examined, shifts, again = st.tabs(names)
    with accuracy:
        show_table(tables.validation_table(validation), "validation")
    with calibration:
        _show_calibration(validation)
    with benefit:
        if validation.assessment is None:
            st.caption("This needs rows with the event and rows without it.")
        else:
            evidence_step.show_benefit([validation.assessment], validation.threshold_risk)
    with shifts:
        show_shifts(validation.shifts)
    if file is None:
        return
    with worst:
        evidence_step.show_cautions(
            [x for x in appraise_file(file) if x.concern is not Concern.DATA]
        )
    with accuracy:
        show_table(elsewhere.saved_table(model, file.development, validation), "made_and_here")
    with examined:
        evidence_step.show_examination(file.examination, IN_FILE, "file")
    with again:
        _show_recalibration(model, file, inputs)
    offer_report(
        lambda form: model_report_bytes(model, form, file), f"{file_stem(file.name)}-validation"
    )


def _ask_questions(scored: ScoredFile) -> FileQuestions:
    columns, own = file_columns(scored), None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        subgroups = view.several(
            st.multiselect, "Subgroups of", "file.subgroups", columns, (), placeholder="None"
        )
        if column := view.one_or_none("A score that you already use", "file.score", columns):
            cut_off = view.number("Its cut-off", f"file.cut-off.{column}")
            is_reversed = view.switch("Lower means more risk", f"file.lower.{column}")
            own = ExistingScore(column, is_reversed, cut_off)
    questions = FileQuestions(tuple(subgroups), own)
    python_script.note(questions=questions)
    return questions


def _show_calibration(validation: FrozenValidation) -> None:
    if validation.assessment is None:
        st.caption("This needs rows with the event and rows without it.")
        return
    at = [validation.threshold], validation.threshold_risk
    evidence_step.show_calibration([validation.assessment], *at)
    st.caption(TABLE_KEY)


def _show_recalibration(model: SavedModel, file: ValidatedFile, inputs: Hashable) -> None:
    scored, asked = file.scored, recalibrating.RECOMMENDED
    if updates := file.updates:
        st.markdown(text.literal(elsewhere.updates_verdict(updates)))
        show_table(elsewhere.updates_table(updates), "updates")
        st.caption(elsewhere.UPDATES_KEY)
        kinds, usual = recalibrating.UPDATE_CHOICES[1:], updates.kind_for(asked)
        label = recalibrating.UPDATES.__getitem__
        asked = view.one(
            st.radio, "Fit again", "update", kinds, first=usual, format_func=label, horizontal=True
        )
    new = jobs.run(
        "recalibrated",
        lambda: recalibrating.recalibrated(model, scored, asked),
        title="Recalibrating",
        inputs=(inputs, asked),
        button="Recalibrate to these patients",
    )
    if new is None:
        return
    st.markdown(text.literal(new.threshold.rationale))
    if caution := recalibrating.recalibration_caution(new):
        text.show_warning(caution)
    st.download_button(
        "Save the new model",
        lambda: model_bytes(new),
        f"{file_stem(scored.matched.table.name)}-recalibrated.{ENDING}",
        "application/zip",
        key="download_recalibrated",
        on_click="ignore",
        icon=":material/download:",
    )
    st.caption("The model in use on this page, and the figures in the other tabs, do not change.")


def show_shifts(shifts: Sequence[cohorts.ColumnShift]) -> None:
    st.markdown(text.literal(cohorts.shifts_verdict(shifts)))
    show_table(cohorts.shifts_table(shifts[:MOST_COLUMNS]), "differences")
    st.caption(cohorts.DIFFERENCE_KEY)
    if len(shifts) > MOST_COLUMNS:
        label = f"Download all {len(shifts):,} columns"
        charts.download_table(lambda: cohorts.shifts_table(shifts), "all_differences", label)
