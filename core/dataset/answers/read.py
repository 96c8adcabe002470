"""A table as answers: each matched to its image and read on the audit's scale, or else none."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.dataset.answers.images import named_images
from core.dataset.answers.labels import NO_ANSWERS, AnswerReader, annotator_key
from core.dataset.columns import with_real_names
from core.dataset.dataset import Dataset
from core.dataset.formats.records.label_studio import ANNOTATION_ID, is_export
from core.dataset.formats.table import Table
from core.dataset.names import listing
from core.dataset.paths.known import ALIAS_COLUMN, AMBIGUOUS, UNKNOWN, KnownImages, own_names
from core.dataset.reader import find_images
from core.dataset.source import Source
from core.errors import NOTHING_SAVED, AuditError, Question

MOST_NAMED = 10


@dataclass(frozen=True)
class Answers:
    """`given` has a line for each annotator and row of the data set: `audit_id`, `value`, `annotator`
    (empty if the file names none), the image's `name` in the file, and whether that match is `doubtful`.
    `blank` lines had no label. `column` held the labels, unless the files' names did.
    """

    given: pd.DataFrame
    blank: int
    column: str | None


def read_answers(table: Table, source: Source, audited: Dataset, annotator: str | None = None) -> Answers:
    """Everyone's answers, or one `annotator`'s. If any can't be matched or read, the error names it."""
    if f"data.{ALIAS_COLUMN}" in table.cells:
        raise AuditError(NO_ANSWERS)
    if table.images:
        table, source, stored, _ = find_images(table, source)
    cells, known = table.cells, KnownImages(audited)
    source = with_real_names(source, list(cells.columns))
    if table.images and source.path_column in table.images:
        names, found = stored.names, known.find(stored.names, None)
    else:
        source, names, found = named_images(table, source, audited, known)
    lines, column = AnswerReader(table, found.images, source, audited).lines(names)
    row = lines["row"].to_numpy()
    lines = lines.assign(image=found.images[row], doubtful=found.doubtful[row], name=names.array[row])
    if annotator is not None:
        lines = _of_annotator(lines, annotator)
    blank, lines = int(lines["blank"].sum()), lines[~lines["blank"]]
    if ANNOTATION_ID in cells:
        made = pd.to_numeric(cells[ANNOTATION_ID], errors="coerce").to_numpy()
        lines = lines.iloc[np.argsort(made[lines["row"]], kind="stable")]
    if is_export(table):  # Someone who annotated a task again has changed her mind.
        lines = lines[~lines.duplicated(["image", "annotator"], keep="last") | (lines["image"] < 0)]
    if source.votes == "rows":
        means = lines.groupby(["image", "annotator"])["value"].transform("mean").where(lines["value"].notna())
        lines = lines.assign(value=audited.scale.snap(means) if audited.scale.words else means.round(4))
    _require_sound(lines, table, audited)
    rows = known.of_row.rename("image").reset_index().set_axis(["audit_id", "image"], axis=1)
    given = lines.drop_duplicates(["image", "annotator"]).merge(rows, on="image")
    return Answers(given[["audit_id", "value", "annotator", "name", "doubtful"]], blank, column)


def shown_names(images: pd.Series, names: pd.Series, audited: Dataset) -> pd.Series:
    """The audit's own name for an image where it has one, since an alias tells a person nothing."""
    own = images.map(own_names(audited.rows.iloc[images[images >= 0].unique()]))
    return own.where(own.notna() & (own != ""), names).astype("str")


def _of_annotator(lines: pd.DataFrame, annotator: str) -> pd.DataFrame:
    everyone = [name for name in lines["annotator"].unique() if name]
    hers = [name for name in everyone if annotator_key(name) == annotator_key(annotator)]
    if not hers:
        others = f"only {listing(everyone)}" if everyone else "and names none"
        raise AuditError(f"The file has no annotator {annotator!r}, {others}. {NOTHING_SAVED}")
    return lines[lines["annotator"].isin(hers)]


def _require_sound(lines: pd.DataFrame, table: Table, audited: Dataset) -> None:
    """Every kind of fault at once, so that one look at the file mends them all."""
    overlong = np.broadcast_to(table.overlong, len(table.cells))[lines["row"]]
    readable = lines[(lines["image"] >= 0) & lines["value"].notna()]
    differing = readable.drop_duplicates(["image", "annotator", "value"])
    twice = differing[differing.duplicated(["image", "annotator"])]
    unread = lines[lines["value"].isna() & ~overlong]
    scale, names = audited.scale, lines["name"]
    wanted = f"one of {listing(scale.words)}" if scale.words else f"a label {scale.describe()}"
    faults = {
        "Not in this audit": names[(lines["image"] == UNKNOWN) & (names.str.strip() != "")],
        "A label with no image": lines["text"][(lines["image"] == UNKNOWN) & (names.str.strip() == "")],
        "Several of its images have the name, so give the folder too": names[lines["image"] == AMBIGUOUS],
        f"Not {wanted}": shown_names(unread["image"], unread["name"], audited) + ": " + unread["text"],
        "More cells than columns, so put a label with a comma in quotes": names[overlong],
        "Given different labels by one person": shown_names(twice["image"], twice["name"], audited),
    }
    said = [
        f"{fault} ({named.nunique():,}): {listing(named.unique().tolist(), MOST_NAMED)}."
        for fault, named in faults.items()
        if len(named)
    ]
    if scale.codes and len(said) == 1 and len(unread) == len(lines) > 0:
        raise Question(
            f"No answer is {wanted}: {listing(unread['text'].unique().tolist(), MOST_NAMED)}. "
            f"{NOTHING_SAVED} If they are words for its {len(scale.codes)} grades, list those, lowest first.",
            "order",
        )
    if len(said) == 1 and 2 * twice["image"].nunique() > lines["image"].nunique():
        raise Question(f"{said[0]} {NOTHING_SAVED} Is each row a vote, to be averaged?", "votes", ["rows"])
    if said:
        raise AuditError(" ".join([*said, NOTHING_SAVED]))
