"""Handing the model to a colleague as a calculator, once the user knows what it gives away."""

from functools import partial

import streamlit as st

from imbforest_core.calculator import disclosure
from imbforest_core.calculator.page import calculator_bytes
from imbforest_core.deploy.model import SavedModel
from imbforest_core.models.methods import METHODS
from imbforest_core.report.document.forms import HTML, MEDIA_TYPES
from pages.shell import address, state, text
from pages.shell.linking import linked

_WHOM, _ALLOWED = "calculator_whom", "calculator_allowed"
"""Each holds a key and a value: the words are for one table, and the leave for one model."""
address.keep_on_reload(_WHOM)


def offer_calculator(model: SavedModel) -> None:
    study = state.current_study()
    # A change of method closes it, so that the new model's figures are seen before it is sent.
    key = f"calculator_{model.method}"
    with st.popover("Make a calculator", icon=":material/calculate:", key=key):
        st.markdown(
            "One web page that gives a patient's risk. A colleague needs only a browser.", width=440
        )
        whom = _kept(_WHOM, study.dataset.key) or ""
        st.text_input(
            "Whom it is for (optional)",
            whom,
            max_chars=300,
            placeholder="Such as: Adults admitted with pneumonia",
            width=440,
            **linked("whatif_calculator_whom", whom, partial(_keep, _WHOM, study.dataset.key)),
        )
        is_allowed = _is_allowed(model, (study.dataset.key, study.model_key))
        st.download_button(
            "Save the calculator",
            (lambda: calculator_bytes(model, str(whom), study.test)) if is_allowed else b"",
            f"{text.file_stem(study.dataset.name)}-calculator{HTML}",
            MEDIA_TYPES[HTML],
            "keep_calculator",
            on_click="ignore",
            type="primary",
            icon=":material/download:",
            disabled=not is_allowed,
        )


def _is_allowed(model: SavedModel, key: object) -> bool:
    if not (said := disclosure.disclosures(model)):
        st.caption(text.literal(" ".join(disclosure.what_it_holds(model))), width=440)
        return True
    st.markdown(f":material/visibility: **{text.literal(' '.join(said))}**", width=440)
    if safer := disclosure.safer_methods(model):
        st.caption("A smaller model usually gives less away.")
        with st.container(horizontal=True):
            for method in safer:
                label = f"Use {METHODS[method].label.lower()}"
                st.button(label, on_click=state.set_method, args=(method,))
    is_allowed = bool(_kept(_ALLOWED, key))
    st.checkbox(
        "The file may hold this. I will share it as I would the data.",
        is_allowed,
        wrap=True,
        **linked("whatif_calculator_allowed", is_allowed, partial(_keep, _ALLOWED, key)),
    )
    return is_allowed


def _keep(name: str, key: object, value: object) -> None:
    st.session_state[name] = key, value


def _kept(name: str, key: object) -> object:
    kept_for, value = st.session_state.get(name, (None, None))
    return value if kept_for == key else None
