"""Where a backbone's weights come from. Only a first use contacts the network, and never waits for ever."""

import hashlib
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from huggingface_hub import (
    constants,
    get_hf_file_metadata,
    get_session,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)

from core.errors import AuditError
from core.support.files import patiently
from core.support.progress import Progress, silent

FILE = "model.safetensors"
STALL_SECONDS = 20.0
MEGABYTE = 10**6
"""A download is given up once less than this has come in STALL_SECONDS."""


class DownloadFailed(AuditError):
    """Weights that are not on this machine could not be fetched."""


@dataclass(frozen=True)
class FilePart:
    """The tensors under one prefix, which lie side by side in a published safetensors file."""

    title: str
    repository: str
    revision: str
    prefix: str
    megabytes: int
    sha256: str
    """Of the tensors' bytes."""

    @property
    def place(self) -> Path:
        return Path(constants.HF_ASSETS_CACHE) / "ordinal-audit" / f"{self.sha256[:16]}.safetensors"

    def on_disk(self) -> Path | None:
        """The part as fetched earlier, or the whole file if another program has downloaded it."""
        return self.place if self.place.is_file() else cached_file(self.repository)


SIGLIP_TOWER = FilePart(
    "SigLIP 2",
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "vision_model.",
    372,
    "18961e504f32bb65c0c1bb0ae3d0b23b7b2d587c733644d3df1be655b4a52fb5",
)
"""The image tower. The other three quarters of the file are the text tower."""


def cached_file(repository: str) -> Path | None:
    cached = try_to_load_from_cache(repository, FILE)
    return Path(cached) if isinstance(cached, str) else None


def fetch_file(repository: str, progress: Progress = silent) -> Path:
    """A model's whole file, through the Hugging Face cache."""
    if cached := cached_file(repository):
        return cached
    try:
        size = get_hf_file_metadata(hf_hub_url(repository, FILE), timeout=STALL_SECONDS).size or 0
        progress(_stage(repository, round(size / MEGABYTE)), 0, 1)
        return Path(hf_hub_download(repository, FILE))
    except AuditError:
        raise
    except Exception as error:  # The hub client raises its HTTP library's errors as well as its own.
        raise DownloadFailed(
            f"The weights of {repository} could not be downloaded. Check the connection, or fetch "
            f"https://huggingface.co/{repository}/resolve/main/{FILE} on another machine.",
            "weights",
        ) from error


def fetch_part(part: FilePart, progress: Progress = silent) -> Path:
    """A safetensors file of this part alone. An interrupted download resumes."""
    if found := part.on_disk():
        return found
    progress(_stage(part.title, part.megabytes), 0, part.megabytes)
    try:
        part.place.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(part.place.with_suffix(".lock")):
            if not part.place.is_file():
                _download(part, progress)
    except AuditError:
        raise
    except Exception as error:
        why = f" ({error.strerror})" if isinstance(error, OSError) and error.strerror else ""
        raise DownloadFailed(f"{part.title} ({part.megabytes} MB) could not be downloaded{why}.") from error
    return part.place


def _stage(title: str, megabytes: int) -> str:
    return f"Downloading {title} ({megabytes:,} MB, once)"


def _download(part: FilePart, progress: Progress) -> None:
    url = hf_hub_url(part.repository, FILE, revision=part.revision)
    header, start, stop = _locate(url, part.prefix)
    partial = part.place.with_suffix(".partial")
    with partial.open("a+b") as file:
        if file.tell() < len(header):
            file.seek(0)
            file.truncate()
            file.write(header)
        for chunk in _stream(url, start + file.tell() - len(header), stop):
            file.write(chunk)
            progress(_stage(part.title, part.megabytes), file.tell() // MEGABYTE, part.megabytes)
        file.seek(len(header))
        intact = hashlib.file_digest(file, "sha256").hexdigest() == part.sha256
    if not intact:
        patiently(partial.unlink)
        raise DownloadFailed(f"{part.title} arrived damaged, and was deleted.")
    patiently(lambda: partial.replace(part.place))


def _locate(url: str, prefix: str) -> tuple[bytes, int, int]:
    """A header for these tensors alone, and where their bytes start and stop in the published file."""
    data_start = 8 + int.from_bytes(b"".join(_stream(url, 0, 8)), "little")
    published = json.loads(b"".join(_stream(url, 8, data_start)))
    tensors = {name: entry for name, entry in published.items() if name.startswith(prefix)}
    offsets = [offset for entry in tensors.values() for offset in entry["data_offsets"]]
    for entry in tensors.values():
        entry["data_offsets"] = [offset - min(offsets) for offset in entry["data_offsets"]]
    text = json.dumps(tensors).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text, data_start + min(offsets), data_start + max(offsets)


def _stream(url: str, start: int, stop: int) -> Iterator[bytes]:
    if start >= stop:
        return
    headers = {"Range": f"bytes={start}-{stop - 1}", "Accept-Encoding": "identity"}
    with get_session().stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=STALL_SECONDS
    ) as response:
        if response.status_code != 206:
            raise ConnectionError(f"A request for part of {url} was answered with {response.status_code}.")
        since, arrived = time.monotonic(), 0
        for chunk in response.iter_bytes():
            yield chunk
            arrived += len(chunk)
            if arrived >= MEGABYTE:
                since, arrived = time.monotonic(), 0
            elif time.monotonic() - since > STALL_SECONDS:
                raise TimeoutError(f"{url} has all but stopped.")
