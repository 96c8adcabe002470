"""From a source to a data set."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.dataset.columns import find_label_column, with_real_names, with_side_columns
from core.dataset.dataset import Dataset, stored_batches
from core.dataset.formats.detect import read_table
from core.dataset.formats.folder import ask_for_pattern, label_file_in, labels_from_names
from core.dataset.formats.frame import read_frame
from core.dataset.formats.parquet import shards_of
from core.dataset.formats.table import Table, unique_names
from core.dataset.images.decode import find_levels
from core.dataset.images.embeddings import vector_indices, vector_names
from core.dataset.images.files import image_files
from core.dataset.images.stored import StoredImages, named_images
from core.dataset.labels.parse import KnownLabels, ParsedLabels, read_labels, read_predictions
from core.dataset.labels.words import sound_ordered
from core.dataset.names import is_image_name, listing
from core.dataset.paths.image_folder import list_images
from core.dataset.paths.locate import locate_images
from core.dataset.paths.matching import Matched
from core.dataset.source import PATH_OPTIONS, Source
from core.dataset.votes.columns import columns_of_run, holds_lists
from core.dataset.votes.means import look_like_means
from core.dataset.votes.tally import (
    Tally,
    rows_are_votes,
    tally_columns,
    tally_lists,
    tally_rows,
    with_histogram_noise,
)
from core.errors import AuditError, Question

_SAMPLED_FOR_LEVELS = 24
_MAY_BE_DEEP = r"(?i)\.(?:png|tiff?|p[gp]m)$"
_OVERLONG = "there are more cells than columns: is a separator or a decimal comma not quoted?"


def read_dataset(source: Source, frame: pd.DataFrame | None = None) -> Dataset:
    """Read the source's label file, or `frame` in its place. Only a few images are opened.

    Raises a `Question` where the data can be read in more than one way.
    """
    source = anchored(source)
    if source.embeddings and source.extra_embeddings:
        raise AuditError("Extra embeddings go beside images, not beside embeddings.", "extra_embeddings")
    return read_open_table(open_table(source, frame), source)


def read_open_table(table: Table, source: Source, known: KnownLabels | None = None) -> Dataset:
    """With `known`, the labels are read as those were, and stay on their scale."""
    table, source, images, stored = find_images(table, source)
    cells, source = _with_labels(table, images, source)
    problems = np.array(images.problems, dtype=object)
    in_use = (problems == "") & ~table.overlong
    if not in_use.any():
        raise AuditError(f"No row can be audited. In the first, {problems[0] or _OVERLONG}")

    column = source.label_column or ""
    first = np.arange(len(cells))
    if run := columns_of_run(column, list(cells.columns)):
        tally = tally_columns(cells, run, in_use, source, known)
    elif holds_lists(cells[column]):
        source, tally = tally_lists(cells, in_use, source, known)
    elif rows_are_votes(cells, images.names, source, table.of_tasks):
        source = replace(source, votes="rows")
        image, first = _images_of_rows(images.names)
        tally = tally_rows(cells, image, in_use, source, known)
        cells = _one_row_per_image(cells, image, first, source).assign(**{column: tally.labels.given})
    else:
        source = replace(source, rater_column=None, votes=source.votes if source.votes == "no" else None)
        labels = _read_column(table, cells[column], in_use, source, known)
        tally = with_histogram_noise(labels, cells, source)
    if source.votes != "rows":
        problems[(problems == "") & ~in_use] = _OVERLONG

    vector = vector_indices(source.vectors, first, len(table.cells)) if source.vectors else first
    line = np.broadcast_to(table.lines, len(table.cells))[first]
    rows = _rows(cells, images, tally, first, problems[first], source).assign(vector=vector, line=line)
    if source.predictions_column:
        if source.predictions_column == source.label_column:
            raise AuditError("The predictions can't be the labels themselves.", "predictions_column")
        rows["predicted"] = read_predictions(cells[source.predictions_column], tally.labels.scale, source)
    notes = [*table.notes, *images.notes, *tally.labels.notes]
    if source.group_column in cells:
        notes.append(f"Images with the same {source.group_column!r} are judged together.")
    scale = known.scale if known else tally.labels.scale.with_growth(source.tolerance_growth or 0.0)
    if len(strays := rows["given"][scale.is_stray(rows["value"])]):
        notes.append(
            f"Labels far outside the scale, such as {strays.iloc[0]}, come first in review "
            f"({len(strays):,} in all)."
        )
    if not (known or source.labelled_by or tally.votes) and look_like_means(
        rows["value"].dropna().to_numpy()
    ):
        notes.append(
            "The labels look like means of a few votes. If they are, say that they were labelled by eye, "
            "and suggestions come sooner."
        )
    return _with_levels(
        Dataset(cells, rows, scale, source, tally.votes, tuple(notes), (), stored, table.frame)
    )


def read_unlabelled(
    source: Source, frame: pd.DataFrame | None, audited: Dataset
) -> tuple[pd.DataFrame, NDArray[np.object_], NDArray[np.object_]]:
    """New images for the model of `audited`: a table of them, each row's file, and why a row has none.

    `source.labels` is a folder, an image or a table of paths, unless `frame` is the table.
    """
    named = source.labels
    if named is not None and (is_image_name(named.name) or (named.is_dir() and not shards_of(named))):
        folder, names = (named, list_images(named)) if named.is_dir() else (named.parent, [named.name])
        if not names:
            raise AuditError(f"There are no images in {named}. Check the folder.")
        files = image_files(folder, names, audited.levels)
        return pd.DataFrame({"path": names}), files, np.full(len(names), "", object)
    table = open_table(source, None if frame is None else pd.DataFrame(frame))
    if source.path_column is None and audited.source.path_column in table.cells.columns:
        source = replace(source, path_column=audited.source.path_column)
    table, source, images, stored = find_images(table, source)
    rows = pd.DataFrame({"path": images.paths, "line": table.lines})
    new = replace(audited, rows=rows, source=source, stored=stored, frame=table.frame)
    return table.cells, new.image_files(), np.array(images.problems, object)


def find_images(table: Table, source: Source) -> tuple[Table, Source, Matched, StoredImages | None]:
    """Images that are inside the table come before any files of the same names."""
    source = with_real_names(source, list(table.cells.columns))
    inside = [name for name in table.images if source.path_column in (None, name)]
    if not inside or source.path_pattern or source.embeddings:
        return table, *locate_images(table.cells, source), None
    if len(inside) > 1:
        raise Question(f"Which column holds the images to audit: {listing(inside)}?", "path_column", inside)
    column, labels = inside[0], source.labels
    paths = [name for batch in stored_batches(source, table.frame, column) for name, _ in named_images(batch)]
    names = pd.Series(paths, dtype="str")
    cells = table.cells.assign(**{column: table.cells[column].mask(table.cells[column] == "", names)})
    folder = Path.cwd() if labels is None else labels if labels.is_dir() else labels.parent
    matched = Matched(names, paths, ["" if path else "the row holds no image" for path in paths])
    source = replace(source, path_column=column, images=folder)
    return replace(table, cells=cells), source, matched, StoredImages(column)


def _read_column(
    table: Table, column: pd.Series, in_use: NDArray[np.bool_], source: Source, known: KnownLabels | None
) -> ParsedLabels:
    """A file's classes are often in the alphabet's order, so theirs is at most an order to offer."""
    try:
        return read_labels(column, in_use, source, known)
    except Question as question:
        classes = table.classes.get(str(column.name), ())
        if question.option != "order" or source.order or list(classes) == sorted(classes):
            raise
        if sound_ordered(classes) or not set(question.choices) <= set(classes):
            raise
        raise Question(question.cause, "order", classes) from None


def _with_levels(dataset: Dataset) -> Dataset:
    """The sample goes by name, so that the order of the rows does not change it."""
    paths = dataset.rows["path"]
    rows = paths[paths.str.contains(_MAY_BE_DEEP)].sort_values().index
    sample = rows[np.unique(np.linspace(0, len(rows) - 1, min(len(rows), _SAMPLED_FOR_LEVELS), dtype=int))]
    return replace(dataset, levels=find_levels(dataset.image_files(sample)))


def anchored(source: Source) -> Source:
    """The source with paths that hold from any working folder."""
    for option in PATH_OPTIONS:
        if path := getattr(source, option):
            # Links are not followed: a linked label file's images are beside the link.
            source = source.answer(option, os.path.normpath(path.absolute()))
    if source.labels and source.labels.is_dir() and not shards_of(source.labels):
        return replace(source, labels=label_file_in(source.labels) or source.labels)
    return source


def open_table(source: Source, frame: pd.DataFrame | None) -> Table:
    if frame is not None:
        table = read_frame(frame)
    elif source.labels:
        table = read_table(source.labels, source)
    else:
        raise AuditError("There are no labels to read. Give a label file, a folder of images or a DataFrame.")
    if table.cells.empty:
        name = source.labels.name if source.labels and frame is None else "The DataFrame"
        raise AuditError(f"{name} has no rows of data. It needs a row for each image, with its label.")
    return table


def _with_labels(table: Table, images: Matched, source: Source) -> tuple[pd.DataFrame, Source]:
    """The cells and the source once the label column is known, or made from the file names."""
    cells = table.cells
    names = cells[source.path_column] if source.path_column in table.images else images.names
    if source.label_pattern:
        name = unique_names([*cells.columns, "label"])[-1]
        cells = cells.assign(**{name: labels_from_names(names, source.label_pattern)})
        source = replace(source, label_column=name)
    elif cells.shape[1] == 1 and source.path_column:
        raise ask_for_pattern(names)
    source = with_side_columns(cells, source)
    column = source.label_column or find_label_column(cells, source, ordered={*table.orders, *table.classes})
    return cells, replace(source, label_column=column, order=source.order or table.orders.get(column, ()))


def _images_of_rows(names: pd.Series) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each row's image, numbered as they first appear, and each image's first row."""
    if (names == "").all():
        raise AuditError("Votes need a column that says which item each is for.", "path_column")
    image, _ = pd.factorize(names)
    return image, np.unique(image, return_index=True)[1]


