"""What surrounds every page: the theme, the sidebar, the current audit, and errors shown plainly."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from audit_app import address, navigation, reviewer, ui, workspaces
from audit_app.components import panels
from core import Audit, AuditError
from core.views import GroupView, OverviewView

ASSETS = Path(__file__).with_name("assets")
SIDEBAR_PIXELS = 208


def show_page() -> None:
    icon = str(ASSETS / "icon.svg")
    st.set_page_config(page_icon=icon, layout="wide", initial_sidebar_state=SIDEBAR_PIXELS)
    st.logo(icon)
    st.html(ASSETS / "shell.css")
    pages = [*map(navigation.page, navigation.PAGES), st.Page(_home, title="Home", default=True)]
    page = st.navigation(pages, position="hidden")
    address.note_page(page.url_path)
    workspaces.put_in_address()
    audit = None
    with suppress(AuditError):  # The page that needs the audit says what is wrong with it.
        audit = workspaces.current()
    st.set_page_config(page_title=f"{page.title} · {audit.name if audit else 'Ordinal Audit'}")
    with st.sidebar:
        _sidebar(audit, page.url_path.replace("-", "_"))
    try:
        page.run()
    except AuditError as error:
        ui.show_error(error)


def pages_that_apply(audit: Audit | None) -> set[str]:
    if audit is None:
        return {"start", "lab"}
    with suppress(AuditError):  # A damaged round leaves the way to the next.
        if audit.rounds():
            snapshot = audit.snapshot(wait=False)
            has_content = {
                "duplicates": OverviewView(snapshot).has_copies(),
                "suggestions": snapshot.overview.bulk or snapshot.advice.step == "suggest",
                "compare": GroupView.columns(snapshot),
                "raters": snapshot.votes is not None or len(snapshot.opinions),
                "set_aside": snapshot.overview.set_aside,
            }
            return {name for name in navigation.PAGES if has_content.get(name, True)}
    return {"start", "rounds", "settings", "lab"}


def _sidebar(audit: Audit | None, current_page: str) -> None:
    shown = pages_that_apply(audit) | {current_page}
    with st.container(gap="xsmall", key="menu"):
        for section, names in navigation.SECTIONS.items():
            if shown & set(names):
                with st.container(gap="xsmall", key=f"menu_{section}"):
                    for name in filter(shown.__contains__, names):
                        navigation.link(name, stretch=True)
    if audit:
        with st.container(gap="xsmall", key="audit_name"):
            reviewer.name_field()
            st.caption(f":material/folder: {ui.plain(audit.name)}")
            panels.unsaved(audit)


def _home() -> None:
    first = "overview" if workspaces.named_at_launch() else "start"
    if not address.through_history():  # Leaving at once would trap Back.
        navigation.go(first)
    navigation.link(first)
