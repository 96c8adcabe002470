"""A set of copies as a line of the Duplicates page."""

from audit_app.parts.listing import Action, Line, Picture
from audit_app.parts.words import counted
from core import Audit
from core.review import CopySet


def copy_line(audit: Audit, copy_set: CopySet) -> Line:
    seen = {"first": copy_set.first, "state": copy_set.state}
    pictures = [
        Picture.of(
            audit,
            copy.audit_id,
            copy.given if copy.label == copy.given else f"{copy.given} → {copy.label}",
            "excluded" if copy.excluded else copy.split or copy.name,
        )
        for copy in copy_set.shown
    ]
    labels = [
        Action(f"Use {text}", seen | {"label": value}, "Give every copy this label")
        for value, text in copy_set.labels.items()
    ]
    splits = [
        Action(f"Keep in {name}", seen | {"split": name}, "Exclude the copies in other splits")
        for name in copy_set.splits
    ]
    undos = [
        Action(f"Undo “{step.label or f'in {step.split}'}”", {"undo": step.batch}) for step in copy_set.steps
    ]
    gallery = Action("Open", {"open": copy_set.first}, "Open these copies in the gallery")
    return Line(
        title=counted(copy_set.size, "copy", "copies"),
        detail=f"Looks like {copy_set.looks}" if copy_set.looks else "",
        pictures=pictures,
        actions=[*labels, *splits, *undos, gallery],
        status="Settled" if copy_set.settled else "",
    )
