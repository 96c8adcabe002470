"""Finding the column that names the images, and the folder that holds them."""

import posixpath
from dataclasses import replace
from itertools import compress
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from core.dataset.formats.table import sample_of
from core.dataset.names import Role, is_image_name, listing, role_of
from core.dataset.paths.image_folder import ImageFolder
from core.dataset.paths.matching import Matched, ask_which_pattern, match_rows
from core.dataset.paths.patterns import fill, infer_patterns
from core.dataset.source import Source
from core.errors import Question

_WEB_ADDRESS = r"^(?:[a-zA-Z][a-zA-Z0-9+]+://|/data/(?:upload|local-files)/)"
_WRAPPED = r"""^(?:=?"(.*)"|'(.*)'|'(\d+)|(\d+)\.0)$"""


def locate_images(cells: pd.DataFrame, source: Source) -> tuple[Source, Matched]:
    """The source with its folder and its path column or pattern filled in, and each row's image."""
    sample, folders = sample_of(cells), _folders_to_try(source)
    if source.path_pattern:
        names = {"": set(_names(sample, source))}
    else:
        columns = [source.path_column] if source.path_column else possible_columns(sample, source)
        names = {column: set(tidy_names(sample[column])) - {""} for column in columns}
    for folder in folders:
        held = {column: set(compress(texts, folder.holds(texts))) for column, texts in names.items()}
        if found := {column: held[column] for column in names if 2 * len(held[column]) > len(names[column])}:
            return _matched(cells, _with_best_column(source, found), folder)
    if source.embeddings and not (source.images and folders[0].images):
        return _without_images(cells, list(names), source)
    return _matched(
        cells, source if source.path_pattern else _search(sample, names, source, folders[0]), folders[0]
    )


def with_path_column(source: Source, column: str) -> Source:
    """An option that is empty is unset, so a column without a name is given as a pattern."""
    return replace(source, path_column=column, path_pattern=None if column else "{}")


def _names(cells: pd.DataFrame, source: Source) -> pd.Series:
    if source.path_pattern:
        return tidy_names(pd.Series(fill(source.path_pattern, cells), dtype="str"))
    return tidy_names(cells[source.path_column]) if source.path_column else pd.Series("", cells.index, "str")


def tidy_names(column: pd.Series) -> pd.Series:
    """Names with forward slashes, and without what a browser, a shell or a spreadsheet put around them."""
    names = column.str.strip().str.replace("\\", "/", regex=False)
    odd = names.str.contains(rf"{_WEB_ADDRESS}|//|(?:^|/)\./|^['\"=~]|^\d+\.0$|[^ -~]")
    if not odd.any():
        return names
    web = names[names.str.contains(_WEB_ADDRESS)]
    files = web.str.replace(r"^file://(?:/(?=[a-zA-Z]:))?|^.*\?d=|\?.*$", "", regex=True).map(unquote)
    names.update(files.map(lambda name: name.replace("\\", "/")))
    bare = (
        names[odd]
        .str.normalize("NFC")
        .str.strip("\ufeff\u200b\0")
        .str.replace(_WRAPPED, r"\1\2\3\4", regex=True)
    )
    return names.mask(odd, bare.map(lambda name: name and posixpath.normpath(_from_home(name))))


def _from_home(name: str) -> str:
    return Path.home().as_posix() + name[1:] if name.startswith("~/") else name


def _folders_to_try(source: Source) -> list[ImageFolder]:
    if source.images:
        if not source.images.is_dir() and not source.embeddings:
            message = f"There is no folder at {source.images}. Where are the images?"
            raise Question(message, "images")
        return [ImageFolder(source.images)]
    if source.labels is None or source.labels.is_dir():
        return [ImageFolder(source.labels or Path.cwd())]
    # A list kept in `splits/` or `scores/` often gives paths from a folder above.
    return [ImageFolder(folder) for folder in source.labels.parents[:3]]


def _holds_file_names(column: pd.Series) -> bool:
    return 2 * sum(map(is_image_name, column.tolist())) > (column != "").sum()


