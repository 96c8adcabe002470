"""Parquet: one file or a folder of shards, perhaps with the images inside."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from core.dataset.formats.arrow import class_names, range_index, relabelled, with_index_column
from core.dataset.formats.frame import text_table
from core.dataset.formats.table import Edits, Table, filled_rows, with_class_names
from core.dataset.images.stored import holds_images, may_hold_images
from core.dataset.names import SPLIT_NAMES
from core.errors import AuditError, Question
from core.support.limits import MAX_UNPACKED_BYTES, MAX_VOTE_COLUMNS, check_bytes, check_table_size

_SHARD = re.compile(r".*-\d+-of-\d+.*|part[-.]\d+.*|\d{4,}")
_IMAGES_AT_ONCE = 64
_ONE_SHARD = "This file is one of several shards. To audit them all, give their folder."


def shards_of(path: Path) -> list[Path]:
    """The file itself, or the shards in a folder: those that are numbered, or named as a split is."""
    if not path.is_dir():
        return [path]
    for depth in ("", "*/", "*/*/"):
        files = [file for file in path.glob(f"{depth}*.parquet") if not file.name.startswith(".")]
        if shards := [file for file in files if _SHARD.fullmatch(file.stem) or _is_split_of_images(file)]:
            return sorted(shards)
    return []


def read_parquet(path: Path) -> Table:
    shards, size = shards_of(path), 0
    tables: list[pa.Table] = []
    for shard in shards:
        with _opened(shard) as file:
            schema = file.schema_arrow
            check_table_size(file.metadata.num_rows + sum(map(len, tables)), len(schema))
            if not tables:
                first, images = schema, _image_columns(file)
            if schema.names != first.names or class_names(schema) != class_names(first):
                message = f"{shard.name} and {shards[0].name} have different columns. Audit one at a time."
                raise Question(message, "labels", list(map(str, shards)))
            batches = []
            for batch in file.iter_batches(batch_size=4096, columns=_small_columns(file)):
                batches.append(batch)
                size += batch.nbytes
                check_bytes(f"{path.name}, unpacked,", size, MAX_UNPACKED_BYTES)
            tables.append(pa.Table.from_batches(batches) if batches else schema.empty_table())
            if (index := range_index(schema, len(tables[-1]))) and index[0] not in (None, *schema.names):
                tables[-1] = tables[-1].append_column(index[0], pa.array(index[1]))
    stored = pa.concat_tables(tables, promote_options="permissive")
    frame = stored.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    unnamed = frame.filter(regex=r"^__index_level_\d+__$").select_dtypes("number").columns
    table = text_table(frame.drop(columns=unnamed))
    cells = with_class_names(table.cells, class_names(first))
    cells = cells.assign(**{name: "" for name in images if name not in cells})
    splits = [_split_of(shard, path) for shard in shards]
    if len(set(splits)) > 1 and "split" not in cells:
        cells["split"] = pd.Series(np.repeat(splits, list(map(len, tables))), dtype="str")
    kept = np.flatnonzero(filled_rows(cells) | bool(images))
    return replace(
        table,
        cells=cells.iloc[kept].reset_index(drop=True),
        rewrite=partial(_rewrite, path, kept),
        lines=kept + 1,
        classes=class_names(first),
        images=images,
        notes=(_ONE_SHARD,) if path.is_file() and re.search(r"-of-0*(?:[2-9]|[1-9]\d+)", path.name) else (),
    )


def image_batches(path: Path, column: str, rows: NDArray[np.intp] | None = None) -> Iterator[pa.Array]:
    """A column of images, a few at a time: all of it, or only these rows, counted through all the shards."""
    start = 0
    for shard in shards_of(path):
        with _opened(shard) as file:
            for group in range(file.num_row_groups):
                size = file.metadata.row_group(group).num_rows
                wanted = (
                    np.arange(size) if rows is None else rows[(rows >= start) & (rows < start + size)] - start
                )
                start += size
                if len(wanted):
                    yield from _batches_of(file, group, column, np.sort(wanted))


def _batches_of(file: pq.ParquetFile, group: int, column: str, rows: NDArray[np.intp]) -> Iterator[pa.Array]:
    start = 0
    for batch in file.iter_batches(_IMAGES_AT_ONCE, row_groups=[group], columns=[column]):
        first, last = np.searchsorted(rows, [start, start + len(batch)])
        yield batch[0].take(rows[first:last] - start)
        start += len(batch)
        if last == len(rows):
            return


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            yield file
    except FileNotFoundError:
        raise AuditError(f"{path} is gone.", remedy="relink") from None
    except (pa.ArrowException, OSError) as error:
        raise AuditError(f"{path.name} is not a whole Parquet file. Download or export it again.") from error


def _small_columns(file: pq.ParquetFile) -> list[str]:
    """Embedded images and vectors can be most of a file, and hold no label. A short list may be votes."""

    def is_small(at: int) -> bool:
        leaf = file.schema.column(at)
        if not leaf.max_repetition_level:
            return leaf.physical_type != "BYTE_ARRAY" or leaf.logical_type.type != "NONE"
        values = sum(
            file.metadata.row_group(group).column(at).num_values for group in range(file.num_row_groups)
        )
        return (
            leaf.path.count(".") == 2
            and leaf.physical_type != "BYTE_ARRAY"
            and (values <= MAX_VOTE_COLUMNS * file.metadata.num_rows)
        )

    return [file.schema.column(at).path for at in range(len(file.schema)) if is_small(at)]


def _image_columns(file: pq.ParquetFile) -> tuple[str, ...]:
    names = [field.name for field in file.schema_arrow if may_hold_images(field.type)]
    batch = next(file.iter_batches(_IMAGES_AT_ONCE, columns=names), None) if names else None
    return () if batch is None else tuple(name for name in names if holds_images(batch[name]))


def _is_split_of_images(shard: Path) -> bool:
    if shard.stem.casefold() not in SPLIT_NAMES:
        return False
    with _opened(shard) as file:
        return bool(_image_columns(file))


def _split_of(shard: Path, folder: Path) -> str:
    words = re.split(r"[\W_]+", shard.relative_to(folder).as_posix().casefold())
    return next((word for word in reversed(words) if word in SPLIT_NAMES), "")


def _rewrite(path: Path, places: NDArray[np.intp], edits: Edits, out: Path) -> None:
    """Copy a row group at a time. Shards become one file, unless `out` is a folder that is there for them."""
    shards = shards_of(path)
    columns = [pq.ParquetFile(shard).read([edits.column])[0] for shard in shards]
    column = pa.chunked_array([chunk for each in columns for chunk in each.chunks], columns[0].type)
    labels = {int(places[row]): text for row, text in edits.labels.items()}
    common, column = relabelled(pq.read_schema(shards[0]), edits.column, column, labels)
    keep = np.ones(len(column), dtype=bool)
    keep[places[list(edits.dropped)]] = False
    merged = len(shards) > 1 and not out.is_dir()
    has_splits = (
        merged and len({_split_of(shard, path) for shard in shards}) > 1 and "split" not in common.names
    )
    start, writer = 0, None
    with ExitStack() as writing:
        for shard in shards:
            with pq.ParquetFile(shard) as file:
                rows = file.metadata.num_rows
                index = range_index(file.schema_arrow, rows) if len(shards) > 1 or not keep.all() else None
                schema = common if index is None else with_index_column(common, index[0])
                schema = schema.append(pa.field("split", pa.string())) if has_splits else schema
                if writer is None or not merged:
                    writing.close()
                    target = out / shard.relative_to(path) if out.is_dir() else out
                    target.parent.mkdir(parents=True, exist_ok=True)
                    writer = writing.enter_context(pq.ParquetWriter(target, schema, compression=_codec(file)))
                done = 0
                for group in map(file.read_row_group, range(file.num_row_groups)):
                    here = slice(start + done, start + done + len(group))
                    arrays = [column[here] if name == edits.column else group[name] for name in common.names]
                    arrays += [] if index is None else [index[1][done : done + len(group)]]
                    arrays += [[_split_of(shard, path)] * len(group)] if has_splits else []
                    writer.write_table(pa.table(arrays, schema=schema).filter(keep[here]))
                    done += len(group)
                start += rows


def _codec(file: pq.ParquetFile) -> str:
    codec = file.metadata.row_group(0).column(0).compression if file.num_row_groups else "SNAPPY"
    return {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}.get(codec, codec)
