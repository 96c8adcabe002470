"""People's labels for images that a data set already has, from any table that could be a label file."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from core.dataset.batch import known_labels
from core.dataset.columns import find_label_column, with_real_names, with_side_columns
from core.dataset.dataset import Dataset
from core.dataset.formats.folder import labels_from_names
from core.dataset.formats.records.label_studio import ANNOTATION_ID, ANNOTATOR, BOOKKEEPING
from core.dataset.formats.table import Table, sample_of
from core.dataset.labels.parse import read_labels
from core.dataset.labels.spelling import as_number, is_blank, word_key
from core.dataset.labels.words import spelling_key
from core.dataset.names import is_image_name, listing
from core.dataset.paths.known import ALIAS_COLUMN, AMBIGUOUS, UNKNOWN, KnownImages, own_names
from core.dataset.paths.locate import possible_columns
from core.dataset.paths.patterns import columns_in, fill
from core.dataset.reader import find_images
from core.dataset.source import Source
from core.dataset.votes.columns import columns_of_run, holds_lists, kind_of_run, stacked
from core.dataset.votes.tally import tally_columns, tally_lists
from core.errors import NOTHING_SAVED, AuditError, Question
from core.support.arrays import Floats, Ints

_NAMED = 10
_NO_ANSWERS = "None of these tasks has an answer yet. Export them once they are annotated."


@dataclass(frozen=True)
class Answers:
    """`given` has a line for each annotator and row of the data set: `audit_id`, `value`, `annotator`
    (empty if the file names none) and the image's `name` in the file. `blank` lines had no label.
    """

    given: pd.DataFrame
    blank: int


def read_answers(table: Table, source: Source, audited: Dataset, annotator: str | None = None) -> Answers:
    """Everyone's answers, or one `annotator`'s. If any can't be matched or read, the error names it."""
    if f"data.{ALIAS_COLUMN}" in table.cells:
        raise AuditError(_NO_ANSWERS)
    if table.images:
        table, source, stored, _ = find_images(table, source)
    cells, known = table.cells, KnownImages(audited)
    source = with_real_names(source, list(cells.columns))
    if table.images and source.path_column in table.images:
        names, images = stored.names, known.find(stored.names, None)
    else:
        source, names, images = _images(cells, source, audited, known)
    source = replace(source, order=audited.scale.words, missing=audited.source.missing)
    lines = _labels(table, names, source, audited)
    lines = lines.assign(image=images[lines["row"]], name=names.array[lines["row"].to_numpy()])
    if annotator is not None:
        lines = _of_annotator(lines, annotator)
    blank = _blank(lines["text"], audited) & ~(lines["text"].eq("") & lines["value"].notna())
    lines = lines[~blank]
    if ANNOTATION_ID in cells:
        made = pd.to_numeric(cells[ANNOTATION_ID], errors="coerce").to_numpy()
        lines = lines.iloc[np.argsort(made[lines["row"]], kind="stable")]
    if _is_export(table):  # Someone who annotated a task again has changed her mind.
        lines = lines[~lines.duplicated(["image", "annotator"], keep="last") | (lines["image"] < 0)]
    _require_sound(lines, table, audited)
    rows = known.of_row.rename("image").reset_index().set_axis(["audit_id", "image"], axis=1)
    given = lines.drop_duplicates(["image", "annotator"]).merge(rows, on="image")
    return Answers(given[["audit_id", "value", "annotator", "name"]], int(blank.sum()))


