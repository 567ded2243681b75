"""Which model Predict uses: What-if's, or a saved one that was reopened."""

import hashlib
from dataclasses import dataclass

import streamlit as st

from imbforest_core.deploy.archive import read_model
from imbforest_core.deploy.model import SavedModel
from imbforest_core.deploy.summary import whom_it_is_for
from imbforest_core.errors import ImbForestError
from imbforest_core.formatting import share
from imbforest_core.models.methods import METHODS
from imbforest_core.validation.held_out import HeldOutScores
from pages.shell import python_script, refits, results, state, text
from pages.shell.staleness import show_stale
from pages.shell.uploads import ask_for_file


@dataclass(frozen=True, eq=False)
class InUse:
    model: SavedModel
    key: object
    """Hashable, and equal only for models that give the same results."""
    file_name: str | None = None
    """None for What-if's model."""
    held_out: HeldOutScores | None = None
    """Of the current table, for What-if's model."""

    def has_refits(self) -> bool:
        """Until it has, this shows why not, or their progress."""
        if self.file_name is None:
            return refits.are_ready()
        if not self.model.refits():
            st.caption("This model was saved without refits, so it gives no intervals.")
        return bool(self.model.refits())

    def held_out_score(self, place: int) -> float | None:
        """The score of a row of the current table, from a model that did not learn from it."""
        if self.held_out is None or self.held_out.dataset.key != state.current_dataset().key:
            return None
        scores = self.held_out.scores[self.held_out.rows == place]
        return float(scores[0]) if len(scores) else None


def show_opener() -> None:
    opened = st.session_state.get(state.OPENED_MODEL)
    if opened is not None:
        st.button("Use What-if's model", on_click=st.session_state.pop, args=(state.OPENED_MODEL,))
    icon = ":material/folder_open:"
    with st.popover("Open a saved model", icon=icon, key="predict_opener", on_change="rerun"):
        ask_for_file("A model saved by ImbForest", "model", _open)


def _open(name: str, content: bytes) -> None:
    st.session_state["predict_opener"] = False  # It would cover the result.
    try:
        model = read_model(content)
    except ImbForestError as error:
        st.session_state["model_problem"] = f"{name}: {error}"
    else:
        digest = hashlib.sha256(content).hexdigest()
        st.session_state[state.OPENED_MODEL] = InUse(model, digest, name)


def current_model() -> InUse | None:
    """None until What-if's model is fitted, and while its threshold is stale."""
    if problem := st.session_state.pop("model_problem", None):
        text.show_error(problem)
    if (opened := st.session_state.get(state.OPENED_MODEL)) is not None:
        python_script.note(model_file=opened.file_name)
        return opened
    if not results.can_be_saved() or show_stale():
        return None
    scenario = results.current_scenario()
    if scenario is None or results.whole_fit() is None:
        return None
    if (model := results.saved_model()) is None:
        return None
    key = (
        state.visit().model_key,
        scenario.rule,
        scenario.q,
        scenario.prevalence,
        state.current_analysis().refits,
    )
    return InUse(model, key, held_out=scenario.calibrated.held_out)


def show_description(in_use: InUse) -> None:
    model, training = in_use.model, in_use.model.training
    origin = f"Saved model {in_use.file_name}" if in_use.file_name else "What-if's model"
    event = model.schema.event_words
    rows = "the rows that recalibrated it" if model.recalibrated_on else "held-out rows"
    note = f" Its author's note: {model.threshold.note}" if model.threshold.note else ""
    if whom := whom_it_is_for(model):
        st.markdown(f"**{text.literal(whom)}**")
    prevalence = share(model.recalibration.prevalence)
    label = METHODS[model.method].label
    with st.container(horizontal=True, vertical_alignment="center"):
        said = f"{origin}: {label}, for a prevalence of {prevalence}.{note}"
        st.caption(text.literal(said), width="content")
        st.popover("How good is it?", type="tertiary").markdown(
            text.literal(
                f"{label} for “{event}”, fitted on “{training.name}” ({training.rows:,} rows, "
                f"{training.events:,} events, seed {model.settings.seed}). "
                f"{model.threshold.rationale} On {rows}, it had {model.threshold.rates_in_words}."
            )
        )
