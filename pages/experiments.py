"""Do the papers' results hold, and on my data?"""

import streamlit as st

from pages.parts.experiments.reproduction import show_reproduction
from pages.parts.experiments.stress_test import show_stress_test
from pages.shell import view

VIEWS = {"Stress-test this table": show_stress_test, "Reproduce the papers": show_reproduction}

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Experiments", anchor=False)
    shown = view.one(
        st.segmented_control,
        "Experiment",
        "experiments",
        list(VIEWS),
        required=True,
        label_visibility="collapsed",
    )
VIEWS[shown]()
