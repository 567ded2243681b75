"""Why does q* work? Seven lessons on simulated data, which never touch the visitor's own."""

import streamlit as st

from pages.parts.lessons import widgets
from pages.shell import assets, charts, text
from pages.shell.sections import section

FULL_SCREEN = (
    "<details class=full-screen><summary><b>Full screen</b><b>Close</b></summary></details>"
)
"""For a phone. Streamlit's own would squeeze the picture to its width; page.css turns it."""

place = widgets.current_place()
lesson, scene = place.lesson, place.scene

assets.add_styles("parts/lessons")
with st.container(gap="xsmall", key="lesson"):
    widgets.choose_lesson(place)
    with st.container(
        horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"
    ):
        with st.container(gap=None, width="content"):
            st.title(lesson.title, anchor=False)
            st.markdown(lesson.question)
        widgets.choose_scene(place)
    widgets.show_controls(place)
    with st.container(gap=None, key="lesson_slide"):
        with st.container(gap=None, key="lesson_takeaway"):
            with st.spinner("Growing the forests"):
                slide = scene.slide(**place.values)
            text.answer(slide.takeaway)
        name, alt = f"lesson_{lesson.key}_{scene.key}", f"{lesson.title}: {scene.title}"
        st.html(FULL_SCREEN)
        charts.show_chart(slide.figure, slide.table, name, for_projector=True, alt=alt)
    st.caption(slide.source)
if words := section("What do the words mean?"):
    words.markdown(text.defined(*lesson.terms))
# Each is filled only when open, since formulas and code need large scripts in the browser.
mathematics = st.expander("The mathematics", icon=":material/function:", on_change="rerun")
if mathematics.open:
    mathematics.markdown(lesson.mathematics)
link = st.expander("Link to this picture", icon=":material/link:", on_change="rerun")
if link.open:
    with link:
        widgets.show_link(place)
