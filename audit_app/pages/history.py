"""History: who decided what and when, with undo from any point."""

from typing import Any

import streamlit as st

from audit_app import reviewer, ui
from audit_app.parts.listing import Action, Line, Picture, listing, page_of, pager
from audit_app.parts.words import clock, counted
from core import Audit, AuditError

LINES_A_PAGE = 25
WORDING = {
    "accept": "Accepted: {given} → {label}",
    "set": "Set the label: {given} → {label}",
    "reject": "Kept the given label, {given}",
    "exclude": "Excluded",
    "unsure": "Marked unsure",
    "rate": "Rated blind: {label} (given {given})",
}


def history_line(audit: Audit, line: dict[Any, Any]) -> Line:
    many = line["bulk"] and line["count"] > 1
    this = {"batch": line["batch"]} if many else {"entry": line["entry"]}
    as_given = line["action"] in ("accept", "set") and line["label"] == line["given"]
    actions = [
        Action("Undo", this, "Take back only this"),
        Action("Undo from here", {"back_to": line["entry"] - 1}, "Take back this and everything after it"),
    ]
    if line["with_others"]:
        hint = "Take back all that was saved with this, such as a file of answers"
        actions.insert(0, Action("Undo the batch", {"whole_batch": line["batch"]}, hint))
    return Line(
        title=f"{counted(line['count'], 'image')} decided at once"
        if many
        else WORDING["reject" if as_given else line["action"]].format_map(line),
        detail="In bulk, so not verified" if line["bulk"] else line["path"] or f"Image {line['audit_id']}",
        aside=f"{line['who']}\n{clock(line['when'])}",
        pictures=[Picture.of(audit, line["audit_id"])],
        actions=[] if line["undone"] else actions,
        status=f"Undone by {line['undone_by']}" if line["undone"] else "",
        faded=line["undone"],
    )


def confirm_undo(audit: Audit, batch: int | None = None, back_to: int | None = None) -> None:
    which = "entry > @back_to" if batch is None else "batch == @batch"
    later = audit.history(limit=None).query(f"{which} and not undone")
    people = ", ".join(map(ui.plain, later["who"].unique()))
    st.markdown(
        f"This takes back **{counted(later['count'].sum(), 'decision')}** by {people}. Each image returns to "
        "how it stood before. The history keeps them, marked as undone, but they can't be redone in one step."
    )
    with st.container(horizontal=True, horizontal_alignment="right"):
        if st.button("Cancel"):
            st.rerun()
        if st.button("Undo them", type="primary"):
            try:
                audit.undo(batch=batch, back_to=back_to, who=reviewer.name())
                st.rerun()
            except AuditError as error:  # The shell's own handler does not reach into a dialog.
                ui.show_error(error)


ui.header("History", "Every decision, newest first. Undo one, or go back to any point.")
audit = ui.require_audit()
# A few pages past the one shown are enough for the pager, however long the log is.
history = audit.history(limit=LINES_A_PAGE * (st.session_state.get("history_page", 1) + 4))
if history.empty:
    hint = "Each decision is saved at once and listed here, with who made it."
    ui.empty_state("No decisions yet", hint, "history", "review", "Start reviewing")

history = history.assign(with_others=history["batch"].duplicated(keep=False))
on_page = history.iloc[page_of(len(history), LINES_A_PAGE, "history_page")]
match listing([history_line(audit, line) for line in on_page.to_dict("records")], "history"):
    case {"entry": entry}:
        audit.undo(entries=[entry], who=reviewer.name())
        st.rerun()
    case {"batch": batch}:
        audit.undo(batch=batch, who=reviewer.name())
        st.rerun()
    case {"whole_batch": batch}:
        st.dialog("Undo the batch?")(confirm_undo)(audit, batch=batch)
    case {"back_to": revision}:
        st.dialog("Undo from here?")(confirm_undo)(audit, back_to=revision)
pager(len(history), LINES_A_PAGE, "history_page")
