"""The Lab's six views of a race. Each redraws itself while the race runs."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from audit_app import ui
from audit_app.parts.charts import chart
from core.figures.pictures import Pictures
from core.figures.style import PLAIN_CONFIG
from core.lab import embedding, figures, readings
from core.lab.lesson import Lesson
from core.lab.race import Race

REDRAW_SECONDS = 0.5


def show(race: Race, lesson: Lesson, point: str) -> None:
    if point:
        st.subheader(point, anchor=False)
    still = {"noise": _noise, "weights": _weights}
    if lesson.view in still:
        still[lesson.view](race)
        return
    draw: dict[str, Callable[[Race], None]] = {
        "race": _race,
        "embedding": partial(_embedding, method=lesson.shown),
        "selection": _selection,
        "refined": partial(_refined, method=lesson.shown),
    }
    running = not race.finished

    @st.fragment(run_every=REDRAW_SECONDS if running else None)
    def live() -> None:
        if race.failure:
            raise race.failure
        if running and race.finished:
            st.rerun()  # Only a whole rerun stops the timer.
        so_far = race.so_far()
        draw[lesson.view](so_far)
        if running:
            done, total = len(so_far.epochs), race.lesson.epochs
            st.progress(done / total, None if done else "Starting to train")

    live()


def _noise(race: Race) -> None:
    material = race.material
    matrix, examples = st.columns(2, gap="medium")
    with matrix:
        chart(figures.transition_figure(race, ui.theme()), "Transition matrix", "lab_transitions")
    with examples:
        _pictures("**Damaged images**, as given (true)", readings.damaged_pictures(race), "None yet.")
    held_out = len(material.truth) - material.n_taught
    part = f" All were drawn at random from {material.available:,}." if material.subsampled else ""
    _reading(
        readings.noise_reading(race),
        "A row of the matrix shows where one true label's images went. "
        f"Another {held_out:,} images are held out to measure the error.{part}",
    )


def _race(race: Race) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        chart(figures.error_figure(race, ui.theme()), "Error against the truth", "lab_errors")
    with right:
        chart(figures.memorising_figure(race, ui.theme()), "Distance from the noisy labels", "lab_memorising")
    if race.epochs:
        _reading(
            readings.race_reading(race),
            "Left: on images held out of training. SOL treats a label as a blur over nearby ranks. "
            "CASSOR trains on the half of each class that fits best. Both is SOL on a wider selection.",
        )


def _embedding(race: Race, method: str) -> None:
    if race.finished:
        st.plotly_chart(embedding.embedding_film(race, method, ui.theme()), theme=None, config=PLAIN_CONFIG)
    elif race.epochs:
        chart(embedding.embedding_figure(race, method, ui.theme()), "SOL's embedding", "lab_embedding")
    if race.epochs:
        _reading(
            readings.embedding_reading(race, method),
            "SOL gives each image a place; a centroid is the mean place of a label's images.",
        )


def _weights(race: Race) -> None:
    scale, sigma = race.material.scale, race.lesson.sigma
    with st.spinner("Loading PyTorch"):
        figure = figures.weights_figure(scale, sigma, ui.theme())
    chart(figure, "SOL's attraction and repulsion weights", "lab_weights")
    _reading(
        readings.weights_reading(scale, sigma),
        "A centroid is the mean place of one label's images. Move σ: the less SOL trusts a label, "
        "the wider and gentler its pull.",
    )


def _selection(race: Race) -> None:
    if not race.epochs:
        return
    for column, class_aware in zip(st.columns(2, gap="medium"), (False, True), strict=True):
        with column:
            figure = figures.selection_figure(race, class_aware, ui.theme())
            chart(figure, figure.layout.title.text, f"lab_selection_{class_aware}")
    _reading(
        readings.selection_reading(race),
        "After a warm-up on everything, each trains on the half of the labels that it fits best.",
    )


def _refined(race: Race, method: str) -> None:
    if not race.epochs:
        return
    histogram, examples = st.columns(2, gap="medium")
    with histogram:
        chart(
            figures.label_error_figure(race, method, ui.theme()),
            "Label error before and after",
            "lab_refined",
        )
    with examples:
        _pictures(
            "**Successes**, as noisy → refined (true)", readings.refined_pictures(race, True, method), "None."
        )
        _pictures("**Failures**", readings.refined_pictures(race, False, method), "None.")
    _reading(
        readings.refined_reading(race, method),
        "After each epoch, SOL nudges each rank's worst-fitting labels toward its estimate.",
    )


def _pictures(title: str, pictures: Pictures, if_none: str) -> None:
    with st.container(gap="xsmall"):
        st.markdown(title)
        if len(pictures.paths):
            st.html(pictures.__html__())
        else:
            st.caption(if_none)


def _reading(sentence: str, explanation: str) -> None:
    with st.container(gap="xxsmall", key="lab_reading"):
        st.markdown(f"#### {ui.plain(sentence)}")
        st.markdown(f":gray[{explanation}]")
