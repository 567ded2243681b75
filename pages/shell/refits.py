"""The refits on a page. They are worked out last, and only saving waits for them."""

import streamlit as st

from imbforest_core.study.refitting import why_no_refits
from imbforest_core.study.study import Study
from pages.shell import results, state


def are_ready() -> bool:
    """Until they are, this shows their progress, the way to ask for them, or why there are none."""
    study = state.current_study()
    if reason := why_no_refits(study.dataset, study.analysis):
        st.caption(reason)
        return False
    if not study.has_refits:
        st.button("Refit on resamples", on_click=lambda: state.edit(refits="yes"))
        return False
    if results.get(Study.resampled) is None:
        return False
    if not study.resampled:
        st.caption("There are no refits, since most resamples could not be fitted.")
    return bool(results.get(Study.refits, shared=False))


def study_so_far() -> Study:
    """The current study, without the refits while they are unfinished."""
    study = state.current_study()
    pending = Study.resampled.of(study)
    return study if study.store.find(pending.name, pending.key) else study.but(refits="no")
