"""Which column of a file of answers names the images, and which image each row means."""

from dataclasses import replace

import numpy as np
import pandas as pd

from core.dataset.dataset import Dataset
from core.dataset.formats.records.label_studio import BOOKKEEPING, is_export
from core.dataset.formats.table import Table, sample_of
from core.dataset.labels.spelling import word_key
from core.dataset.names import Role, is_image_name, listing, role_of, words_of
from core.dataset.paths.known import ALIAS_COLUMN, AMBIGUOUS, UNKNOWN, Found, KnownImages
from core.dataset.paths.locate import is_row_index, possible_columns
from core.dataset.paths.patterns import columns_in, fill
from core.dataset.source import Source
from core.errors import AuditError, Question
from core.support.arrays import Ints


def named_images(
    table: Table, source: Source, audited: Dataset, known: KnownImages
) -> tuple[Source, pd.Series, Found]:
    """The source with the column or pattern that names the images, each row's name, and its image."""
    cells, labels = table.cells, source.labels
    folder = source.images or (labels and (labels if labels.is_dir() else labels.parent))
    if not (source.path_column or source.path_pattern):
        pattern = audited.source.path_pattern
        if ALIAS_COLUMN in cells:
            source = replace(source, path_column=ALIAS_COLUMN)
        elif pattern and set(columns_in(pattern)) <= set(cells.columns):
            source = replace(source, path_pattern=pattern)
        else:
            source = replace(source, path_column=_image_column(table, source, audited, known))
    if source.path_pattern:
        names = pd.Series(fill(source.path_pattern, cells), dtype="str")
    else:
        names = cells[source.path_column]
    if source.path_column == "audit_id":
        by_id = pd.to_numeric(names, errors="coerce").map(known.of_row).fillna(UNKNOWN)
        return source, "audit_id " + names, Found(by_id.to_numpy(dtype=np.intp), np.zeros(len(names), bool))
    found = known.find(names, folder)
    # Images of one name may be told apart by a column that names their folders, such as the split.
    for column in cells.columns.intersection(audited.table.columns.difference([audited.source.label_column])):
        unclear = np.flatnonzero(found.images == AMBIGUOUS)
        folders = cells[column].iloc[unclear].str.strip()
        found.images[unclear] = known.exactly(folders + "/" + names.iloc[unclear], AMBIGUOUS)
    return source, names, found


def _image_column(table: Table, source: Source, audited: Dataset, known: KnownImages) -> str:
    """The column that names the most known images. One that names none will do to say which are unknown."""
    sample = sample_of(table.cells)
    passed_over = ("audit_id", *(BOOKKEEPING if is_export(table) else ()))
    columns = [name for name in possible_columns(sample, source) if name not in passed_over]
    found = {name: known.find(sample[name], None).images for name in columns}
    own = [name for name in columns if word_key(name) == word_key(audited.source.path_column or "")]
    # Where files are numbered, an age or a row's number would pass for a name.
    numbers = [name for name in columns if name not in own and _may_be_other_numbers(sample, name)]
    if best := _with_most_hits({name: found[name] for name in columns if name not in numbers}):
        best = [name for name in best if name in own] or best
        if any((found[name] != found[best[0]]).any() for name in best):
            raise Question(f"Which column names the images: {listing(best)}?", "path_column", best)
        return best[0]
    if of_files := own or [name for name in columns if sample[name].map(is_image_name).any()]:
        return of_files[0]
    if "audit_id" in sample:
        return "audit_id"
    if fitting := [name for name in numbers if (found[name] != UNKNOWN).any()]:
        raise Question(
            f"No column holds file names. Do the numbers in {listing(fitting)} name the images? "
            "If they are the queue's ids, call the column audit_id, as in audit_id,action,value.",
            "path_column",
            fitting,
        )
    raise AuditError(
        f"None of the columns names this audit's images: {listing(list(sample.columns), 8)}. A table needs "
        "a column of images and one of labels, or else the columns audit_id,action,value."
    )


def _may_be_other_numbers(sample: pd.DataFrame, name: str) -> bool:
    """A column called just `id` may hold audit ids, where `image_id` would not."""
    says_so = role_of(name) is Role.ID and not is_row_index(name) and words_of(name) != ["id"]
    is_numeric = 2 * pd.to_numeric(sample[name], errors="coerce").notna().sum() > len(sample)
    return bool(is_numeric) and (not says_so or "audit_id" in sample)


def _with_most_hits(found: dict[str, Ints]) -> list[str]:
    hits = {name: int((images != UNKNOWN).sum()) for name, images in found.items()}
    return [name for name in hits if 0 < hits[name] == max(hits.values())]
