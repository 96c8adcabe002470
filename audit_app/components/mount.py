"""Putting a component on a page."""

from functools import cache

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from audit_app.components.bundle import FOLDER, script, styles


@cache
def component(name: str, isolated: bool = True) -> ComponentRenderer:
    """The component in this folder's `name`.js and `name`.css. Call it with `data=` and `key=` to mount it.

    An isolated one lives in a shadow root, out of reach of the page's styles.
    """
    js, css = script(FOLDER / f"{name}.js"), styles(FOLDER / f"{name}.css")
    return st.components.v2.component(name, js=js, css=css, isolate_styles=isolated)
