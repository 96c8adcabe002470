"""The new audit that Start is putting together: the user's choices, and the reader's questions about them."""

import os
import re
from pathlib import Path

import streamlit as st

from audit_app import ui
from audit_app.parts.file_picker import path_field, typed_path
from core.audit import Audit
from core.dataset.dataset import Dataset
from core.dataset.source import OPTIONS, PATH_OPTIONS, Source, flag
from core.errors import Question

AUTOMATIC = "(automatic)"
MOST_BUTTONS = 16
MOST_SWAPPABLE = 30
# What was said about one label column means nothing for another.
ABOUT_THE_LABELS = ("order", "tolerance", "missing", "vote_values")
VOTE_CHOICES = {
    "rows": "Each row is one vote",
    "no": "Each row is a separate item",
    "counts": "They count the votes for each score",
    "raters": "Each column is one rater",
}
_FLAG = re.compile("|".join(sorted(map(flag, OPTIONS), key=len, reverse=True)))
_HOW_TO_TYPE_IT = re.compile(
    r" Choose with --[a-z-]+\.$| \(--votes \w+\)|(?<=lowest to highest), as in --order .*(?=\.$)"
)


def answers() -> dict[str, str | tuple[str, ...]]:
    """The options that the user has set, other than paths."""
    return st.session_state.setdefault("answers", {})


def forget_answers() -> None:
    answers().clear()


def forget_draft() -> None:
    forget_answers()
    for option in (*PATH_OPTIONS, "workspace"):
        st.session_state[f"draft_{option}"] = ""


def answer(option: str, value: str | tuple[str, ...] | None) -> None:
    if option in PATH_OPTIONS:
        st.session_state[f"draft_{option}"] = value
        return
    for stale in ABOUT_THE_LABELS if option == "label_column" else ():
        answers().pop(stale, None)
    answers()[option] = value or ""


def leave_behind() -> None:
    """Have Start begin afresh next time. Fields can't be emptied in the run that has drawn them."""
    st.session_state["draft_spent"] = True


def resume() -> None:
    """Call before any field is drawn."""
    if st.session_state.pop("draft_spent", False):
        forget_draft()


def path(option: str) -> Path | None:
    return typed_path(st.session_state.get(f"draft_{option}", ""))


def drafted_source() -> Source:
    return Source.from_dict({**answers(), **{option: path(option) for option in PATH_OPTIONS}})


def preview(source: Source) -> Dataset:
    """How the source reads, remembered until it or its files change."""
    paths = [getattr(source, option) for option in PATH_OPTIONS]
    return _read(
        source.to_dict(), [each.stat().st_mtime_ns for each in paths if each and os.access(each, os.F_OK)]
    )


@st.cache_resource(max_entries=2, ttl=600, show_spinner="Reading the label file…")
def _read(source: dict[str, object], changed_at: list[int]) -> Dataset:
    return Audit.preview(Source.from_dict(source))


def title_of(option: str) -> str:
    return option.replace("_", " ").capitalize()


def in_app_terms(message: object) -> str:
    """A message as Markdown, with the command line's flags named as the fields of this page."""
    text = _HOW_TO_TYPE_IT.sub("", str(message))
    return ui.plain(_FLAG.sub(lambda found: f"“{title_of(found[0][2:].replace('-', '_'))}”", text))


def ask(question: Question) -> None:
    """The reader's question, with a way to answer it."""
    option, choices = question.option, question.choices
    with st.container(border=True, key="question"):
        st.subheader(":blue[:material/help:] One question")
        st.markdown(in_app_terms(question))
        if option == "order" and 0 < len(choices) <= MOST_SWAPPABLE:
            _ask_for_order(choices)
        elif option != "order" and 0 < len(choices) <= MOST_BUTTONS:
            with st.container(horizontal=True):
                for choice in choices:
                    label = VOTE_CHOICES.get(choice, choice) if option == "votes" else choice
                    text, key = ui.plain(label or "(unnamed)"), f"choice/{choice}"
                    st.button(text, key=key, on_click=answer, args=[option, choice])
        elif option != "order" and choices:
            pick_option(option, list(choices), None, place="question")
        elif option not in PATH_OPTIONS:
            type_option(option, place="question")


def _ask_for_order(guess: tuple[str, ...]) -> None:
    words = st.session_state.setdefault(f"order/{guess}", list(guess))

    def swap(place: int) -> None:
        words[place - 1], words[place] = words[place], words[place - 1]

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption("Lowest", width="content")
        for place, word in enumerate(words):
            if place:
                st.button(
                    "⇄",
                    type="tertiary",
                    help="Swap these two",
                    key=f"swap/{place}",
                    on_click=swap,
                    args=[place],
                )
            st.markdown(f":blue-background[**{ui.plain(word)}**]", width="content")
        st.caption("Highest", width="content")
    with st.container(horizontal=True):
        st.button("Use this order", type="primary", on_click=answer, args=["order", tuple(words)])
        st.button("Reverse", icon=":material/swap_horiz:", on_click=words.reverse)


def pick_option(option: str, choices: list[str], current: str | None, place: str = "preview") -> None:
    key = f"{place}/{option}/{current}"
    st.selectbox(
        title_of(option),
        [*choices, AUTOMATIC] if answers().get(option) else choices,
        index=choices.index(current) if current in choices else None,
        placeholder=current or ("None" if place == "preview" else "Choose"),
        format_func=lambda name: name or "(unnamed)",
        help=_help(option),
        key=key,
        on_change=lambda: answer(option, "" if st.session_state[key] == AUTOMATIC else st.session_state[key]),
    )


def type_option(option: str, found: str = "", place: str = "preview") -> None:
    """A field for an option. `found` is what the reader uses while the field is empty."""
    value = answers().get(option, "")
    text = (
        value if isinstance(value, str) else ", ".join(f'"{each}"' if "," in each else each for each in value)
    )
    key = f"{place}/{option}/{text}"
    st.text_input(
        title_of(option),
        text,
        placeholder=found or "Automatic",
        help=_help(option),
        key=key,
        on_change=lambda: answer(option, st.session_state[key].strip()),
    )


def more_options(shown_already: tuple[str, ...], expanded: bool = False) -> None:
    """Every other option of the reader, for the rare file that needs one."""
    start = path("labels")
    with st.expander("More options", expanded, icon=":material/tune:"):
        left, right = st.columns(2)
        with left:
            hint = "A .npy file that stands in for the images"
            path_field("Embeddings", "draft_embeddings", files=True, placeholder=hint, start=start)
        with right:
            hint = "Where decisions are kept; by default, in your user folder"
            path_field("Workspace", "draft_workspace", folders=True, placeholder=hint, start=start)
        with st.container(horizontal=True):
            for option in OPTIONS:
                if option not in (*PATH_OPTIONS, *shown_already):
                    with st.container(width=220):
                        type_option(option)
        if any(answers().values()):
            st.button("Forget my answers", icon=":material/restart_alt:", on_click=forget_answers)


def _help(option: str) -> str:
    return ui.plain(OPTIONS[option][0].upper() + OPTIONS[option][1:] + ".")
