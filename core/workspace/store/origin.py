"""The user's own files: finding them after a move, and telling whether they have been edited."""

import hashlib
import json
import ntpath
import posixpath
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple

from core.dataset.source import PATH_OPTIONS, Source
from core.support.files import is_there

WATCHED = ("labels", "embeddings", "extra_embeddings")


class Stamp(NamedTuple):
    size: int
    modified_ns: int
    digest: str


@dataclass(frozen=True)
class Origin:
    """A source, and the state of its files when the workspace last read them."""

    source: Source
    stamps: dict[str, Stamp]

    def stamps_now(self, source: Source) -> dict[str, Stamp]:
        """The state of `source`'s files. One is read only if its size or time differs from this origin's."""
        stamps = {}
        for option in WATCHED:
            path = getattr(source, option)
            if path is None:
                continue
            with suppress(OSError):  # The reader will say why it can't be read.
                if path.is_file():
                    stamps[option] = _stamp(path, self.stamps.get(option))
        return stamps

    def same_content(self, stamps: dict[str, Stamp], option: str) -> bool:
        before, now = self.stamps.get(option), stamps.get(option)
        return before is not None and now is not None and before.digest == now.digest

    def to_json(self, workspace: Path) -> str:
        return json.dumps(
            {"source": self.source.to_dict(), "stamps": self.stamps, "seen_from": str(workspace)}
        )

    @classmethod
    def from_json(cls, text: str, workspace: Path) -> "Origin":
        saved = json.loads(text)
        source = _after_move(saved["source"], saved["seen_from"], workspace)
        return cls(source, {option: Stamp(*stamp) for option, stamp in saved["stamps"].items()})


def absolute(source: Source) -> Source:
    """With paths that mean the same from any working directory."""
    for option in PATH_OPTIONS:
        if (path := getattr(source, option)) is not None:
            source = source.answer(option, str(_normal(path)))
    return source


def _normal(path: Path) -> Path:
    # A linked file keeps its own folder, which is where its images are looked for.
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _after_move(saved: dict[str, Any], old_workspace: str, workspace: Path) -> Source:
    """Look for the files where they would be had they moved, or been copied, along with the workspace."""
    source = Source.from_dict(saved)
    if old_workspace == str(workspace):
        return source
    old_labels = source.labels
    for option in PATH_OPTIONS:
        path = getattr(source, option)
        if path is None or not (steps := _steps(old_workspace, saved[option])):
            continue
        beside = workspace.joinpath(*steps).resolve()
        # A folder such as `..` is there wherever the workspace goes, so alone it proves nothing.
        if is_there(beside) and (beside.is_file() or source.labels != old_labels or not is_there(path)):
            source = source.answer(option, str(beside))
    return source


def _steps(start: str, end: str) -> tuple[str, ...]:
    """The way between two paths, by the rules of the system that wrote them; empty if there is none."""
    rules, kind = (ntpath, PureWindowsPath) if PureWindowsPath(start).drive else (posixpath, PurePosixPath)
    if kind(start).anchor.casefold() != kind(end).anchor.casefold():
        return ()
    return tuple(rules.relpath(end, start).split(rules.sep))


def _stamp(path: Path, known: Stamp | None) -> Stamp:
    status = path.stat()
    if known is not None and (known.size, known.modified_ns) == (status.st_size, status.st_mtime_ns):
        return known
    with path.open("rb") as file:
        return Stamp(status.st_size, status.st_mtime_ns, hashlib.file_digest(file, "sha256").hexdigest())
