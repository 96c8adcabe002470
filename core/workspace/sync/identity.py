"""Recognising the same images in an edited label file."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.dataset.dataset import Dataset
from core.workspace.store.table import in_file_order

Ids = NDArray[np.intp]
Digests = np.ndarray | list[str] | str

# From the surest match to the weakest. Content outranks the name, so images that swapped names are followed.
# Rows that name one image are told apart by their cells, and failing that by their order.
_TWINS = (("cells",), ("given",), ("others",), ())
_CLUES = (
    *(("name", "digest", *clue) for clue in _TWINS),
    ("digest", "given"),
    ("digest",),
    *(("name", *clue) for clue in _TWINS),
)


def audit_ids_of(
    old: Dataset, new: Dataset, digests: tuple[Digests, Digests], excluded: Collection[int] = ()
) -> Ids:
    """The audit id of each new row: that of the old row with the same image, or else -1.

    `digests` are the contents of the old and of the new rows' images; empty where they are unknown.
    """
    before, now = (
        pd.DataFrame({"name": rows["key"].str.replace(r"//\d+$", "", regex=True), "given": rows["given"]})
        for rows in (old.rows, new.rows)
    )
    twins = pd.concat([rows["name"][rows["name"].duplicated()] for rows in (before, now)])
    shared = old.table.columns.intersection(new.table.columns)
    others = shared.drop([new.source.label_column], errors="ignore")
    for rows, dataset, digest in zip((before, now), (old, new), digests, strict=True):
        is_twin = rows["name"].isin(twins).to_numpy()
        rows["digest"] = digest
        for clue, columns in (("cells", shared), ("others", others)):
            hashes = np.zeros(len(rows), np.uint64)
            hashes[is_twin] = _hashes(dataset.table.loc[is_twin, columns])
            rows[clue] = hashes
    # Where an image has fewer rows than it had, those that she excluded or removed are the ones that went.
    position = old.rows["position"].to_numpy()
    left = now["name"].value_counts().reindex(before["name"], fill_value=0).to_numpy()
    fewer = (left > 0) & (left < before.groupby("name")["name"].transform("size").to_numpy())
    last = fewer & ((position < 0) | before.index.isin(excluded))
    before = before.iloc[np.lexsort([position, position < 0])]
    audit_ids = match_rows(before[~last[before.index]], now)
    if last.any():
        audit_ids[audit_ids < 0] = match_rows(before[last[before.index]], now[audit_ids < 0])
    return audit_ids


def match_rows(old: pd.DataFrame, new: pd.DataFrame) -> Ids:
    """For each new row, the index of the old row that the clues lead to, or else -1."""
    old = old.assign(audit_id=old.index)
    new = new.assign(row=np.arange(len(new)))
    audit_ids = np.full(len(new), -1, dtype=np.intp)
    for clues in _CLUES:
        pairs = _turns(old, clues).merge(_turns(new, clues), on=[*clues, "turn"])
        audit_ids[pairs["row"]] = pairs["audit_id"]
        old = old[~old["audit_id"].isin(pairs["audit_id"])]
        new = new[~new["row"].isin(pairs["row"])]
    return audit_ids


def owners_of_vectors(old: Dataset, new: Dataset, audit_ids: Ids) -> Ids:
    """When the table was edited and its vectors were not: the old row whose vector is each new row's, or -1.

    A row's place counts only while no row has moved. After that, it takes its name or its cells.
    """
    at_place, position = in_file_order(old), old.rows["position"].to_numpy()
    named = bool(new.source.path_column or new.source.path_pattern)
    owners = np.where(named & (audit_ids >= 0) & (position[audit_ids] >= 0), audit_ids, -1)
    known = owners >= 0
    if known.all() or len(at_place) != len(owners):
        return owners
    columns = old.table.columns.intersection(new.table.columns).drop(
        [new.source.path_column], errors="ignore"
    )
    before, now = _hashes(old.table.loc[at_place, columns]), _hashes(new.table[columns])
    differs = before != now
    if named:
        in_place = (owners == at_place)[known].all() and (known.mean() > 0.5 or differs.mean() < 0.1)
    else:
        spare = (
            pd.Series(before[differs])
            .value_counts()
            .sub(pd.Series(now[differs]).value_counts(), fill_value=0)
        )
        in_place = differs.mean() <= 0.25 or spare.clip(lower=0).sum() > 0.05 * differs.sum()
    if in_place:
        return at_place
    free = pd.Series(at_place, before)[~np.isin(at_place, owners)]
    unknown = pd.Series(np.flatnonzero(~known), now[~known])
    free, unknown = (rows[~rows.index.duplicated(keep=False)] for rows in (free, unknown))
    alike = free.index.intersection(unknown.index)
    owners[unknown[alike]] = free[alike]
    if (owners < 0).sum() == 1:
        owners[owners < 0] = np.setdiff1d(at_place, owners)
    return owners


def with_new_ids(audit_ids: Ids, ids_in_use: int) -> Ids:
    unmatched = audit_ids < 0
    return np.where(unmatched, ids_in_use + np.cumsum(unmatched) - 1, audit_ids)


def _hashes(cells: pd.DataFrame) -> NDArray[np.uint64]:
    if cells.empty:
        return np.zeros(len(cells), np.uint64)
    return np.asarray(pd.util.hash_pandas_object(cells, index=False), np.uint64)


def _turns(rows: pd.DataFrame, clues: tuple[str, ...]) -> pd.DataFrame:
    """Number the rows that look alike, so that identical copies pair off one to one."""
    known = rows[rows["digest"] != ""] if "digest" in clues else rows
    return known.assign(turn=known.groupby(list(clues), sort=False).cumcount())
