"""From a source to a data set."""

import os
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.dataset.columns import find_label_column, with_real_names, with_side_columns
from core.dataset.dataset import Dataset
from core.dataset.embeddings import vector_indices, vector_names
from core.dataset.formats.detect import read_table
from core.dataset.formats.folder import ask_for_pattern, label_file_in, labels_from_names
from core.dataset.formats.frame import read_frame
from core.dataset.formats.table import Table, unique_names
from core.dataset.labels import read_labels
from core.dataset.paths import Located, locate_images
from core.dataset.source import PATH_OPTIONS, Source
from core.dataset.vote_columns import columns_of_run
from core.dataset.votes import Tally, rows_are_votes, tally_columns, tally_rows, with_histogram_noise
from core.errors import AuditError

_OVERLONG = "the row has more cells than the others: is a separator or a decimal comma not quoted?"


def read_dataset(source: Source, frame: pd.DataFrame | None = None) -> Dataset:
    """Read the source's label file, or `frame` in its place. No image is opened.

    Raises a `Question` where the data can be read in more than one way.
    """
    source = _anchored(source)
    table = _open_table(source, frame)
    located = locate_images(table.cells, with_real_names(source, list(table.cells.columns)))
    cells, source = _with_labels(table.cells, located)
    source = replace(source, order=source.order or table.orders.get(source.label_column or "", ()))
    problems = np.array(located.problems, dtype=object)
    if table.overlong is not None:
        problems[table.overlong] = _OVERLONG
    if (problems != "").all():
        raise AuditError(f"No row can be audited. The first can't because {problems[0]}")

    first = np.arange(len(cells))
    label_column = source.label_column or ""
    if run := columns_of_run(label_column, list(cells.columns)):
        tally = tally_columns(cells, run, problems == "", source)
    elif rows_are_votes(cells, located.names, source):
        image, first = _images_of_rows(located.names)
        tally = tally_rows(cells, image, problems == "", source)
        cells = _one_row_per_image(cells, image, first, source).assign(**{label_column: tally.labels.given})
        source = replace(source, votes="rows")
    else:
        tally = with_histogram_noise(read_labels(cells[label_column], problems == "", source), cells, source)
        source = replace(source, rater_column=None)

    vector = vector_indices(source.embeddings, first, len(table.cells)) if source.embeddings else first
    rows = _rows(cells, located, tally, first, source).assign(
        problem=pd.Series(
            np.where(problems[first] == "", tally.labels.problems, problems[first]), dtype="str"
        ),
        vector=vector,
    )
    grouped = [f"Images with the same {source.group_column!r} are judged together."] * bool(
        source.group_column
    )
    return Dataset(
        cells, rows, tally.labels.scale, source, tally.votes, (*located.notes, *tally.labels.notes, *grouped)
    )


def _anchored(source: Source) -> Source:
    """The source with paths that hold from any working folder."""
    for option in PATH_OPTIONS:
        if path := getattr(source, option):
            source = source.answer(option, os.path.abspath(path))  # noqa: PTH100 (a linked file stays beside its images)
    if source.labels and source.labels.is_dir():
        return replace(source, labels=label_file_in(source.labels) or source.labels)
    return source


def _open_table(source: Source, frame: pd.DataFrame | None) -> Table:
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


def _with_labels(cells: pd.DataFrame, located: Located) -> tuple[pd.DataFrame, Source]:
    """The table and the source once the label column is known, or made from the file names."""
    source = located.source
    if source.label_pattern:
        name = unique_names([*cells.columns, "label"])[-1]
        cells = cells.assign(**{name: labels_from_names(located.names, source.label_pattern)})
        source = replace(source, label_column=name)
    elif cells.shape[1] == 1 and source.path_column:
        raise ask_for_pattern(located.names)
    source = with_side_columns(cells, source)
    label_column = source.label_column or find_label_column(cells, source)
    return cells, replace(source, label_column=label_column)


def _images_of_rows(names: pd.Series) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each row's image, numbered as they first appear, and each image's first row."""
    if (names == "").all():
        raise AuditError("Votes need a column that says which item each is for. Name it with --path-column.")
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
    cells: pd.DataFrame, located: Located, tally: Tally, first: NDArray[np.intp], source: Source
) -> pd.DataFrame:
    names = located.names.iloc[first].reset_index(drop=True)
    if source.embeddings and not (source.path_column or source.path_pattern):
        vector_indices(source.embeddings, first, len(first))
        names = vector_names(source.embeddings)
    return pd.DataFrame(
        {
            "key": _unique_keys(names, cells, source),
            "path": pd.Series(np.array(located.paths, dtype=object)[first], dtype="str"),
            "given": pd.Series(tally.labels.given, dtype="str"),
            "value": tally.labels.values,
            "label_sd": tally.standard_error,
            "group": cells[source.group_column].str.strip() if source.group_column else "",
        }
    )


def _unique_keys(names: pd.Series, cells: pd.DataFrame, source: Source) -> pd.Series:
    """Rows that name one image are numbered by what else they hold, the label last, so that their order is moot."""
    repeated = names.duplicated(keep=False) | (names == "")
    if not repeated.any():
        return names
    by = sorted(cells.columns, key=lambda name: name == source.label_column)
    order = cells[repeated].sort_values(by, kind="stable").index
    number = names[order].groupby(names[order]).cumcount() + 1
    # No file name holds "//", so a numbered key can't be another row's own.
    numbered = (names[order] + "//" + number.astype("str"))[(number > 1) | (names[order] == "")]
    return names.mask(names.index.isin(numbered.index), numbered)
