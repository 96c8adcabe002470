"""Sets of copies of one image, and what is amiss in each."""

import numpy as np
import pandas as pd

from core.dataset.images.copies import NO_COPY, crossing_copies, disagreeing_copies


def copy_sets(rows: pd.DataFrame, copies: np.ndarray, splits: pd.Series | None = None) -> pd.DataFrame:
    """One row per set, indexed by its id in `copies`, with the widest gap between given labels first.

    `rows` is a snapshot's. The columns are `size`, `gap`, and, by the label file, whether the labels
    `disagree` and whether the set `crosses` splits; `still_disagree` and `still_crosses` ask the same after
    the decisions. The order does not depend on decisions, so a list holds still while it is worked through.

    Excluding a copy doesn't say which label is right, so its label counts until a copy that is left has one
    decided.
    """
    ids = np.flatnonzero(copies != NO_COPY)
    family, members = copies[ids], rows[["value", "label", "action"]].iloc[ids]
    excluded = members["action"] == "exclude"
    labelled = members["action"].isin(["accept", "reject", "set"])
    answered = labelled.groupby(family).transform("any") | excluded.groupby(family).transform("all")
    split = pd.Series("", members.index) if splits is None else splits.iloc[ids]
    each = pd.DataFrame(
        {
            "value": members["value"].to_numpy(),
            "disagree": disagreeing_copies(family, members["value"].to_numpy()),
            "still_disagree": disagreeing_copies(
                family, members["label"].mask(excluded & answered).to_numpy()
            ),
            "crosses": crossing_copies(family, split),
            "still_crosses": crossing_copies(family, split.mask(excluded, "")),
        }
    ).groupby(family)
    sets = each[["disagree", "still_disagree", "crosses", "still_crosses"]].any()
    sets = sets.assign(size=each.size(), gap=each["value"].max() - each["value"].min())
    return sets[sets["size"] > 1].sort_values("gap", ascending=False, kind="stable")
