"""A round's map, and the images that a choice on it stands for."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from core.analysis.layout import Layout
from core.analysis.map_selection import inside_polygon, points_to_draw, undecided_suspects
from core.figures.embedding_map import COLOURINGS, Colouring, embedding_map
from core.figures.style import LIGHT, Theme
from core.snapshots.snapshot import Snapshot
from core.support.arrays import Ints
from core.views.classes import ClassView
from core.views.selection import Selection


class MapView:
    colourings = COLOURINGS

    def __init__(self, snapshot: Snapshot, layout: Layout) -> None:
        self._snapshot, self._layout = snapshot, layout
        self._suspect, p_wrong = undecided_suspects(snapshot.rows), snapshot.rows["p_wrong"].to_numpy()
        self._placed = np.isfinite(p_wrong) & np.isfinite(layout.points[:, 0])
        self.placed = int(self._placed.sum())
        self.drawn: Ints = points_to_draw(layout.points, p_wrong, self._suspect)
        self.version = f"{snapshot.round.folder.name} {layout.provisional}"
        """Changes whenever the points move."""

    def figure(self, colour_by: Colouring, theme: Theme = LIGHT) -> go.Figure:
        """For a host that draws the points and their tooltips itself."""
        return embedding_map(self._snapshot, self._layout, colour_by, theme, tooltips=False)

    def chosen(self, choice: Mapping[str, Any]) -> Selection:
        """A choice is a `centroid`, an `image`, or a `lasso` with the layers that were `shown` (images,
        suspects). Without one, it is all suspects."""
        match choice:
            case {"lasso": {"x": x, "y": y}, "shown": [images, suspects]}:
                inside = inside_polygon(self._layout.points, np.column_stack([x, y]))
                visible = self._placed & np.where(self._suspect, suspects, images)
                return Selection(inside[visible[inside]], "Inside the lasso")
            case {"centroid": index}:
                return ClassView(self._snapshot).given(index)
            case {"image": audit_id}:
                return Selection(np.array([audit_id]), "One image")
        return Selection(np.flatnonzero(self._suspect), "All suspects")
