"""Taking the suggestions: the last step of an audit, as a plan to look at first."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from core.findings.advice import open_suggestions
from core.snapshots.snapshot import Snapshot
from core.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Suggestions:
    """Every label that would move, the furthest first, and what is expected to come of it."""

    audit_ids: Ints
    labels: Floats
    """What each label is now."""
    suggested: Floats
    reviewed: int
    """How many of them a person has judged. Their suggestions combine her opinion with the rest."""
    error_before: float
    """The expected mean distance from a label to the truth, over all images that are kept."""
    error_after: float
    wrong_before: float
    """The expected number of wrong labels."""
    wrong_after: float
    revision: int
    """Of the log, when the plan was made."""

    def __len__(self) -> int:
        return len(self.audit_ids)

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        rows, scores = snapshot.rows, snapshot.scores
        labels, kept = (
            rows["label"].to_numpy(),
            np.isfinite(scores.p_wrong) & (rows["action"] != "exclude").to_numpy(),
        )
        moving = open_suggestions(scores, labels, kept & ~(rows["bulk"] | rows["conflict"]).to_numpy())
        ids = np.flatnonzero(moving)
        ids = ids[np.argsort(-np.abs(scores.suggested - labels)[ids], kind="stable")]
        n_kept = max(int(kept.sum()), 1)
        return cls(
            ids,
            labels[ids],
            scores.suggested[ids],
            reviewed=int((rows["opinions"].to_numpy()[ids] > 0).sum()),
            error_before=float(scores.label_error[kept].sum() / n_kept),
            error_after=float(
                np.where(moving, scores.remaining_error, scores.label_error)[kept].sum() / n_kept
            ),
            wrong_before=float(scores.p_label_wrong[kept].sum()),
            wrong_after=float(np.where(moving, scores.p_suggested_wrong, scores.p_label_wrong)[kept].sum()),
            revision=snapshot.scored_revision,
        )

    def decisions(self, now: Snapshot) -> pd.DataFrame:
        """As accepts, but for the images that anyone has decided on, or relabelled in the file, since."""
        rows = now.rows.take(self.audit_ids)
        untouched = (rows["entry"].to_numpy() <= self.revision) & (rows["label"].to_numpy() == self.labels)
        values = now.scale.format_all(self.suggested[untouched])
        return pd.DataFrame({"audit_id": self.audit_ids[untouched], "action": "accept", "value": values})
