"""What a model of the user's own should learn from each image, and how much."""

import numpy as np
import pandas as pd

from core.findings.noise.posterior import quantile_cell
from core.snapshots.snapshot import Snapshot
from core.support.arrays import Bools, Floats

DECIMALS = 4


def training_targets(snapshot: Snapshot) -> pd.DataFrame:
    """By audit id: `target`, its `spread` and `weight`, and on a short scale `p_RANK` for each rank.

    Test labels stay as they would be exported, since a model's guesses would flatter that model.
    """
    rows, scores, scale = snapshot.rows, snapshot.scores, snapshot.scale
    label, audited = rows["label"].to_numpy(), np.isfinite(scores.p_wrong)
    unseen = rows["undecided"].to_numpy() & (rows["opinions"].to_numpy() == 0)
    taken_as_true = ~audited | _stands(snapshot)
    fixed = taken_as_true | snapshot.splits.is_test
    cell, values, chances = scores.cell_of_row, scores.truth_values, scores.cell_distributions

    # A suggestion must be safe to write into her file. A target need only be the best guess.
    median = scale.snap(values[quantile_cell(chances.cumsum(1), 0.5)])
    guessed = unseen & scores.suspect & ~scores.unusual & (scores.suggested == label) & ~fixed
    as_labelled = fixed | (rows["bulk"] | rows["conflict"]).to_numpy()
    target = np.select([as_labelled, guessed], [label, median[cell]], scores.suggested)
    median_wrong = (chances * scale.differs(values, median[:, None])).sum(1)
    p_wrong = np.select(
        [fixed, as_labelled, guessed], [0, scores.p_label_wrong, median_wrong[cell]], scores.p_suggested_wrong
    )
    no_image = ~audited & ~np.isfinite(label) | _unreadable(snapshot) | (scores.unusual & unseen)
    spread = np.sqrt(scores.mean_square_distance(np.arange(len(rows)), target))
    found = {
        "spread": np.where(np.isnan(target), np.nan, np.where(taken_as_true, 0, spread)),
        "weight": np.where(no_image | scale.is_stray(target), 0, np.clip(1 - p_wrong, 0, 1)),
    }
    if scale.codes:
        by_rank = np.where(
            fixed[:, None], _between(target, scale.codes), (chances @ _between(values, scale.codes))[cell]
        )
        found |= dict(zip((f"p_{name}" for name in scale.format_all(scale.codes)), by_rank.T, strict=True))
    return pd.DataFrame({"target": target}).join(pd.DataFrame(found).round(DECIMALS))


def _stands(snapshot: Snapshot) -> Bools:
    """A person's decision is taken at her word, until she is shown to be fallible or is contradicted."""
    rows, opinions = snapshot.rows, snapshot.opinions
    doubted = np.zeros(len(rows), bool)
    doubted[opinions.row[snapshot.scores.reviewers.fallible[opinions.reviewer]]] = True
    return (rows["verified"] & ~rows["clash"] & (rows["suggested"] == rows["label"])).to_numpy() & ~doubted


def _unreadable(snapshot: Snapshot) -> Bools:
    rows = snapshot.rows
    missing = (rows["path"] == "").to_numpy() & (snapshot.source.embeddings is None)
    return missing | (snapshot.result.problem_codes >= 0)


def _between(values: Floats, codes: tuple[float, ...]) -> Floats:
    """Each value as shares of the two ranks that it lies between: (values, ranks)."""
    return np.column_stack([np.interp(values, codes, one) for one in np.eye(len(codes))])
