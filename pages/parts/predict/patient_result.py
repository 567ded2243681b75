"""Predict for one patient: the risk, what it rests on, and why it is what it is."""

from dataclasses import replace

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from imbforest_core.deploy import card, explaining, refits
from imbforest_core.deploy import patient as patients
from imbforest_core.deploy.model import SavedModel
from imbforest_core.deploy.overlap import training_rows
from imbforest_core.deploy.row_notes import FIRST_RELEASE
from imbforest_core.deploy.scoring import ScoredFile, score_form
from imbforest_core.errors import ImbForestError, QuestionError
from imbforest_core.figures.decide import profile_figure
from imbforest_core.figures.explain import waterfall_figure
from imbforest_core.formatting import as_set, digits, share, shares_apart
from imbforest_core.text import counted, listed, quoted
from pages.parts.predict.model_choice import InUse
from pages.parts.predict.patient_form import FILE_ROW, ROW, TYPICAL, Form, current_form, show_form
from pages.parts.predict.questions import show_undoing, show_units_question
from pages.shell import charts, jobs, python_script, sources, state, text
from pages.shell.linking import linked

MOST_NAMED = 8


def show_patient(in_use: InUse, top: DeltaGenerator) -> None:
    """The answer goes in `top`."""
    form = current_form(in_use.model)
    inputs, results = st.container(key="stacking_patient").columns([2, 3], gap="large")
    with inputs:
        patient = show_form(in_use.model, form)
    python_script.note(
        patient=patient, blanks_unknown=not form.blanks_as_trained, overrules=form.overrules
    )
    model = in_use.model if form.blanks_as_trained else patients.with_blanks_unknown(in_use.model)
    if all(value is None for value in patient.values()):
        with top:
            text.answer(_invitation(model))
        if model.scorer.has_unknowns:
            with results:
                _show_profile(model, form, patient)
        return
    try:
        scored = score_form(model, patient, form.overrules)
    except QuestionError as question:
        with top:
            text.answer("No risk is given until the units are settled.")
        with results:
            show_units_question(
                question, lambda x: form.overrule(form.overrules.with_units(x)), "patient"
            )
        return
    entered, as_read = patient, patients.patient_in_row(scored.matched.X, 0)
    model, patient = scored.model, {name: as_read[name] for name in patient}
    absent = [name for name, value in patient.items() if value is None]
    if not scored.rows.has_score[0]:
        with top:
            text.answer("No risk can be given for this patient.")
        with results:
            remedy = "" if model.scorer.has_unknowns else FIRST_RELEASE
            st.markdown(text.literal(f"Not given: {listed(absent, MOST_NAMED)}. {remedy}"))
            _show_what_was_done(scored, form, entered)
        return
    file = form.file if form.start == FILE_ROW else None
    if file is not None and file.is_outside_unseen(form.file_place, scored):
        scored = replace(scored, results=scored.results.assign(flagged=pd.NA))
    result = scored.results.iloc[0]
    with top:
        held_out = in_use.held_out_score(form.place) if form.start == ROW else None
        if held_out is None or form.edits:
            text.answer(_answer(model, result, len(patient), len(absent)))
        else:
            text.answer(_held_out_answer(model, form, held_out, result))
    with results:
        _show_result(model, result)
        # Here and not above the form, which must not move while it is being filled in.
        with st.container():
            _show_total_and_luck(in_use, scored)
        with st.container():
            _show_what_was_done(scored, form, entered)
            _show_basis(in_use.model, form, patient, absent)
            if form.start == ROW and (remark := _about_the_row(in_use, form)):
                st.info(text.literal(remark), icon=":material/info:")
            if file is not None:
                _show_file_notes(file, form.file_place)
            for caution in patients.cautions(model, patient, result.score):
                text.show_warning(caution)
        names = ["Why this risk", "The risk along one input"]
        why, along = st.tabs(names, key="patient_details", on_change="rerun")
        if why.open:
            with why:
                _show_why(model, (in_use.key, form.blanks_as_trained, form.overrules), patient)
        if along.open:
            with along:
                _show_profile(model, form, patient)


def _show_total_and_luck(in_use: InUse, scored: ScoredFile) -> None:
    if total := card.total_sentence(scored.model, scored.matched.X):
        st.markdown(text.literal(total))
    if not in_use.has_refits():
        return
    flagged, count = scored.results.flagged.iloc[0], len(scored.model.refits())
    said = refits.luck_sentence(
        scored.intervals().iloc[0], count, None if pd.isna(flagged) else bool(flagged)
    )
    st.markdown(text.literal(said), help=refits.KEY)


def _show_what_was_done(scored: ScoredFile, form: Form, entered: patients.Patient) -> None:
    read = scored.matched.X.iloc[0]
    said = [
        f"{quoted(name)} is {value:.6g}, which was read as missing."
        for name, value in entered.items()
        if isinstance(value, float) and pd.isna(read[name])
    ]
    said += [
        f"This patient is outside the model's cohort, {quoted(condition)}. It was not made for "
        "such patients, so the risk may not hold."
        for condition, verdict in scored.matched.cohort.items()
        if not verdict.meets[0] and not verdict.unknown[0]
    ]
    for sentence in said:
        text.show_warning(sentence)
    show_undoing(scored, form.overrules, form.overrule, "patient", is_file=False)


def _invitation(model: SavedModel) -> str:
    return (
        f"Enter a patient, to see whether the risk of “{text.literal(model.schema.event_words)}” "
        f"reaches the threshold of **{share(model.threshold_risk)}**."
    )


