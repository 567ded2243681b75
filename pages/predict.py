"""What about this patient, or this new file?"""

import streamlit as st

from imbforest_core.report import wording
from pages.parts.predict import model_choice
from pages.parts.predict.patient_form import ONE_PATIENT, VIEW
from pages.parts.predict.patient_result import show_patient
from pages.parts.predict.scored_file import show_file
from pages.shell import state, view
from pages.shell.event_choice import ask_for_event

VIEWS = (ONE_PATIENT, "A file")

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Predict", anchor=False, width="content")
    st.caption(wording.NOT_A_DEVICE, width="stretch")
    shown = view.one(
        st.segmented_control,
        "Predict for",
        VIEW,
        VIEWS,
        required=True,
        label_visibility="collapsed",
    )
    model_choice.show_opener()
with st.container():
    if state.OPENED_MODEL not in st.session_state:
        ask_for_event()
top = st.container()
with st.container():
    in_use = model_choice.current_model()
    if in_use is not None:
        model_choice.show_description(in_use)
if in_use is not None and shown == VIEWS[0]:
    show_patient(in_use, top)
elif in_use is not None:
    show_file(in_use, top)
