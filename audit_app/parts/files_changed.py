"""When the user's files have changed under the audit: moved files, and labels edited after a decision."""

import math
from typing import Any

import streamlit as st

from audit_app import navigation, reviewer, ui
from audit_app.parts.file_picker import path_field
from audit_app.parts.listing import Action, Line, Picture, listing, page_of, pager
from audit_app.parts.words import counted
from core import Audit, Decision, Snapshot
from core.review import FROM_A_PAGE

CONFLICTS_A_PAGE = 4


def file_problems(audit: Audit) -> None:
    problems = audit.problems()
    if not problems:
        return
    st.warning("  \n".join(ui.plain(each.cause) for each in problems), icon=":material/link_off:")
    moved = [each.remedy == "relink" or each.option == "images" for each in problems]
    if not all(moved):
        navigation.link("settings", "Settle it in Settings")
    if not any(moved):
        return
    with st.expander("Say where the files are now"):
        labels = path_field("Label file", "moved_labels", files=True, folders=True, placeholder="Unchanged")
        images = path_field("Images folder", "moved_images", folders=True, placeholder="Unchanged")
        if st.button("Use these", disabled=not (labels or images)):
            audit.relink(labels, images)
            st.rerun()


def conflicts(audit: Audit, snapshot: Snapshot) -> None:
    clashing = snapshot.rows[snapshot.rows["conflict"]].sort_values("entry")
    if clashing.empty:
        return
    st.warning(
        f"**{counted(len(clashing), 'conflict')}.** The label file changed after these images were decided. "
        "The file's label holds until you choose.",
        icon=":material/call_split:",
    )
    on_page = clashing.iloc[page_of(len(clashing), CONFLICTS_A_PAGE, "conflict_page")]
    lines = [_conflict_line(audit, row) for row in on_page.to_dict("records")]
    match listing(lines, "conflicts"):
        case [audit_id, action, label]:
            audit.decide(Decision(audit_id, action, label or None), who=reviewer.name(), session=FROM_A_PAGE)
            st.rerun()
    pager(len(clashing), CONFLICTS_A_PAGE, "conflict_page")


def _conflict_line(audit: Audit, row: dict[Any, Any]) -> Line:
    audit_id, label = row["audit_id"], row["decided"]
    mine = Action(f"Use my {label}", [audit_id, "set", label])
    if not label:
        mine = Action(f"Still {row['action']}", [audit_id, row["action"], ""])
    theirs = Action(f"Use the file's {row['given']}", [audit_id, "reject", ""])
    return Line(
        title=f"The file said {row['decided_on']}, and now says {row['given'] or 'nothing'}",
        detail=row["path"] or f"Image {audit_id}",
        pictures=[Picture.of(audit, audit_id)],
        actions=[mine] if math.isnan(row["value"]) else [mine, theirs],
    )
