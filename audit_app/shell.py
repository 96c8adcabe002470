"""What surrounds every page: the theme, the navigation, the current workspace, and errors shown plainly."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from audit_app import navigation, ui, workspaces
from audit_app.components import panels
from core.errors import AuditError

ASSETS = Path(__file__).with_name("assets")
SIDEBAR_PIXELS = 208


def show_page() -> None:
    icon = str(ASSETS / "icon.svg")
    st.set_page_config(page_icon=icon, layout="wide", initial_sidebar_state=SIDEBAR_PIXELS)
    st.logo(icon)
    st.html(ASSETS / "shell.css")
    sections = {title: list(map(navigation.page, names)) for title, names in navigation.SECTIONS.items()}
    sections[""].append(st.Page(_home, default=True, visibility="hidden"))
    page = st.navigation(sections, expanded=True)
    st.set_page_config(page_title=f"{page.title} · Ordinal Audit")
    workspaces.follow_link()
    _name_workspace()
    try:
        page.run()
    except AuditError as error:
        ui.show_error(error)


def _home() -> None:
    navigation.go("overview" if workspaces.named_at_launch() else "start")


def _name_workspace() -> None:
    with suppress(AuditError):  # The page that needs the workspace says what is wrong with it.
        if audit := workspaces.current():
            with st.sidebar.container(gap=None):
                st.caption(f":material/folder: {ui.plain(audit.name)}", wrap=False)
                panels.unsaved(audit)
