"""The label files, photographs and embeddings that the speed benchmark runs on."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

TOLERANCE = 10
PHOTO_SIZE = (4000, 3000)
VECTOR_WIDTH = 384
ROWS_PER_DRAW = 50_000


def faces(data: Path, rows: int) -> pd.DataFrame:
    """Ages with gross errors: `path` (absolute), `label` and the answer key, `reference`."""
    table = pd.read_csv(data / "utkface" / "gross.csv").head(rows)
    return table.assign(path=[str((data / "utkface" / path).resolve()) for path in table["path"]])


def splits(rows: int) -> np.ndarray:
    return np.resize(["train"] * 8 + ["val", "test"], rows)


def write_labels(table: pd.DataFrame, folder: Path) -> Path:
    """The label file as a user would have it, with no answer key."""
    folder.mkdir(parents=True, exist_ok=True)
    labels = table.drop(columns="reference").assign(split=splits(len(table)))
    labels["path"] = [os.path.relpath(path, folder) for path in labels["path"]]
    labels.to_csv(folder / "labels.csv", index=False)
    return folder / "labels.csv"


def enlarged(table: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """The same pictures as 12-megapixel JPEGs, with enough grain to weigh what a camera's do (3 to 4 MB)."""
    folder.mkdir(parents=True, exist_ok=True)
    grain = np.random.default_rng(0).normal(128, 20, PHOTO_SIZE[::-1]).clip(0, 255).astype(np.uint8)
    layer = Image.fromarray(grain).convert("RGB")
    paths = [folder / f"{row}.jpg" for row in range(len(table))]

    def enlarge(small: str, large: Path) -> None:
        with Image.open(small) as image:
            photo = image.convert("RGB").resize(PHOTO_SIZE, Image.Resampling.BILINEAR)
        Image.blend(photo, layer, 0.25).save(large, quality=90)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(enlarge, table["path"], paths))
    return table.assign(path=[str(path) for path in paths])


def write_vectors(rows: int, folder: Path) -> tuple[Path, Path]:
    """A generated label file and its embeddings: age and 40 nuisance factors, mixed by a random network.

    15% of the ages are swapped with another row's.
    """
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    kinds = rng.normal(size=(60, 40))
    first, second = rng.normal(size=(41, 256)) / 8, rng.normal(size=(256, VECTOR_WIDTH)) / 10
    ages = np.round(1 + 89 * rng.beta(1.6, 2.8, rows)).astype(int)
    vectors = np.lib.format.open_memmap(folder / "vectors.npy", "w+", np.float32, (rows, VECTOR_WIDTH))
    for start in range(0, rows, ROWS_PER_DRAW):
        part = ages[start : start + ROWS_PER_DRAW]
        apparent = (part + rng.normal(0, 2 + part / 10)) / 10 - 3
        nuisance = kinds[rng.integers(len(kinds), size=len(part))] + rng.normal(size=(len(part), 40))
        mixed = np.tanh(np.column_stack([apparent, nuisance]) @ first) @ second
        vectors[start : start + ROWS_PER_DRAW] = mixed + 0.2 * rng.standard_normal(mixed.shape, np.float32)
    vectors.flush()
    labels = np.where(rng.random(rows) < 0.15, rng.permutation(ages), ages)
    sites = rng.choice(["north", "south", "east", "west"], rows)
    table = pd.DataFrame({"path": [f"{row:07}.jpg" for row in range(rows)], "label": labels, "site": sites})
    table.assign(split=splits(rows)).to_csv(folder / "labels.csv", index=False)
    return folder / "labels.csv", folder / "vectors.npy"
