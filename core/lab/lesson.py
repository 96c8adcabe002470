"""What the lecturer chooses: the noise, the training, and the presets. A lesson fits in a URL."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from core.dataset.scale import Scale
from core.lab import noise
from core.lab.material import Material
from core.lab.noise import Values

CHOICES = {
    "data": ("days", "stages", "workspace", "file"),
    "view": ("noise", "race", "embedding", "weights", "selection", "refined"),
    "shown": ("sol", "both"),
}
RANGES: dict[str, tuple[float, float]] = {
    "kappa": (0.0, 1.0),
    "rho": (0.0, 0.8),
    "gross": (0.0, 0.8),
    "bias": (0.0, 1.0),
    "fives": (0.0, 1.0),
    "sigma": (0.0, 5.0),
    "epochs": (10, 100),
    "seed": (0, 9999),
}


@dataclass(frozen=True)
class Lesson:
    data: str = "days"
    view: str = "noise"
    shown: str = "sol"
    """Whose embedding and refined labels are on show."""
    kappa: float = 0.0
    """Gaussian noise, in standard deviations of the labels."""
    rho: float = 0.0
    """The share flipped to a nearby label."""
    gross: float = 0.0
    """The share swapped with another image's label."""
    bias: float = 0.0
    """The share labelled by a rater who reads too high."""
    fives: float = 0.0
    """The share rounded to a multiple of five."""
    sigma: float | None = None
    """The noise that SOL assumes, in ranks. None suits it to the scale, as an audit does."""
    epochs: int = 40
    seed: int = 0

    @property
    def on_the_sample(self) -> bool:
        return self.data in ("days", "stages")

    @property
    def shows_training(self) -> bool:
        return self.view not in ("noise", "weights")

    def unviewed(self) -> Self:
        """Without the choices of what to look at, which need no new training."""
        return replace(self, view=Lesson.view, shown=Lesson.shown)

    def to_query(self) -> dict[str, str]:
        """The view, and the choices that differ from the defaults."""
        defaults = asdict(Lesson()) | {"view": None}
        return {name: str(value) for name, value in asdict(self).items() if value != defaults[name]}

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> Self:
        """A link may be mistyped or cut short: numbers are brought into range, and nonsense is ignored."""
        chosen: dict[str, Any] = {name: query[name] for name in CHOICES if query.get(name) in CHOICES[name]}
        for name, (low, high) in RANGES.items():
            with suppress(KeyError, ValueError):
                if math.isfinite(number := float(query[name])):
                    chosen[name] = type(low)(min(max(number, low), high))
        return cls(**chosen)

    def damage(self, material: Material) -> Values:
        """The noisy labels of the images that are trained on."""
        # Each kind of noise has its own generator, so moving one slider leaves the others' damage in place.
        rngs = np.random.default_rng(self.seed).spawn(5)
        scale, levels, labels = material.scale, material.levels, material.truth[: material.n_taught]
        labels = noise.gaussian(labels, self.kappa, rngs[0], levels)
        labels = noise.biased_rater(labels, rater_shift(scale), self.bias, rngs[1], levels)
        labels = noise.rounding(labels, self.fives, rngs[2], levels, _five(scale))
        labels = noise.flips(labels, self.rho, rngs[3], levels)
        return noise.gross_swaps(labels, self.gross, rngs[4])


def rater_shift(scale: Scale) -> float:
    """How much too high the biased rater reads: about a seventh of the scale."""
    return max(1, round(scale.n_ranks / 7)) * scale.rank_width


def _five(scale: Scale) -> float:
    """Five of the scale's units; on a scale too short to hold two fives, five ranks."""
    return 5.0 if scale.high - scale.low >= 8 else 5 * scale.rank_width


@dataclass(frozen=True)
class Preset:
    lesson: Lesson
    point: str
    """What it shows on the sample. On other images it may not."""

    def after(self, current: Lesson) -> Lesson:
        """The preset's lesson, on the user's own images if she had chosen them."""
        return self.lesson if current.on_the_sample else replace(self.lesson, data=current.data)


PRESETS = {
    "Noise": Preset(
        Lesson(kappa=0.2, gross=0.15),
        "Ordered labels go wrong in two ways: near misses hug the diagonal, and gross errors land anywhere.",
    ),
    "Memorising": Preset(
        Lesson(view="race", gross=0.3),
        "A plain model learns the order first, then memorises the wrong labels and gets worse.",
    ),
    "Near misses": Preset(
        Lesson(view="race", kappa=0.5, sigma=2.0),
        "When every label is a little off, modelling the noise (SOL) beats dropping labels (CASSOR).",
    ),
    "Sorting": Preset(
        Lesson(view="embedding", shown="both", gross=0.15, sigma=1.0, epochs=20),
        "The images line up in order, and most wrongly labelled ones land near their true rank.",
    ),
    "Starved classes": Preset(
        Lesson(data="stages", view="selection", rho=0.4),
        "One loss threshold starves the hard classes; CASSOR gives every class its share.",
    ),
    "Refining": Preset(
        Lesson(view="refined", gross=0.2, epochs=20),
        "SOL's rule pulls in the worst labels, and pays for it by nudging many right ones.",
    ),
    "Bias wins": Preset(
        Lesson(view="race", bias=0.9),
        "When most labels share one bias, every method learns it: only a person can see it is wrong.",
    ),
}
