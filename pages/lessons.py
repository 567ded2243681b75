"""Why does q* work? Seven lessons on simulated data, which never touch the visitor's own."""

import streamlit as st

from pages.shell import charts, text
from pages.shell.lessons import widgets

place = widgets.current_place()
lesson, scene = place.lesson, place.scene

# Two lines are kept for the takeaway, so that the picture stays still as the words change.
st.html("""<style>
.st-key-lesson h1 { padding: 0.2rem 0 0.9rem; }
.st-key-lesson_takeaway { min-height: 3.2rem; }
.st-key-lesson_takeaway h5 { padding: 0 0 1rem; }
</style>""")
with st.container(gap="xsmall", key="lesson"):
    widgets.choose_lesson(place)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.title(lesson.title, anchor=False)
            st.markdown(lesson.question)
        widgets.choose_scene(place)
    widgets.show_controls(place)
    with st.container(gap=None):
        with st.container(gap=None, key="lesson_takeaway"):
            with st.spinner("Growing the forests"):
                slide = scene.slide(**place.values)
            text.answer(slide.takeaway)
        name = f"lesson_{lesson.key}_{scene.key}"
        charts.show_chart(slide.figure, slide.table, name, alt=f"{lesson.title}: {scene.title}")
    st.caption(slide.source)
with st.expander("The mathematics", icon=":material/function:"):
    st.markdown(lesson.mathematics)
with st.expander("Link to this picture", icon=":material/link:"):
    widgets.show_link(place)
