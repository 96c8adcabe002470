"""Watching the user's files while she reviews."""

import threading

from core.errors import AuditError
from core.support.files import is_there
from core.workspace.store.origin import Origin
from core.workspace.sync.importing import follow_edits, holds_images
from core.workspace.workspace import Workspace


class Follower:
    """Follows edits for a reader of findings, whom the last good table serves better than an error."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.Lock()
        self._failed_on: Origin | None = None
        self._failure = AuditError("")

    def follow(self) -> None:
        with self._lock:
            known = self._workspace.imported().origin
            now = Origin(known.source, (self._failed_on or known).stamps_now(known.source))
            if now == known:
                self._failed_on = None
            elif now != self._failed_on:
                try:
                    follow_edits(self._workspace)
                    self._failed_on = None
                except AuditError as error:
                    self._failed_on, self._failure = now, error

    def problems(self) -> list[AuditError]:
        """What is wrong with the user's files, each with the option or the remedy that settles it."""
        self.follow()
        dataset = self._workspace.imported().dataset
        labels, images = dataset.source.labels, dataset.source.images
        found = []
        if self._failed_on is not None:
            cause = f"The label file was edited, but the last version read is still in use. {self._failure}"
            failure = self._failure
            found.append(type(failure)(cause, failure.option, failure.meanings or failure.choices))
        if labels is not None and not is_there(labels):
            cause = f"{labels} is gone, so the workspace's own copy of it is in use."
            found.append(AuditError(cause, remedy="relink"))
        if images is not None and dataset.source.embeddings is None and not holds_images(images, dataset):
            found.append(AuditError(f"The images are no longer in {images}.", "images"))
        return found

    def require_current(self) -> None:
        """Refuse to go on from an old version of a label file that has since been edited."""
        if (problems := self.problems()) and self._failed_on is not None:
            raise problems[0]
