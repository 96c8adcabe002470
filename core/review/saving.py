"""Writing a browser's outbox to the workspace. Any operation may arrive twice."""

import sqlite3

from core.audit import Audit
from core.errors import AuditError
from core.review.tiles import Json
from core.workspace.records import Decision


def save(audit: Audit, operations: list[Json]) -> Json:
    """Apply decisions and undos in order.

    `done` lists those that need not be sent again: the saved, and the `refused`, which can never be saved.
    A `problem` such as a full disk stops the rest, which the browser keeps and sends again.
    """
    reply: Json = {"done": [], "refused": [], "overwritten": [], "problem": ""}
    for operation in operations:
        try:
            reply["overwritten"] += _apply(audit, operation)
        except AuditError as error:
            if isinstance(error.__cause__, sqlite3.Error | OSError):
                return reply | {"problem": str(error)}
            reply["refused"].append({"id": operation["id"], "message": str(error)})
        reply["done"].append(operation["id"])
    return reply


def _apply(audit: Audit, operation: Json) -> list[Json]:
    """Returns the decisions made elsewhere that this one replaced unseen."""
    who = operation.get("who")
    if operation["action"] == "undo":
        if "target" in operation:
            audit.undo(client_ids=[operation["target"]], who=who)
        else:
            audit.undo(entries=[operation["entry"]], who=who)
        return []
    decision = Decision(
        operation["auditId"],
        operation["action"],
        value=operation.get("value"),
        shown=operation.get("shown"),
        client_id=operation["id"],
        given=operation.get("given"),
        seen_revision=operation.get("seenRevision"),
        confirmed=operation.get("confirmed", False),
        second_opinion=operation.get("secondOpinion", False),
    )
    return [
        {
            "id": operation["id"],
            "auditId": theirs.audit_id,
            "name": audit.dataset().rows["path"].iloc[theirs.audit_id] or f"row {theirs.audit_id}",
            "who": theirs.who,
            "decision": {"action": theirs.action, "text": theirs.label},
        }
        for theirs in audit.decide(decision, who=who, session=operation["session"]).overwritten
    ]
