"""Finding the column that names the images, and each row's image."""

import posixpath
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd

from core.dataset.image_folder import ImageFolder
from core.dataset.names import Role, is_image_name, listing, role_of
from core.dataset.path_patterns import fill, infer_patterns
from core.dataset.source import Source
from core.dataset.spelling import fold
from core.errors import Question

_SAMPLE_ROWS = 300
_WEB_ADDRESS = r"^(?:[a-zA-Z][a-zA-Z0-9+]+://|/data/(?:upload|local-files)/)"
_ABSOLUTE = r"^(?:/|[a-zA-Z][a-zA-Z0-9+]*:/)"


@dataclass(frozen=True)
class Located:
    """For each row: the image's name as written but tidied, its path ("" if none), and why it has none."""

    source: Source
    names: pd.Series
    paths: list[str]
    problems: list[str]
    notes: tuple[str, ...] = ()


def locate_images(cells: pd.DataFrame, source: Source) -> Located:
    sample = cells.iloc[:: max(1, len(cells) // _SAMPLE_ROWS)]
    folders = _folders_to_try(source)
    if source.path_pattern:
        return _resolve(cells, source, folders[0])
    columns = [source.path_column] if source.path_column is not None else _possible_columns(sample, source)
    names = {column: set(tidy_names(sample[column])) - {""} for column in columns}
    for folder in folders:
        held = {column: {name for name in names[column] if folder.holds([name])[0]} for column in columns}
        if direct := {column: found for column, found in held.items() if 2 * len(found) > len(names[column])}:
            return _resolve(cells, replace(source, path_column=_best_column(direct)), folder)
    if source.embeddings and not (source.images and folders[0].images):
        return _without_images(cells, sample, columns, source)
    return _resolve(cells, _search(sample, names, source, folders[0]), folders[0])


def tidy_names(column: pd.Series) -> pd.Series:
    """Names with forward slashes, and without what a browser, a shell or a spreadsheet put around them."""
    names = column.str.strip().str.replace("\\", "/", regex=False)
    odd = names.str.contains(rf"{_WEB_ADDRESS}|//|(?:^|/)\./|^['\"=]|^\d+\.0$") | ~names.str.isascii()
    if odd.any():
        from_web = names.str.contains(_WEB_ADDRESS)
        names[from_web] = names[from_web].str.replace(r"^file://|^.*\?d=|\?.*$", "", regex=True).map(unquote)
        plain = names[odd].str.normalize("NFC").str.strip("\ufeff\u200b")
        plain = plain.str.replace(r"""^(?:=?"(.*)"|'(.*)'|'(\d+)|(\d+)\.0)$""", r"\1\2\3\4", regex=True)
        names[odd] = [posixpath.normpath(name) if name else "" for name in plain.tolist()]
    return names


def _folders_to_try(source: Source) -> list[ImageFolder]:
    """A list kept in `splits/` or `scores/` often gives paths from the folder above."""
    if source.images:
        if not source.images.is_dir() and not source.embeddings:
            raise Question(
                f"There is no folder at {source.images}. Name the images' folder with --images.", "images"
            )
        return [ImageFolder(source.images)]
    if source.labels is None or source.labels.is_dir():
        return [ImageFolder(source.labels or Path.cwd())]
    return [ImageFolder(folder) for folder in source.labels.parents[:3]]


def _holds_file_names(column: pd.Series) -> bool:
    return 2 * sum(map(is_image_name, column.tolist())) > (column != "").sum()


def _possible_columns(sample: pd.DataFrame, source: Source) -> list[str]:
    """Columns of file names if there are any; otherwise any that might be ids, the likeliest first."""
    columns = [name for name in sample.columns if name != source.label_column]
    if of_files := [name for name in columns if _holds_file_names(sample[name])]:
        return of_files
    distinct = sample.nunique()
    ids = [name for name in columns if role_of(name) is Role.ID]
    others = [
        name
        for name in columns
        if role_of(name) in (Role.UNKNOWN, Role.GROUP)
        and 2 * distinct[name] >= distinct[ids or columns].max()
    ]
    return sorted(ids, key=lambda name: (_is_row_index(name), -distinct[name])) + others


def _is_row_index(name: str) -> bool:
    return name.strip().casefold() in ("", "index", "idx", "row", "unnamed: 0")


def _best_column(found: dict[str, set[str]]) -> str:
    """The column that names the most images, unless another names about as many different ones."""
    most = max(map(len, found.values()))
    rivals = [column for column in found if len(found[column]) >= 0.9 * most]
    rivals = [column for column in rivals if not _is_row_index(column)] or rivals
    if any(found[column] != found[rivals[0]] for column in rivals):
        raise Question(
            f"Which column names the images to audit: {listing(rivals)}? Choose with --path-column.",
            "path_column",
            rivals,
        )
    return rivals[0]


def _search(sample: pd.DataFrame, names: dict[str, set[str]], source: Source, folder: ImageFolder) -> Source:
    """The source with the column or pattern that leads to images, when no column does so as written."""

    def found_by_column(loosely: bool, share: float) -> dict[str, set[str]]:
        found = {}
        for column, texts in names.items():
            hits = [matches[0] for name in texts if (matches := folder.matches(name, loosely))]
            if len(hits) > share * len(texts):
                found[column] = set(hits)
        return found

    if found := found_by_column(loosely=False, share=0.5) or found_by_column(loosely=True, share=0.5):
        return replace(source, path_column=_best_column(found))
    patterns = infer_patterns(sample, list(names)[:3], folder.images)
    if len(patterns) > 1:
        raise Question(
            f"The rows lead to more than one set of images: {listing(patterns, 4)}. Choose with --path-pattern.",
            "path_pattern",
            patterns,
        )
    if patterns:
        return replace(source, path_pattern=patterns[0])
    few = found_by_column(loosely=False, share=0)
    if found := {
        name: few[name] for name in few if role_of(name) is Role.ID or _holds_file_names(sample[name])
    }:
        return replace(source, path_column=_best_column(found))
    raise _no_images(folder, min(next(iter(names.values()), ()), default=""))


def _no_images(folder: ImageFolder, example: str) -> Question:
    sought = f" (looked for {example[:80]!r})" if example else ""
    return Question(
        f"None of the rows names an image in {folder.root}{sought}. "
        "Name the images' folder with --images, or give --embeddings in their place.",
        "images",
    )


def _without_images(cells: pd.DataFrame, sample: pd.DataFrame, columns: list[str], source: Source) -> Located:
    """Embeddings stand in for the images; a column of names or ids still gives the rows their identity."""
    named = [name for name in columns if role_of(name) is Role.ID or _holds_file_names(sample[name])]
    column = source.path_column or next((name for name in named if not _is_row_index(name)), None)
    names = tidy_names(cells[column]) if column else pd.Series("", index=cells.index, dtype="str")
    return Located(replace(source, path_column=column), names, [""] * len(cells), [""] * len(cells))


def _resolve(cells: pd.DataFrame, source: Source, folder: ImageFolder) -> Located:
    written = (
        pd.Series(fill(source.path_pattern, cells), dtype="str")
        if source.path_pattern
        else cells[source.path_column]
    )
    names = tidy_names(written).str.removeprefix(folder.root.as_posix() + "/")
    texts = names.tolist()
    paths = [name if held else "" for name, held in zip(texts, folder.holds(texts), strict=True)]
    problems = [""] * len(paths)
    notes = []
    if lost := [row for row, path in enumerate(paths) if not path]:
        options, loosely = _options({texts[row] for row in lost}, set(paths) - {""}, folder)
        candidates = [[path] if path else options[name] for name, path in zip(texts, paths, strict=True)]
        if any(len(found) > 1 for found in candidates):
            names, candidates = _by_folder_column(cells, names, candidates)
            candidates = _by_common_place(texts, candidates, source, folder.root)
        for row in lost:
            paths[row], problems[row] = _outcome(texts[row], candidates[row])
        if not any(candidates):
            raise _no_images(folder, texts[0])
        if loosely:
            _confirm_other_folder(names, paths, folder.root)
        if (example := next((row for row in lost if paths[row]), None)) is not None:
            notes.append(f"Names were matched to files: {texts[example]!r} is {paths[example]!r}.")
    if source.embeddings:
        problems = [""] * len(paths)
    return Located(replace(source, images=folder.root), names, paths, problems, tuple(notes))


def _options(names: set[str], taken: set[str], folder: ImageFolder) -> tuple[dict[str, list[str]], bool]:
    """The images that each name could mean. Loose matching is for whole columns, not for one missing file."""
    options = {name: folder.matches(name) if name else [] for name in names}
    loosely = 2 * (len(taken) + sum(map(bool, options.values()))) <= len(taken) + len(names)
    if loosely and not taken:
        options = {name: found or folder.matches(name, loosely=True) for name, found in options.items()}
    # One image is not two rows' unless they spell it alike: train/1.jpg and val/1.jpg are different images.
    claims = {(found[0], _essence(name, found[0])) for name, found in options.items() if len(found) == 1}
    claimed = Counter(path for path, _ in claims | {(path, _essence(path, path)) for path in taken})
    return {
        name: [] if len(found) == 1 and claimed[found[0]] > 1 else found for name, found in options.items()
    }, loosely


def _essence(name: str, path: str) -> str:
    """The folder in a name, unless it is the image's own."""
    folder = fold(name).rpartition("/")[0]
    return "" if fold(path).rpartition("/")[0].endswith(folder) else folder


def _by_folder_column(
    cells: pd.DataFrame, names: pd.Series, candidates: list[list[str]]
) -> tuple[pd.Series, list[list[str]]]:
    """Tell images of one name apart by a column that names their folders, such as the split or the patient."""
    unclear = [row for row, found in enumerate(candidates) if len(found) > 1]
    by_folder: dict[int, dict[str, list[str]]] = {}

    def within(row: int, value: str) -> list[str]:
        if (key := id(candidates[row])) not in by_folder:
            by_folder[key] = {}
            for path in candidates[row]:
                for part in set(fold(path).split("/")[:-1]):
                    by_folder[key].setdefault(part, []).append(path)
        return by_folder[key].get(fold(value.strip()), [])

    tried = unclear[:: max(1, len(unclear) // _SAMPLE_ROWS)]
    for column in sorted(cells.columns, key=lambda name: role_of(name) is Role.LABEL):
        narrowed = [within(row, value) for row, value in zip(tried, cells[column].iloc[tried], strict=True)]
        if sum(
            0 < len(found) < len(candidates[row]) for row, found in zip(tried, narrowed, strict=True)
        ) > 0.8 * len(tried):
            values, narrower = cells[column].tolist(), list(candidates)
            for row in unclear:
                narrower[row] = within(row, values[row]) or candidates[row]
            is_unclear = np.isin(np.arange(len(names)), unclear)
            return names.mask(is_unclear, cells[column].str.strip() + "/" + names), narrower
    return names, candidates


def _by_common_place(
    names: list[str], candidates: list[list[str]], source: Source, root: Path
) -> list[list[str]]:
    """Prefer the one folder and extension that has every image. If two have, only the user knows which."""

    def place(name: str, path: str) -> tuple[str, str]:
        parts = path.split("/")
        return "/".join(parts[: -name.count("/") - 1]), "" if is_image_name(name) else posixpath.splitext(
            path
        )[1]

    options = {name: found for name, found in zip(names, candidates, strict=True) if found}
    counts = Counter(
        where for name, found in options.items() for where in {place(name, path) for path in found}
    )
    full = sorted(where for where, count in counts.items() if count >= 0.9 * len(options))
    if len(full) == 1 and counts[full[0]] == len(options):
        return [
            [path for path in found if place(name, path) == full[0]]
            for name, found in zip(names, candidates, strict=True)
        ]
    if len(full) < 2 or all(len(found) < 2 for found in candidates):
        return candidates
    if len({folder for folder, _ in full}) == len(full) and all(folder for folder, _ in full):
        raise Question(
            f"The same names are in several folders: {listing([folder for folder, _ in full], 4)}. Choose with --images.",
            "images",
            [str(root / folder) for folder, _ in full],
        )
    stem = source.path_pattern or f"{{{source.path_column}}}"
    patterns = [posixpath.join(folder, stem) + suffix for folder, suffix in full]
    raise Question(
        f"Each name fits several images: {listing(patterns, 4)}. Choose with --path-pattern.",
        "path_pattern",
        patterns,
    )


def _confirm_other_folder(names: pd.Series, paths: list[str], root: Path) -> None:
    """`train/1.jpg` may be `photos/1.jpg` renamed, or another image altogether."""
    folders = {posixpath.dirname(path) for path in paths if path}
    row = next((row for row, path in enumerate(paths) if path), None)
    if row is None or len(folders) > 1 or names.str.contains(_ABSOLUTE).any():
        return
    written, found = (posixpath.basename(posixpath.dirname(path)) for path in (names.iloc[row], paths[row]))
    if written and found and fold(written) != fold(found):
        folder = str(root / folders.pop())
        raise Question(
            f"There is no {names.iloc[row]!r}, but there is {paths[row]!r}. If it is the same image, give --images {folder}.",
            "images",
            [folder],
        )


def _outcome(name: str, found: list[str]) -> tuple[str, str]:
    if len(found) == 1:
        return found[0], ""
    if found:
        return "", f"several images have this name: {listing(found, 3)}"
    return "", "the image file is missing" if name else "the row names no image"
