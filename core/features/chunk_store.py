"""Rows of numbers kept on disk by key. Chunks appear by rename, so a killed writer leaves no harm."""

import hashlib
import uuid
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from core.support.files import written_whole

KEY_BYTES = 16
FEW_ROWS = 0.05
"""Less than this share of a chunk is read row by row."""


def key_of(text: str) -> bytes:
    """A key for the text."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:KEY_BYTES]


def pack_keys(keys: Sequence[bytes]) -> np.ndarray:
    """Keys as the rows of a uint8 array."""
    return np.frombuffer(b"".join(keys), np.uint8).reshape(-1, KEY_BYTES)


def unpack_keys(packed: np.ndarray) -> list[bytes]:
    """The inverse of `pack_keys`."""
    return packed.view(f"V{KEY_BYTES}").ravel().tolist()


class ChunkStore:
    """A folder of immutable chunks, each holding keys and one row per key. Any process may add to it."""

    def __init__(self, folder: Path, dtype: type[np.generic]) -> None:
        self._folder = folder
        self._chunks: list[Path] = []
        self._places: dict[bytes, tuple[int, int]] = {}
        self.name = folder.name
        self.dtype = dtype
        self.width = 0
        """The length of a row; 0 while the shelf is empty."""
        self.refresh()

    def __contains__(self, key: bytes) -> bool:
        return key in self._places

    def refresh(self) -> None:
        """Take in the chunks that other processes have added."""
        for chunk in sorted(set(self._folder.glob("*.safetensors")).difference(self._chunks)):
            try:
                with safe_open(chunk, "numpy") as tensors:
                    keys, width = tensors.get_tensor("keys"), tensors.get_slice("rows").get_shape()[1]
            except (SafetensorError, OSError):
                continue  # Damaged from outside: its rows are computed again.
            self._register(chunk, unpack_keys(keys), width)

    def add(self, keys: Sequence[bytes], rows: np.ndarray) -> None:
        """Write the rows whose keys are new, as one chunk."""
        new = [row for row, key in enumerate(keys) if key not in self]
        if not new:
            return
        keys, rows = [keys[row] for row in new], rows[new].astype(self.dtype)
        chunk = self._folder / f"{uuid.uuid4().hex[:12]}.safetensors"
        with written_whole(chunk) as partial:
            partial.write_bytes(save({"keys": pack_keys(keys), "rows": rows}))
        self._register(chunk, keys, rows.shape[1])

    def read(self, keys: Sequence[bytes], out: np.ndarray) -> None:
        """Copy each key's row into `out`, one chunk at a time. Rows of absent keys are left alone."""
        places = np.array([self._places.get(key, (-1, 0)) for key in keys], np.int64).reshape(-1, 2)
        order = np.argsort(places[:, 0], kind="stable")
        chunks, starts = np.unique(places[order, 0], return_index=True)
        for chunk, rows in zip(chunks, np.split(order, starts[1:]), strict=False):
            if chunk >= 0:
                with safe_open(self._chunks[chunk], "numpy") as tensors:
                    stored, wanted = tensors.get_slice("rows"), places[rows, 1]
                    if len(rows) < FEW_ROWS * stored.get_shape()[0]:
                        out[rows] = np.concatenate([stored[at : at + 1] for at in wanted.tolist()])
                    else:
                        out[rows] = stored[:][wanted]

    def _register(self, chunk: Path, keys: Sequence[bytes], width: int) -> None:
        number = len(self._chunks)
        self._chunks.append(chunk)
        self._places.update((key, (number, row)) for row, key in enumerate(keys))
        self.width = width
