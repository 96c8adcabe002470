"""A small data set of embeddings whose true labels are known."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from core import Audit


@dataclass(frozen=True)
class Toy:
    """Ages from 1 to 60 in `path,age,site`. Every tenth row, from the first, is 30 years off."""

    folder: Path

    @classmethod
    def write(cls, folder: Path, rows: int = 200) -> "Toy":
        rng = np.random.default_rng(0)
        truth = rng.integers(1, 61, rows)
        given = np.where(np.arange(rows) % 10 == 0, (truth + 29) % 60 + 1, truth)
        vectors = np.outer(truth / 10, rng.normal(size=16)) + rng.normal(0, 0.6, (rows, 16))
        toy = cls(folder)
        paths = [f"{row:06}.jpg" for row in range(rows)]
        toy.save(pd.DataFrame({"path": paths, "age": given, "site": rng.choice(["north", "south"], rows)}))
        np.save(toy.embeddings, vectors.astype(np.float32))
        np.save(folder / "truth.npy", truth)
        return toy

    @property
    def labels(self) -> Path:
        return self.folder / "labels.csv"

    @property
    def embeddings(self) -> Path:
        return self.folder / "vectors.npy"

    @property
    def workspace(self) -> Path:
        return self.folder / "workspace"

    @property
    def truth(self) -> np.ndarray:
        return np.load(self.folder / "truth.npy")

    def table(self) -> pd.DataFrame:
        return pd.read_csv(self.labels, dtype=str, keep_default_na=False)

    def save(self, table: pd.DataFrame) -> None:
        table.to_csv(self.labels, index=False)

    def create(self) -> Audit:
        return Audit.create(
            self.labels,
            self.workspace,
            path_column="path",
            label_column="age",
            tolerance=10,
            embeddings=self.embeddings,
        )
