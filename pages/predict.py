"""What about this patient, or this new file?"""

import streamlit as st

from imbforest_core.report import wording
from pages.shell import predict_model, state
from pages.shell.event_choice import ask_for_event
from pages.shell.predict_file import show_file
from pages.shell.predict_patient import show_patient

VIEWS = ("One patient", "A file")

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Predict", anchor=False, width="content")
    st.caption(wording.NOT_A_DEVICE, width="stretch")
    view = st.segmented_control(
        "Predict for",
        VIEWS,
        default=VIEWS[0],
        required=True,
        label_visibility="collapsed",
        key="predict_view",
        persist_state="session",
    )
    predict_model.show_opener()
with st.container():
    if state.OPENED_MODEL not in st.session_state:
        ask_for_event()
top = st.container()
with st.container():
    in_use = predict_model.current_model()
    if in_use is not None:
        predict_model.show_description(in_use)
if in_use is not None and view == VIEWS[0]:
    show_patient(in_use.model, top)
elif in_use is not None:
    show_file(in_use, top)
