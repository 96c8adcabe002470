"""The images under a folder, and which of them a name in a label file means."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from core.dataset.labels.spelling import fold
from core.dataset.names import IMAGE_SUFFIX
from core.errors import Question
from core.support.limits import MAX_FOLDER_ENTRIES

_SUFFIX = re.compile(rf"{IMAGE_SUFFIX}$", re.IGNORECASE)
_OTHER_FORMAT = re.compile(
    r"(?i)\.(?:dcm|dicom|nii(?:\.gz)?|svs|jp2|jxl|psd|svg|exr|tga|dng|cr[23]|nef|arw|raf|orf)$"
)
UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")  # Label Studio puts one before each uploaded file's name.
_NOT_DATA = ("__MACOSX", "__pycache__", "node_modules", "site-packages")


def list_images(root: Path, unreadable: list[str] | None = None) -> list[str]:
    """Every image under `root`, relative to it and sorted. Hidden files and folders are passed over.

    Images of formats that the decoder lacks are added to `unreadable`.
    """
    images: list[str] = []
    pending, visited, entries = [""], set(), 0
    while pending:
        folder = pending.pop()
        try:
            if (real := (root / folder).resolve()) in visited:
                continue
            visited.add(real)
            listed = sorted(os.scandir(real), key=lambda entry: (not entry.is_symlink(), entry.name))
        except OSError:
            continue
        entries += len(listed)
        if entries > MAX_FOLDER_ENTRIES:
            raise Question(
                f"{root} holds more than {MAX_FOLDER_ENTRIES:,} files, the limit. "
                "Which folder holds only the images?",
                "images",
            )
        for entry in listed:
            if entry.name.startswith(".") or entry.name in _NOT_DATA or not _is_text(entry.name):
                continue
            if entry.is_dir():
                pending.append(f"{folder}{entry.name}/")
            elif _SUFFIX.search(entry.name):
                images.append(folder + entry.name)
            elif unreadable is not None and _OTHER_FORMAT.search(entry.name):
                unreadable.append(folder + entry.name)
    return sorted(images)


class ImageFolder:
    """Looks names up as written first; it lists the whole tree only when that fails."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[str, frozenset[str]] = {}
        self._by_folder: dict[str, dict[str, list[str]]] = {}
        self._by_tail: dict[tuple[str, int], dict[tuple[str, ...], list[str]]] = {}

    def holds(self, names: Iterable[str]) -> list[bool]:
        """Whether each name is a file's, exactly as written."""
        parts = (name.rpartition("/") for name in names)
        return [file in self._listing(folder + slash) for folder, slash, file in parts]

    @cached_property
    def images(self) -> list[str]:
        return list_images(self.root)

    def matches(self, name: str, loosely: bool = False) -> list[str]:
        """The images that a name could mean, whatever its letter case, accents or missing extension.

        The name's folders must agree with the image's as far as both go. `loosely` lifts that, and also
        allows another extension.
        """
        if os.path.isabs(name) and (found := self.beside(name)):  # noqa: PTH117
            return found
        *folders, file = fold(name).split("/")
        keys = [file]
        if loosely:
            keys += [UPLOAD_PREFIX.sub("", file), _SUFFIX.sub("", file), file.rpartition(".")[0]]
            keys += self._by_uploaded_name.get(UPLOAD_PREFIX.sub("", file), [])[:1]
        key = next((key for key in keys if key in self._by_name), None)
        if key is None:
            return []
        found = self._by_name[key]
        for depth in range(len(folders), 0, -1):
            if same_tail := self._with_tail(key, depth).get(tuple(folders[-depth:])):
                whole = loosely or depth == len(folders)
                found = (
                    same_tail if whole else self._with_tail(key, depth + 1).get(tuple(folders[-depth:]), [])
                )
                break
        else:
            if folders and not loosely:
                found = self._with_tail(key, 1).get((), [])
        if len(found) > 1:
            spelled = _composed(name.rpartition("/")[2])
            exact = [path for path in found if _composed(path.rpartition("/")[2]).startswith(spelled)]
            return exact or found
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self.images:
            file = fold(path.rpartition("/")[2])
            index[file].append(path)
        whole_names = set(index)
        for file in sorted(whole_names):
            if (stem := file.rpartition(".")[0]) not in whole_names:
                index[stem] += index[file]
        return dict(index)

    @cached_property
    def _by_uploaded_name(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for file in self._by_name:
            index[as_uploaded(file)].append(file)
        return {uploaded: files for uploaded, files in index.items() if len(files) == 1}

    def beside(self, name: str) -> list[str]:
        """The images that an absolute name could mean within its own folder."""
        folder, slash, file = name.rpartition("/")
        if folder not in self._by_folder:
            self._by_folder[folder] = defaultdict(list)
            for own in sorted(filter(_SUFFIX.search, self._listing(folder + slash))):
                for key in (fold(own), fold(own).rpartition(".")[0]):
                    self._by_folder[folder][key].append(folder + slash + own)
        return self._by_folder[folder].get(fold(file), [])

    def _with_tail(self, key: str, depth: int) -> dict[tuple[str, ...], list[str]]:
        """The images of one name by their last folders. Kept when many share it, as frames of videos do."""
        if (key, depth) in self._by_tail:
            return self._by_tail[key, depth]
        tails = defaultdict(list)
        for path in self._by_name[key]:
            tails[tuple(fold(path).split("/")[:-1][-depth:])].append(path)
        if len(self._by_name[key]) > 4:
            self._by_tail[key, depth] = tails
        return tails

    def _listing(self, folder: str) -> frozenset[str]:
        if folder not in self._listings:
            try:
                with os.scandir(self.root / folder) as entries:
                    self._listings[folder] = frozenset(entry.name for entry in entries if not entry.is_dir())
            except (OSError, ValueError):
                self._listings[folder] = frozenset()
        return self._listings[folder]


def as_uploaded(file: str) -> str:
    """Label Studio turns an upload's spaces into underscores, and drops its other marks."""
    return re.sub(r"[^-\w.]", "", file.strip().replace(" ", "_"))


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _is_text(name: str) -> bool:
    """False for a name whose bytes are not valid in the system's encoding: no label file could hold it."""
    return name.isascii() or not any("\udc80" <= char <= "\udcff" for char in name)
