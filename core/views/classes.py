"""The findings class by class."""

import numpy as np
import plotly.graph_objects as go

from core.analysis.classes import Classes, class_table, given_class, transition_cells, transition_counts
from core.evidence.blend import CASSOR
from core.figures.classes import DROPPED_TRACES, class_bars, selection_history, transition_map
from core.figures.style import LIGHT, Theme
from core.snapshots.snapshot import Snapshot
from core.views.selection import Selection


class ClassView:
    def __init__(self, snapshot: Snapshot) -> None:
        self._rows, self._ratios = snapshot.rows, snapshot.result.selection_ratios
        self.classes = Classes.of(snapshot.scale, snapshot.result.band_edges)
        self._dropped = snapshot.result.cassor_dropped
        self.table = class_table(self._rows, self.classes, self._dropped)
        self.cassor_ran = CASSOR in snapshot.result.source_names
        self._moves = transition_counts(self._rows, self.classes)
        self.any_leave_their_class = bool(self._moves.trace() < self._moves.sum())

    def bars(self, theme: Theme = LIGHT) -> go.Figure:
        return class_bars(self.table, theme)

    def transitions(self, theme: Theme = LIGHT) -> go.Figure:
        return transition_map(self._moves, self.classes.names, theme)

    def selection_history(self, theme: Theme = LIGHT) -> go.Figure:
        return selection_history(self._ratios[:, self.classes.bands], self.classes.names, theme)

    def given(self, index: int) -> Selection:
        members = given_class(self._rows, self.classes) == index
        return Selection(np.flatnonzero(members), f"Given {self.classes.names[index]}")

    def of_bar(self, trace: int, index: int) -> Selection:
        """The images of a bar of `bars`."""
        members, title = self.given(index)
        if trace in DROPPED_TRACES:
            return Selection(members[self._dropped[members]], f"{title}, left out by CASSOR")
        return Selection(members, title)

    def dropped(self) -> Selection:
        members = self._dropped & (given_class(self._rows, self.classes) >= 0)
        return Selection(np.flatnonzero(members), "Left out by CASSOR")

    def dropped_reading(self) -> str:
        """Whether the images that CASSOR leaves out are the wrong ones; empty if it left none out."""
        table = self.table
        dropped, wrong = table["dropped"].sum(), table["dropped_wrong"].sum()
        if not dropped:
            return ""
        rest = ((table["share_wrong"] * table["images"]).sum() - wrong) / (table["images"].sum() - dropped)
        return (
            f"CASSOR leaves {dropped:,} labels out of training: the worst-fitting of each class, but few or "
            "none of a rare one. "
            f"An estimated {wrong / dropped:.0%} of them are wrong (the coloured part of each grey bar), "
            f"against {rest:.0%} of the rest. It leaves out about as many from a clean set."
        )

    def moving(self, given: int, suggested: int) -> Selection:
        names = self.classes.names
        members = transition_cells(self._rows, self.classes) == given * len(names) + suggested
        return Selection(np.flatnonzero(members), f"Given {names[given]}, suggested {names[suggested]}")
