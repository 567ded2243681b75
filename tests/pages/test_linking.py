from streamlit.testing.v1 import AppTest


def page():
    import streamlit as st

    from pages.shell.linking import linked

    choices = st.session_state.setdefault("choices", [])
    st.number_input("q", **linked("q", st.session_state.get("kept", 0.1), choices.append))


def test_an_old_value_that_the_browser_sends_again_is_not_a_choice():
    app = AppTest.from_function(page).run()
    as_the_browser_has_it = app.number_input[0].root.get_widget_states()
    app.session_state["kept"] = 0.3
    app.run()
    app._run(as_the_browser_has_it)  # A progress bar ticks before the new page has arrived.
    assert (app.number_input[0].value, app.session_state["choices"]) == (0.3, [])
    app.number_input[0].set_value(0.1).run()
    assert app.session_state["choices"] == [0.1]
