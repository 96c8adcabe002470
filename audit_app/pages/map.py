"""Map: the images by how they look to the model, and beside it the ones chosen on it."""

from typing import Any

import numpy as np
import streamlit as st

from audit_app import ui
from audit_app.components.panels import small_gallery
from audit_app.parts.charts import clear_map_choice, map_chart
from audit_app.parts.notices import caveats
from audit_app.parts.polling import rerun_when
from core.analysis.classes import Classes, given_class
from core.analysis.layout import Layout
from core.analysis.map_selection import inside_polygon, undecided_suspects
from core.figures.embedding_map import COLOURINGS, embedding_map
from core.snapshots.snapshot import Snapshot

EXPLANATION = (
    "SOL, the order-learning model, places each image by the rank that it looks like, without having seen "
    "its label, and UMAP flattens that space to a plane. An image whose "
    "colour is unlike its neighbours' may be mislabelled."
)


def chosen_images(choice: dict[str, Any], snapshot: Snapshot, layout: Layout) -> tuple[np.ndarray, str]:
    """The audit ids that a choice on the map stands for, and their title."""
    match choice:
        case {"lasso": {"x": x, "y": y}}:
            return inside_polygon(layout.points, np.column_stack([x, y])), "Inside the lasso"
        case {"centroid": index}:
            classes = Classes.of(snapshot.scale, snapshot.result.band_edges)
            index = min(index, len(classes.names) - 1)
            return np.flatnonzero(
                given_class(snapshot.rows, classes) == index
            ), f"Given {classes.names[index]}"
        case {"image": audit_id}:
            return np.array([audit_id]), "One image"
    return undecided_suspects(snapshot.rows).nonzero()[0], "All suspects"


ui.header(
    "Map", "Images lie near the rank they look like. Hover to see one, draw round some, or click a tag."
)
audit, snapshot = ui.require_findings()
caveats(snapshot)

numbers = [each.number for each in audit.rounds()]
number = numbers[-1]
map_column, images_column = st.columns([13, 7], gap="small")
with map_column:
    with st.container(horizontal=True, vertical_alignment="center"):
        colour_by = st.segmented_control(
            "Colour by",
            COLOURINGS,
            default="given",
            required=True,
            format_func=str.title,
            label_visibility="collapsed",
            key="map_colour",
            persist_state="session",
        )
        pictures = st.toggle("Pictures", disabled=audit.source.images is None)
        if len(numbers) > 1:
            number = st.select_slider(
                "Round", numbers, number, format_func="Round {}".format, label_visibility="collapsed"
            )
    snapshot = snapshot if number == numbers[-1] else audit.snapshot(number)
    layout = audit.layout(number)
    figure = embedding_map(snapshot, layout, colour_by, ui.theme(), tooltips=False)
    choice = map_chart(figure, audit, f"{number} {layout.provisional}", pictures)

    drawn, placed = (sum(len(trace.x) for trace in figure.data[:2]), snapshot.rows["p_wrong"].count())
    notes = [
        "Each tag is a **centroid**, the typical place of that label. Scroll to zoom in on the pictures."
    ]
    if drawn < placed:
        notes.append(f"{drawn:,} of {placed:,} images are drawn, suspects first; a lasso takes them all.")
    if layout.provisional:
        notes.append("This is a quick sketch: the finished map replaces it by itself.")
        rerun_when(lambda: not audit.layout(number).provisional, every=3)
    st.caption(" ".join(notes), help=EXPLANATION)

with images_column:
    audit_ids, title = chosen_images(choice, snapshot, layout)
    with st.container(horizontal=True, horizontal_alignment="right"):
        if choice:
            st.button(
                "Clear", icon=":material/close:", type="tertiary", on_click=clear_map_choice, args=[audit]
            )
        if st.button("Open in the gallery", icon=":material/grid_view:", disabled=not len(audit_ids)):
            ui.open_gallery(audit_ids, title)
    small_gallery(audit, audit_ids, title, height="max(420px, 100vh - 160px)")
