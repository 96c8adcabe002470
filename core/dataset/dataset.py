"""A data set as the rest of the product sees it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from core.dataset.formats.frame import own_frame
from core.dataset.formats.parquet import image_batches
from core.dataset.images.files import image_files
from core.dataset.images.levels import Levels
from core.dataset.images.stored import StoredImages
from core.dataset.scale import Scale
from core.dataset.source import Source
from core.dataset.splits import Splits
from core.errors import AuditError
from core.support.limits import MIN_IMAGES


@dataclass(frozen=True)
class Votes:
    """What the votes say beyond the consensus.

    `images` has a row for each row of the data set: `votes` (how many), `mean` (their plain mean), `spread`
    (their standard deviation once rater bias is removed), `disputed` (raters disagree far more than usual)
    and `need` (how much one more vote would cut the label's standard error; largest is most in need).
    `tally` lists the votes as they were cast, as `value:count` in rising order: "3:2 4:5".

    `raters` is empty unless raters are named: `rater`, `votes`, `bias` (how far above the others they vote),
    `noise` (their scatter about the consensus), `weight` (1 is typical) and `agreement` (the correlation of
    their votes with the other raters' on the same images).
    """

    images: pd.DataFrame
    raters: pd.DataFrame


@dataclass(frozen=True)
class Dataset:
    """The user's table, and what was understood of each of its rows.

    `table` has the user's columns as text, one row per image. `rows` has, in the same order:

    - `key`: the image's identity, unique and independent of the row's place in the file;
    - `path`: the image, absolute or relative to `source.images`; empty if there is none;
    - `given`, `value`: the label as text, and as a value on the scale (NaN if unusable);
    - `label_sd`: the standard error of a consensus, in values; NaN without votes;
    - `group`: empty if there is none;
    - `problem`: why the row is set aside; empty if it is not;
    - `vector`: the row's index into the embeddings;
    - `line`: its number in the label file, as a spreadsheet shows it; 0 if it has none;
    - `predicted`: with a predictions column, its value on the scale; NaN if it has none.

    `source` has the columns that were found filled in. `notes` say in plain words what was assumed.
    `levels` are black and white for the images of more than 8 bits. `stored` is set if the
    images are inside the table. `frame` is the DataFrame that was read, if one was.
    """

    table: pd.DataFrame
    rows: pd.DataFrame
    scale: Scale
    source: Source
    votes: Votes | None = None
    notes: tuple[str, ...] = ()
    levels: Levels = ()
    stored: StoredImages | None = None
    frame: pa.Table | None = None

    @property
    def usable(self) -> NDArray[np.bool_]:
        return (self.rows["problem"] == "").to_numpy()

    @cached_property
    def splits(self) -> Splits:
        column = self.source.split_column
        return Splits.of(self.table[column]) if column in self.table else Splits.none(len(self.rows))

    def image_files(self, rows: ArrayLike | None = None) -> NDArray[np.object_]:
        """The `Path` of each of these rows' images, or of every row's. Nothing else joins paths."""
        chosen = self.rows if rows is None else self.rows.iloc[np.asarray(rows, dtype=int)]
        if self.stored is None:
            return image_files(self.source.images or Path(), chosen["path"].tolist(), self.levels)
        files = image_files(self.stored.folder, chosen["path"].tolist(), self.levels)
        packed = np.array([not file.is_file() for file in files], dtype=bool) & (chosen["path"] != "")
        if len(places := chosen["line"][packed & (chosen["line"] > 0)].to_numpy(dtype=np.intp) - 1):
            for images in stored_batches(self.source, self.frame, self.stored.column, places):
                self.stored.unpack(images)
        return files

    def own_columns(self, rows: ArrayLike) -> pd.DataFrame:
        """These rows of the user's table: her DataFrame's index and types, or else text by row number."""
        rows = np.asarray(rows, dtype=int)
        if self.frame is None or self.source.votes == "rows":
            return self.table.iloc[rows]
        own = own_frame(self.frame).iloc[self.rows["line"].to_numpy()[rows] - 1]
        made = self.source.label_column if self.source.label_pattern else None
        return own.assign(**{made: self.table[made].array[rows]}) if made else own

    def image_file(self, row: int) -> Path | None:
        """None if there is no such row, or it has no image."""
        if self.source.images is None or not 0 <= row < len(self.rows) or not self.rows["path"].iat[row]:
            return None
        with suppress(AuditError):  # The table that stored it is gone.
            return self.image_files([row])[0]
        return None

    def require_enough_images(self) -> None:
        """Refuse a set that can be previewed but is too small to learn from."""
        count = int(self.usable.sum())
        if count >= MIN_IMAGES:
            return
        problems = self.rows["problem"][~self.usable]
        aside = (
            f" ({len(problems):,} set aside, the first because: {problems.iloc[0]})" if len(problems) else ""
        )
        raise AuditError(
            f"Too few images: {count} can be audited{aside}. "
            f"An audit needs at least {MIN_IMAGES}, and works well from 50."
        )


def stored_batches(
    source: Source, frame: pa.Table | None, column: str, rows: NDArray[np.intp] | None = None
) -> Iterator[pa.Array]:
    """The images inside a DataFrame or a Parquet file, a few at a time: all, or those of these rows."""
    if frame is None:
        yield from image_batches(source.labels or Path(), column, rows)
        return
    chosen = np.arange(len(frame)) if rows is None else rows
    for start in range(0, len(chosen), 64):
        yield pa.concat_arrays([frame[column].slice(row, 1).chunk(0) for row in chosen[start : start + 64]])
