"""Taking the suggestions: the last step of an audit, as a plan to look at first."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from core.findings.advice import Moves
from core.snapshots.snapshot import Snapshot
from core.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Suggestions(Moves):
    """Every label that would move, the furthest first, and what is expected to come of it."""

    audit_ids: Ints
    labels: Floats
    """What each label is now."""
    suggested: Floats
    reviewed: int
    """How many of them a person has judged. Their suggestions combine her opinion with the rest."""
    held_back: int
    """Test labels that have a suggestion too, and stay as they are."""
    revision: int
    """Of the log, when the plan was made."""

    def __len__(self) -> int:
        return len(self.audit_ids)

    @classmethod
    def of(cls, snapshot: Snapshot, include_test: bool = False) -> Self:
        """Test labels move only if asked, since a model's guesses would flatter that model."""
        rows, suggested, moves = snapshot.rows, snapshot.scores.suggested, snapshot.moves(include_test)
        labels, ids = rows["label"].to_numpy(), np.flatnonzero(moves.moving)
        ids = ids[np.argsort(-np.abs(suggested - labels)[ids], kind="stable")]
        return cls(
            **vars(moves),
            audit_ids=ids,
            labels=labels[ids],
            suggested=suggested[ids],
            reviewed=int((rows["opinions"].to_numpy()[ids] > 0).sum()),
            held_back=int(snapshot.moves(include_test=True).moving.sum()) - len(ids),
            revision=snapshot.scored_revision,
        )

    def decisions(self, now: Snapshot) -> pd.DataFrame:
        """As accepts, but for the images that anyone has decided on, or relabelled in the file, since."""
        rows = now.rows.take(self.audit_ids)
        untouched = (rows["entry"].to_numpy() <= self.revision) & (rows["label"].to_numpy() == self.labels)
        values = now.scale.format_all(self.suggested[untouched])
        return pd.DataFrame({"audit_id": self.audit_ids[untouched], "action": "accept", "value": values})
