"""Labels for images that were not in the audit, in the user's units."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from core.dataset.columns import with_real_names
from core.dataset.formats.detect import read_table
from core.dataset.formats.frame import read_frame
from core.dataset.images.embeddings import load_embeddings
from core.dataset.names import is_image_name
from core.dataset.paths.image_folder import list_images
from core.dataset.paths.locate import locate_images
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
        raise AuditError("The scale has changed since the last round. Run the next round, then predict.")
    if new.labels is not None and not new.labels.exists():
        raise AuditError(f"There is no file or folder at {new.labels}. Check the path.")
    of_vectors = new.labels is not None and new.labels.suffix.lower() == ".npy"
    if of_vectors != (snapshot.source.embeddings is not None):
        kind = (
            "images, so give it images" if of_vectors else "embeddings, so give it a .npy file of new vectors"
        )
        raise AuditError(f"This audit's model was trained on {kind}.")
    predictor = Predictor(workspace, stored.folder, stored.settings, stored.scale, snapshot.scores)
    if new.labels is not None and of_vectors:
        predicted = predictor.of_vectors(load_embeddings(new.labels))
        table = pd.DataFrame({"row": predicted.index})
    else:
        table, paths, problems = _images(new, frame, snapshot.source)
        found = np.flatnonzero(problems == "")
        predicted = predictor.of_images(paths[found].tolist(), progress).set_axis(found).reindex(table.index)
        predicted["problem"] = np.where(problems == "", predicted["problem"], problems)
    columns = {
        f"audit_{name}": scale.format_all(predicted[name]) if scale.words else predicted[name]
        for name in ("predicted", "low", "high")
    }
    audit = pd.DataFrame(columns | {"audit_problem": predicted["problem"]})
    return table.drop(columns=audit.columns, errors="ignore").join(audit)


def _images(
    new: Source, frame: pd.DataFrame | None, audited: Source
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The table to print, each of its rows' image, and why a row has none."""
    named = new.labels
    if named is not None and (named.is_dir() or is_image_name(named.name)):
        folder, names = (named, list_images(named)) if named.is_dir() else (named.parent, [named.name])
        if not names:
            raise AuditError(f"There are no images in {named}. Check the folder.")
        return (
            pd.DataFrame({"path": names}),
            np.array([folder / name for name in names]),
            np.full(len(names), ""),
        )
    cells = (read_frame(pd.DataFrame(frame)) if named is None else read_table(named, new)).cells
    if cells.empty:
        raise AuditError(f"{named or 'The table'} has no rows. It needs one for each image.")
    if new.path_column is None and audited.path_column in cells.columns:
        new = replace(new, path_column=audited.path_column)
    source, matched = locate_images(cells, with_real_names(new, list(cells.columns)))
    paths = np.array([Path(source.images or "") / path for path in matched.paths])
    return cells.reset_index(drop=True), paths, np.array(matched.problems, dtype=object)
