"""The Lab's controls. Together they make a `Lesson`, which is kept in the URL."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from audit_app import address, ui
from audit_app.parts import fields
from audit_app.parts.binding import Binding, bound
from audit_app.parts.draft import Draft
from core import Audit, Dataset
from core.evidence.forecast import download_megabytes
from core.lab.lesson import PRESETS, RANGES, Lesson
from core.lab.session import LabSession

DATA = {
    "days": "Sample, 27 days",
    "stages": "Sample, 9 stages",
    "workspace": "The open audit",
    "file": "A label file",
}
VIEWS = {
    "noise": "Damage",
    "race": "Race",
    "embedding": "Embedding",
    "weights": "SOL's weights",
    "selection": "CASSOR's selection",
    "refined": "Refined labels",
}
SHOWN = {"sol": "SOL alone", "both": "SOL on CASSOR's selection"}
NOISES = {
    "kappa": (
        "Gaussian noise, κ",
        "%.2f",
        "Every label moves a little: by κ standard deviations of the labels.",
    ),
    "rho": ("Adjacent flips, ρ", "percent", "This share of labels slips to another, usually a nearby one."),
    "gross": ("Gross swaps", "percent", "This share of images gets another image's label."),
    "bias": (
        "A biased rater",
        "percent",
        "This share is labelled by someone who reads a seventh of the scale high.",
    ),
    "fives": (
        "Rounding to fives",
        "percent",
        "This share is rounded to a multiple of five, as guessed ages are.",
    ),
}
FIELDS = asdict(Lesson())
AUTO = "auto"
_DESK = "lab_desk"


@dataclass
class _Desk:
    """What the controls show and change."""

    lesson: Lesson
    edited: bool = False

    def set(self, name: str, value: object) -> None:
        change: dict[str, Any] = {name: None if value == AUTO else value}
        self.lesson, self.edited = replace(self.lesson, **change), True

    def take_preset(self, name: str | None) -> None:
        if name:
            self.lesson, self.edited = PRESETS[name].after(self.lesson), True


def current_lesson() -> Lesson:
    """What the controls say; on arriving at the page, what the address says."""
    if address.arrived() or _DESK not in st.session_state:
        st.session_state[_DESK] = _Desk(_lesson_in_address())
    desk = st.session_state[_DESK]
    if desk.edited:
        address.show(desk.lesson.to_query())
    return desk.lesson


def presets(lesson: Lesson) -> str:
    """Offer the presets. Returns the point of the one on show, where it is known to hold."""
    shown = next((name for name, preset in PRESETS.items() if preset.after(lesson) == lesson), None)
    binding = bound("lab_preset", shown, st.session_state[_DESK].take_preset)
    st.pills("Presets", list(PRESETS), default=shown, label_visibility="collapsed", **binding)
    return PRESETS[shown].point if shown and lesson.on_the_sample else ""


def choices(lesson: Lesson) -> None:
    with st.container(gap="xxsmall"):
        st.selectbox(
            "Images",
            list(DATA),
            list(DATA).index(lesson.data),
            format_func=DATA.__getitem__,
            label_visibility="collapsed",
            **_control("data", lesson.data),
        )
        st.space("xxsmall")
        for name, (label, form, meaning) in NOISES.items():
            share = getattr(lesson, name)
            st.slider(label, *RANGES[name], share, 0.05, form, help=meaning, **_control(name, share))
        _sigma_slider(lesson.sigma)
        with st.container(horizontal=True, wrap=False, gap="xsmall"):
            for name, step in (("epochs", 10), ("seed", 1)):
                number = getattr(lesson, name)
                st.number_input(name.title(), *RANGES[name], number, step, **_control(name, number))


def method_switch(lesson: Lesson) -> None:
    st.radio(
        "Method on show",
        list(SHOWN),
        list(SHOWN).index(lesson.shown),
        format_func=SHOWN.__getitem__,
        horizontal=True,
        label_visibility="collapsed",
        **_control("shown", lesson.shown),
    )


def view_switch(lesson: Lesson) -> None:
    st.segmented_control(
        "View",
        list(VIEWS),
        default=lesson.view,
        format_func=VIEWS.__getitem__,
        required=True,
        width="stretch",
        label_visibility="collapsed",
        **_control("view", lesson.view),
    )


def start_race(lesson: Lesson) -> LabSession:
    """This tab's Lab, with the lesson's race under way."""
    own: Audit | Dataset | None = None
    if not lesson.on_the_sample:
        own = ui.require_findings()[0] if lesson.data == "workspace" else _label_file()
    lab, bar = st.session_state.setdefault("lab", LabSession()), st.empty()

    def show_progress(stage: str, done: int, total: int) -> None:
        bar.progress(min(done / max(total, 1), 1.0), stage)

    try:
        lab.start(lesson, own, show_progress)
    finally:
        bar.empty()
    return lab


def _lesson_in_address() -> Lesson:
    """The first preset's, if there is none."""
    query = {name: text for name, text in st.query_params.items() if name in FIELDS}
    return Lesson.from_query(query) if query else next(iter(PRESETS.values())).lesson


def _control(name: str, value: object) -> Binding:
    return bound(f"lab_{name}", value, partial(st.session_state[_DESK].set, name))


def _sigma_slider(sigma: float | None) -> None:
    low, high = RANGES["sigma"]
    shown = AUTO if sigma is None else sigma
    widths = {*np.arange(low, high + 0.1, 0.25).tolist(), sigma or low}  # A link may give one in between.
    st.select_slider(
        "SOL's noise width, σ",
        [AUTO, *sorted(widths)],
        shown,
        help="How many ranks SOL expects a label to be off. At 0 it trusts each; auto suits the scale.",
        **_control("sigma", shown),
    )


def _label_file() -> Dataset:
    """Paths stay out of the address, so that a link can't open a file."""
    draft = Draft("lab_file")
    with st.container(horizontal=True, wrap=False):
        fields.file_field(draft, "labels")
        fields.file_field(draft, "images")
    if not draft.path("labels") and (megabytes := download_megabytes("quick")):
        st.caption(f"The first file of images downloads a network of {megabytes:,} MB.")
    return (draft.path("labels") and fields.read_or_ask(draft)) or st.stop()
