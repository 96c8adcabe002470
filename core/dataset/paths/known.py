"""Which of a data set's own images the rows of another file name. The images need not be at hand."""

import filecmp
import hashlib
import os
import re
from collections import defaultdict
from functools import cached_property
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd

from core.dataset.dataset import Dataset
from core.dataset.labels.spelling import fold
from core.dataset.paths.image_folder import UPLOAD_PREFIX, ImageFolder, as_uploaded
from core.dataset.paths.locate import tidy_names
from core.support.arrays import Ints

UNKNOWN, AMBIGUOUS = -1, -2
ALIAS_COLUMN = "audit_image"
_ALIAS = re.compile(r"(?<![a-z])oa-[0-9a-f]{16}")


def aliases(keys: list[str]) -> list[str]:
    """Names for images that are sent out, since their own often hold their labels."""
    return [f"oa-{hashlib.sha256(key.encode()).hexdigest()[:16]}" for key in keys]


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

    def find(self, written: pd.Series, folder: Path | None) -> Ints:
        """Each name's image, or UNKNOWN or AMBIGUOUS. `folder` is where relative names may start from."""
        which, distinct = pd.factorize(written)
        names = tidy_names(pd.Series(distinct, dtype="str"))
        if root := self._dataset.source.images:
            names = names.str.removeprefix(root.as_posix() + "/")
        found = self.exactly(names, UNKNOWN)
        rest = np.flatnonzero((found == UNKNOWN) & (names != ""))
        for place, name in zip(rest.tolist(), names.iloc[rest].tolist(), strict=True):
            images = self._candidates(name, folder)
            found[place] = images[0] if len(images) == 1 else AMBIGUOUS if images else UNKNOWN
        return found[which]

    def exactly(self, names: pd.Series, otherwise: int) -> Ints:
        """The images of names that are written just as the data set has them."""
        return names.map(self._exact).fillna(otherwise).to_numpy(dtype=np.intp, copy=True)

    def _candidates(self, name: str, folder: Path | None) -> list[int]:
        file = name.rpartition("/")[2]
        if (alias := _ALIAS.search(file)) and alias[0] in self._by_alias:
            return [self._by_alias[alias[0]]]
        namesakes = self._listed.matches(file)
        if not namesakes and UPLOAD_PREFIX.match(file):
            return self._by_uploaded_name.get(fold(UPLOAD_PREFIX.sub("", file)), [])
        # A file that is at hand speaks for itself: batch2/1.jpg is the audit's 1.jpg only if it is a copy.
        if folder and os.path.isfile(there := folder / name):  # noqa: PTH113 (a name may be too long)
            ours = [self._by_listed_name[each] for each in namesakes]
            files = {
                image: own for image in ours if (own := self._dataset.image_file(image)) and own.is_file()
            }
            if files:
                same = [image for image, own in files.items() if own.samefile(there)]
                return same or [image for image, own in files.items() if filecmp.cmp(own, there, False)]
        return [self._by_listed_name[each] for each in self._listed.matches(name.lstrip("/"))]

    @cached_property
    def _exact(self) -> pd.Series:
        names = pd.concat([self._paths, self._names[self._names != ""]]).drop_duplicates()
        return pd.Series(self.of_row[names.index].to_numpy(), names.array)

    @cached_property
    def _by_alias(self) -> dict[str, int]:
        return dict(zip(aliases(self._rows["key"].tolist()), self.of_row.tolist(), strict=True))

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
