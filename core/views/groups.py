"""The groups of one of the user's columns, compared."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.analysis.grouping import columns_to_compare
from core.errors import AuditError
from core.figures.groups import group_panels
from core.figures.style import LIGHT, Theme
from core.snapshots.snapshot import Snapshot
from core.views.selection import Selection

CAUSES = "Either these labels are off, or the model misjudges these images: only looking at them tells which."
ALIKE = (
    "No group is clearly labelled or treated differently. But where the images give the group away, as a "
    "site's own scanner may, the model learns a shift as true and can't show it."
)


class Outcome(NamedTuple):
    """What a comparison of groups found."""

    kind: Literal["differ", "unknown", "alike"]
    sentences: list[str]


def column_of(snapshot: Snapshot, column: str) -> pd.Series:
    if column not in snapshot.table:
        known = ", ".join(map(repr, snapshot.table.columns[:20]))
        raise AuditError(f"There is no column {column!r} to compare by. Use one of: {known}.")
    return snapshot.table[column]


class GroupView:
    def __init__(self, snapshot: Snapshot, column: str) -> None:
        from core.analysis import fairness  # SciPy's statistics take a second to load.

        looks = np.where(snapshot.scores.informative, snapshot.result.centre, np.nan)
        self._compared = fairness.compare_groups(
            snapshot.rows, looks, snapshot.scale, column_of(snapshot, column)
        )
        self.column, self.table, self.method = column, self._compared.table, fairness.METHOD
        notes, doubts = self._compared.notes, [self._compared.doubt] if self._compared.doubt else []
        if len(self.table) == 1:
            doubts = ["Every image has the same value in this column, so there is nothing to compare."]
        if notes:
            self.outcome = Outcome("differ", [*notes, CAUSES, *doubts])
        else:
            self.outcome = Outcome("unknown", doubts) if doubts else Outcome("alike", [ALIKE])

    @staticmethod
    def columns(snapshot: Snapshot) -> list[str]:
        return columns_to_compare(snapshot.table, snapshot.source)

    def figure(self, theme: Theme = LIGHT) -> go.Figure:
        """A trace's name is the `kind` of its `images`."""
        return group_panels(self.table, theme)

    def images(self, group: int, kind: str) -> Selection:
        compared = self._compared
        kinds = {"flagged": compared.flagged, "moved up": compared.move > 0, "moved down": compared.move < 0}
        title = f"{self.column}: {self.table['group'][group]}" + (f", {kind}" if kind in kinds else "")
        return Selection(np.flatnonzero((compared.membership == group) & kinds.get(kind, True)), title)
