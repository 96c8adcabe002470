"""Ordinal Audit: find and fix wrong ordered image labels."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from core.audit import Audit
    from core.dataset.dataset import Dataset
    from core.dataset.source import Source
    from core.errors import AuditError, Question
    from core.settings import Settings
    from core.snapshots.snapshot import Snapshot
    from core.workspace.records import Decision

__all__ = ["Audit", "AuditError", "Dataset", "Decision", "Question", "Settings", "Snapshot", "Source"]

_MODULES = {
    "Audit": "core.audit",
    "AuditError": "core.errors",
    "Dataset": "core.dataset.dataset",
    "Decision": "core.workspace.records",
    "Question": "core.errors",
    "Settings": "core.settings",
    "Snapshot": "core.snapshots.snapshot",
    "Source": "core.dataset.source",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `--help`, or a loss in someone's training loop, loads nothing else.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
