"""Images as plain values for a browser: what the gallery shows of each, and a card starts from."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd

from core.evidence.result import unusual_reasons
from core.review.offers import offered_labels
from core.snapshots.snapshot import Snapshot
from core.support.arrays import Ints

Json = dict[str, Any]


def file_names(snapshot: Snapshot) -> pd.Series:
    """Where embeddings stand in for the images, her path column still names them."""
    source = snapshot.source
    if source.images is None and source.path_column in snapshot.table:
        return snapshot.table[source.path_column]
    return snapshot.rows["path"]


def tiles(snapshot: Snapshot, audit_ids: Ints) -> list[Json]:
    """`suggested` and `pWrong` are None for an image that was set aside, `decision` for an undecided one."""
    offered = offered_labels(snapshot)[audit_ids]
    rows = snapshot.rows.take(audit_ids).assign(
        offered=offered, offered_text=snapshot.scale.format_all(offered)
    )
    rows["name"] = file_names(snapshot).take(audit_ids)
    rows["unusual"] = unusual_reasons(snapshot.result.unusual_codes[audit_ids])
    return [_tile(snapshot, row) for row in rows.to_dict("records")]


def _tile(snapshot: Snapshot, row: dict[Any, Any]) -> Json:
    scale = snapshot.scale
    audited = bool(row["offered_text"])
    # A consensus of votes has many digits; any other label is shown as her file spells it.
    given = scale.show(row["value"]) if audited and snapshot.votes is not None else row["given"]
    changes = audited and row["offered"] != row["value"] and row["offered_text"] != given
    return {
        "id": row["audit_id"],
        "name": row["name"] or f"Row {row['audit_id']}",
        "hasImage": bool(row["path"]),
        "given": {"value": row["value"] if audited else None, "text": given, "exact": row["given"]},
        "suggested": {
            "value": row["offered"],
            "text": row["offered_text"] if changes else given,
            "exact": row["offered_text"],
        }
        if audited
        else None,
        "changes": bool(changes),
        "guess": bool(changes and row["offered"] != row["suggested"]),
        "pWrong": row["p_wrong"] if audited else None,
        "problem": row["problem"],
        "unusual": row["unusual"],
        "solRule": _sol_rule(snapshot, row["audit_id"]) if audited else None,
        "conflict": row["decided_on"] if row["conflict"] else None,
        "rated": row["decided"] if row["action"] == "rate" else None,
        "revision": snapshot.revision,
        "decision": {
            "auditId": row["audit_id"],
            "action": row["action"],
            "text": scale.format(row["label"]) if row["changed"] else given,
            "bulk": row["bulk"],
            "entry": row["entry"],
        }
        if not row["undecided"]
        else None,
    }


def _sol_rule(snapshot: Snapshot, audit_id: int) -> str | None:
    """Given → refined by SOL's own rule, which moves labels by parts of a step. None if it leaves it."""
    scale, refined = snapshot.scale, float(snapshot.result.sol_refined[audit_id])
    if math.isnan(refined) or not snapshot.result.sol_outlier[audit_id]:
        return None
    given = snapshot.scores.given[audit_id]
    if scale.words and scale.snap(refined) == given:
        return "a little higher" if refined > given else "a little lower"
    return f"{scale.show(given)} → {replace(scale, step=scale.step / 10).show(refined)}"
