"""From a source to a data set."""

from dataclasses import replace

import numpy as np
import pandas as pd

from core.dataset.dataset import Dataset
from core.dataset.scale import Scale
from core.dataset.source import Source
from core.errors import AuditError


def read_dataset(source: Source, frame: pd.DataFrame | None = None) -> Dataset:
    """Read a comma-separated file of paths and numbers, or `frame` in its place."""
    if frame is not None:
        table = frame.astype(str).reset_index(drop=True)
    elif source.labels is not None and source.labels.is_file():
        table = pd.read_csv(source.labels, dtype=str, keep_default_na=False)
    else:
        raise AuditError(f"There is no label file at {source.labels}. Check the path.")
    path_column, label_column = source.path_column or "path", source.label_column or "label"
    images = source.images or (source.labels.parent if source.labels else None)
    values = pd.to_numeric(table[label_column], errors="coerce").to_numpy(dtype=float)
    rows = pd.DataFrame(
        {
            "key": table[path_column],
            "path": table[path_column],
            "given": table[label_column],
            "value": values,
            "label_sd": np.nan,
            "group": table[source.group_column] if source.group_column else "",
            "problem": np.where(np.isnan(values), "the label is not a number", ""),
            "vector": np.arange(len(table)),
        }
    )
    found = replace(source, images=images, path_column=path_column, label_column=label_column)
    return Dataset(table, rows, Scale.of_values(values, source.tolerance), found)
