"""What-if's saved model, its calculator and the report."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from imbforest_core.deploy.archive import ENDING, check_savable, model_bytes
from imbforest_core.deploy.model import rationale
from imbforest_core.errors import LimitError
from imbforest_core.report import wording
from imbforest_core.report.document.forms import HTML, MEDIA_TYPES, WORD
from imbforest_core.report.study_report import report_bytes
from imbforest_core.study.study import Study
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.subgroups import subgroup_columns
from pages.parts.what_if.calculator import offer_calculator
from pages.shell import jobs, refits, results, state, text
from pages.shell.linking import linked


def show_keep(scenario: Scenario, *, has_model: bool, is_judged: bool, shows_refits: bool) -> None:
    """With `shows_refits`, their progress is drawn here, since no other section has it."""
    if state.visit().stale is not None:
        st.markdown("The threshold is stale. Tune it again or keep it, at the top of the page.")
        return
    analysis = state.current_analysis()
    st.markdown(text.literal(rationale(scenario)))
    st.text_input(
        "Why this threshold, in your own words (optional)",
        analysis.notes,
        max_chars=2000,
        placeholder="It is kept with the model and the study, and in the report",
        **linked("whatif_note", analysis.notes, lambda notes: state.edit(notes=notes)),
    )
    with st.container():
        if _waits_for_refits(shows_refits):
            return
    model, report = st.columns(2, border=True)
    with model:
        st.markdown("**The model**, to score new patients here, in a script or in any browser.")
        if results.can_be_saved() and has_model:
            _show_model()
            st.caption(wording.NOT_ANONYMOUS)
    with report:
        st.markdown("**The report**: methods, tables and figures for a paper.")
        study = refits.study_so_far()
        if not is_judged:
            st.caption("It will be ready when the checks above are.")
        elif _has_comparison(study):
            offer_report(
                partial(report_bytes, study), f"{text.file_stem(study.dataset.name)}-report"
            )
        st.multiselect(
            "Subgroups to report",
            subgroup_columns(state.current_dataset()),
            analysis.subgroups,
            placeholder="None",
            **linked(
                "whatif_subgroups",
                list(analysis.subgroups),
                lambda names: state.edit(subgroups=tuple(names)),
            ),
        )
        st.checkbox(
            "List the missed patients' rows in it",
            analysis.with_patient_rows,
            wrap=True,
            **linked(
                "whatif_with_patient_rows",
                analysis.with_patient_rows,
                lambda on: state.edit(with_patient_rows=on),
            ),
        )


def _waits_for_refits(shows_progress: bool) -> bool:
    """So that a quick click does not save less than a slow one."""
    study = state.current_study()
    if not study.has_refits:
        return False
    if shows_progress:
        results.get(Study.resampled)
    if refits.study_so_far().has_refits:
        return False
    if jobs.is_running(Study.resampled.of(study).name):
        st.caption(
            "Saving waits for the refits that give each risk an interval, unless you cancel."
        )
        return True
    st.caption("The refits did not finish, so the model and the report lack them.")
    return False


def _has_comparison(study: Study) -> bool:
    """The methods that were tried are compared again if the settings have changed since."""
    if not study.analysis.tried:
        return True
    seconds = study.seconds_to_compare(study.analysis.reported_methods)
    button = "Compare the methods for the report" if seconds > results.UNASKED_SECONDS else None
    settings = study.analysis.settings
    return bool(results.get(Study.comparison, settings=settings, button=button))


def offer_report(build: Callable[[str], bytes], name: str) -> None:
    """A button for each form of report. `build` is given the form, and only on a click."""
    with st.container(horizontal=True):
        for form, label in ((WORD, "Report as Word"), (HTML, "Report as HTML")):
            st.download_button(
                label,
                partial(build, form),
                name + form,
                MEDIA_TYPES[form],
                f"keep_{form[1:]}",
                on_click="ignore",
                type="primary" if form == WORD else "secondary",
                icon=":material/download:",
            )


def _show_model() -> None:
    if results.saved_model() is None:
        return
    model = refits.study_so_far().saved_model
    try:
        check_savable(model)
    except LimitError as error:
        text.show_error(error)
        return
    with st.container(horizontal=True):
        _download("Save the model", lambda: model_bytes(model), f".{ENDING}", "application/zip")
        offer_calculator(model)


def _download(label: str, build: Callable[[], bytes], ending: str, mime: str) -> None:
    name, key = (
        text.file_stem(state.current_dataset().name) + ending,
        f"keep_{ending.rpartition('.')[2]}",
    )
    icon = ":material/download:"
    st.download_button(label, build, name, mime, key, on_click="ignore", type="primary", icon=icon)
