"""The `audit_` columns: a snapshot as the user takes it away."""

import numpy as np
import pandas as pd

from core.dataset.scale import Scale
from core.evidence.result import unusual_reasons
from core.snapshots.snapshot import AuditIds, Snapshot
from core.snapshots.targets import training_targets
from core.support.arrays import Floats, Ints
from core.workspace.store.table import in_file_order


def findings(snapshot: Snapshot, audit_ids: AuditIds | None = None) -> pd.DataFrame:
    """The user's columns and the `audit_` columns, for these images or for the whole file.

    Labels are numbers on a numeric scale, and words otherwise. The whole of a DataFrame keeps its index;
    other rows go by their audit ids.
    """
    ids = in_file_order(snapshot.dataset) if audit_ids is None else np.asarray(audit_ids, dtype=int)
    own, audit = snapshot.dataset.own_columns(ids), as_text(snapshot, ids)[1]
    if not snapshot.scale.words:
        audit = audit.assign(**_label_columns(snapshot.rows.take(ids)))
    return beside(own if audit_ids is None else own.set_axis(ids), audit)


def as_text(snapshot: Snapshot, audit_ids: Ints) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The user's columns, and the `audit_` columns with each unchanged label exactly as she wrote it."""
    rows = snapshot.rows.take(audit_ids)
    audit = {
        "audit_id": audit_ids,
        **label_texts(_label_columns(rows), rows, snapshot.scale),
        "audit_p_wrong": rows["p_wrong"].to_numpy(),
        "audit_flagged": rows["flagged"].to_numpy(),
        "audit_decision": rows["action"].array,
        "audit_unusual": unusual_reasons(snapshot.result.unusual_codes[audit_ids]),
        "audit_problem": _problems(rows),
    }
    return snapshot.table.iloc[audit_ids].reset_index(drop=True), pd.DataFrame(audit)


def label_texts(labels: dict[str, Floats], rows: pd.DataFrame, scale: Scale) -> dict[str, np.ndarray]:
    """These columns of values as text. The given label of `rows` stays exactly as she wrote it."""
    given, given_text = rows["value"].to_numpy(), rows["given"].to_numpy(dtype=object)
    texts = {}
    for name, values in labels.items():
        as_given = values == given
        if name in ("audit_label", "audit_suggested"):
            as_given |= np.isnan(values)
        texts[name] = np.where(as_given, given_text, scale.format_all(np.where(as_given, np.nan, values)))
    return texts


def for_training(snapshot: Snapshot, as_written: bool = False) -> tuple[Ints, pd.DataFrame]:
    """The rows that are not excluded, and their training columns. A target is a number if it can be."""
    ids = in_file_order(snapshot.dataset)
    ids = ids[(snapshot.rows["action"] != "exclude").to_numpy()[ids]]
    audit = training_targets(snapshot).take(ids).add_prefix("audit_").reset_index(names="audit_id")
    if snapshot.scale.words or as_written:
        target = {"audit_target": audit["audit_target"].to_numpy()}
        audit = audit.assign(**label_texts(target, snapshot.rows.take(ids), snapshot.scale))
    return ids, audit


def training(snapshot: Snapshot) -> pd.DataFrame:
    """Beside the user's own columns, with a DataFrame's index and types."""
    ids, audit = for_training(snapshot)
    return beside(snapshot.dataset.own_columns(ids), audit)


def beside(own: pd.DataFrame, audit: pd.DataFrame) -> pd.DataFrame:
    """One frame with the index of `own`. Its `audit_` columns give way to today's."""
    both = [own.drop(columns=audit.columns, errors="ignore").reset_index(drop=True), audit]
    return pd.concat(both, axis=1).set_axis(own.index)


def suggestions(snapshot: Snapshot, audit_ids: AuditIds) -> dict[int, str]:
    """The suggested labels of those of these images that have one."""
    ids = np.flatnonzero(np.isfinite(snapshot.scores.suggested))
    ids = ids[np.isin(ids, audit_ids)]
    return dict(zip(ids.tolist(), as_text(snapshot, ids)[1]["audit_suggested"].tolist(), strict=True))


def _label_columns(rows: pd.DataFrame) -> dict[str, Floats]:
    return {
        "audit_label": rows["label"].to_numpy(),
        "audit_suggested": rows["suggested"].fillna(rows["label"]).to_numpy(),
        "audit_low": rows["low"].to_numpy(),
        "audit_high": rows["high"].to_numpy(),
    }


def _problems(rows: pd.DataFrame) -> np.ndarray:
    problems, conflicts = rows["problem"].to_numpy(dtype=object, copy=True), rows["conflict"].to_numpy()
    problems[conflicts] = [
        f"conflict: decided ({f'{action} {label}'.strip()}) when the label was {was}, but it is now {now}"
        for action, label, was, now in rows[conflicts][
            ["action", "decided", "decided_on", "given"]
        ].to_numpy()
    ]
    return problems
