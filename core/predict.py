"""Labels for images that were not in the audit, in the user's units."""

from pathlib import Path

import numpy as np
import pandas as pd

from core.dataset.images.embeddings import load_embeddings
from core.dataset.reader import read_unlabelled
from core.dataset.source import Source
from core.errors import AuditError
from core.evidence.predictor import Predictor
from core.snapshots.snapshot import Snapshot
from core.support.progress import Progress


def predict(
    workspace: Path, snapshot: Snapshot, new: Source, frame: pd.DataFrame | None, progress: Progress
) -> pd.DataFrame:
    """`new.labels` is a folder, an image, a table of paths or a .npy file, unless `frame` is the table."""
    stored, scale = snapshot.round, snapshot.scale
    if stored.scale.words != scale.words:
        raise AuditError("The scale has changed since the last round.", remedy="run")
    if new.labels is not None and not new.labels.exists():
        raise AuditError(f"There is no file or folder at {new.labels}. Check the path.")
    of_vectors = new.labels is not None and new.labels.suffix.lower() == ".npy"
    if of_vectors != (snapshot.source.embeddings is not None and not snapshot.result.backbones):
        kind = (
            "images, so give it images" if of_vectors else "embeddings, so give it a .npy file of new vectors"
        )
        raise AuditError(f"This audit's model was trained on {kind}.")
    predictor = Predictor(workspace, stored.folder, stored.settings, stored.scale, snapshot.scores)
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
