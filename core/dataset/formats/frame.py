"""DataFrames: typed columns, read as the text that a person would see, and given back with their types."""

import json
from collections.abc import Hashable, Mapping
from dataclasses import replace
from datetime import datetime, time

import numpy as np
import pandas as pd
import pyarrow as pa

from core.dataset.formats.arrow import relabelled
from core.dataset.formats.table import Edits, Table, unique_names
from core.dataset.images.stored import holds_images, may_hold_images
from core.errors import AuditError
from core.support.limits import check_table_size

LabelsInMemory = pd.DataFrame | pd.Series | Mapping | np.ndarray | list | tuple
"""What a program may give in place of a label file."""


def as_frame(labels: LabelsInMemory) -> pd.DataFrame:
    """From columns by name, labels by image, records, or labels alone in the order of their embeddings."""
    try:
        if isinstance(labels, Mapping):
            if labels and all(
                np.ndim(column) == 1 and len(column) > len(labels) for column in labels.values()
            ):
                return pd.DataFrame(dict(labels))
            labels = pd.Series(list(labels.values()), pd.Index(list(labels), name="path"))
        elif not isinstance(labels, pd.DataFrame | pd.Series) and not any(
            map(pd.api.types.is_list_like, labels[:1])
        ):
            labels = pd.Series(labels)
        if isinstance(labels, pd.Series):
            return labels.to_frame("label" if labels.name is None else labels.name)
        return pd.DataFrame(labels)
    except (TypeError, ValueError) as error:
        raise AuditError(
            f"This {type(labels).__name__} can't be read as labels: {error}. "
            "Give a label file, a DataFrame, or a dict from image to label."
        ) from error


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict) and "path" in value:  # A Hugging Face image.
        return cell_text(value["path"])
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(
            value.tolist() if isinstance(value, np.ndarray) else value, default=str, ensure_ascii=False
        )
    if value is None or value is pd.NA or value != value or isinstance(value, bytes):
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    return str(getattr(value, "filename", value))


def read_frame(frame: pd.DataFrame) -> Table:
    check_table_size(*frame.shape)
    table = text_table(frame)
    kept = _as_arrow(frame, table.cells.iloc[:, table.cells.shape[1] - frame.shape[1] :])
    binary = [field.name for field in kept.schema if may_hold_images(field.type)]
    images = tuple(name for name in binary if holds_images(kept[name][:64].combine_chunks()))
    return replace(table, lines=np.arange(len(frame)) + 1, images=images, frame=kept)


def own_frame(kept: pa.Table) -> pd.DataFrame:
    """The DataFrame that `read_frame` kept."""
    frame = kept.to_pandas()
    objects = {
        each["name"] for each in kept.schema.pandas_metadata["columns"] if each["numpy_type"] == "object"
    }
    return frame.astype({name: object for name in frame.columns if str(name) in objects})


def edited_frame(kept: pa.Table, edits: Edits) -> pd.DataFrame:
    schema, labels = relabelled(kept.schema, edits.column, kept[edits.column], edits.labels)
    columns = [labels if name == edits.column else kept[name] for name in schema.names]
    keep = ~np.isin(np.arange(len(kept)), list(edits.dropped))
    return own_frame(pa.table(columns, schema=schema))[keep]


def text_table(frame: pd.DataFrame) -> Table:
    if any(frame.index.names) or not pd.api.types.is_numeric_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    names = unique_names(map(_column_name, frame.columns))
    columns = dict(zip(names, (column for _, column in frame.reset_index(drop=True).items()), strict=True))
    cells = pd.DataFrame({name: _column_text(column) for name, column in columns.items()}, dtype="str")
    orders = {
        name: tuple(map(cell_text, column.cat.categories))
        for name, column in columns.items()
        if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered
    }
    return Table(cells, orders=orders)


def _as_arrow(frame: pd.DataFrame, cells: pd.DataFrame) -> pa.Table:
    """Arrow, unlike a pickle, is safe to open. What it can't hold, such as mixed types, is kept as text."""

    def fits(values: pd.Series | pd.Index) -> bool:
        try:
            return pa.array(values, from_pandas=True) is not None
        except (pa.ArrowException, TypeError, ValueError, OverflowError):
            return False

    frame = frame.copy(deep=False)
    if frame.columns.inferred_type not in ("string", "integer") or list(map(str, frame)) != list(cells):
        frame.columns = cells.columns
    for at, (name, column) in enumerate(frame.items()):
        if not fits(column):
            frame[name] = cells.iloc[:, at].array
    if not all(fits(frame.index.get_level_values(level)) for level in range(frame.index.nlevels)):
        frame.index = frame.index.map(cell_text)
    return pa.Table.from_pandas(frame)


def _column_name(name: Hashable) -> str:
    return " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)


def _column_text(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column) or isinstance(column.dtype, pd.StringDtype):
        text = column.astype("str").where(column.notna(), "")
        return text.str.removesuffix(".0") if pd.api.types.is_float_dtype(column) else text
    return pd.Series([cell_text(value) for value in column], dtype="str")
