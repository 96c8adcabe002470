"""The images that a lesson works on: a few hundred, with their labels taken as the truth."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np
import pandas as pd

import sample_data
from core.audit import Audit
from core.dataset.dataset import Dataset
from core.dataset.images.embeddings import load_embeddings
from core.dataset.scale import Scale
from core.errors import AuditError
from core.evidence.folds import linked_units
from core.features.encode import encode_images, open_cache
from core.lab.noise import Values, nearest_level
from core.settings import Settings
from core.support.limits import MIN_IMAGES
from core.support.pca import principal_axes
from core.support.progress import Progress, silent
from core.workspace.recent import home

MOST_IMAGES = 800
COMPONENTS = 256
HELD_OUT_SHARE = 0.25
LONGEST_WORD = 8


@dataclass(frozen=True, eq=False)
class Material:
    """One entry per image. The first `n_taught` are trained on; the rest only measure the error."""

    features: np.ndarray
    truth: Values
    paths: np.ndarray
    """None where embeddings stand in for the image."""
    scale: Scale
    n_taught: int
    available: int
    """How many images the set has in all."""
    key: str = ""
    """What the labels stand for, where long words were replaced by their numbers to fit a projector."""

    @property
    def subsampled(self) -> bool:
        return self.available > MOST_IMAGES

    @property
    def levels(self) -> Values:
        """The labels that noise may produce."""
        return _levels(self.scale)


@cache
def sample_material(label: Literal["ripeness", "day"] = "day") -> Material:
    """The sample's true labels, in 9 stages or 27 days. Its features ship, so nothing is downloaded."""
    truth = pd.read_csv(sample_data.TRUTH)
    paths, backbone = (
        np.array([sample_data.FOLDER / path for path in truth["path"]]),
        Settings().frozen_backbone(),
    )
    with TemporaryDirectory() as scratch:
        open_cache(Path(scratch), backbone).import_from(sample_data.FEATURES)
        encoded = encode_images(list(paths), backbone, Path(scratch))
    rows = pd.DataFrame({"value": truth[label], "group": "", "file": paths, "content": encoded.digests})
    return _material(rows, encoded.features, Scale.of_values(truth[label]), len(rows))


def dataset_material(dataset: Dataset, progress: Progress = silent) -> Material:
    """A random part of a label file. Its features go to the Lab's own cache."""
    return _encoded_part(dataset, dataset.rows[dataset.usable], Settings("quick"), home() / "lab", progress)


def audit_material(audit: Audit, progress: Progress = silent) -> Material:
    """A random part of a workspace, with its labels after review and the features that it has cached."""
    rows = audit.snapshot(wait=False).rows
    trusted = (rows["problem"] == "") & (rows["action"] != "exclude")
    dataset = audit.dataset()
    reviewed = dataset.rows.assign(value=rows["label"])[trusted]
    return _encoded_part(dataset, reviewed, audit.settings, audit.folder / "cache", progress)


def _encoded_part(
    dataset: Dataset, rows: pd.DataFrame, settings: Settings, cache_dir: Path, progress: Progress
) -> Material:
    source, part = dataset.source, rows.sample(min(len(rows), MOST_IMAGES), random_state=0)
    files = [dataset.image_file(row) for row in part.index]
    if source.embeddings:
        features = load_embeddings(source.embeddings)[part["vector"].to_numpy()]
        usable, contents = np.isfinite(features).all(axis=1), part["key"].tolist()
    else:
        encoded = encode_images(
            dataset.image_files(part.index).tolist(), settings.backbones()[0], cache_dir, progress
        )
        features, usable, contents = encoded.features, np.array(encoded.problems) == "", encoded.digests
    return _material(
        part.assign(file=np.array(files), content=contents)[usable],
        features[usable],
        dataset.scale,
        len(rows),
    )


def _material(rows: pd.DataFrame, features: np.ndarray, scale: Scale, available: int) -> Material:
    distinct = ~rows["content"].duplicated().to_numpy()
    rows, features = rows[distinct], features[distinct]
    # A whole group goes to one side, so that a held-out image is new to the model.
    units = linked_units(rows["group"].to_numpy(), np.full(len(rows), -1))
    lots = np.random.default_rng(0).random(units.max(initial=0) + 1)[units]
    order = np.argsort(lots, kind="stable")
    n_taught = int((lots < 1 - HELD_OUT_SHARE).sum())
    if n_taught < MIN_IMAGES // 2 or n_taught == len(rows):
        raise AuditError(
            f"The Lab can't split {len(rows)} usable images into a part to learn from and a part to test on. "
            "Choose a set with more images, or more groups."
        )
    levels = _levels(scale)
    truth = levels[nearest_level(rows["value"].to_numpy(float), levels)]
    key = ""
    if any(len(word) > LONGEST_WORD for word in scale.words):
        numbers = tuple(str(place + 1) for place in range(len(scale.words)))
        key = "; ".join(f"{number}: {word}" for number, word in zip(numbers, scale.words, strict=True))
        scale = replace(scale, words=numbers)
    files = rows["file"].to_numpy()[order]
    return Material(_compact(features[order]), truth[order], files, scale, n_taught, available, key)


def _levels(scale: Scale) -> Values:
    return (
        np.array(scale.codes) if scale.codes else np.unique(scale.snap(scale.from_rank(range(scale.n_ranks))))
    )


def _compact(features: np.ndarray) -> np.ndarray:
    """The leading principal components, which train in a moment and still let a network memorise."""
    centred = features.astype(np.float32) - features.mean(axis=0, dtype=np.float32)
    centred /= centred.std(axis=0) + 1e-6
    components = centred @ principal_axes(centred, COMPONENTS)
    # Adam gives every input the same pace. Once mixed, strong components are learned first, as in real data.
    width = components.shape[1]
    mixed = components @ np.linalg.qr(np.random.default_rng(0).normal(size=(width, width)))[0]
    return (mixed / max(mixed.std(), 1e-12)).astype(np.float32)
