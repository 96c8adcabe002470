"""Editing an Arrow table so that pandas and Hugging Face read it back as they wrote it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from core.dataset.formats.table import class_numbers


def class_names(schema: pa.Schema) -> dict[str, tuple[str, ...]]:
    """The names behind the numbers of each Hugging Face `ClassLabel` column."""
    return {
        column: tuple(map(str, feature["names"]))
        for column, feature in _features(_metadata(schema, b"huggingface")).items()
        if isinstance(feature, dict) and isinstance(feature.get("names"), list) and column in schema.names
    }


def range_index(schema: pa.Schema, rows: int) -> tuple[str | None, NDArray[np.int64]] | None:
    """The name and values of an index that pandas stored as a range, unless it is the default one."""
    for index in _metadata(schema, b"pandas").get("index_columns", ()):
        if isinstance(index, dict) and (index["name"], index["start"], index["step"]) != (None, 0, 1):
            values = range(index["start"], index["stop"], index["step"])
            if len(values) == rows:
                return None if index["name"] is None else str(index["name"]), np.array(values, np.int64)
    return None


def with_index_column(schema: pa.Schema, name: str | None) -> pa.Schema:
    """The schema with its range index as a last column, since a range can't leave a row out."""
    field = name if name is not None and name not in schema.names else "__index_level_0__"
    about = _metadata(schema, b"pandas")
    about["index_columns"] = [field]
    about["columns"].append(
        {"name": name, "field_name": field, "pandas_type": "int64", "numpy_type": "int64", "metadata": None}
    )
    return _with_metadata(schema.append(pa.field(field, pa.int64())), b"pandas", about)


def relabelled(
    schema: pa.Schema, name: str, column: pa.ChunkedArray, labels: Mapping[int, str]
) -> tuple[pa.Schema, pa.Array]:
    """The column with these labels, and the schema to go with it."""
    if name in (classes := class_names(schema)):
        labels, names = class_numbers(labels, classes[name])
        about = _metadata(schema, b"huggingface")
        _features(about)[name] |= {"names": names}
        _features(about)[name].pop("num_classes", None)
        schema = _with_metadata(schema, b"huggingface", about) if len(names) > len(classes[name]) else schema
    edited = _edited(column.combine_chunks(), labels)
    return (schema if edited.type == column.type else _with_type(schema, name, edited.type)), edited


def _edited(column: pa.Array, labels: Mapping[int, str]) -> pa.Array:
    """The column in its own type where the new labels fit it: 2.5 turns whole numbers into floats."""
    if pa.types.is_dictionary(column.type):
        values = _edited(column.dictionary_decode(), labels).to_pandas()
        known = pd.concat([column.dictionary.to_pandas(), values]).dropna().drop_duplicates()
        if pd.api.types.is_numeric_dtype(known) and column.dictionary.to_pandas().is_monotonic_increasing:
            known = known.sort_values()
        edited = pa.array(pd.Categorical(values, known, ordered=column.type.ordered))
        with suppress(pa.ArrowInvalid):
            return edited.cast(column.type)
        return edited
    texts = pa.array(list(labels.values()), pa.string())
    wider = [pa.int64()] * pa.types.is_integer(column.type) + [pa.float64(), pa.string()]
    for kind in (column.type, *wider):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            both = pa.concat_arrays([column.cast(kind), texts.cast(kind)])
            break
    origin = np.arange(len(column))
    origin[list(labels)] = len(column) + np.arange(len(labels))
    return both.take(origin)


def _with_type(schema: pa.Schema, name: str, kind: pa.DataType) -> pa.Schema:
    """Each library keeps a record of the types, and fails on a column that is at odds with it."""
    at = schema.get_field_index(name)
    schema = schema.set(at, schema.field(at).with_type(kind))
    if not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        return schema
    dtype = np.dtype(kind.to_pandas_dtype()).name
    if about := _metadata(schema, b"pandas"):
        for column in (column for column in about["columns"] if column.get("field_name") == name):
            was = column["numpy_type"]
            nullable = f"{kind}[pyarrow]" if was.endswith("[pyarrow]") else was[0].isupper() and dtype.title()
            column |= {"pandas_type": dtype, "numpy_type": nullable or dtype, "metadata": None}
        schema = _with_metadata(schema, b"pandas", about)
    if name in _features(about := _metadata(schema, b"huggingface")):
        _features(about)[name]["dtype"] = dtype
        schema = _with_metadata(schema, b"huggingface", about)
    return schema


def _features(about: dict[str, Any]) -> dict[str, Any]:
    return (about.get("info") or {}).get("features") or {}


def _metadata(schema: pa.Schema, library: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads((schema.metadata or {})[library]))
    except (KeyError, ValueError, TypeError):
        return {}


def _with_metadata(schema: pa.Schema, library: bytes, about: dict[str, Any]) -> pa.Schema:
    return schema.with_metadata({**schema.metadata, library: json.dumps(about).encode()})
