"""The tables, examples and lists that the report shows. Everything here is plain text, not HTML."""

import platform
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from core.analysis.classes import given_class
from core.analysis.copy_sets import copy_sets
from core.analysis.map_selection import unanswered
from core.figures.pictures import Pictures
from core.findings.wording import reason
from core.snapshots.snapshot import Snapshot
from core.views import ClassView

EXAMPLES = 12
COPY_SETS_SHOWN = 6
COPIES_PER_SET = 3
REASONS_SHOWN = 12
PACKAGES = ("ordinal-audit", "torch", "timm", "numpy", "pandas", "pillow", "plotly")


@dataclass(frozen=True)
class ExampleImages:
    """A few images, with a name and a note each for a report that leaves the pictures out."""

    pictures: Pictures
    lines: list[tuple[str, str]]


@dataclass(frozen=True)
class Copies:
    sets: pd.DataFrame
    """As `copy_sets` gives them."""
    examples: list[ExampleImages]


def title(snapshot: Snapshot, name: str) -> str:
    """An audit that was never renamed has its label file's folder in its name, which may be private."""
    labels = snapshot.source.labels
    return labels.name if labels and name.endswith(f"/{labels.name}") else name


def class_changes(rows: pd.DataFrame, view: ClassView) -> pd.DataFrame:
    """Each class's size before and after the decisions, with what left it, joined it and still waits.

    Strays and rows that were not audited make a last class, so that the totals are the whole file's.
    """
    rows = rows[rows["position"] >= 0]
    names = [*view.classes.names, "Off the scale or not audited" if rows["stray"].any() else "Not audited"]
    given = given_class(rows, view.classes)
    before = given % len(names)
    after = np.where(rows["changed"], view.classes.index(rows["label"]), before)
    excluded = (rows["action"] == "exclude").to_numpy()
    moved = (before != after) & ~excluded

    def count(member: np.ndarray, chosen: np.ndarray | pd.Series) -> np.ndarray:
        return np.bincount(member[np.asarray(chosen)], minlength=len(names))

    table = {
        "name": names,
        "images": np.bincount(before, minlength=len(names)),
        "changed": count(before, rows["changed"]),
        "left": count(before, moved),
        "joined": count(after, moved),
        "excluded": count(before, excluded),
        "now": count(after, ~excluded),
        "waiting": count(before, _waiting(rows)),
    }
    return pd.DataFrame(table).head(len(names) - bool((given >= 0).all()))


def decision_counts(snapshot: Snapshot) -> dict[str, int]:
    """The reviewed images, each counted once. Exclusions in bulk are not among them."""
    rows = snapshot.rows
    by_hand = rows["action"][(rows["position"] >= 0) & ~rows["undecided"] & ~rows["bulk"]]
    counts = {action: int((by_hand == action).sum()) for action in ("exclude", "unsure")}
    return {"judged": snapshot.overview.reviewed - sum(counts.values()), **counts}


def corrected_examples(snapshot: Snapshot) -> ExampleImages:
    """The largest corrections that a person looked at."""
    rows, show = snapshot.rows, snapshot.scale.show
    corrected = rows[rows["changed"] & rows["verified"]]
    chosen = corrected.loc[(corrected["label"] - corrected["value"]).abs().nlargest(EXAMPLES).index]
    notes = [
        f"{show(given)} → {show(label)}"
        for given, label in zip(chosen["value"], chosen["label"], strict=True)
    ]
    return _examples(snapshot, chosen.index, notes)


def suspect_examples(snapshot: Snapshot) -> ExampleImages:
    """The flagged images without a decision whose labels are likely to be furthest off."""
    waiting = pd.Series(snapshot.scores.expected_error)[_waiting(snapshot.rows)]
    ids = waiting.nlargest(EXAMPLES).index
    notes = [reason(snapshot.scores, audit_id, snapshot.scale).replace("; ", "\n") for audit_id in ids]
    return _examples(snapshot, ids, notes)


def copies(snapshot: Snapshot) -> Copies:
    rows = snapshot.rows
    sets = copy_sets(rows, snapshot.result.copies, snapshot.splits.column)
    examples = []
    for widest in sets.index[sets["disagree"]][:COPY_SETS_SHOWN]:
        given = rows["value"][snapshot.result.copies == widest].drop_duplicates().head(COPIES_PER_SET)
        notes = [f"given {snapshot.scale.show(value)}" for value in given]
        examples.append(_examples(snapshot, given.index, notes, len(notes)))
    return Copies(sets, examples)


def set_aside(snapshot: Snapshot) -> list[tuple[str, int, list[str]]]:
    """The commonest reasons why rows were not audited, each with its count and a few of its rows."""
    rows = snapshot.rows
    problems = rows["problem"][(rows["problem"] != "") & (rows["position"] >= 0)]
    counts = problems.value_counts()
    reasons = [
        (
            str(problem),
            count,
            [_name(snapshot, audit_id) for audit_id in problems.index[problems == problem][:3]],
        )
        for problem, count in counts.head(REASONS_SHOWN).items()
    ]
    rarer = int(counts.iloc[REASONS_SHOWN:].sum())
    return [*reasons, ("other reasons, listed in the export", rarer, [])] if rarer else reasons


def settings(snapshot: Snapshot) -> dict[str, str]:
    """What it takes to repeat the audit. Files are named without their folders, which may be private."""
    source, chosen, result = snapshot.source, snapshot.round.settings, snapshot.result
    backbone = chosen.frozen_backbone()
    # A round from before there were several networks names none.
    networks = " and ".join(each.title for each in result.backbones or [backbone])
    lines = {
        "Labels": source.labels.name if source.labels else "a DataFrame",
        "Label column": source.label_column,
        "Image column": source.path_column,
        "Group column": source.group_column,
        "Split column": source.split_column,
        "Order": ", ".join(snapshot.scale.words),
        "Tolerance": snapshot.scale.describe_tolerance(),
        "Labelled by": source.labelled_by,
        "Features": source.embeddings.name if source.embeddings else networks,
        "Extra embeddings": source.extra_embeddings.name if source.extra_embeddings else None,
        "Predictions column": source.predictions_column,
        "Weights": chosen.weights and Path(chosen.weights).name,
        "Evidence": ", ".join(result.source_names),
        "Effort": result.effort,
        "Preset": chosen.preset,
        "Seed": str(chosen.seed),
        "Device": result.device,
    }
    return {name: value for name, value in lines.items() if value}


def versions() -> dict[str, str]:
    return {package: version(package) for package in PACKAGES} | {"python": platform.python_version()}


def _waiting(rows: pd.DataFrame) -> pd.Series:
    return rows["flagged"] & unanswered(rows)


def _examples(snapshot: Snapshot, audit_ids: pd.Index, notes: list[str], columns: int = 6) -> ExampleImages:
    pictures = Pictures([snapshot.image_path(audit_id) for audit_id in audit_ids], notes, columns, pixels=256)
    return ExampleImages(
        pictures, [(_name(snapshot, each), note) for each, note in zip(audit_ids, notes, strict=True)]
    )


def _name(snapshot: Snapshot, audit_id: int) -> str:
    column = snapshot.source.path_column
    path = snapshot.rows["path"].iloc[audit_id] or (snapshot.table[column].iloc[audit_id] if column else "")
    return PureWindowsPath(path).name or f"audit_id {audit_id}"  # It splits at either kind of slash.
