"""The fields of a draft, and the reader's questions about it."""

from collections.abc import Collection
from functools import partial

import streamlit as st

from audit_app import ui
from audit_app.parts.binding import bound
from audit_app.parts.draft import Draft
from audit_app.parts.file_picker import path_field
from audit_app.wording import explained, field_title
from core import AuditError, Dataset, Question
from core.dataset.source import LIST_OPTIONS, OPTIONS, PATH_OPTIONS

AUTOMATIC = "(automatic)"
MOST_BUTTONS = 16
MOST_SWAPPABLE = 30
PLACEHOLDERS = {
    "labels": "A label file, or a folder with one folder per label",
    "images": "Beside the label file",
    "workspace": "Where decisions are kept; by default, in your user folder",
}


def read_or_ask(draft: Draft) -> Dataset | None:
    """The draft as read; or else None, and the question or the error with a way to settle it."""
    try:
        return draft.read()
    except Question as question:
        with st.container(border=True, key="question"):
            st.subheader(":blue[:material/help:] One question")
            st.markdown(ui.plain(question.cause))
            _ways_to_answer(draft, question)
    except AuditError as error:
        ui.show_error(explained(error, at_hand=OPTIONS))
        _ways_to_answer(draft, error)
    return None


def _ways_to_answer(draft: Draft, error: AuditError) -> None:
    option, choices = error.option, error.choices
    if option not in OPTIONS or option in PATH_OPTIONS:
        return
    if option == "order" and 0 < len(choices) <= MOST_SWAPPABLE:
        order_sorter(draft, choices)
    elif option in LIST_OPTIONS or not choices:
        text_field(draft, option, place="question")
    elif len(choices) <= MOST_BUTTONS:
        with st.container(horizontal=True):
            for choice in choices:
                meaning = error.meanings.get(choice)
                label = ui.plain(_sentence_case(meaning) if meaning else choice or "(unnamed)")
                st.button(label, key=f"choice/{choice}", on_click=draft.answer, args=[option, choice])
    else:
        choice_field(draft, option, list(choices), None, place="question")


def order_sorter(draft: Draft, guess: tuple[str, ...]) -> None:
    words = st.session_state.setdefault(f"order/{guess}", list(guess))

    def swap(place: int) -> None:
        words[place - 1], words[place] = words[place], words[place - 1]

    def take() -> None:
        draft.answer("order", st.session_state.pop(f"order/{guess}", list(words)))

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption("Lowest", width="content")
        for place, word in enumerate(words):
            if place:
                hint = "Swap these two"
                st.button("⇄", type="tertiary", help=hint, key=f"swap/{place}", on_click=swap, args=[place])
            st.markdown(f":blue-background[**{ui.plain(word)}**]", width="content")
        st.caption("Highest", width="content")
    with st.container(horizontal=True):
        st.button("Use this order", type="primary", on_click=take)
        st.button("Reverse", icon=":material/swap_horiz:", on_click=words.reverse)


def choice_field(
    draft: Draft, option: str, choices: list[str], current: str | None, place: str = "preview"
) -> None:
    chosen = current if current in choices else None

    def take(name: str | None) -> None:
        draft.answer(option, "" if name is None or name == AUTOMATIC else name)

    st.selectbox(
        field_title(option),
        [*choices, AUTOMATIC] if draft.text(option) else choices,
        index=None if chosen is None else choices.index(chosen),
        placeholder=current or ("None" if place == "preview" else "Choose"),
        format_func=lambda name: name or "(unnamed)",
        help=_help(option),
        **bound(f"{draft.name}_{place}_{option}", chosen, take),
    )


def text_field(draft: Draft, option: str, found: str = "", place: str = "preview") -> None:
    """`found` is what the reader uses while the field is empty."""
    text = draft.text(option)
    st.text_input(
        field_title(option),
        text,
        placeholder=found or "Automatic",
        help=_help(option),
        **bound(f"{draft.name}_{place}_{option}", text, lambda typed: draft.answer(option, typed.strip())),
    )


def file_field(draft: Draft, option: str) -> None:
    path_field(
        field_title(option),
        f"{draft.name}_path_{option}",
        files=option not in ("images", "workspace"),
        folders=option in ("labels", "images", "workspace"),
        placeholder=PLACEHOLDERS.get(option) or _sentence_case(OPTIONS[option]),
        start=draft.path("labels"),
        text=draft.text(option),
        take=partial(draft.answer, option),
    )


def buttons_field(draft: Draft, option: str, title: str, choices: dict[str, str], meaning: str) -> None:
    """A question that may be left open. `choices` maps the option's values to their labels."""
    chosen = draft.text(option) or None
    st.segmented_control(
        title,
        list(choices),
        default=chosen,
        format_func=choices.__getitem__,
        help=meaning,
        **bound(f"{draft.name}_preview_{option}", chosen, lambda value: draft.answer(option, value or "")),
    )


def more_options(draft: Draft, shown_already: Collection[str], with_workspace: bool = False) -> None:
    """Every other option of the reader, for the rare file that needs one."""
    rest = [option for option in OPTIONS if option not in ("labels", "images", *shown_already)]
    with st.expander("More options", icon=":material/tune:", key=f"more/{draft.name}"):
        for option in [each for each in rest if each in PATH_OPTIONS] + ["workspace"] * with_workspace:
            file_field(draft, option)
        with st.container(horizontal=True):
            for option in rest:
                if option not in PATH_OPTIONS:
                    with st.container(width=220):
                        text_field(draft, option, place="more")


def _help(option: str) -> str:
    return ui.plain(_sentence_case(OPTIONS[option]) + ".")


def _sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]
