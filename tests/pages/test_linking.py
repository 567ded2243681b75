from streamlit.testing.v1 import AppTest


def page():
    import streamlit as st

    from pages.shell.linking import linked, mark_sent

    choices = st.session_state.setdefault("choices", [])
    if not st.session_state.get("is_away"):
        st.number_input("q", **linked("q", st.session_state.get("kept", 0.1), choices.append))
    if st.session_state.pop("is_cut_short", False):
        st.rerun()
    mark_sent()


def test_an_old_value_that_the_browser_sends_again_is_not_a_choice():
    app = AppTest.from_function(page).run()
    as_the_browser_has_it = app.number_input[0].root.get_widget_states()
    app.session_state["kept"] = 0.3
    app.run()
    app._run(as_the_browser_has_it)  # A progress bar ticks before the new page has arrived.
    assert (app.number_input[0].value, app.session_state["choices"]) == (0.3, [])
    app.number_input[0].set_value(0.1).run()
    assert app.session_state["choices"] == [0.1]


def test_nor_is_the_value_of_a_widget_that_made_way_for_a_progress_bar():
    app = AppTest.from_function(page).run()
    as_the_browser_has_it = app.number_input[0].root.get_widget_states()
    app.session_state["is_away"] = True
    app.run()
    app._run(as_the_browser_has_it)
    assert app.session_state["choices"] == []


def test_a_value_is_sent_until_a_run_has_ended_and_not_after():
    app = AppTest.from_function(page)
    app.session_state["is_cut_short"] = True
    assert app.run().number_input[0].proto.set_value
    assert not app.run().number_input[0].proto.set_value
