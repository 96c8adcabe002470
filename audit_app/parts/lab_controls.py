"""The Lab's controls. Together they make a `Lesson`, which is kept in the URL."""

from dataclasses import asdict, replace
from functools import partial

import streamlit as st

from audit_app import ui
from core.audit import Audit
from core.dataset.source import Source
from core.lab.lesson import PRESETS, RANGES, Lesson
from core.lab.material import Material, audit_material, dataset_material, sample_material
from core.lab.race import Race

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


def current_lesson() -> Lesson:
    """What the controls say; on arriving at the page, what the URL says, or else the first preset."""
    if any(f"lab_{name}" not in st.session_state for name in FIELDS):
        query = st.query_params.to_dict()
        _set_controls(Lesson.from_query(query) if query else next(iter(PRESETS.values())).lesson)
    lesson = Lesson(**{name: st.session_state[f"lab_{name}"] for name in FIELDS})
    if st.query_params.to_dict() != lesson.to_query():
        st.query_params.from_dict(lesson.to_query())
    return lesson


def presets(lesson: Lesson) -> str:
    """Offer the presets. Returns the point of the one on show; it is empty once a control has moved."""
    shown = next((name for name, preset in PRESETS.items() if preset.lesson == lesson), None)
    st.session_state["lab_preset"] = shown
    st.pills("Presets", list(PRESETS), key="lab_preset", on_change=_take_preset, label_visibility="collapsed")
    return PRESETS[shown].point if shown else ""


def choices() -> None:
    with st.container(gap="xxsmall"):
        st.selectbox("Images", list(DATA), format_func=DATA.get, key="lab_data", label_visibility="collapsed")
        st.space("xxsmall")
        for name, (label, form, meaning) in NOISES.items():
            st.slider(label, *RANGES[name], step=0.05, format=form, help=meaning, key=f"lab_{name}")
        meaning = "How many ranks SOL expects a label to be off. At 0 it trusts every label."
        st.slider("SOL's noise width, σ", *RANGES["sigma"], step=0.25, help=meaning, key="lab_sigma")
        with st.popover("Epochs and seed", width="stretch"):
            st.slider("Epochs (passes over the images)", *RANGES["epochs"], step=10, key="lab_epochs")
            st.number_input("Seed of the noise and the training", *RANGES["seed"], key="lab_seed")


def view_switch() -> None:
    st.segmented_control(
        "View",
        list(VIEWS),
        format_func=VIEWS.get,
        key="lab_view",
        required=True,
        width="stretch",
        label_visibility="collapsed",
    )


def race_of(lesson: Lesson) -> Race:
    """This tab's race. A change of anything but the view cancels it and starts another."""
    material, lesson = _material(lesson.data), replace(lesson, view=Lesson.view)
    race: Race | None = st.session_state.get("lab_race")
    if race is None or race.material is not material or race.lesson != lesson:
        if race:
            race.cancel()
        race = st.session_state["lab_race"] = Race(material, lesson).start()
    return race


def _set_controls(lesson: Lesson) -> None:
    st.session_state.update({f"lab_{name}": value for name, value in asdict(lesson).items()})


def _take_preset() -> None:
    if name := st.session_state["lab_preset"]:
        _set_controls(PRESETS[name].lesson)


def _material(data: str) -> Material:
    if data == "workspace":
        audit, snapshot = ui.require_findings()
        name, load = (audit.uid, snapshot.revision), partial(audit_material, audit)
    elif data == "file":
        source = _source()
        name, load = source, lambda progress: dataset_material(Audit.preview(source), progress)
    else:
        return sample_material("day" if data == "days" else "ripeness")
    if st.session_state.get("lab_own", (None,))[0] != name:
        bar = st.progress(0.0, "Reading the labels")
        try:
            material = load(lambda stage, done, total: bar.progress(done / max(total, 1), stage))
        finally:
            bar.empty()
        st.session_state["lab_own"] = name, material
    return st.session_state["lab_own"][1]


def _source() -> Source:
    """The label file, with its questions answered. Paths stay out of the URL: a link must not open files."""
    with st.container(horizontal=True):
        labels = st.text_input("Label file whose labels you trust", key="lab_labels").strip()
        images = st.text_input("Image folder, if it is not the file's", key="lab_images").strip()
    if not labels:
        st.stop()
    return Source(labels=labels, images=images)
