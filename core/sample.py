"""A workspace on the sample that ships with the package."""

from pathlib import Path

import sample_data
from core.dataset.source import Source
from core.features.backbone import DEFAULT_MODEL
from core.features.encode import open_cache
from core.run import run_round
from core.settings import Settings
from core.support.progress import Progress
from core.workspace.recent import home
from core.workspace.store.origin import absolute
from core.workspace.sync.importing import create_or_update
from core.workspace.workspace import Workspace

_NAME = "Sample: banana ripeness"
_SOURCE = Source(labels=sample_data.LABELS, path_column="path", label_column="ripeness")
_SETTINGS = Settings("standard", backbone=DEFAULT_MODEL)  # Its features ship, so nothing is downloaded.


def sample_workspace(folder: Path | None, progress: Progress) -> Workspace:
    """With its first round done. Opening it again finds the earlier decisions."""
    folder = folder or home() / "workspaces" / "sample"
    workspace = Workspace(folder) if Workspace.exists(folder) else None
    if workspace is None or workspace.imported().origin.source.labels != absolute(_SOURCE).labels:
        workspace = create_or_update(folder, _SOURCE, None, _SETTINGS, _NAME)
    if not workspace.rounds.all():
        open_cache(workspace.cache, _SETTINGS.frozen_backbone()).import_from(sample_data.FEATURES)
        run_round(workspace, None, progress)
    return workspace