def possible_columns(sample: pd.DataFrame, source: Source) -> list[str]:
    """Columns of file names if there are any; otherwise any that might be ids, the likeliest first."""
    columns = [name for name in sample.columns if name != source.label_column]
    if of_files := [name for name in columns if _holds_file_names(sample[name])]:
        return of_files
    distinct = sample.nunique()
    ids = [name for name in columns if role_of(name) is Role.ID]
    others = [name for name in columns if role_of(name) in (Role.UNKNOWN, Role.GROUP)]
    varied = [name for name in others if 2 * distinct[name] >= distinct[ids or others].max()]
    return sorted(ids + varied, key=lambda name: (is_row_index(name), name in varied, -distinct[name]))


def is_row_index(name: str) -> bool:
    return name.strip().casefold() in ("", "index", "idx", "row", "unnamed: 0")


def _with_best_column(source: Source, found: dict[str, set[str]]) -> Source:
    """The column that names the most images, unless another names about as many different ones."""
    if source.path_pattern:
        return source
    most = max(map(len, found.values()))
    rivals = [column for column in found if len(found[column]) >= 0.9 * most]
    rivals = [column for column in rivals if not is_row_index(column)] or rivals
    if any(found[column] != found[rivals[0]] for column in rivals):
        message = f"Which column names the images to audit: {listing(rivals)}?"
        raise Question(message, "path_column", rivals)
    return with_path_column(source, rivals[0])


def _search(sample: pd.DataFrame, names: dict[str, set[str]], source: Source, folder: ImageFolder) -> Source:
    """The source with the column or pattern that leads to images, when no column does so as written."""

    def images_by_column(columns: list[str], share: float, loosely: bool = False) -> dict[str, set[str]]:
        hits = {
            column: [found[0] for name in names[column] if (found := folder.matches(name, loosely))]
            for column in columns
        }
        return {name: set(hits[name]) for name in columns if len(hits[name]) > share * len(names[name])}

    columns = list(names)
    if found := images_by_column(columns, 0.5) or images_by_column(columns, 0.5, loosely=True):
        return _with_best_column(source, found)
    patterns = infer_patterns(sample, columns[:3], folder.images)
    if len(patterns) > 1:
        raise ask_which_pattern(patterns)
    if patterns:
        return replace(source, path_pattern=patterns[0])
    # With only a part of the images at hand, a column must also look like names to be believed.
    likely = [name for name in columns if role_of(name) is Role.ID or _holds_file_names(sample[name])]
    if found := images_by_column(likely, 0):
        return _with_best_column(source, found)
    raise _no_images(folder, min(names[columns[0]], default="") if columns else "")


def _no_images(folder: ImageFolder, example: str) -> Question:
    sought = f" (looked for {example[:80]!r})" if example else ""
    return Question(
        f"None of the rows names an image in {folder.root}{sought}. "
        "Where are the images? Embeddings can also stand in for them.",
        "images",
    )


def _without_images(cells: pd.DataFrame, columns: list[str], source: Source) -> tuple[Source, Matched]:
    """Embeddings stand in for the images; a column of names or ids still gives the rows their identity."""
    has_votes = source.votes == "rows" or Role.RATER in map(role_of, cells.columns)

    def identifies(name: str) -> bool:
        is_id = role_of(name) is Role.ID and not is_row_index(name)
        return _holds_file_names(sample_of(cells)[name]) or (is_id and (has_votes or cells[name].is_unique))

    if not (source.path_column or source.path_pattern) and (found := list(filter(identifies, columns))):
        source = with_path_column(source, found[0])
    return source, Matched(_names(cells, source), [""] * len(cells), [""] * len(cells))


def _matched(cells: pd.DataFrame, source: Source, folder: ImageFolder) -> tuple[Source, Matched]:
    names = _names(cells, source).str.removeprefix(folder.root.as_posix() + "/")
    matched = match_rows(cells, names, source.path_pattern or f"{{{source.path_column}}}", folder)
    if source.embeddings:
        matched = replace(matched, problems=[""] * len(cells))
    elif all(problem.endswith(("is missing", "no image")) for problem in matched.problems):
        raise _no_images(folder, names.iloc[0])
    return replace(source, images=folder.root), matched
