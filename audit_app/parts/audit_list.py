"""The user's audits: opening, renaming, and removing one from the list."""

from pathlib import Path

import streamlit as st

from audit_app import ui, workspaces
from audit_app.parts.file_picker import path_field
from audit_app.parts.listing import Action, Line, listing, page_of, pager
from audit_app.parts.words import ago
from core import Audit, AuditError

AUDITS_A_PAGE = 6


def audit_list() -> Audit | None:
    """Returns the audit that the user has just asked to open."""
    lines = [
        Line(
            each.name,
            str(each.folder),
            ago(each.opened),
            actions=[
                Action(verb, [verb, str(each.folder), each.name]) for verb in ("Open", "Rename", "Remove")
            ],
        )
        for each in Audit.recent()
    ]
    if lines:
        st.subheader("Your audits")
        match listing(lines[page_of(len(lines), AUDITS_A_PAGE, "audits_page")], "recent"):
            case ["Open", folder, _]:
                return Audit.open(folder)
            case ["Rename", folder, _]:
                st.dialog("Rename")(name_form)(workspaces.opened(Path(folder)))
            case ["Remove", folder, name]:
                _confirm_removal(Path(folder), name)
        pager(len(lines), AUDITS_A_PAGE, "audits_page")
    with st.expander("Open an audit from its workspace folder", icon=":material/folder:"):
        other = path_field("Workspace folder", "other_workspace", folders=True)
        if st.button("Open the workspace", disabled=other is None) and other:
            return Audit.open(other)
    return None


def name_form(audit: Audit) -> None:
    with st.form(f"name/{audit.uid}", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            name = st.text_input("Name", audit.name, max_chars=120).strip()
            if not st.form_submit_button("Rename"):
                return
        try:
            if any(each.name == name and each.folder != audit.folder for each in Audit.recent()):
                raise AuditError(f"Another audit is called {name} already.")
            audit.rename(name)
            st.rerun()
        except AuditError as error:  # The shell's own handler does not reach into a dialog.
            ui.show_error(error)


@st.dialog("Remove from the list?")
def _confirm_removal(folder: Path, name: str) -> None:
    st.markdown(f"Nothing is deleted. To get **{ui.plain(name)}** back, open its workspace folder:")
    st.code(str(folder), language=None, wrap_lines=True)
    with st.container(horizontal=True, horizontal_alignment="right"):
        if st.button("Cancel"):
            st.rerun()
        if st.button("Remove it", type="primary"):
            workspaces.remove_from_list(folder)
            st.rerun()
