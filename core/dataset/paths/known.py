"""Which of a data set's own images the rows of another file name. The images need not be at hand."""

import filecmp
import hashlib
import re
from collections import defaultdict
from contextlib import suppress
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from core.dataset.dataset import Dataset
from core.dataset.labels.spelling import fold
from core.dataset.paths.image_folder import UPLOAD_PREFIX, ImageFolder, as_uploaded
from core.dataset.paths.locate import tidy_names
from core.support.arrays import Bools, Ints

UNKNOWN, AMBIGUOUS = -1, -2
ALIAS_COLUMN = "audit_image"
_ALIAS = re.compile(r"(?<![a-z])oa-([0-9a-f]{16})([0-9a-f]{8})?")


class Found(NamedTuple):
    """Each name's image, or UNKNOWN or AMBIGUOUS. A match is `doubtful` where only the file's name agrees,
    and its folders or its bytes don't.
    """

    images: Ints
    doubtful: Bools


def alias(key: str, file: Path | None) -> str:
    """A name for an image that is sent out, since its own often holds its label.

    It ends with a digest of the file, because another audit may have another image of the same name.
    """
    return f"oa-{_hashed(key)}{_digest(file)[:8]}"


def own_names(rows: pd.DataFrame) -> pd.Series:
    """Each row's image as the label file names it; empty if it names none."""
    return rows["key"].str.replace(r"//\d+$", "", regex=True)


