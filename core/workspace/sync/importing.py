"""Reading the user's label file into a workspace, and again, so that decisions follow their images."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from core.dataset.dataset import Dataset
from core.dataset.images.embeddings import save_embeddings
from core.dataset.source import OPTIONS, PATH_OPTIONS, Source
from core.errors import AuditError, Question
from core.settings import Settings
from core.support.distributed import is_first_process, wait_for_all
from core.support.files import is_there
from core.support.progress import Progress, silent
from core.workspace import recent
from core.workspace.store.origin import Origin, Stamp, absolute
from core.workspace.store.table import numbered, renumbered, same_content
from core.workspace.sync.identity import Digests, audit_ids_of, owners_of_vectors, with_new_ids
from core.workspace.workspace import Imported, Workspace

_ABOUT_ONE_COLUMN = (
    "label_column",
    "label_pattern",
    "order",
    "tolerance",
    "tolerance_growth",
    "labelled_by",
    "missing",
    "vote_values",
    "decimal",
    "predictions_column",
)


def create_or_update(
    folder: Path, source: Source, frame: pd.DataFrame | None, settings: Settings | None, name: str | None
) -> Workspace:
    """A workspace on `source`. One that exists keeps its decisions, and any option left unset."""
    if is_first_process():
        if Workspace.exists(folder):
            update(Workspace(folder), source, frame, settings)
        else:
            Workspace.require_vacant(folder)
            dataset, origin = _read(source, frame)
            name = name or recent.unused_name(_default_name(folder, dataset.source.labels))
            Workspace.create(folder, name, dataset, origin, settings or Settings())
    wait_for_all()
    return Workspace(folder)


def keep_vectors(folder: Path, vectors: ArrayLike) -> Path:
    """Embeddings that were given as an array, as a file in the workspace at `folder`."""
    if not Workspace.exists(folder):
        Workspace.require_vacant(folder)
    return save_embeddings(vectors, folder.expanduser().resolve() / "vectors")


def update(
    workspace: Workspace, changes: Source, frame: pd.DataFrame | None, settings: Settings | None
) -> None:
    with workspace.round_job.locked():
        old = workspace.imported()
        source = _overlaid(old.dataset, absolute(changes))
        if frame is not None:
            _adopt(workspace, replace(source, labels=None), frame, silent)
        elif (
            changes.labels is not None
            and _is_unused(workspace)
            and not _same_name(changes, old.origin.source)
        ):
            _adopt(
                workspace, changes, None, silent
            )  # A second try with another file: the old options are moot.
        elif changes.labels is not None or (source.labels is not None and is_there(source.labels)):
            _adopt(workspace, source, None, silent)
        elif source != old.origin.source:
            workspace.replace_import(old, _without_label_file(old, source), None)
        if settings is not None:
            workspace.save_settings(settings)


def reconfigure(workspace: Workspace, source: Source) -> None:
    """Read the label file with exactly these options: one that is unset is found from the data again."""
    with workspace.round_job.locked():
        _adopt(workspace, source)


def _default_name(folder: Path, labels: Path | None) -> str:
    """Most label files have the same few names, so theirs includes their folder's."""
    if labels is None or labels.is_dir():
        return (labels or folder.resolve()).name
    return f"{labels.parent.name}/{labels.name}".lstrip("/")


def _is_unused(workspace: Workspace) -> bool:
    return not (workspace.log.revision() or workspace.rounds.all())


def _same_name(first: Source, second: Source) -> bool:
    return first.labels is not None and second.labels is not None and first.labels.name == second.labels.name


def _overlaid(old: Dataset, changes: Source) -> Source:
    given = {
        option: getattr(changes, option) for option in OPTIONS if getattr(changes, option) not in (None, ())
    }
    if changes.labels is not None:
        beside = changes.labels if changes.labels.is_dir() else changes.labels.parent
        if holds_images(beside, old) and old.source.labels != changes.labels:
            given.setdefault("images", beside)
        for option in ("embeddings", "extra_embeddings"):
            if (vectors := getattr(old.source, option)) is not None and not is_there(vectors):
                given.setdefault(option, beside / vectors.name)
    return replace(_still_true(old, changes), **given)


def _still_true(old: Dataset, changes: Source) -> Source:
    """The options so far, but for what was said or found about the labels, if others are now audited."""
    from core.dataset.columns import with_real_names

    source, column = old.source, changes.label_column
    with suppress(Question):  # The column may be new in the file.
        column = with_real_names(Source(label_column=column), list(old.table.columns)).label_column
    if column in (None, source.label_column) and changes.label_pattern in (None, source.label_pattern):
        return source
    stale = [*_ABOUT_ONE_COLUMN, *(["votes"] if source.votes in ("counts", "raters") else [])]
    sides = ("group_column", "split_column", "rater_column")
    stale += [option for option in sides if getattr(source, option) == column]
    return Source.from_dict({**source.to_dict(), **dict.fromkeys(stale)})


def _without_label_file(old: Imported, source: Source) -> Origin:
    """With nothing to read again, only the places of the images and the embeddings can change."""
    before = old.origin.source
    places = {option: getattr(before, option) for option in PATH_OPTIONS if option != "labels"}
    if replace(source, **places) != before:
        raise AuditError("To change how the labels are read, give the label file or the DataFrame again.")
    if (
        source.images is not None
        and source.images != before.images
        and not holds_images(source.images, old.dataset)
    ):
        raise AuditError(f"This data set's images are not in {source.images}. Check the folder.")
    return Origin(source, old.origin.stamps)


