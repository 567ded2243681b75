"""How the model does on a scored file that has outcomes, and how that file differs."""

from collections.abc import Hashable, Sequence

import streamlit as st

from imbforest_core.deploy import cohorts, recalibrating
from imbforest_core.deploy.archive import ENDING, model_bytes
from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.deploy.model import SavedModel
from imbforest_core.deploy.scoring import ScoredFile, validate
from imbforest_core.report import tables, wording
from imbforest_core.report.model_report import ValidatedFile, model_report_bytes
from pages.parts.what_if import evidence_step
from pages.parts.what_if.keep_step import offer_report
from pages.shell import charts, jobs, text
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
    for notice in validation.notices:
        if notice not in scored.patients.notices:  # Those stand beside the box that undoes them.
            text.show_warning(notice)
    names = ["Accuracy", "Are the risks right?", "Does it help?", "How the patients differ"]
    accuracy, calibration, benefit, shifts, again = st.tabs([*names, "Recalibrate"])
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
    with again:
        _show_recalibration(model, scored, inputs)
    file = ValidatedFile.of(scored, validation)
    offer_report(
        lambda form: model_report_bytes(model, form, file), f"{file_stem(file.name)}-validation"
    )


def _show_calibration(validation: FrozenValidation) -> None:
    if validation.assessment is None:
        st.caption("This needs rows with the event and rows without it.")
        return
    at = [validation.threshold], validation.threshold_risk
    evidence_step.show_calibration([validation.assessment], *at)
    st.caption(wording.BRIER_KEY)


def _show_recalibration(model: SavedModel, scored: ScoredFile, inputs: Hashable) -> None:
    st.markdown(recalibrating.ABOUT)
    new = jobs.run(
        "recalibrated",
        lambda: recalibrating.recalibrated(model, scored),
        title="Recalibrating",
        inputs=inputs,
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
