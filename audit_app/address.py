"""The tab's address, which names the audit and holds the page's state for Back, a reload and links."""

from collections.abc import Collection, Mapping

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

WORKSPACE = "workspace"


def note_page(name: str) -> None:
    """The shell calls this before each run of a page."""
    st.session_state["arrived"] = st.session_state.get("page") != name or through_history()
    st.session_state.update(page=name, page_state={})


def arrived() -> bool:
    """Whether a link, a reload or Back led to this run, so that the page takes its state from the address.

    On any other run the address follows the page. It can't lead there: after two quick clicks, the second
    comes with the address from before the first.
    """
    return st.session_state.get("arrived", True)


def through_history() -> bool:
    """Whether Back or Forward led to this run."""
    context = get_script_run_ctx()
    return context is not None and context.is_history_navigation


def of_this_audit() -> dict[str, str]:
    """What a link to another page keeps."""
    return {WORKSPACE: st.query_params[WORKSPACE]} if WORKSPACE in st.query_params else {}


def show(state: Mapping[str, str]) -> None:
    """Put the page's state in the address. Each change is one step for Back."""
    wanted = of_this_audit() | dict(state)
    # A click that undoes the one before may come with the right address, which the tab has since left.
    moved_on = not arrived() and st.session_state.get("last_address") != wanted
    if moved_on or st.query_params.to_dict() != wanted:
        st.query_params.from_dict(wanted)
    st.session_state.update(page_state=dict(state), last_address=wanted)


def page_state() -> dict[str, str]:
    return st.session_state.get("page_state", {})


def keep_choice(key: str, choices: Collection[str], default: str | None) -> None:
    """Keep a widget's choice in the address, as the page's state. Call before the widget is drawn."""
    chosen = st.query_params.get(key) if arrived() else st.session_state.get(key)
    chosen = chosen if chosen in choices else default
    setting = key not in st.session_state or st.session_state[key] != chosen
    # A value that the last run set may reach the browser after a click, and would hide that click.
    if st.session_state.pop(f"just_set/{key}", False) or setting:
        st.session_state[key] = chosen
    st.session_state[f"just_set/{key}"] = setting
    show({} if chosen is None or chosen == default else {key: chosen})
