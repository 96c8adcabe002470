"""DataFrames and Parquet files: typed columns, read as the text that a person would see."""

import json
from collections.abc import Hashable
from datetime import datetime, time
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from core.dataset.formats.table import Edits, Table, filled_rows, unique_names
from core.errors import AuditError
from core.support.limits import MAX_UNPACKED_BYTES, check_bytes, check_table_size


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


def read_parquet(path: Path) -> Table:
    try:
        file = pq.ParquetFile(path)
        check_table_size(file.metadata.num_rows, len(file.schema_arrow))
        # Embedded images and vectors can be most of a file, and hold no label.
        leaves = [column for column in file.schema if column.max_repetition_level == 0]
        wanted = [
            leaf.path
            for leaf in leaves
            if leaf.physical_type != "BYTE_ARRAY" or leaf.logical_type.type != "NONE"
        ]
        batches, size = [], 0
        for batch in file.iter_batches(batch_size=4096, columns=wanted):
            batches.append(batch)
            size += batch.nbytes
            check_bytes(f"{path.name}, unpacked,", size, MAX_UNPACKED_BYTES)
        stored = pa.Table.from_batches(batches) if batches else file.schema_arrow.empty_table()
        frame = stored.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    except (pa.ArrowException, OSError) as error:
        raise AuditError(f"{path.name} is not a whole Parquet file. Download or export it again.") from error
    table = read_frame(
        frame.drop(columns=frame.filter(regex=r"^__index_level_\d+__$").select_dtypes("number").columns)
    )
    kept = np.flatnonzero(filled_rows(table.cells))
    return Table(
        table.cells.iloc[kept].reset_index(drop=True), partial(_rewrite, path, kept), orders=table.orders
    )


def _column_name(name: Hashable) -> str:
    return " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)


def _column_text(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column) or isinstance(column.dtype, pd.StringDtype):
        text = column.astype("str").where(column.notna(), "")
        return text.str.removesuffix(".0") if pd.api.types.is_float_dtype(column) else text
    return pd.Series([cell_text(value) for value in column], dtype="str")


def _rewrite(path: Path, places: np.ndarray, edits: Edits, out: BinaryIO) -> None:
    stored = pq.read_table(path)
    index = stored.column_names.index(edits.column)
    column = _edited(
        stored[index].combine_chunks(), {places[row]: text for row, text in edits.labels.items()}
    )
    stored = stored.set_column(index, stored.field(index).with_type(column.type), column)
    keep = np.ones(len(stored), dtype=bool)
    keep[places[list(edits.dropped)]] = False
    pq.write_table(stored.filter(keep), out)


def _edited(column: pa.Array, labels: dict[int, str]) -> pa.Array:
    """The column in its own type where the new labels fit it: 2.5 turns whole numbers into floats."""
    if pa.types.is_dictionary(column.type):
        values = _edited(column.dictionary_decode(), labels).to_pandas()
        known = pd.concat([column.dictionary.to_pandas(), values]).dropna().unique()
        return pa.array(pd.Categorical(values, known, ordered=column.type.ordered))
    texts = pa.array(list(labels.values()), pa.string())
    try:
        new = texts.cast(column.type)
    except pa.ArrowInvalid:
        column, new = column.cast(pa.float64()), texts.cast(pa.float64())
    origin = np.arange(len(column))
    origin[list(labels)] = len(column) + np.arange(len(labels))
    return pa.concat_arrays([column, new]).take(origin)