def holds_images(folder: Path, dataset: Dataset) -> bool:
    if dataset.stored:  # They are wherever the table is.
        return True
    usable = np.flatnonzero(dataset.usable)
    moved = replace(dataset, source=replace(dataset.source, images=folder))
    return any(is_there(file) for file in moved.image_files(usable[:: len(usable) // 20 + 1]))


def catch_up(workspace: Workspace, progress: Progress) -> None:
    """Before a round: also notice images that have turned up, which no edit of the label file announces."""
    dataset = workspace.imported().dataset
    labels, origin = dataset.source.labels, workspace.imported().origin
    stamps = origin.stamps_now(origin.source)
    vectors = _vectors_option(origin.source)
    if vectors in stamps and not origin.same_content(stamps, vectors) and not (labels and is_there(labels)):
        raise AuditError(
            f"{origin.source.vectors} has changed, and there is no label file to match its rows with. "
            "Give the label file or the DataFrame again."
        )
    if (
        labels is not None
        and is_there(labels)
        and workspace.rounds.all()
        and (labels.is_dir() or not dataset.usable.all())
    ):
        try:
            _adopt(workspace, dataset.source, None, progress)
        except Question:
            # A newer reader may ask about a file that an older one took as it was. Its reading stays.
            if not origin.same_content(stamps, "labels"):
                raise
            follow_edits(workspace, progress)
    else:
        follow_edits(workspace, progress)


def _read(source: Source, frame: pd.DataFrame | None, known: Origin | None = None) -> tuple[Dataset, Origin]:
    """A data set large enough to audit, and the state its files were in."""
    from core.dataset.reader import read_dataset

    source = absolute(source)
    # Stamped before reading, so that an edit made meanwhile is noticed the next time.
    stamps = (known or Origin(source, {})).stamps_now(source)
    dataset = read_dataset(source, frame)
    dataset.require_enough_images()
    return dataset, Origin(dataset.source, stamps)


def follow_edits(workspace: Workspace, progress: Progress = silent) -> None:
    """Read the label file again if it has been edited. If it is gone, the workspace's own copy serves."""
    old = workspace.imported()
    source, stamps = old.origin.source, old.origin.stamps_now(old.origin.source)
    if stamps == old.origin.stamps or "labels" not in stamps:
        return
    if all(old.origin.same_content(stamps, option) for option in stamps):
        workspace.replace_import(old, Origin(source, old.origin.stamps | stamps), None)
    else:
        _adopt(workspace, source, None, progress)


def _adopt(
    workspace: Workspace, source: Source, frame: pd.DataFrame | None = None, progress: Progress = silent
) -> None:
    """Make `source` the workspace's data set. Each image that was there before keeps its audit id."""
    new, origin = _read(source, frame, workspace.imported().origin)
    if new.stored:
        new = replace(new, stored=replace(new.stored, unpacked=workspace.unpacked))
    while True:
        old = workspace.imported()
        dataset = _carried_over(workspace, old, new, origin.stamps, progress)
        changed = None if same_content(dataset, old.dataset) else dataset
        if (changed is None and origin == old.origin) or workspace.replace_import(old, origin, changed):
            return


def _carried_over(
    workspace: Workspace, old: Imported, new: Dataset, stamps: dict[str, Stamp], progress: Progress
) -> Dataset:
    decided = workspace.log.standing(workspace.log.revision()).set_index("audit_id")
    excluded = decided.index[decided["action"] == "exclude"]
    audit_ids = audit_ids_of(old.dataset, new, _digests(workspace, old.dataset, new, progress), excluded)
    if old.origin.same_content(stamps, _vectors_option(new.source)):
        owners = owners_of_vectors(old.dataset, new, audit_ids)
        if (owners >= 0).all():
            new = replace(new, rows=new.rows.assign(vector=old.dataset.rows["vector"].to_numpy()[owners]))
            audit_ids = owners if new.source.embeddings else audit_ids
        elif (audit_ids >= 0).any() and not old.origin.same_content(stamps, "labels"):
            raise Question(
                f"The rows were reordered but {new.source.vectors} was not, and {(owners < 0).sum():,} "
                "can't be recognised. Which vectors are theirs? Save the vectors in the rows' new order.",
                _vectors_option(new.source),
            )
    if (audit_ids < 0).all():
        if _is_unused(workspace) and not workspace.round_job.is_running():
            return numbered(new)
        raise AuditError(
            f"{new.source.labels or 'The table'} has no image in common with the workspace "
            f"{workspace.folder}. Use a new workspace for another data set."
        )
    return renumbered(old.dataset, new, with_new_ids(audit_ids, len(old.dataset.rows)))


def _vectors_option(source: Source) -> str:
    return "embeddings" if source.embeddings else "extra_embeddings"


def _digests(workspace: Workspace, old: Dataset, new: Dataset, progress: Progress) -> tuple[Digests, Digests]:
    """The content of the images as the rounds saw them, and as they are now; empty where it is unknown."""
    from core.features.backbone import Backbone
    from core.features.cache import NO_DIGEST
    from core.features.encode import open_cache

    latest = workspace.rounds.latest()
    if latest is None or new.source.images is None or new.source.embeddings is not None:
        return "", ""
    now = open_cache(workspace.cache, Backbone()).digests(new.image_files().tolist(), progress)
    then = workspace.rounds.digests(latest, len(old.rows))
    return np.asarray(then, dtype=str), ["" if digest == NO_DIGEST else digest.hex() for digest in now]
