"""How a label file was understood, to be checked before anything runs."""

import streamlit as st

from audit_app import ui
from audit_app.parts import fields
from audit_app.parts.binding import bound
from audit_app.parts.charts import chart
from audit_app.parts.draft import Draft
from audit_app.parts.set_aside import set_aside_table
from audit_app.parts.words import counted, tolerance_in_words
from core import Dataset
from core.dataset.source import NO_GROUPS
from core.views import SourceView

COLUMN_OPTIONS = ("path_column", "label_column", "group_column")
SHOWN_OPTIONS = (*COLUMN_OPTIONS, "tolerance", "labelled_by")
FIRST_ROWS = 5
FOR_AGES = {"tolerance": "3", "tolerance_growth": "15%"}


def show_preview(draft: Draft, dataset: Dataset) -> None:
    view, scale = SourceView(dataset), dataset.scale
    _main_fields(draft, dataset)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        if dataset.votes is None:
            fields.buttons_field(
                draft,
                "labelled_by",
                "How were the labels made? (optional)",
                {"eye": "Judged by eye", "records": "Taken from records"},
                "Judgements are all a little off, and are worth refining. Records are exact but for slips.",
            )
        if view.may_be_ages():
            _offer_growth(draft, bool(scale.tolerance_growth))
    st.markdown(
        f"**{counted(int(dataset.usable.sum()), 'image')}**, labelled **{ui.plain(scale.describe())}**. "
        f"{tolerance_in_words(dataset)} {ui.plain(view.splits_summary())}"
    )
    pictures = view.pictures()
    left, *right = st.columns([2, 3] if pictures else 1, vertical_alignment="center")
    with left:
        chart(view.histogram(ui.theme()), "Images by label", "label_histogram")
    if pictures:
        right[0].html(pictures.__html__())
    if dataset.notes:
        st.caption(ui.plain(" ".join(dataset.notes)))


def show_details(draft: Draft, dataset: Dataset) -> None:
    aside, words = dataset.rows[~dataset.usable], dataset.scale.words
    if len(aside):
        with st.expander(f"{counted(len(aside), 'row')} will be set aside", icon=":material/warning:"):
            set_aside_table(aside, height=240)
    if 0 < len(words) <= fields.MOST_SWAPPABLE:
        with st.expander("Change the order", icon=":material/swap_horiz:"):
            fields.order_sorter(draft, words)
    with st.expander("The first rows, as read", icon=":material/table:"):
        st.dataframe(dataset.table.head(FIRST_ROWS), hide_index=True)


def _main_fields(draft: Draft, dataset: Dataset) -> None:
    *columns, tolerance = st.columns(4)
    for column, option in zip(columns, COLUMN_OPTIONS, strict=True):
        with column:
            choices = list(dataset.table.columns)
            if option == "group_column" and NO_GROUPS not in choices:
                choices.append(NO_GROUPS)
            fields.choice_field(draft, option, choices, getattr(dataset.source, option))
    with tolerance:
        fields.text_field(draft, "tolerance", f"{dataset.scale.tolerance:g}")


def _offer_growth(draft: Draft, grows: bool) -> None:
    def take(on: bool) -> None:
        for option, value in FOR_AGES.items():
            draft.answer(option, value if on else "")

    meaning = "Ten years matter at 2 and not at 70. This allows 3 years plus 15% of the age."
    binding = bound(f"{draft.name}_for_ages", grows, take)
    st.toggle("Ages: a tolerance that grows with age", grows, help=meaning, **binding)
