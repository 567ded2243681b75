"""The current Study's results, each from a job. None means that its progress shows instead."""

from typing import TypeVar, Unpack

import streamlit as st

from imbforest_core.deploy.model import SavedModel
from imbforest_core.errors import LimitError, SettingError
from imbforest_core.models.fitting import FittedMethod
from imbforest_core.models.methods import METHODS, check_savable_method
from imbforest_core.study.results import KeptProperty, Pending
from imbforest_core.study.study import Study
from imbforest_core.text import counted
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.validation.held_out import UNSEEN, HeldOutScores
from pages.shell import jobs, state, text

T = TypeVar("T")

UNASKED_SECONDS = 10
"""A fit that the page's answer does not need waits for a click if it would take longer."""


def get(
    wanted: KeptProperty[T] | Pending[T], title: str = "", **options: Unpack[jobs.Options]
) -> T | None:
    """Such as `get(Study.evidence)`. Once it is there, the Study gives it at once too."""
    study = state.current_study()
    pending = wanted.of(study) if isinstance(wanted, KeptProperty) else wanted
    options["dataset"], options["inputs"] = study.dataset, pending.key
    options.setdefault("settings", study.analysis.method_settings)
    found = jobs.run(pending.name, pending.get, title=title or pending.title, **options)
    if found is not None:
        pending.keep(found)  # The job may be another visitor's, on the same sample.
    return found


def current_scores(drafts: list[HeldOutScores] | None = None) -> HeldOutScores | None:
    study = state.current_study()
    method, button = METHODS[study.analysis.method], None
    try:
        method.check_size(*study.dataset.X.shape)
    except LimitError:
        button = f"{method.label} is slow on a table this big: fit it anyway"
    title = f"Fitting {method.label}"
    return get(Study.held_out, title, button=button, drafts=drafts)


def _scenario() -> Scenario | None:
    if get(Study.calibrated) is None:
        return None
    study = state.current_study()
    state.note_threshold(study.analysis, study.scenario.q)
    return study.scenario


def current_scenario() -> Scenario | None:
    return None if current_scores() is None else _scenario()


def current_threshold() -> float | None:
    """The one q, once the scores are there. One that is published or set needs no calibration."""
    if (q := state.visit().q) is not None:
        return q
    scenario = _scenario()
    return None if scenario is None else scenario.q


def whole_fit(*, ask: bool = False) -> FittedMethod | None:
    """The model of every row, once the scores are there. With `ask`, a slow one waits."""
    study = state.current_study()
    seconds = 0.0 if study.held_out.fitted else study.seconds_to_fit
    button = "Fit the final model" if ask and seconds > UNASKED_SECONDS else None
    return get(Study.fitted, button=button)


def can_be_saved() -> bool:
    """If the method cannot be, this says why, and which can."""
    try:
        check_savable_method(state.current_analysis().method)
    except SettingError as error:
        st.info(text.literal(f"{error} Choose one in the sidebar."), icon=":material/info:")
        return False
    return True


def saved_model() -> SavedModel | None:
    """Once the scenario and the whole fit are there."""
    return None if get(Study.frozen) is None else state.current_study().saved_model


def show_source(scores: HeldOutScores) -> None:
    """Say which rows the figures were measured on."""
    analysis = state.current_analysis()
    method = METHODS[analysis.method]
    rows, events = counted(len(scores.y), "row"), counted(int(scores.y.sum()), "event")
    source = text.literal(scores.source.replace(f": {UNSEEN}", ""))
    note = f"{method.label}, measured on {source}."
    if scores.unscored_note:
        note += f" {scores.unscored_note}"
    note += text.leak_caution(scores.dataset)
    if ratio := analysis.method_settings.majority_ratio:
        note += (
            f" To save time each tree draws at most {ratio:g} other rows per event; "
            "turn that off under Model settings."
        )
    st.caption(note, help=f"Of {rows} with {events}, {UNSEEN}.")
