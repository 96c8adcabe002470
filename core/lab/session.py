"""One person's time in the Lab: the race that is on, and what each view shows of it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import plotly.graph_objects as go

from core.audit import Audit
from core.dataset.dataset import Dataset
from core.figures.pictures import Pictures
from core.figures.style import Theme
from core.lab import embedding, figures, readings
from core.lab.lesson import Lesson
from core.lab.material import Material, audit_material, dataset_material, sample_material
from core.lab.race import Race
from core.support.progress import Progress, silent


@dataclass(frozen=True)
class Slide:
    """Columns of figures and pictures by title, what was measured (plain text), and how to read it."""

    columns: list[dict[str, go.Figure | Pictures]] = field(default_factory=list)
    reading: str = ""
    explanation: str = ""
    key: str = ""


class LabSession:
    def __init__(self) -> None:
        self._race: Race | None = None
        self._own: tuple[object, Material] | None = None

    @property
    def epochs_done(self) -> int:
        return len(self._race.epochs) if self._race else 0

    def start(self, lesson: Lesson, own: Audit | Dataset | None, progress: Progress = silent) -> None:
        """Race on the sample, or on `own` images. The race goes on if only the view has changed."""
        material, lesson = self._material(lesson, own, progress), lesson.unviewed()
        if self._race is None or self._race.material is not material or self._race.lesson != lesson:
            if self._race:
                self._race.cancel()
            self._race = Race(material, lesson).start()

    def slide(self, lesson: Lesson, theme: Theme) -> Slide:
        """The lesson's view of the race so far."""
        assert self._race is not None
        if self._race.failure:
            raise self._race.failure
        race = self._race.so_far()
        views: dict[str, Callable[[Race, Theme], Slide]] = {
            "noise": _noise,
            "weights": _weights,
            "race": _race,
            "embedding": partial(_embedding, method=lesson.shown),
            "selection": _selection,
            "refined": partial(_refined, method=lesson.shown),
        }
        if lesson.shows_training and not race.epochs:
            return Slide()
        return replace(views[lesson.view](race, theme), key=race.material.key)

    def _material(self, lesson: Lesson, own: Audit | Dataset | None, progress: Progress) -> Material:
        if own is None:
            return sample_material("day" if lesson.data == "days" else "ripeness")
        version = (own.uid, own.revision, own.source) if isinstance(own, Audit) else own.source
        if self._own is None or self._own[0] != version:
            if isinstance(own, Audit):
                self._own = version, audit_material(own, progress)
            else:
                self._own = version, dataset_material(own, progress)
        return self._own[1]


def _noise(race: Race, theme: Theme) -> Slide:
    material = race.material
    held_out = len(material.truth) - material.n_taught
    part = f" All were drawn at random from {material.available:,}." if material.subsampled else ""
    return Slide(
        [
            {"Transition matrix": figures.transition_figure(race, theme)},
            {"Damaged images, as given (true)": readings.damaged_pictures(race)},
        ],
        readings.noise_reading(race),
        "A row of the matrix shows where one true label's images went. "
        f"Another {held_out:,} images are held out to measure the error.{part}",
    )


def _race(race: Race, theme: Theme) -> Slide:
    return Slide(
        [
            {"Error against the truth": figures.error_figure(race, theme)},
            {"Distance from the noisy labels": figures.memorising_figure(race, theme)},
        ],
        readings.race_reading(race),
        "Left: on images held out of training. SOL treats a label as a blur over nearby ranks. "
        "CASSOR trains on the half of each class that fits best. Both is SOL on a wider selection.",
    )


def _embedding(race: Race, theme: Theme, method: str) -> Slide:
    draw = embedding.embedding_film if race.finished else embedding.embedding_figure
    return Slide(
        [{"SOL's embedding": draw(race, method, theme)}],
        readings.embedding_reading(race, method),
        "SOL gives each image a place; a centroid is the mean place of a label's images.",
    )


def _weights(race: Race, theme: Theme) -> Slide:
    scale, sigma = race.material.scale, race.lesson.sigma
    return Slide(
        [{"SOL's attraction and repulsion weights": figures.weights_figure(scale, sigma, theme)}],
        readings.weights_reading(scale, sigma),
        "A centroid is the mean place of one label's images. Move σ: the less SOL trusts a label, "
        "the wider and gentler its pull.",
    )


def _selection(race: Race, theme: Theme) -> Slide:
    both = (figures.selection_figure(race, class_aware, theme) for class_aware in (False, True))
    return Slide(
        [{figure.layout.title.text: figure} for figure in both],
        readings.selection_reading(race),
        "After a warm-up on everything, each trains on the half of the labels that it fits best.",
    )


def _refined(race: Race, theme: Theme, method: str) -> Slide:
    return Slide(
        [
            {"Label error before and after": figures.label_error_figure(race, method, theme)},
            {
                "Successes, as noisy → refined (true)": readings.refined_pictures(race, True, method),
                "Failures": readings.refined_pictures(race, False, method),
            },
        ],
        readings.refined_reading(race, method),
        "After each epoch, SOL nudges each rank's worst-fitting labels toward its estimate.",
    )
