"""Images that are stored in a table, as Hugging Face stores them. Each becomes a file when it is needed."""

import hashlib
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PureWindowsPath

import pyarrow as pa

from core.dataset.names import IMAGE_SUFFIX
from core.support.files import written_whole

_SNIFFED = 8


@dataclass(frozen=True)
class StoredImages:
    """The column that holds them, and where they are unpacked. A preview uses a temporary folder."""

    column: str
    unpacked: Path | None = None

    @property
    def folder(self) -> Path:
        return self.unpacked or Path(_scratch().name)

    def unpack(self, images: pa.Array) -> None:
        for name, data in named_images(images):
            if data and not (self.folder / name).exists():
                with written_whole(self.folder / name, durable=False) as partial:
                    partial.write_bytes(data)


def may_hold_images(kind: pa.DataType) -> bool:
    """Bytes, or Hugging Face's pair of `bytes` and `path`."""
    if pa.types.is_struct(kind):
        return kind.get_field_index("bytes") >= 0 and may_hold_images(kind.field("bytes").type)
    return pa.types.is_binary(kind) or pa.types.is_large_binary(kind)


def holds_images(first_rows: pa.Array) -> bool:
    return any(data and _suffix_of(data) for _, data in _pairs(first_rows.drop_null()[:_SNIFFED]))


def named_images(images: pa.Array) -> Iterator[tuple[str, bytes]]:
    """Each image's bytes, and a file name that is its own: the paths in a table are often blank or alike."""
    for path, data in _pairs(images):
        name = PureWindowsPath(path)
        stem = re.sub(r"[^\w-]+", "_", name.stem, flags=re.ASCII)[:60] or "image"
        suffix = name.suffix if re.fullmatch(IMAGE_SUFFIX, name.suffix.lower()) else _suffix_of(data)
        yield f"{stem}-{hashlib.sha256(data).hexdigest()[:16]}{suffix}" if data else "", data


def _pairs(images: pa.Array) -> Iterator[tuple[str, bytes]]:
    for image in images.to_pylist():
        path, data = (image.get("path"), image["bytes"]) if isinstance(image, dict) else ("", image)
        yield str(path or ""), data or b""


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="ordinal-audit-")


def _suffix_of(data: bytes) -> str:
    from core.dataset.images.decode import suffix_of  # Reading a plain table must not load Pillow.

    return suffix_of(data)