def _one_row_per_image(
    cells: pd.DataFrame, image: NDArray[np.intp], first: NDArray[np.intp], source: Source
) -> pd.DataFrame:
    """Each image's first row, emptied of the cells in which its votes differ."""
    table = cells.iloc[first].reset_index(drop=True)
    for name in cells.columns.drop([source.path_column, source.group_column], errors="ignore"):
        codes = pd.factorize(cells[name])[0]
        varies = np.bincount(image, codes != codes[first][image]) > 0
        table[name] = table[name].mask(varies, "")
    return table


def _rows(
    cells: pd.DataFrame,
    images: Matched,
    tally: Tally,
    first: NDArray[np.intp],
    problems: NDArray[np.object_],
    source: Source,
) -> pd.DataFrame:
    names = images.names.iloc[first].reset_index(drop=True)
    if source.embeddings and not (source.path_column or source.path_pattern):
        names = vector_names(source.embeddings)
    return pd.DataFrame(
        {
            "key": _unique_keys(names, cells, source),
            "path": pd.Series(np.array(images.paths, dtype=object)[first], dtype="str"),
            "given": pd.Series(tally.labels.given, dtype="str"),
            "value": np.where(problems == "", tally.labels.values, np.nan),
            "label_sd": tally.standard_error,
            "group": cells[source.group_column].str.strip() if source.group_column in cells else "",
            "problem": pd.Series(np.where(problems == "", tally.labels.problems, problems), dtype="str"),
        }
    )


def _unique_keys(names: pd.Series, cells: pd.DataFrame, source: Source) -> pd.Series:
    """Rows that name one image are numbered by their contents, the label last, not by their order."""
    repeated = names.duplicated(keep=False) | (names == "")
    if not repeated.any():
        return names
    by = sorted(cells.columns, key=lambda name: name == source.label_column)
    order = cells[repeated].sort_values(by, kind="stable").index
    number = names[order].groupby(names[order]).cumcount() + 1
    # No file name holds "//", so a numbered key can't be another row's own.
    numbered = (names[order] + "//" + number.astype("str"))[(number > 1) | (names[order] == "")]
    return names.mask(names.index.isin(numbered.index), numbered)
