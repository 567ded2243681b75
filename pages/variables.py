"""Which columns matter for finding the event, and how does the risk move with them?"""

import streamlit as st

from imbforest_core.models.methods import METHODS
from pages.parts.variables import importance, model_tabs
from pages.parts.variables.refit import offer_refit
from pages.shell import state
from pages.shell.event_choice import ask_for_event
from pages.shell.sections import section

st.title("Variables", anchor=False)
lead = st.container()
ask_for_event()
method = state.current_analysis().method
with st.container():
    ranking, done = importance.current_ranking()
if ranking is not None:
    with lead:
        importance.show_answer(ranking, method)

names = ["Importance", "Risk by column", *["Odds ratios"] * METHODS[method].has_odds_ratios]
ranked, effects, *odds = st.tabs(names, key=f"variables_tab_{len(names)}", on_change="rerun")
if ranked.open:
    with ranked:
        if ranking is not None:
            importance.show_ranking(ranking, method)
            can_refit = done and METHODS[method].importance
            if can_refit and (place := section("Would fewer columns do?")):
                with place:
                    offer_refit(ranking)
        importance.explain(method)
elif effects.open:
    with effects:
        model_tabs.show_effects(ranking)
else:
    with odds[0]:
        model_tabs.show_odds_ratios()
