"""The image sets, their published noisy cases, and fresh noise of other kinds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from core.dataset.scale import Scale
from core.lab import noise
from core.support.arrays import Bools, Floats

SETS = {
    "utkface": (10.0, ("clean", "gauss", "gross")),
    "mebeauty": (1.5, ("clean", "vote1", "vote3", "gross")),
    "knee_kl": (1.0, ("clean", "flip", "gross")),
    "omi_age": (5.0, ("clean", "vote1", "vote3")),
}
"""Each folder's tolerance and cases."""
SMALL_SET = 300


@dataclass(frozen=True)
class Case:
    folder: Path
    kind: str
    table: pd.DataFrame
    """What a tool may see: path, label and perhaps group."""
    reference: Floats
    opinion: Floats
    """What a real reviewer would say of each image."""
    tolerance: float

    @property
    def name(self) -> str:
        return f"{self.folder.name} {self.kind}"

    @property
    def given(self) -> Floats:
        return self.table["label"].to_numpy(float)

    @property
    def paths(self) -> list[Path]:
        return [self.folder / path for path in self.table["path"]]

    def is_wrong(self, labels: Floats) -> Bools:
        return self.differs(labels, self.reference)

    def differs(self, first: Floats, second: Floats) -> Bools:
        return np.abs(first - second) >= self.tolerance - 1e-9


def published_cases(data: Path) -> Iterator[Case]:
    for name, (tolerance, kinds) in SETS.items():
        for kind in kinds:
            table = pd.read_csv(data.resolve() / name / f"{kind}.csv", dtype={"group": str})
            reference, opinion = (table.pop(column).to_numpy(float) for column in ("reference", "opinion"))
            yield Case(data.resolve() / name, kind, table, reference, opinion, tolerance)


def fresh_cases(clean: Case, seed: int) -> Iterator[Case]:
    """Kinds of noise that the published cases lack: one-sided, and following the image."""
    rng, truth, tolerance = np.random.default_rng(seed), clean.reference, clean.tolerance
    file_sizes = np.array([path.stat().st_size for path in clean.paths])  # Plain or blurred images are small.
    plain = (file_sizes < np.quantile(file_sizes, 0.3)) & (rng.random(len(truth)) < 0.5)
    drawn = {
        "a quarter read high": noise.biased_rater(truth, 1.2 * tolerance, 0.25, rng),
        "plain images read high": np.where(plain, noise.biased_rater(truth, 1.5 * tolerance, 1, rng), truth),
    }
    for kind, labels in drawn.items():
        yield replace(clean, kind=kind, table=clean.table.assign(label=labels))


def other_reviewers(case: Case, seed: int) -> Iterator[tuple[str, Case]]:
    rng, opinion, scale = np.random.default_rng(seed), case.opinion, Scale.of_values(case.given)
    # Among whole grades, a bias shows as a grade too high some of the time.
    bias = case.tolerance / 2 + scale.step * rng.uniform(-0.5, 0.5, len(opinion))
    yield "biased by half the tolerance", replace(case, opinion=scale.snap(opinion + bias))
    slipped = np.where(rng.random(len(opinion)) < 0.1, rng.permutation(opinion), opinion)
    yield "slips one time in ten", replace(case, opinion=slipped)


def small(case: Case, seed: int) -> Case:
    rows = np.sort(np.random.default_rng(seed).choice(len(case.table), SMALL_SET, replace=False))
    table = case.table.iloc[rows].reset_index(drop=True)
    return replace(
        case,
        kind=f"{case.kind}, {SMALL_SET} images",
        table=table,
        reference=case.reference[rows],
        opinion=case.opinion[rows],
    )
