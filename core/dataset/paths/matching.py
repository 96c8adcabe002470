"""Giving each row its image when the name in the file is not quite the name on disk."""

import posixpath
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from core.dataset.formats.table import sample_of
from core.dataset.labels.spelling import fold
from core.dataset.names import Role, is_image_name, listing, role_of
from core.dataset.paths.image_folder import ImageFolder
from core.errors import Question

_ABSOLUTE = re.compile(r"/|[a-zA-Z][a-zA-Z0-9+]*:/")

Candidates = list[list[str]]
"""For each row, the images that it could mean."""


@dataclass(frozen=True)
class Matched:
    """For each row: the name that identifies its image, the image's path, and why it has none."""

    names: pd.Series
    paths: list[str]
    problems: list[str]
    notes: tuple[str, ...] = ()


def match_rows(cells: pd.DataFrame, names: pd.Series, pattern: str, folder: ImageFolder) -> Matched:
    """`names` are what `pattern` makes of each row of `cells`."""
    texts = names.tolist()
    held = folder.holds(texts)
    if all(held):
        return Matched(names, texts, [""] * len(texts))
    exact = {name for name, there in zip(texts, held, strict=True) if there}
    options = _options(set(texts) - exact, exact, folder)
    candidates = [[name] if name in exact else options[name] for name in texts]
    if any(len(found) > 1 for found in candidates):
        names, candidates = _by_folder_column(cells, names, candidates)
    if any(len(found) > 1 for found in candidates):
        candidates = _by_common_place(texts, candidates, pattern, folder.root)
    paths = [found[0] if len(found) == 1 else "" for found in candidates]
    problems = [
        "" if len(found) == 1 else _problem(name, found)
        for name, found in zip(texts, candidates, strict=True)
    ]
    inexact = {name: path for name, path in zip(texts, paths, strict=True) if path and path != name}
    if not inexact:
        return Matched(names, paths, problems)
    _confirm_other_folder(inexact, folder.root)
    name, path = min(inexact.items())
    return Matched(names, paths, problems, (f"Names were matched to files: {name!r} is {path!r}.",))


def _options(names: set[str], exact: set[str], folder: ImageFolder) -> dict[str, list[str]]:
    """The images that each name could mean. A whole column is matched loosely, but never one lost file."""
    # Where absolute paths lead to images, one that does not is a lost file, and not its namesake elsewhere.
    lost = {name for name in names if _ABSOLUTE.match(name)} if any(map(_ABSOLUTE.match, exact)) else set()
    options = {
        name: folder.beside(name) if name in lost else folder.matches(name) if name else [] for name in names
    }
    if not exact and 2 * sum(map(bool, options.values())) <= len(names):
        options = {name: found or folder.matches(name, loosely=True) for name, found in options.items()}
    elif len(exact) >= len(names):
        for name in filter(lambda name: not _ABSOLUTE.match(name), names):
            options[name] = [path for path in options[name] if path.count("/") >= name.count("/")]
    # train/1.jpg and val/1.jpg are different images, so they can't both be the one 1.jpg that there is.
    claims = {(found[0], _other_folder(name, found[0])) for name, found in options.items() if len(found) == 1}
    claimants = Counter(path for path, _ in claims)
    return {
        name: [] if len(found) == 1 and claimants[found[0]] > 1 else found for name, found in options.items()
    }


def _other_folder(name: str, path: str) -> str:
    """The folder in a name, unless it is the image's own."""
    folder = fold(name).rpartition("/")[0]
    return "" if fold(path).rpartition("/")[0].endswith(folder) else folder


def _by_folder_column(
    cells: pd.DataFrame, names: pd.Series, candidates: Candidates
) -> tuple[pd.Series, Candidates]:
    """Tell images of one name apart by a column that names their folders, such as the split."""
    texts = names.tolist()
    unclear = np.array([len(found) > 1 for found in candidates])
    in_folder: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, found in {texts[row]: candidates[row] for row in np.flatnonzero(unclear)}.items():
        for path in found:
            for part in set(fold(path).split("/")[:-1]):
                in_folder[name, part].append(path)

    def narrowed(values: pd.Series) -> dict[int, list[str]]:
        pairs = zip(values.index.tolist(), values.tolist(), strict=True)
        options = {row: in_folder.get((texts[row], fold(value.strip())), []) for row, value in pairs}
        return {row: found for row, found in options.items() if 0 < len(found) < len(candidates[row])}

    sample = sample_of(cells[unclear])
    for column in sorted(cells.columns, key=lambda name: role_of(name) is Role.LABEL):
        if len(narrowed(sample[column])) > 0.8 * len(sample):
            narrower = narrowed(cells[column][unclear])
            full_names = names.mask(unclear, cells[column].str.strip() + "/" + names)
            return full_names, [narrower.get(row, found) for row, found in enumerate(candidates)]
    return names, candidates


def _by_common_place(names: list[str], candidates: Candidates, pattern: str, root: Path) -> Candidates:
    """Prefer the one folder and extension that has every image. If two have, only the user knows which."""
    options = {name: found for name, found in zip(names, candidates, strict=True) if found}
    counts = Counter(place for name in options for place in {_place(name, path) for path in options[name]})
    full = sorted(place for place, count in counts.items() if count >= 0.9 * len(options))
    if len(full) == 1 and counts[full[0]] == len(options):
        return [
            [path for path in found if _place(name, path) == full[0]] or found
            for name, found in zip(names, candidates, strict=True)
        ]
    if len(full) < 2:
        return candidates
    folders = [folder for folder, _ in full]
    if len(set(folders)) == len(folders) and all(folders):
        message = f"The same names are in several folders: {listing(folders, 4)}. Which is meant?"
        raise Question(message, "images", [str(root / folder) for folder in folders])
    raise ask_which_pattern([posixpath.join(folder, pattern) + suffix for folder, suffix in full])


def ask_which_pattern(patterns: list[str]) -> Question:
    message = f"The rows fit several sets of images: {listing(patterns, 4)}. Which is meant?"
    return Question(message, "path_pattern", patterns)


def _place(name: str, path: str) -> tuple[str, str]:
    """What a path has that the name lacks: the folders before it, and the extension."""
    folder = "/".join(path.split("/")[: -name.count("/") - 1])
    return folder, "" if is_image_name(name) else posixpath.splitext(path)[1]


def _confirm_other_folder(paths: dict[str, str], root: Path) -> None:
    """`train/1.jpg` may be `photos/1.jpg` in a folder that was renamed, or another image altogether."""
    name, path = min(paths.items())
    written, found = (fold(posixpath.basename(posixpath.dirname(text))) for text in (name, path))
    folders = set(map(posixpath.dirname, paths.values()))
    if written and found and written != found and len(folders) == 1 and not _ABSOLUTE.match(name):
        folder = str(root / folders.pop())
        message = f"There is no {name!r}, but there is {path!r}. Are the images in {folder}?"
        raise Question(message, "images", [folder])


def _problem(name: str, found: list[str]) -> str:
    if found:
        return f"several images have this name: {listing(found, 3)}"
    return "the image file is missing" if name else "the row names no image"