def _answer(model: SavedModel, result: pd.Series, inputs: int, absent: int) -> str:
    basis = f", from {inputs - absent:,} of {counted(inputs, 'input')}" if absent else ""
    risk, threshold = shares_apart(result.risk, model.threshold_risk)
    if pd.isna(result.flagged):
        return "This patient is outside the model's cohort, so **no flag** is given."
    return (
        f"This patient's risk of “{text.literal(model.schema.event_words)}” is "
        f"**{risk}**{basis}, and the threshold is {threshold}: "
        f"**{'flagged' if result.flagged else 'not flagged'}**."
    )


def _held_out_answer(model: SavedModel, form: Form, score: float, result: pd.Series) -> str:
    """The final model remembers its rows, so the honest figure for one of them leads."""
    return (
        f"Held out, as on What-if, row {state.current_dataset().row_numbers[form.place]:,}'s risk "
        f"of “{text.literal(model.schema.event_words)}” is "
        f"**{share(float(model.recalibration.risk(score)))}**: "
        f"**{'flagged' if score >= model.threshold.q else 'not flagged'}** (the final model, which "
        f"learnt from this row, gives it {share(result.risk)})."
    )


def _show_basis(
    model: SavedModel, form: Form, patient: patients.Patient, absent: list[str]
) -> None:
    """What the answer rests on that the user did not enter."""
    assumed = [name for name in patient if name not in form.edits and name not in absent]
    if form.start == TYPICAL and assumed:
        words = f"Assumed to be typical, not entered: {listed(assumed, MOST_NAMED)}."
        st.markdown(f":orange[{text.literal(words)}]")
    if not absent:
        return
    words = f"Not given: {listed(absent, MOST_NAMED)}."
    learnt = patients.learnt_blanks(model, patient)
    if not (learnt and form.blanks_as_trained):
        words += " They count as unknown, and giving them could change the answer."
    st.markdown(f":orange[{text.literal(words)}]")
    if learnt:
        st.toggle(
            text.literal(f"Take {listed(learnt, 3)} as not measured, like a blank in a file"),
            form.blanks_as_trained,
            help="The training rows had blanks there, and the model learnt what goes with them: "
            "a test is often not ordered when a patient looks well. Leave this off if the value "
            "is merely not at hand.",
            **linked(
                "patient_blanks",
                form.blanks_as_trained,
                lambda on: setattr(form, "blanks_as_trained", on),
            ),
        )


def _about_the_row(in_use: InUse, form: Form) -> str:
    dataset, table = state.current_dataset(), sources.in_use().table
    learnt = jobs.run(
        "training_rows",
        lambda: training_rows(in_use.model, dataset, table),
        title="Looking for the training rows",
        inputs=(in_use.model.training, dataset.key),
    )
    number = dataset.row_numbers[form.place]
    if learnt is None or number not in learnt.row_numbers:
        return ""
    how = "learnt" if learnt.is_exact else "may have learnt"
    had = "had" if dataset.y[form.place] else "did not have"
    return (
        f"Row {number:,} {had} the event, and the final model {how} from it. The risk in this "
        "panel is therefore nearer that outcome than a new patient with these values would get."
    )


def _show_file_notes(file: ScoredFile, place: int) -> None:
    if note := file.rows.notes.iloc[place]:
        st.info(text.literal(f"In {file.matched.table.name}: {note}."), icon=":material/info:")
    if file.overlap.is_learnt[place]:
        text.show_warning(
            "The model learnt from this row, so its risk is nearer its outcome than a new "
            "patient's would be."
        )


def _show_result(model: SavedModel, result: pd.Series) -> None:
    with st.container(horizontal=True, border=True):
        st.metric(
            "Risk",
            share(result.risk),
            help="How often patients with this score had the event, from held-out rows.",
        )
        st.metric(
            "Score",
            digits(result.score),
            help=f"The model's ranking, not a risk. It flags from {as_set(model.threshold.q)}.",
        )
        flag = (
            "Withheld"
            if pd.isna(result.flagged)
            else "Flagged"
            if result.flagged
            else "Not flagged"
        )
        st.metric("Flag", flag)


def _show_why(model: SavedModel, model_key: object, patient: patients.Patient) -> None:
    try:
        explaining.check_explainable(model)
    except ImbForestError as error:
        st.info(text.literal(error), icon=":material/info:")
        return
    waterfall = jobs.run(
        "waterfall",
        lambda: explaining.Waterfall.of(model, patients.patient_frame(model, patient)),
        title="Explaining the risk",
        inputs=(model_key, tuple(patient.items())),
    )
    if waterfall is None:
        return
    st.markdown(text.literal(waterfall.sentence()))
    charts.show_chart(
        waterfall_figure(waterfall, model.threshold_risk),
        waterfall.inputs,
        "why_this_risk",
        alt="What each input adds to the average patient's risk, or takes from it",
    )
    st.caption(explaining.KEY)


def _show_profile(model: SavedModel, form: Form, patient: patients.Patient) -> None:
    along = linked("patient_along", form.along, lambda name: setattr(form, "along", name))
    st.selectbox("The risk along", form.order, form.order.index(form.along), width=280, **along)
    profile = patients.profile(model, patient, form.along)
    figure = profile_figure(profile, form.along, patient[form.along], model.threshold_risk)
    charts.show_chart(figure, profile, "risk_profile", alt="The risk as one input varies")
    st.caption("Patients who differ only in this input, not the effect of changing it.")
