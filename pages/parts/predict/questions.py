"""The question of a column's units, and the controls that undo what was done with scored rows."""

from collections.abc import Callable

import streamlit as st

from imbforest_core.data.matching import Overrules
from imbforest_core.data.scales import FACTOR, RIGHT, UNKNOWN, read_units_answer
from imbforest_core.deploy.scoring import ScoredFile, overruled_means
from imbforest_core.errors import QuestionError, SettingError
from imbforest_core.text import quoted
from pages.shell import text
from pages.shell.linking import linked

MOST_BOXES = 10


def show_question(
    question: QuestionError, overrules: Overrules, on_change: Callable[[Overrules], None], key: str
) -> None:
    answer = question.answers[0]
    if answer.option == "units":
        show_units_question(question, lambda said: on_change(overrules.with_units(said)), key)
        return
    with st.container(border=True):
        st.markdown(text.literal(question.question))
        label, changed = answer.meaning.capitalize(), overrules.switched(answer.value, True)
        st.button(label, f"{key}_{answer.value}_answer", on_click=on_change, args=(changed,))


def show_units_question(
    question: QuestionError, on_answer: Callable[[str], None], key: str
) -> None:
    """`on_answer` gets an answer such as `creatinine=right`. `key` sets the widgets apart."""
    column = question.answers[0].value.removesuffix(f"={FACTOR}")
    field, refusal = f"{key}_factor_{column}", f"{key}_factor_refused"

    def take_factor() -> None:
        answer = f"{column}={st.session_state[field]}"
        try:
            read_units_answer(answer)
        except SettingError:
            st.session_state[refusal] = True
        else:
            on_answer(answer)

    with st.container(border=True):
        st.markdown(text.literal(question.question))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            with (
                st.form(f"{key}_units", border=False, width="content"),
                st.container(horizontal=True, vertical_alignment="bottom", width="content"),
            ):
                hint = "such as 100 or 1/88.4"
                st.text_input("Multiply it by", placeholder=hint, key=field, width=190)
                st.form_submit_button("Convert", on_click=take_factor, key=f"{key}_convert")
            for label, word in (("Treat as unknown", UNKNOWN), ("These are right", RIGHT)):
                st.button(label, f"{key}_{word}", on_click=on_answer, args=(f"{column}={word}",))
        if st.session_state.pop(refusal, False):
            st.markdown(":small[:red[Type a factor above 0, such as 100 or 1/88.4.]]")


def show_undoing(
    scored: ScoredFile,
    overrules: Overrules,
    on_change: Callable[[Overrules], None],
    key: str,
    is_file: bool = True,
) -> None:
    """A box for each thing that was done and can be undone, ticked once it has been."""

    def box(what: str) -> None:
        is_on, words = what in overrules.overruled, overruled_means(what)
        link = linked(f"{key}_{what}", is_on, lambda on: on_change(overrules.switched(what, on)))
        st.checkbox(text.literal(words[0].upper() + words[1:]), is_on, **link)

    offered = sorted({*(answer.value for answer in scored.undoable()), *overrules.overruled})
    with st.container(horizontal=True, vertical_alignment="center"):
        for what in (x for x in offered[-MOST_BOXES:] if is_file or x.startswith("codes")):
            box(what)
        for answer in overrules.units:
            column, _, said = answer.rpartition("=")
            words = {UNKNOWN: "as unknown", RIGHT: "as right"}.get(said, f"times {said}")
            st.button(
                text.literal(f"Undo taking {quoted(column)} {words}"),
                f"{key}_undo_{column}",
                on_click=on_change,
                args=(overrules.without_units(column),),
                type="tertiary",
                icon=":material/undo:",
            )
