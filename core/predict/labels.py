"""Labels for images that were not in the audit, in the user's units."""

from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from core.dataset.images.embeddings import load_embeddings
from core.dataset.reader import read_unlabelled
from core.dataset.source import Source
from core.errors import AuditError
from core.evidence.predictor import Predictor
from core.snapshots.snapshot import Snapshot
from core.support.progress import Progress

Kind = TypeVar("Kind", bound=Predictor)


def predictor_for(
    kind: type[Kind], workspace: Path, snapshot: Snapshot, of_vectors: bool, option: str | None = None
) -> Kind:
    """`option` is the one that gives vectors, if the caller has one."""
    stored = snapshot.round
    if stored.scale.words != snapshot.scale.words:
        raise AuditError("The scale has changed since the last round.", remedy="run")
    if of_vectors and not snapshot.on_embeddings:
        raise AuditError("This audit's model was trained on images, so give it images.")
    if snapshot.on_embeddings and not of_vectors:
        cause = "This audit's model was trained on embeddings, so give it a .npy file of new vectors."
        raise AuditError(cause, option)
    return kind(workspace, stored.folder, stored.settings, stored.scale, snapshot.scores)


def predict(
    workspace: Path, snapshot: Snapshot, new: Source, frame: pd.DataFrame | None, progress: Progress
) -> pd.DataFrame:
    """`new.labels` is a folder, an image, a table of paths or a .npy file, unless `frame` is the table."""
    scale = snapshot.scale
    if new.labels is not None and not new.labels.exists():
        raise AuditError(f"There is no file or folder at {new.labels}. Check the path.")
    of_vectors = new.labels is not None and new.labels.suffix.lower() == ".npy"
    predictor = predictor_for(Predictor, workspace, snapshot, of_vectors)
    if new.labels is not None and of_vectors:
        predicted = predictor.of_vectors(load_embeddings(new.labels))
        table = pd.DataFrame({"row": predicted.index})
    else:
        table, paths, problems = read_unlabelled(new, frame, snapshot.dataset)
        found = np.flatnonzero(problems == "")
        predicted = predictor.of_images(paths[found].tolist(), progress).set_axis(found).reindex(table.index)
        predicted["problem"] = np.where(problems == "", predicted["problem"], problems)
    columns = {
        f"audit_{name}": scale.format_all(predicted[name]) if scale.words else predicted[name]
        for name in ("predicted", "low", "high")
    }
    reasons = {"audit_problem": predicted["problem"], "audit_unusual": predicted["unusual"].fillna("")}
    audit = pd.DataFrame(columns | reasons)
    return table.drop(columns=audit.columns, errors="ignore").join(audit)
