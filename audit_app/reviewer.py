"""Who is at this tab. The browser keeps her name, and the components send it with each decision."""

from urllib.parse import unquote_plus

import streamlit as st

from audit_app.components.mount import component
from core.review import reviewer_name

COOKIE = "ordinal-audit-reviewer"
_KEY = "name_field"


def name() -> str:
    return reviewer_name(_as_given())


def name_field() -> None:
    data = {"name": _as_given(), "usual": reviewer_name(None)}
    component("name_field")(data=data, key=_KEY, on_name_change=lambda: None)


def _as_given() -> str:
    """The cookie is as it was when the tab connected."""
    told = st.session_state.get(_KEY, {}).get("name")
    return unquote_plus(str(st.context.cookies.get(COOKIE, ""))) if told is None else told
