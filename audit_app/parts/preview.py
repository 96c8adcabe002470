"""How a label file was understood, to be checked before anything runs."""

import numpy as np
import streamlit as st

from audit_app import ui
from audit_app.parts import draft
from audit_app.parts.charts import chart
from audit_app.parts.problems import problem_table
from audit_app.parts.words import counted, tolerance_in_words
from core.dataset.dataset import Dataset
from core.dataset.source import NO_GROUPS
from core.figures.classes import label_histogram
from core.figures.pictures import Pictures
from core.workspace.store.table import image_path

COLUMN_OPTIONS = ("path_column", "label_column", "group_column")
SHOWN_OPTIONS = (*COLUMN_OPTIONS, "tolerance")
THUMBNAILS = 6
FIRST_ROWS = 5


def show_preview(dataset: Dataset) -> None:
    scale, source, usable = dataset.scale, dataset.source, dataset.usable
    *columns, tolerance = st.columns(4)
    for column, option in zip(columns, COLUMN_OPTIONS, strict=True):
        with column:
            choices = list(dataset.table.columns)
            if option == "group_column" and NO_GROUPS not in choices:
                choices.append(NO_GROUPS)
            draft.pick_option(option, choices, getattr(source, option))
    with tolerance:
        draft.type_option("tolerance", f"{scale.tolerance:g}")

    st.markdown(
        f"**{counted(int(usable.sum()), 'image')}**, labelled **{ui.plain(scale.describe())}**. "
        + tolerance_in_words(scale)
    )
    has_images = image_path(dataset, int(usable.argmax())) is not None
    left, *right = st.columns([2, 3] if has_images else 1, vertical_alignment="center")
    with left:
        histogram = label_histogram(dataset.rows["value"].to_numpy()[usable], scale, ui.theme())
        chart(histogram, "Images by label", "label_histogram")
    if has_images:
        right[0].html(_across_the_scale(dataset))
    if dataset.notes:
        st.caption(" ".join(map(draft.in_app_terms, dataset.notes)))


def show_rows(dataset: Dataset) -> None:
    aside = dataset.rows[~dataset.usable]
    if len(aside):
        with st.expander(f"{counted(len(aside), 'row')} will be set aside", icon=":material/warning:"):
            problem_table(aside, height=240)
    with st.expander("The first rows, as read", icon=":material/table:"):
        st.dataframe(dataset.table.head(FIRST_ROWS), hide_index=True)


def _across_the_scale(dataset: Dataset) -> str:
    """A few images from the lowest label to the highest, in which a wrong column or order is plain to see."""
    rows, scale = dataset.rows, dataset.scale
    values = rows["value"].where(dataset.usable).to_numpy()
    lowest, highest = np.nanquantile(values, [0.01, 0.99])
    targets = np.linspace(lowest, highest, THUMBNAILS)
    chosen = list(dict.fromkeys(int(np.nanargmin(np.abs(values - target))) for target in targets))
    paths = [image_path(dataset, row) for row in chosen]
    return Pictures(paths, [scale.show(values[row]) for row in chosen], columns=THUMBNAILS).__html__()