class KnownImages:
    """An image is numbered by the first row that has it, and `of_row` is each row's image."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, rows = dataset, dataset.rows
        self._rows = rows[rows["position"] >= 0]
        self._names = own_names(self._rows)
        paths = self._rows["path"].mask(self._rows["path"] == "", self._names)
        which, _ = pd.factorize(paths.mask(paths == "", self._rows["key"]))
        self.of_row = pd.Series(paths.index[np.unique(which, return_index=True)[1]][which], paths.index)
        self._paths = paths[paths != ""].drop_duplicates()
        # Thousands of images may share a file name, so what is learnt of one name is kept.
        self._namesakes, self._by_size = cache(self._matches), cache(self._index_by_size)
        self._by_digest = cache(self._index_by_digest)

    def find(self, written: pd.Series, folder: Path | None) -> Found:
        """`folder` is where relative names may start from."""
        which, distinct = pd.factorize(written)
        names, root = tidy_names(pd.Series(distinct, dtype="str")), self._dataset.source.images
        short = names.str.removeprefix(root.as_posix() + "/") if root else names
        images, doubtful = self.exactly(short, UNKNOWN), np.zeros(len(names), bool)
        its_own_file = (images >= 0) & ((short != names).to_numpy() | (folder in (None, root)))
        rest = np.flatnonzero(~its_own_file & (names != ""))
        for place, name, inside in zip(
            rest, names.iloc[rest].tolist(), short.iloc[rest].tolist(), strict=True
        ):
            meant, doubtful[place] = self._meant(inside, int(images[place]), folder and folder / name)
            unsettled = UNKNOWN if doubtful[place] or not meant else AMBIGUOUS
            images[place] = meant[0] if len(meant) == 1 else unsettled
        return Found(images[which], (doubtful & (images >= 0))[which])

    def exactly(self, names: pd.Series, otherwise: int) -> Ints:
        """The images of names that are written just as the data set has them."""
        return names.map(self._exact).fillna(otherwise).to_numpy(dtype=np.intp, copy=True)

    def _meant(self, name: str, exact: int, there: Path | None) -> tuple[list[int], bool]:
        """The images that a name may mean, and whether that is doubtful."""
        file = name.rpartition("/")[2]
        if (sent := _ALIAS.search(file)) and (image := self._by_alias.get(sent[1])) is not None:
            digest = _digest(self._dataset.image_file(image))
            return [image], bool(digest) and not digest.startswith(sent[2] or "")
        if exact < 0 and UPLOAD_PREFIX.match(file) and not self._namesakes(file):
            return self._by_uploaded_name.get(fold(UPLOAD_PREFIX.sub("", file)), []), False
        named = [exact] if exact >= 0 else self._matches(name.lstrip("/"))
        # A file that is at hand speaks for itself: batch2/1.jpg is the audit's 1.jpg only if it is a copy.
        if there and (size := _size(there)):
            if len(named) == 1 and (own := self._dataset.image_file(named[0])) and _same_bytes(own, there):
                return named, False
            if self._by_size(file):
                copies = self._by_digest(file, size).get(_digest(there))
                return (copies, False) if copies else (named or self._namesakes(file), True)
        return (named, False) if named else (self._namesakes(file), True)

    def _matches(self, name: str) -> list[int]:
        found = [self._by_listed_name[each] for each in self._listed.matches(name)]
        return found or (self._by_number.get(name.lstrip("0"), []) if name.isdecimal() else [])

    def _index_by_size(self, file: str) -> dict[int, list[int]]:
        """The images of this name whose files are at hand."""
        index = defaultdict(list)
        for image in self._namesakes(file):
            if size := _size(self._dataset.image_file(image)):
                index[size].append(image)
        return dict(index)

    def _index_by_digest(self, file: str, size: int) -> dict[str, list[int]]:
        index = defaultdict(list)
        for image in self._by_size(file).get(size, []):
            index[_digest(self._dataset.image_file(image))].append(image)
        return dict(index)

    @cached_property
    def _exact(self) -> pd.Series:
        names = pd.concat([self._paths, self._names[self._names != ""]]).drop_duplicates()
        return pd.Series(self.of_row[names.index].to_numpy(), names.array)

    @cached_property
    def _by_alias(self) -> dict[str, int]:
        return dict(zip(map(_hashed, self._rows["key"].tolist()), self.of_row.tolist(), strict=True))

    @cached_property
    def _by_listed_name(self) -> dict[str, int]:
        """Absolute paths are without the folder that they share, which is another on another machine."""
        paths = self._paths.tolist()
        first, last = (end(paths, default="").split("/")[:-1] for end in (min, max))
        alike = takewhile(lambda pair: pair[0] == pair[1], zip(first, last, strict=False))
        shared = "".join(f"{folder}/" for folder, _ in alike)
        shared = shared if re.match(r"/|\w+:/", shared) else ""
        return {path.removeprefix(shared): row for path, row in zip(paths, self._paths.index, strict=True)}

    @cached_property
    def _listed(self) -> ImageFolder:
        return _Listed(list(self._by_listed_name))

    @cached_property
    def _by_number(self) -> dict[str, list[int]]:
        """A spreadsheet makes 896 of the name 0896."""
        index = defaultdict(list)
        for path, image in self._by_listed_name.items():
            if (stem := path.rpartition("/")[2].partition(".")[0]).isdecimal():
                index[stem.lstrip("0")].append(image)
        return index

    @cached_property
    def _by_uploaded_name(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for path, image in self._by_listed_name.items():
            index[as_uploaded(fold(path.rpartition("/")[2]))].append(image)
        return index


class _Listed(ImageFolder):
    """A folder of just these images, which is never read."""

    def __init__(self, images: list[str]) -> None:
        super().__init__(Path())
        self.images = images

    def beside(self, name: str) -> list[str]:
        return []


def _hashed(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:16]


def _size(file: Path | None) -> int:
    """0 unless it is a plain file. A name from a table may be too long for the system, or no name at all."""
    with suppress(OSError, ValueError):
        return file.stat().st_size if file and file.is_file() else 0
    return 0


def _digest(file: Path | None) -> str:
    """Empty for a file that can't be read."""
    if file and _size(file):
        with suppress(OSError), file.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()
    return ""


def _same_bytes(own: Path, other: Path) -> bool:
    with suppress(OSError):
        return own.samefile(other) or filecmp.cmp(own, other, shallow=False)
    return False