def _images(
    cells: pd.DataFrame, source: Source, audited: Dataset, known: KnownImages
) -> tuple[Source, pd.Series, Ints]:
    """The source with the column or pattern that names the images, each row's name, and its image."""
    labels = source.labels
    folder = source.images or (labels and (labels if labels.is_dir() else labels.parent))
    if not (source.path_column or source.path_pattern):
        pattern = audited.source.path_pattern
        if ALIAS_COLUMN in cells:
            source = replace(source, path_column=ALIAS_COLUMN)
        elif pattern and set(columns_in(pattern)) <= set(cells.columns):
            source = replace(source, path_pattern=pattern)
        else:
            sample = sample_of(cells)
            found = {name: known.find(sample[name], folder) for name in possible_columns(sample, source)}
            source = replace(source, path_column=_image_column(sample, found, audited))
    if source.path_pattern:
        names = pd.Series(fill(source.path_pattern, cells), dtype="str")
    else:
        names = cells[source.path_column]
    if source.path_column == "audit_id":
        by_id = pd.to_numeric(names, errors="coerce").map(known.of_row).fillna(UNKNOWN)
        return source, "audit_id " + names, by_id.to_numpy(dtype=np.intp)
    images = known.find(names, folder)
    # Images of one name may be told apart by a column that names their folders, such as the split.
    for column in cells.columns.intersection(audited.table.columns.difference([audited.source.label_column])):
        unclear = np.flatnonzero(images == AMBIGUOUS)
        folders = cells[column].iloc[unclear].str.strip()
        images[unclear] = known.exactly(folders + "/" + names.iloc[unclear], AMBIGUOUS)
    return source, names, images


def _image_column(sample: pd.DataFrame, found: dict[str, Ints], audited: Dataset) -> str:
    """The column that names the most known images. One that names none will do to say which are unknown."""
    hits = {name: int((images != UNKNOWN).sum()) for name, images in found.items() if name != "audit_id"}
    own = [name for name in hits if word_key(name) == word_key(audited.source.path_column or "")]
    if best := [name for name in hits if 0 < hits[name] == max(hits.values())]:
        best = [name for name in best if name in own] or best
        if any((found[name] != found[best[0]]).any() for name in best):
            raise Question(f"Which column names the images: {listing(best)}?", "path_column", best)
        return best[0]
    if of_files := own or [name for name in hits if sample[name].map(is_image_name).any()]:
        return of_files[0]
    if "audit_id" in sample:
        return "audit_id"
    raise AuditError(
        f"None of the columns names this audit's images: {listing(list(sample.columns), 8)}. A table needs "
        "a column of images and one of labels, or else the columns audit_id,action,value."
    )


def _labels(table: Table, names: pd.Series, source: Source, audited: Dataset) -> pd.DataFrame:
    """A line for each answer: its `row` of `cells`, its `text`, its `value` and its `annotator`."""
    cells = table.cells
    own_pattern = audited.source.label_pattern if cells.shape[1] == 1 else None
    row, everyone, known = np.arange(len(cells)), np.ones(len(cells), bool), known_labels(audited)
    if pattern := source.label_pattern or own_pattern:
        texts = labels_from_names(names, pattern)
        return _lines(row, texts, "", source, audited)
    rater = source.rater_column or (ANNOTATOR if ANNOTATOR in cells else None)
    source = with_side_columns(cells, replace(source, rater_column=rater))
    column = source.label_column or _label_column(table, source, audited)
    source = replace(source, label_column=column)
    run = columns_of_run(column, list(cells.columns))
    if run and kind_of_run(cells[run], source) == "raters":
        return _lines(np.tile(row, len(run)), stacked(cells[run]), np.repeat(run, len(row)), source, audited)
    if run or holds_lists(cells[column]):  # The votes of people without names count as one answer.
        if run:
            tally = tally_columns(cells, run, everyone, source, known)
        else:
            tally = tally_lists(cells, everyone, source, known)[1]
        return pd.DataFrame({"row": row, "text": "", "value": tally.labels.values, "annotator": ""})
    annotators = cells[source.rater_column].str.strip().to_numpy() if source.rater_column else ""
    texts = cells[column]
    if _is_export(table) and ANNOTATOR in cells:
        texts = texts.mask(cells[ANNOTATOR] == "", "")  # Nobody has answered this task.
    return _lines(row, texts, annotators, source, audited)


