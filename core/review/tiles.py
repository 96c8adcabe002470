"""Images as plain values for a browser: what the gallery shows of each, and a card starts from."""

from typing import Any

from numpy.typing import ArrayLike

from core.workspace.snapshot import Snapshot

Json = dict[str, Any]


def tiles(snapshot: Snapshot, audit_ids: ArrayLike) -> list[Json]:
    """`suggested` and `pWrong` are None for an image that was set aside, `decision` for an undecided one."""
    rows = snapshot.rows.take(audit_ids)  # type: ignore[arg-type]
    scale = snapshot.scale
    columns = rows.assign(suggested_text=scale.format_all(rows["suggested"].to_numpy())).to_dict("records")
    return [_tile(snapshot, row) for row in columns]


def _tile(snapshot: Snapshot, row: dict[Any, Any]) -> Json:
    scale = snapshot.scale
    audited = bool(row["suggested_text"])
    changes = audited and row["suggested"] != row["value"]
    # A consensus of votes has many digits; any other label is shown as her file spells it.
    given = scale.show(row["value"]) if audited and snapshot.votes is not None else row["given"]
    decided = row["action"] and not row["conflict"]
    return {
        "id": row["audit_id"],
        "name": row["path"] or f"Row {row['audit_id']}",
        "hasImage": bool(row["path"]) and snapshot.source.images is not None,
        "given": {"value": row["value"] if audited else None, "text": given},
        "suggested": {
            "value": row["suggested"],
            "text": row["suggested_text"] if changes else given,
            "exact": row["suggested_text"],
        }
        if audited
        else None,
        "changes": bool(changes),
        "pWrong": row["p_wrong"] if audited else None,
        "problem": row["problem"],
        "conflict": row["decided_on"] if row["conflict"] else None,
        "revision": snapshot.revision,
        "decision": {
            "auditId": row["audit_id"],
            "action": row["action"],
            "text": scale.format(row["label"]) if row["changed"] else given,
            "bulk": row["bulk"],
            "entry": row["entry"],
        }
        if decided
        else None,
    }
