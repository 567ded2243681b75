"""Saying that a threshold was tuned on another model, wherever that threshold is used."""

from dataclasses import fields

import streamlit as st

from imbforest_core.formatting import as_set
from pages.shell import state, text

_SETTING_NAMES = {"seed": "the seed", "trees": "the number of trees", "": "the folds"}


def show_stale() -> bool:
    """The warning and the ways on, if the threshold is stale. Gives whether it is."""
    visit = state.visit()
    if (stale := visit.stale) is None:
        return False
    tuned, rule = stale.analysis.rule, visit.analysis.rule
    is_kept = rule.kind == "q"
    now = "It is still in force" if is_kept else "The method's starting rule is back in force"
    text.show_warning(
        f"The tuned threshold is stale: q = {as_set(stale.q)}, from {tuned.describe()}, was chosen "
        f"before {_what_changed(stale)} changed. {now}, and all figures are the new model's."
    )
    with st.container(horizontal=True):
        if tuned.kind != "q" or not is_kept:
            label = "Tune it again" if tuned.kind != "q" else f"Go back to {as_set(stale.q)}"
            st.button(
                label, key="stale_retune", type="primary", on_click=state.set_rule, args=(tuned,)
            )
        st.button(
            f"Keep q = {as_set(visit.q or 0)}",
            key="stale_keep",
            on_click=state.set_rule,
            args=(rule,),
        )
    return True


def _what_changed(stale: state.Tuning) -> str:
    then, now = stale.analysis, state.current_analysis()
    if then.model_key(state.current_dataset()) != stale.model_key:
        return "the predictors or rows"
    old, new = then.method_settings, now.method_settings
    changed = [f.name for f in fields(new) if getattr(new, f.name) != getattr(old, f.name)]
    return _SETTING_NAMES.get(" ".join(changed), "the model's settings")
