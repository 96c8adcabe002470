"""Map: the images by how they look to the model, and beside it the ones chosen on it."""

import streamlit as st

from audit_app import address, ui
from audit_app.components.panels import small_gallery
from audit_app.parts.charts import clear_map_choice, map_chart
from audit_app.parts.notices import caveats
from audit_app.parts.polling import rerun_when
from core.views import MapView

EXPLANATION = (
    "A model that never saw an image's label places it by the label that it looks like. An image whose "
    "colour is unlike its neighbours' may be mislabelled."
)

ui.header("Map", "Images lie near the label they look like. Hover, draw round some, or click a tag.")
audit, snapshot = ui.require_findings()
caveats(snapshot)

address.keep_choice("colour", MapView.colourings, "given")
numbers = [each.number for each in audit.rounds()]
number = numbers[-1]
map_column, images_column = st.columns([13, 7], gap="small")
with map_column:
    with st.container(horizontal=True, vertical_alignment="center"):
        colour_by = st.segmented_control(
            "Colour by",
            MapView.colourings,
            required=True,
            format_func=str.title,
            label_visibility="collapsed",
            key="colour",
        )
        pictures = st.toggle("Pictures", disabled=audit.source.images is None)
        if len(numbers) > 1:
            number = st.select_slider(
                "Round", numbers, number, format_func="Round {}".format, label_visibility="collapsed"
            )
    snapshot = snapshot if number == numbers[-1] else audit.snapshot(number)
    layout = audit.layout(number)
    view = MapView(snapshot, layout)
    chosen = map_chart(view, view.figure(colour_by or "given", ui.theme()), audit, pictures)

    notes = ["Each ring is the typical place of a label. Scroll to zoom in on the pictures."]
    if len(view.drawn) < view.placed:
        notes.append(f"{len(view.drawn):,} of {view.placed:,} are drawn; a lasso takes them all.")
    if layout.provisional:
        notes.append("This is a quick sketch: the finished map replaces it by itself.")
        rerun_when(lambda: not audit.layout(number).provisional, every=3)
    st.caption(" ".join(notes), help=EXPLANATION)

with images_column:
    audit_ids, title = chosen or view.chosen({})
    with st.container(horizontal=True, horizontal_alignment="right"):
        if chosen:
            st.button(
                "Clear", icon=":material/close:", type="tertiary", on_click=clear_map_choice, args=[audit]
            )
        if st.button("Open in the gallery", icon=":material/grid_view:", disabled=not len(audit_ids)):
            ui.open_gallery(audit_ids, title)
    small_gallery(audit, audit_ids, title, height="max(420px, 100vh - 160px)")
