"""The image sets, their published noisy cases, and fresh noise of other kinds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from core.lab import noise
from core.support.arrays import Bools, Floats

SETS = {
    "utkface": (10.0, ("clean", "gauss", "gross")),
    "mebeauty": (1.5, ("clean", "vote1", "vote3", "gross")),
    "knee_kl": (1.0, ("clean", "flip", "gross")),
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
        return np.abs(labels - self.reference) >= self.tolerance - 1e-9


def published_cases(data: Path) -> Iterator[Case]:
    for name, (tolerance, kinds) in SETS.items():
        for kind in kinds:
            table = pd.read_csv(data.resolve() / name / f"{kind}.csv", dtype={"group": str})
            reference = table.pop("reference").to_numpy(float)
            yield Case(data.resolve() / name, kind, table, reference, tolerance)


def fresh_cases(clean: Case, seed: int) -> Iterator[Case]:
    """New draws at other rates, and kinds of noise that the model doesn't assume."""
    rng, truth, tolerance = np.random.default_rng(seed), clean.reference, clean.tolerance
    levels = np.unique(truth)
    file_sizes = np.array([path.stat().st_size for path in clean.paths])  # Plain or blurred images are small.
    plain = (file_sizes < np.quantile(file_sizes, 0.3)) & (rng.random(len(truth)) < 0.5)
    drawn = {
        "Gaussian, κ 0.6": noise.gaussian(truth, 0.6, rng),
        "8% swapped": noise.gross_swaps(truth, 0.08, rng),
        "a quarter read high": noise.biased_rater(truth, 1.2 * tolerance, 0.25, rng),
        "plain images read high": np.where(plain, noise.biased_rater(truth, 1.5 * tolerance, 1, rng), truth),
    }
    if len(levels) > 12:
        drawn["constant bias"] = noise.gaussian(truth + 0.7 * tolerance, 0.2, rng, levels)
    if np.ptp(truth) > 50:
        drawn["rounded to fives, 5% swapped"] = noise.gross_swaps(noise.rounding(truth, 1, rng), 0.05, rng)
    for kind, labels in drawn.items():
        yield replace(clean, kind=kind, table=clean.table.assign(label=labels))


def small(case: Case, seed: int) -> Case:
    rows = np.sort(np.random.default_rng(seed).choice(len(case.table), SMALL_SET, replace=False))
    table = case.table.iloc[rows].reset_index(drop=True)
    return replace(case, kind=f"{case.kind}, {SMALL_SET} images", table=table, reference=case.reference[rows])