def _label_column(table: Table, source: Source, audited: Dataset) -> str:
    cells = table.cells
    others = [name for name in cells.columns if name not in (source.path_column, source.rater_column)]
    if not _is_export(table):
        return others[0] if len(others) == 1 else find_label_column(cells, source, ())
    # A task's own data may hold the given label, under a likelier name than the answer's.
    others = [name for name in others if name not in BOOKKEEPING and name not in (ALIAS_COLUMN, "image")]
    filled = {name: sample_of(cells[[name]][cells[name] != ""])[name] for name in others}
    filled = {name: texts for name, texts in filled.items() if len(texts)}
    on_scale = [name for name, texts in filled.items() if np.isfinite(_values(texts, source, audited)).any()]
    if not (candidates := on_scale or list(filled)):
        raise AuditError(_NO_ANSWERS)
    if len(candidates) > 1:
        raise Question(f"Which column holds the answers: {listing(candidates)}?", "label_column", candidates)
    return candidates[0]


def _is_export(table: Table) -> bool:
    return table.of_tasks or ANNOTATION_ID in table.cells


def _lines(row: Ints, texts: pd.Series, annotators: object, source: Source, audited: Dataset) -> pd.DataFrame:
    texts = texts.str.strip().reset_index(drop=True)
    return pd.DataFrame(
        {"row": row, "text": texts, "value": _values(texts, source, audited), "annotator": annotators}
    )


def _values(texts: pd.Series, source: Source, audited: Dataset) -> Floats:
    which, distinct = pd.factorize(texts)
    known = known_labels(audited)
    values = read_labels(pd.Series(distinct, dtype="str"), np.ones(len(distinct), bool), source, known).values
    if not audited.scale.words:  # A number far off the scale is for a person to confirm.
        for place in np.flatnonzero(np.isnan(values)).tolist():
            if audited.scale.is_stray(number := as_number(distinct[place])):
                values[place] = number
    return values[which]


def _blank(texts: pd.Series, audited: Dataset) -> pd.Series:
    missing, words = ({*map(spelling_key, each)} for each in (audited.source.missing, audited.scale.words))
    keys = {text: spelling_key(text) for text in texts.unique()}
    return texts.isin([t for t, key in keys.items() if key in missing or (is_blank(t) and key not in words)])


def _of_annotator(lines: pd.DataFrame, annotator: str) -> pd.DataFrame:
    everyone = [name for name in lines["annotator"].unique() if name]
    hers = [name for name in everyone if name.casefold() == annotator.strip().casefold()]
    if not hers:
        others = f"only {listing(everyone)}" if everyone else "and names none"
        raise AuditError(f"The file has no annotator {annotator!r}, {others}. {NOTHING_SAVED}")
    return lines[lines["annotator"].isin(hers)]


def _require_sound(lines: pd.DataFrame, table: Table, audited: Dataset) -> None:
    """Every kind of fault at once, so that one look at the file mends them all."""
    overlong = np.broadcast_to(table.overlong, len(table.cells))[lines["row"]]
    readable = lines[(lines["image"] >= 0) & lines["value"].notna()]
    differing = readable.drop_duplicates(["image", "annotator", "value"])
    unread = lines[lines["value"].isna() & ~overlong]
    scale = audited.scale
    wanted = f"one of {listing(scale.words)}" if scale.words else f"a label {scale.describe()}"
    faults = {
        "Not in this audit": lines["name"][lines["image"] == UNKNOWN],
        "Several of its images have the name, so give the folder too": lines["name"][
            lines["image"] == AMBIGUOUS
        ],
        f"Not {wanted}": shown_names(unread, audited) + ": " + unread["text"],
        "More cells than columns, so put a label with a comma in quotes": lines["name"][overlong],
        "Given different labels by one person": shown_names(
            differing[differing.duplicated(["image", "annotator"])], audited
        ),
    }
    said = [
        f"{fault} ({names.nunique():,}): {listing(names.unique().tolist(), _NAMED)}."
        for fault, names in faults.items()
        if len(names)
    ]
    if said:
        raise AuditError(" ".join([*said, NOTHING_SAVED]))


def shown_names(lines: pd.DataFrame, audited: Dataset) -> pd.Series:
    """The audit's own name for an image where it has one, since an alias tells a person nothing."""
    own = lines["image"].map(own_names(audited.rows.iloc[lines["image"][lines["image"] >= 0].unique()]))
    return own.where(own.notna() & (own != ""), lines["name"]).astype("str")
