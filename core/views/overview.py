"""Where an audit stands, beyond the counts of `Snapshot.overview`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.analysis.copy_sets import copy_sets
from core.dataset.images.copies import NO_COPY
from core.figures.noise import noise_shares
from core.figures.style import LIGHT, Theme
from core.findings import wording
from core.snapshots.outcome import MOST_SPLITS
from core.snapshots.outcome_wording import interval_note, written
from core.snapshots.snapshot import NOT_YET_AUDITED, Snapshot
from core.views.selection import Selection


class OverviewView:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def has_copies(self) -> bool:
        return bool((self._snapshot.result.copies != NO_COPY).any())

    def unsettled_copies(self) -> int:
        """The sets of copies whose labels still disagree."""
        return int(copy_sets(self._snapshot.rows, self._snapshot.result.copies)["still_disagree"].sum())

    def not_yet_audited(self) -> int:
        """The rows that no round has looked at."""
        return int((self._snapshot.rows["problem"] == NOT_YET_AUDITED).sum())

    def unusual(self) -> Selection:
        """The undecided images that are blank, blurred, or unlike the rest."""
        snapshot = self._snapshot
        return Selection(
            np.flatnonzero(snapshot.scores.unusual & snapshot.rows["undecided"]), "Unusual images"
        )

    def set_aside(self) -> pd.DataFrame:
        """The label file's rows that can't be audited."""
        rows = self._snapshot.rows
        return rows[~rows["problem"].isin(["", NOT_YET_AUDITED]) & (rows["position"] >= 0)]

    def noise_figure(self, theme: Theme = LIGHT) -> go.Figure:
        return noise_shares(self._snapshot.scores.noise, theme)

    def noise_summary(self) -> str:
        return wording.noise_summary(self._snapshot.scores.noise, self._snapshot.scale)

    def reviewer_summaries(self, anonymous: bool = False) -> list[str]:
        reviewers = self._snapshot.scores.reviewers
        if anonymous:
            numbered = [f"reviewer {number + 1}" for number in range(len(reviewers.names))]
            reviewers = replace(reviewers, names=np.array(numbered))
        return wording.reviewer_summaries(reviewers, self._snapshot.scale)

    def outcome_comes_first(self) -> bool:
        """At the last steps, and once a split has been measured."""
        snapshot = self._snapshot
        return snapshot.advice.step in ("suggest", "stop") or any(
            snapshot.checks_of(name).measured for name in snapshot.splits.names[:MOST_SPLITS]
        )

    def left_interval(self) -> str:
        return interval_note(written(self._snapshot.scores.left, 0)[1])

    def left_summary(self) -> str:
        return wording.left_summary(self._snapshot.scores.left)
