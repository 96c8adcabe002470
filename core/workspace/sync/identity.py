"""Recognising the same images in an edited label file."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# From the surest match to the weakest. Content outranks the name, so images that swapped names are followed.
_CLUES = (("key", "digest"), ("digest", "given"), ("digest",), ("key",))


def match_rows(old: pd.DataFrame, new: pd.DataFrame) -> NDArray[np.intp]:
    """The audit id of each new row: that of the old row with the same image, or else -1.

    Both frames have `key`, `given` and `digest`, which is empty where the content is unknown.
    """
    old = old.assign(audit_id=np.arange(len(old)))
    new = new.assign(row=np.arange(len(new)))
    audit_ids = np.full(len(new), -1, dtype=np.intp)
    for clues in _CLUES:
        pairs = _turns(old, clues).merge(_turns(new, clues), on=[*clues, "turn"])
        audit_ids[pairs["row"]] = pairs["audit_id"]
        old = old[~old["audit_id"].isin(pairs["audit_id"])]
        new = new[~new["row"].isin(pairs["row"])]
    return audit_ids


def with_new_ids(audit_ids: NDArray[np.intp], ids_in_use: int) -> NDArray[np.intp]:
    unmatched = audit_ids < 0
    return np.where(unmatched, ids_in_use + np.cumsum(unmatched) - 1, audit_ids)


def _turns(rows: pd.DataFrame, clues: tuple[str, ...]) -> pd.DataFrame:
    """Number the rows that look alike, so that identical copies pair off one to one."""
    known = rows[rows["digest"] != ""] if "digest" in clues else rows
    return known.assign(turn=known.groupby(list(clues), sort=False).cumcount())
