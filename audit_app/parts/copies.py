"""A set of copies as a line of the Duplicates page, and what its buttons do."""

from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from audit_app import ui
from audit_app.parts.listing import Action, Line, Picture
from audit_app.parts.words import counted
from core.audit import Audit
from core.snapshots.snapshot import Snapshot
from core.workspace.records import Decision

# Buttons decide a whole set only if all of it is on screen.
MOST_PICTURES = 4


def copy_line(audit: Audit, snapshot: Snapshot, copy_set: pd.Series, by_split: bool) -> Line:
    """`copy_set` is a row of `copy_sets`."""
    scale, split_column = snapshot.scale, snapshot.source.split_column
    ids = np.flatnonzero(snapshot.result.copies == copy_set.name)
    rows = snapshot.rows.iloc[ids[:MOST_PICTURES]]
    splits = (
        snapshot.table[split_column][rows.index].str.strip() if split_column else pd.Series("", rows.index)
    )
    pictures = [
        Picture.of(audit, row["audit_id"], _caption(row, snapshot), split or PurePath(row["path"]).name)
        for row, split in zip(rows.to_dict("records"), splits, strict=True)
    ]
    amiss, still = ("crosses", "still_crosses") if by_split else ("disagree", "still_disagree")
    settled, whole = copy_set[amiss] and not copy_set[still], len(ids) <= MOST_PICTURES
    actions = []
    if settled and whole:
        decisions = rows[rows["entry"] > 0]
        latest = decisions["entry"][decisions["batch"] == decisions["batch"].max()]
        actions = [Action("Undo", {"undo": latest.astype(int).tolist()})]
    elif whole and by_split:
        actions = [
            Action(
                f"Keep in {name}",
                {"exclude": rows.index[splits != name].tolist()},
                "Exclude the other copies",
            )
            for name in splits[splits != ""].unique()
        ]
    elif whole and copy_set[still]:
        kept = rows.index[rows["action"] != "exclude"].tolist()
        actions = [
            Action(f"Use {scale.show(value)}", {"label": kept, "value": value}, "Give every copy this label")
            for value in rows["label"][kept].dropna().unique().tolist()
        ]
    looks = np.nanmean(snapshot.result.centre[ids])
    return Line(
        title=counted(len(ids), "copy", "copies"),
        detail=f"Looks like {scale.show(float(scale.snap(looks)))}",
        pictures=pictures,
        actions=[
            *actions,
            Action("Open", {"open": int(snapshot.result.copies[ids[0]])}, "Open these copies in the gallery"),
        ],
        status="Settled" if settled else "",
    )


def carry_out(action: dict[str, Any], audit: Audit, snapshot: Snapshot) -> None:
    match action:
        case {"open": copy_set}:
            ui.open_gallery(np.flatnonzero(snapshot.result.copies == copy_set), "Copies of one image")
        case {"undo": entries}:
            audit.undo(entries=entries)
        case {"exclude": audit_ids}:
            audit.decide([Decision(audit_id, "exclude") for audit_id in audit_ids])
        case {"label": audit_ids, "value": value}:
            given = snapshot.rows["value"]
            audit.decide(
                Decision(each, "reject") if given[each] == value else Decision(each, "set", float(value))
                for each in audit_ids
            )


def _caption(row: dict[Any, Any], snapshot: Snapshot) -> str:
    given = snapshot.scale.show(row["value"])
    if row["action"] == "exclude":
        return "excluded"
    return f"{given} → {snapshot.scale.show(row['label'])}" if row["changed"] else given
