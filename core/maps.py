"""Each round's map: drawn in the background from the one before, and kept in the cache."""

import time
import zipfile
from pathlib import Path

import numpy as np

from core.analysis.layout import Layout, provisional_layout, umap_layout
from core.evidence.result import RoundResult
from core.support.files import written_whole
from core.support.progress import Progress
from core.workspace.jobs.background import start_maps
from core.workspace.store.rounds import StoredRound
from core.workspace.workspace import Workspace

_POLL_S = 0.3


def map_of(workspace: Workspace, stored: StoredRound, wait: bool) -> Layout:
    """The round's map. Until it is drawn, unless `wait`, a provisional one that takes a moment."""
    while (layout := _saved(workspace, stored)) is None:
        # Provisional findings get no more than this, so that UMAP never slows the first round.
        if stored.provisional or not start_maps(workspace.map_job) or not wait:
            result = _result(workspace, stored)
            return provisional_layout(result.embedding, result.centroids, _points_before(workspace, stored))
        time.sleep(_POLL_S)
    return layout


def _saved(workspace: Workspace, stored: StoredRound) -> Layout | None:
    try:
        with np.load(_file(workspace, stored), allow_pickle=False) as arrays:
            points, centroids = arrays["points"], arrays["centroids"]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None
    added_since = len(workspace.imported().dataset.rows) - len(points)
    return Layout(np.pad(points, ((0, added_since), (0, 0)), constant_values=np.nan), centroids)


def draw_missing_maps(workspace: Workspace, progress: Progress) -> None:
    while missing := [each for each in workspace.rounds.all() if _saved(workspace, each) is None]:
        stored = missing[0]
        progress(f"Drawing the map of round {stored.number}", 0, 1)
        result = _result(workspace, stored)
        previous = _points_before(workspace, stored)
        layout = umap_layout(result.embedding, result.centroids, previous, stored.settings.seed)
        workspace.database.check_format()  # Stop here, and recreate nothing, if the workspace was deleted.
        with written_whole(_file(workspace, stored), durable=False) as partial, partial.open("wb") as file:
            np.savez(file, points=layout.points, centroids=layout.centroids)


def _points_before(workspace: Workspace, stored: StoredRound) -> np.ndarray | None:
    earlier = (
        _saved(workspace, each) for each in reversed(workspace.rounds.all()) if each.number < stored.number
    )
    return next((layout.points for layout in earlier if layout is not None), None)


def _result(workspace: Workspace, stored: StoredRound) -> RoundResult:
    return workspace.rounds.result(stored, len(workspace.imported().dataset.rows), stored.scale)


def _file(workspace: Workspace, stored: StoredRound) -> Path:
    return workspace.cache / "maps" / f"{stored.folder.name}.npz"
