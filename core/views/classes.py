"""The findings class by class."""

import numpy as np
import plotly.graph_objects as go

from core.analysis.classes import Classes, class_table, given_class, transition_cells, transition_counts
from core.figures.classes import class_bars, selection_history, transition_map
from core.figures.style import LIGHT, Theme
from core.snapshots.snapshot import Snapshot
from core.views.selection import Selection


class ClassView:
    def __init__(self, snapshot: Snapshot) -> None:
        self._rows, self._ratios = snapshot.rows, snapshot.result.selection_ratios
        self.classes = Classes.of(snapshot.scale, snapshot.result.band_edges)
        self.table = class_table(self._rows, self.classes, self._ratios)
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

    def moving(self, given: int, suggested: int) -> Selection:
        names = self.classes.names
        members = transition_cells(self._rows, self.classes) == given * len(names) + suggested
        return Selection(np.flatnonzero(members), f"Given {names[given]}, suggested {names[suggested]}")
