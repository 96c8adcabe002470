"""The Lab's six views of a race. Each redraws itself while the race runs."""

import streamlit as st

from audit_app import ui
from audit_app.parts.charts import chart
from core.figures.pictures import Pictures
from core.figures.style import PLAIN_CONFIG
from core.lab import embedding, figures, readings
from core.lab.race import Race

REDRAW_SECONDS = 0.35


def show(race: Race, view: str, point: str) -> None:
    if point:
        st.subheader(point, anchor=False)
    if view in STILL_VIEWS:
        STILL_VIEWS[view](race)
        return
    running = not race.finished

    @st.fragment(run_every=REDRAW_SECONDS if running else None)
    def live() -> None:
        if race.failure:
            raise race.failure
        if running and race.finished:
            st.rerun()  # Only a whole rerun stops the timer.
        so_far = race.so_far()
        LIVE_VIEWS[view](so_far)
        if running:
            done, total = len(so_far.epochs), race.lesson.epochs
            st.progress(done / total, f"Epoch {done} of {total}" if done else "Starting to train")

    live()


def _noise(race: Race) -> None:
    material = race.material
    matrix, examples = st.columns(2, gap="medium")
    with matrix:
        chart(figures.transition_figure(race, ui.theme()), "Transition matrix", "lab_transitions")
    with examples:
        _pictures("**Damaged images**, as given (true)", readings.damaged_pictures(race), "None yet.")
    part = f" of the set's {material.available:,}" if material.subsampled else ""
    _reading(
        readings.noise_reading(race),
        "A row of the matrix shows where one true label's images went. "
        f"{len(material.truth):,} images{part} are in use, a quarter of them held out to measure the error.",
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
            "CASSOR trains on the half of each class that fits best. Both is SOL on what CASSOR selects.",
        )


def _embedding(race: Race) -> None:
    if race.finished:
        st.plotly_chart(embedding.embedding_film(race, theme=ui.theme()), theme=None, config=PLAIN_CONFIG)
    elif race.epochs:
        chart(embedding.embedding_figure(race, theme=ui.theme()), "SOL's embedding", "lab_embedding")
    if race.epochs:
        _reading(
            readings.embedding_reading(race),
            "The embedding is where SOL places each image; a centroid is the mean place of one label's images.",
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
    titles = {False: "One threshold for all classes", True: "CASSOR: a share of each class"}
    for column, (class_aware, title) in zip(st.columns(2, gap="medium"), titles.items(), strict=True):
        with column:
            figure = figures.selection_figure(race, class_aware, ui.theme())
            chart(figure.update_layout(title_text=title), title, f"lab_selection_{class_aware}")
    _reading(
        readings.selection_reading(race),
        "Each trains on the images whose labels it fits best, about half of all, after a warm-up on everything.",
    )


def _refined(race: Race) -> None:
    if not race.epochs:
        return
    histogram, examples = st.columns(2, gap="medium")
    with histogram:
        chart(
            figures.label_error_figure(race, theme=ui.theme()), "Label error before and after", "lab_refined"
        )
    with examples:
        _pictures("**Successes**, as noisy → refined (true)", readings.refined_pictures(race, True), "None.")
        _pictures("**Failures**", readings.refined_pictures(race, False), "None.")
    _reading(
        readings.refined_reading(race),
        "After each epoch, SOL's rule nudges the worst-fitting labels of every rank toward its own estimate.",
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


STILL_VIEWS = {"noise": _noise, "weights": _weights}
LIVE_VIEWS = {"race": _race, "embedding": _embedding, "selection": _selection, "refined": _refined}
