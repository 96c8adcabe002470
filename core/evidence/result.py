"""What goes into a round and what comes out. Imports no torch."""

import json
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np

from core.dataset.scale import Scale
from core.evidence.blend import FORMAT_1_BLEND, Blend
from core.features.backbone import Backbone
from core.findings.inputs import Evidence
from core.settings import Settings
from core.support.arrays import Bools, Floats, Ints

NOTES_FILE = "round.json"
UNUSUAL_REASONS = ("blank", "noise", "blurred", "off topic")


@dataclass(frozen=True)
class RoundInput:
    """Arrays have one entry per row, in any order."""

    values: Floats
    """The labels after decisions; NaN for a row that is set aside."""
    verified: Bools
    excluded: Bools
    """Judged like any other row, but never trained on."""
    label_sd: Floats
    groups: np.ndarray
    """Text; rows that share one share a fold, and an empty one is shared with nobody."""
    scale: Scale
    settings: Settings
    folder: Path
    """The workspace: features go to its `cache`, and fine-tuning checkpoints to its `tuning`."""
    paths: np.ndarray | None = None
    """The image files; not read where a row is set aside. Beside `vectors`, they only check them."""
    vectors: np.ndarray | None = None
    """Embeddings that stand in for the images. May be memory-mapped."""
    vector_rows: Ints | None = None
    """Each row's place in `vectors` or `extra_vectors`, if not its own."""
    extra_vectors: np.ndarray | None = None
    """Embeddings beside the images."""
    predictions: Floats | None = None
    """The user's own model's; NaN where it has none."""
    given: Floats | None = None
    """The labels before any decision, if they differ from `values`: those that her model may have seen."""
    last_backbones: tuple[Backbone, ...] | None = None
    """Those of the round before."""

    @property
    def labelled(self) -> Ints:
        return np.flatnonzero(np.isfinite(self.values))

    @property
    def given_values(self) -> Floats:
        return self.values if self.given is None else self.given

    @property
    def cache_dir(self) -> Path:
        return self.folder / "cache"

    def vector_places(self, rows: Ints) -> Ints:
        return rows if self.vector_rows is None else self.vector_rows[rows]

    def of_rows(self, rows: Ints) -> Self:
        """The same input with every other row set aside."""
        values = np.full(len(self.values), np.nan)
        values[rows] = self.values[rows]
        return replace(self, values=values)


class SavedModel(Protocol):
    def save(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class RoundResult:
    """Out-of-fold results, in the scale's values. A row that was not audited has NaN, -1 or empty entries."""

    centre: Floats
    """The combined evidence: what the image looks like."""
    doubt: Ints
    lottery: Floats
    sources: Floats
    """(rows, sources): each source of evidence alone, calibrated, in the order of `source_names`."""
    sol_refined: Floats
    """The label under SOL's own rule."""
    sol_outlier: Bools
    sol_nearest: Floats
    """SOL's published read-out, the nearest centroid, without calibration."""
    cassor_dropped: Bools
    """Left out by CASSOR's selection."""
    embedding: Floats
    """(rows, width): SOL's embedding, with the folds aligned."""
    appearance: Floats
    """(rows, width): the features' leading components, in which look-alikes are neighbours."""
    folds: Ints
    copies: Ints
    """The same id for exact and near copies; -1 for none."""
    digests: np.ndarray
    """Each image file's content hash, as ASCII bytes."""
    problem_codes: Ints
    """Each row's place in `problem_texts`; -1 for none."""
    unusual_codes: Ints
    """Each row's place in `UNUSUAL_REASONS`; -1 for an ordinary image."""

    problem_texts: tuple[str, ...]
    source_names: tuple[str, ...]
    centroids: Floats
    """(ranks, width)."""
    centroid_values: Floats
    selection_ratios: Floats
    """(epochs, bands): the share of each band that CASSOR selected."""
    band_edges: Floats
    """(bands + 1,), in values."""
    effort: str
    device: str
    notes: tuple[str, ...] = ()
    """Sentences for the user, about evidence that the round had to do without."""
    backbones: tuple[Backbone, ...] | None = None
    """Those that saw the images: none for a round on embeddings. None if the round did not record them."""
    weights_digest: str | None = None
    """The content of the user's own weights file, if there was one."""
    blend: Blend = FORMAT_1_BLEND
    """How the images' sources combine for a new image."""
    models: tuple[SavedModel, ...] = ()
    """Present on a fresh result; `save` writes them for `core.evidence.predictor`."""

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.centre, self.lottery, self.doubt)

    @property
    def problems(self) -> np.ndarray:
        """Why each row's image could not be used; empty if it could."""
        return np.array([*self.problem_texts, ""], dtype=object)[self.problem_codes]

    @property
    def unusual(self) -> np.ndarray:
        """Why each row's image does not belong with the rest; empty if it does."""
        return unusual_reasons(self.unusual_codes)

    def image_centres(self, scale: Scale) -> Floats:
        """The evidence without the user's own model, which may know the labels and sees no new image."""
        if set(self.source_names) <= self.blend.weights.keys():
            return self.centre
        ranks = dict(zip(self.source_names, scale.to_rank(self.sources).T, strict=True))
        return scale.from_rank(self.blend.weighed(ranks))

    def take(self, rows: Ints) -> Self:
        """Row i of the result is row `rows[i]` of this one, or not audited where that is -1."""
        if np.array_equal(rows, np.arange(len(self.centre))):
            return self
        taken: dict[str, Any] = {}
        for name in _PER_ROW:
            taken[name] = getattr(self, name)[rows]
            taken[name][rows < 0] = _MISSING[taken[name].dtype.kind]
        return replace(self, **taken)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        parts = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "models"}
        arrays = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array, allow_pickle=False)
        notes = {name: part for name, part in parts.items() if name not in arrays}
        (folder / NOTES_FILE).write_text(
            json.dumps(notes, default=lambda part: part.to_dict()), encoding="utf-8"
        )
        for model in self.models:
            model.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        notes = json.loads((folder / NOTES_FILE).read_text(encoding="utf-8"))
        notes = {name: tuple(note) if isinstance(note, list) else note for name, note in notes.items()}
        if notes.get("backbones"):
            notes["backbones"] = tuple(map(Backbone.from_dict, notes["backbones"]))
        if "blend" in notes:
            notes["blend"] = Blend.from_dict(notes["blend"])
        # Mapped, so that a command reads only the arrays that it uses.
        arrays: dict[str, Any] = {
            name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r", allow_pickle=False))
            for name in _NAMES
            if name not in (*notes, "models", *_SINCE_FORMAT_2) or (folder / f"{name}.npy").exists()
        }
        for name, missing in _ARRAYS_SINCE_FORMAT_2.items():
            arrays.setdefault(name, np.full(len(arrays["centre"]), missing))
        return cls(**arrays, **notes)


def unusual_reasons(codes: Ints) -> np.ndarray:
    return np.array([*UNUSUAL_REASONS, ""], dtype=object)[codes]


_NAMES = [field.name for field in fields(RoundResult)]
_PER_ROW = _NAMES[: _NAMES.index("problem_texts")]
_ARRAYS_SINCE_FORMAT_2 = {"unusual_codes": np.int8(-1), "sol_nearest": np.nan, "cassor_dropped": False}
_SINCE_FORMAT_2 = (*_ARRAYS_SINCE_FORMAT_2, "notes", "backbones", "weights_digest", "blend")
_MISSING = {"f": np.nan, "i": -1, "b": False, "S": b""}
