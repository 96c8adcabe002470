"""The Lab's controls. Together they make a `Lesson`, which is kept in the URL."""

from dataclasses import asdict

import numpy as np
import streamlit as st

from audit_app import address, ui
from audit_app.parts import fields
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


def current_lesson() -> Lesson:
    """What the controls say; on arriving at the page, what the address says."""
    if address.arrived() or any(f"lab_{name}" not in st.session_state for name in FIELDS):
        _set_controls(_lesson_in_address())
    lesson = _lesson_on_controls()
    if lesson != _lesson_in_address():
        address.show(lesson.to_query())
    return lesson


def presets(lesson: Lesson) -> str:
    """Offer the presets. Returns the point of the one on show, where it is known to hold."""
    shown = next((name for name, preset in PRESETS.items() if preset.after(lesson) == lesson), None)
    if st.session_state.get("lab_preset") != shown:  # Setting it on every run could undo a click on its way.
        st.session_state["lab_preset"] = shown
    st.pills("Presets", list(PRESETS), key="lab_preset", on_change=_take_preset, label_visibility="collapsed")
    return PRESETS[shown].point if shown and lesson.on_the_sample else ""


def choices() -> None:
    with st.container(gap="xxsmall"):
        st.selectbox(
            "Images", list(DATA), format_func=DATA.__getitem__, key="lab_data", label_visibility="collapsed"
        )
        st.space("xxsmall")
        for name, (label, form, meaning) in NOISES.items():
            st.slider(label, *RANGES[name], step=0.05, format=form, help=meaning, key=f"lab_{name}")
        _sigma_slider()
        # Not in a popover: a closed one misses what a preset sets, and then sends its old values back.
        with st.container(horizontal=True, wrap=False, gap="xsmall"):
            st.number_input("Epochs", *RANGES["epochs"], step=10, key="lab_epochs")
            st.number_input("Seed", *RANGES["seed"], key="lab_seed")


def method_switch() -> None:
    # A hidden widget misses what a preset sets and brings its old value back, so each preset gets a new one.
    shown, resets = st.session_state["lab_shown"], st.session_state["lab_resets"]
    key = f"lab_shown/{resets}"

    def take() -> None:
        if st.session_state["lab_resets"] == resets:  # The browser may still report an earlier preset's.
            st.session_state["lab_shown"] = st.session_state[key]

    st.radio(
        "Method on show",
        list(SHOWN),
        index=list(SHOWN).index(shown),
        format_func=SHOWN.__getitem__,
        key=key,
        on_change=take,
        horizontal=True,
        label_visibility="collapsed",
    )


def view_switch() -> None:
    st.segmented_control(
        "View",
        list(VIEWS),
        format_func=VIEWS.__getitem__,
        key="lab_view",
        required=True,
        width="stretch",
        label_visibility="collapsed",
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


def _lesson_on_controls() -> Lesson:
    controls = {name: st.session_state[f"lab_{name}"] for name in FIELDS}
    return Lesson(**{name: value for name, value in controls.items() if value != AUTO})


def _sigma_slider() -> None:
    low, high = RANGES["sigma"]
    from_the_url = {st.session_state["lab_sigma"]} - {AUTO}
    st.select_slider(
        "SOL's noise width, σ",
        [AUTO, *sorted({*np.arange(low, high + 0.1, 0.25).tolist(), *from_the_url})],
        help="How many ranks SOL expects a label to be off. At 0 it trusts each; auto suits the scale.",
        key="lab_sigma",
    )


def _set_controls(lesson: Lesson) -> None:
    st.session_state["lab_resets"] = st.session_state.get("lab_resets", 0) + 1
    st.session_state.update(
        {f"lab_{name}": AUTO if value is None else value for name, value in asdict(lesson).items()}
    )


def _take_preset() -> None:
    if name := st.session_state["lab_preset"]:
        _set_controls(PRESETS[name].after(_lesson_on_controls()))


def _label_file() -> Dataset:
    """Paths stay out of the address, so that a link can't open a file."""
    draft = Draft("lab_file")
    with st.container(horizontal=True, wrap=False):
        fields.file_field(draft, "labels")
        fields.file_field(draft, "images")
    if not draft.path("labels") and (megabytes := download_megabytes("quick")):
        st.caption(f"The first file of images downloads a network of {megabytes:,} MB.")
    return (draft.path("labels") and fields.read_or_ask(draft)) or st.stop()
