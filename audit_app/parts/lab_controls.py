"""The Lab's controls. Together they make a `Lesson`, which is kept in the URL."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from audit_app import ui
from audit_app.parts import draft
from audit_app.parts.file_picker import path_field
from core.dataset.dataset import Dataset
from core.errors import Question
from core.lab.lesson import PRESETS, RANGES, Lesson
from core.lab.material import Material, audit_material, dataset_material, sample_material
from core.lab.race import Race
from core.support.progress import Progress

DATA = {
    "days": "Sample, 27 days",
    "stages": "Sample, 9 stages",
    "workspace": "The open workspace",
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
    """What the controls say; on arriving at the page, what the URL says, or else the first preset."""
    if any(f"lab_{name}" not in st.session_state for name in FIELDS):
        query = {name: text for name, text in st.query_params.items() if name in FIELDS}
        _set_controls(Lesson.from_query(query) if query else next(iter(PRESETS.values())).lesson)
    controls = {name: st.session_state[f"lab_{name}"] for name in FIELDS}
    lesson = Lesson(**{name: value for name, value in controls.items() if value != AUTO})
    others = {name: text for name, text in st.query_params.items() if name not in FIELDS}
    if st.query_params.to_dict() != others | lesson.to_query():
        st.query_params.from_dict(others | lesson.to_query())
    return lesson


def presets(lesson: Lesson) -> str:
    """Offer the presets. Returns the point of the one on show; it is empty once a control has moved."""
    shown = next((name for name, preset in PRESETS.items() if preset.lesson == lesson), None)
    if st.session_state.get("lab_preset") != shown:  # Setting it on every run could undo a click on its way.
        st.session_state["lab_preset"] = shown
    st.pills("Presets", list(PRESETS), key="lab_preset", on_change=_take_preset, label_visibility="collapsed")
    return PRESETS[shown].point if shown else ""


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


def race_of(lesson: Lesson) -> Race:
    """This tab's race. A change of anything but the view cancels it and starts another."""
    material, lesson = _material(lesson.data), lesson.unviewed()
    race: Race | None = st.session_state.get("lab_race")
    if race is None or race.material is not material or race.lesson != lesson:
        if race:
            race.cancel()
        race = st.session_state["lab_race"] = Race(material, lesson).start()
    return race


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
        _set_controls(PRESETS[name].lesson)


def _material(data: str) -> Material:
    if data == "workspace":
        audit, snapshot = ui.require_findings()
        return _loaded((audit.uid, snapshot.revision), partial(audit_material, audit))
    if data == "file":
        dataset = _label_file()
        return _loaded(dataset.source, partial(dataset_material, dataset))
    return sample_material("day" if data == "days" else "ripeness")


def _loaded(name: object, load: Callable[[Progress], Material]) -> Material:
    if st.session_state.get("lab_own_name") != name:
        bar = st.progress(0.0, "Choosing images")
        try:
            material = load(lambda stage, done, total: _show_progress(bar, stage, done / max(total, 1)))
        finally:
            bar.empty()
        st.session_state.update(lab_own_name=name, lab_own=material)
    return st.session_state["lab_own"]


def _show_progress(bar: DeltaGenerator, stage: str, share: float) -> None:
    bar.progress(min(share, 1.0), stage)


def _label_file() -> Dataset:
    """The file chosen here or on Start. Paths stay out of the URL, so that a link can't open a file."""
    draft.resume()
    with st.container(horizontal=True, wrap=False):
        hint = "A file whose labels you trust"
        labels = path_field("Labels", "draft_labels", True, True, hint, on_change=draft.forget_answers)
        path_field("Images", "draft_images", folders=True, placeholder="Beside the label file", start=labels)
    if not labels:
        st.stop()
    try:
        return draft.preview(draft.drafted_source())
    except Question as question:
        draft.ask(question)
        return st.stop()
