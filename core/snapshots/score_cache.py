"""Scores on disk, keyed by all that they depend on, so that a command or a reopened app need not rescore."""

import hashlib
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np

from core import findings
from core.errors import AuditError
from core.findings.scores import Scores
from core.snapshots.decided import Decided
from core.support.files import remove, written_whole

_FILES_KEPT = 4


class ScoreCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def key(self, context: str, decided: Decided) -> str:
        """`context` names the table, the round and the options."""
        digest = hashlib.sha256(f"{_scoring_code()}|{context}".encode())
        for part in (*_flattened(decided.reviews).values(), decided.original):
            digest.update(np.ascontiguousarray(part).tobytes())
        return digest.hexdigest()[:32]

    def get(self, key: str) -> Scores | None:
        try:
            with np.load(self._folder / f"{key}.npz", allow_pickle=False) as arrays:
                return _built(Scores, arrays)
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return None

    def put(self, key: str, scores: Scores) -> None:
        with suppress(AuditError, OSError):  # Findings can still be read on a full or read-only disk.
            for old in sorted(self._folder.glob("*"), key=lambda file: -file.stat().st_mtime)[
                _FILES_KEPT - 1 :
            ]:
                remove(old)
            with (
                written_whole(self._folder / f"{key}.npz", durable=False) as partial,
                partial.open("wb") as file,
            ):
                np.savez(file, allow_pickle=False, **_flattened(scores))


@cache
def _scoring_code() -> list[tuple[str, int]]:
    """Changes with an upgrade, after which cached scores would be those of another method."""
    return sorted(
        (file.name, file.stat().st_mtime_ns) for file in Path(findings.__file__).parent.rglob("*.py")
    )


def _flattened(record: Any, prefix: str = "") -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    for field in fields(record):
        value = getattr(record, field.name)
        name = prefix + field.name
        arrays |= _flattened(value, f"{name}.") if is_dataclass(value) else {name: value}
    return arrays


def _built(kind: Any, arrays: Mapping[str, np.ndarray], prefix: str = "") -> Any:
    values = {}
    for name, field_kind in get_type_hints(kind).items():
        if is_dataclass(field_kind):
            values[name] = _built(field_kind, arrays, f"{prefix}{name}.")
        else:
            array = arrays[prefix + name]
            values[name] = array if array.ndim else array.item()
    return kind(**values)
