"""The workspace's own copy of the data set, in which a row's index is its audit id."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
from numpy.typing import NDArray
from pyarrow import feather

from core.dataset.dataset import Dataset, Votes
from core.dataset.images.levels import Span
from core.dataset.images.stored import StoredImages
from core.dataset.scale import Scale
from core.dataset.source import Source

GONE = "it is no longer in the label file"


def numbered(dataset: Dataset) -> Dataset:
    """A first import. `position` is a row's place in the label file, and -1 once it has left the file."""
    return replace(dataset, rows=dataset.rows.assign(position=np.arange(len(dataset.rows))))


def renumbered(old: Dataset, new: Dataset, audit_ids: NDArray[np.intp]) -> Dataset:
    """`new`, whose rows have these audit ids, in audit id order. Old rows that it lacks stay, set aside."""
    gone = np.setdiff1d(np.arange(len(old.rows)), audit_ids)
    order = np.argsort(np.concatenate([audit_ids, gone]))

    def joined(present: pd.DataFrame, absent: pd.DataFrame) -> pd.DataFrame:
        both = pd.concat([present, absent], ignore_index=True) if len(absent) else present
        return both.iloc[order].reset_index(drop=True)

    gone_rows = old.rows.iloc[gone].assign(position=-1, vector=0, line=0, value=np.nan, problem=GONE)
    gone_rows = gone_rows.reindex(columns=[*new.rows.columns, "position"])
    gone_cells = old.table.iloc[gone].reindex(columns=new.table.columns, fill_value="")
    votes = new.votes
    if votes is not None:
        no_votes = pd.DataFrame(0, index=gone, columns=votes.images.columns).astype(votes.images.dtypes)
        votes = Votes(joined(votes.images, no_votes.assign(tally="")), votes.raters)
    rows = joined(numbered(new).rows, gone_rows)
    return replace(new, table=joined(new.table, gone_cells), rows=rows, votes=votes)


def in_file_order(dataset: Dataset) -> NDArray[np.intp]:
    """The audit ids of the label file's rows, from top to bottom."""
    position = dataset.rows["position"].to_numpy()
    return np.argsort(position)[np.count_nonzero(position < 0) :]


def image_path(dataset: Dataset, audit_id: int) -> Path | None:
    return dataset.image_file(audit_id)


def same_content(first: Dataset, second: Dataset) -> bool:
    frames, other_frames = _frames(first), _frames(second)
    alike = _about(first) == _about(second) and list(frames) == list(other_frames)
    if first.frame is None or second.frame is None:
        alike &= first.frame is second.frame
    else:
        alike &= first.frame.equals(second.frame, check_metadata=True)
    return alike and all(frame.equals(other_frames[name]) for name, frame in frames.items())


def save_table(dataset: Dataset, folder: Path) -> None:
    folder.mkdir()
    for name, frame in _frames(dataset).items():
        # Plain and in one piece, so that it is mapped into memory rather than read.
        whole = pyarrow.Table.from_pandas(frame, preserve_index=False).combine_chunks()
        feather.write_feather(whole, folder / f"{name}.arrow", "uncompressed", chunksize=max(len(frame), 1))
    if dataset.frame is not None:
        feather.write_feather(dataset.frame, folder / "frame.arrow", "uncompressed")
    (folder / "about.json").write_text(json.dumps(_about(dataset)), encoding="utf-8")


def load_table(folder: Path, source: Source, unpacked: Path) -> Dataset:
    """`unpacked` is the folder for images that are stored inside the table."""
    about = json.loads((folder / "about.json").read_bytes())

    def frame(name: str) -> pd.DataFrame:
        return feather.read_table(folder / f"{name}.arrow", memory_map=True).to_pandas()

    votes = Votes(frame("votes"), frame("raters")) if (folder / "votes.arrow").exists() else None
    scale = Scale.from_dict(about["scale"])
    levels = tuple(Span(*span) for span in about.get("levels", ()))
    stored = StoredImages(about["stored"], unpacked) if about.get("stored") else None
    own = (
        feather.read_table(folder / "frame.arrow", memory_map=True)
        if (folder / "frame.arrow").exists()
        else None
    )
    notes = tuple(about["notes"])
    return Dataset(frame("table"), frame("rows"), scale, source, votes, notes, levels, stored, own)


def _about(dataset: Dataset) -> dict[str, object]:
    return {
        "scale": dataset.scale.to_dict(),
        "notes": dataset.notes,
        "levels": dataset.levels,
        "stored": dataset.stored and dataset.stored.column,
    }


def _frames(dataset: Dataset) -> dict[str, pd.DataFrame]:
    frames = {"table": dataset.table, "rows": dataset.rows}
    if dataset.votes is not None:
        frames |= {"votes": dataset.votes.images, "raters": dataset.votes.raters}
    return frames
