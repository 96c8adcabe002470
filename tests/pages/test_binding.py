"""A bound widget, without a browser. Quick clicks are tested in tests/browser/test_quick_clicks.py."""

from streamlit.testing.v1 import AppTest


def page():
    import streamlit as st

    from audit_app.parts.binding import bound

    edits = st.session_state.setdefault("edits", ["first"])
    st.markdown(edits[-1])
    # Without its callback, as when the next message ends a run before that is called.
    st.text_input("Name", edits[-1], key=bound("name", edits[-1], edits.append)["key"])


def test_an_edit_whose_callback_was_cut_off_is_taken_once_and_the_whole_page_shows_it():
    app = AppTest.from_function(page, default_timeout=60).run()
    key = app.text_input[0].key
    app.text_input[0].set_value("second").run()
    assert (app.markdown[0].value, app.text_input[0].key) == ("second", key)
    assert app.run().session_state["edits"] == ["first", "second"]
