"""Labels for new images, from a round's models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from safetensors import SafetensorError

from core.dataset.images.embeddings import vector_problems
from core.dataset.scale import Scale
from core.errors import AuditError
from core.evidence.blend import TUNED
from core.evidence.frozen import FrozenModel
from core.evidence.image_features import ImageFeatures
from core.evidence.kernel import Features
from core.evidence.result import RoundResult, unusual_reasons
from core.evidence.screening.unusual import Usual
from core.features.cache import file_digest
from core.features.measures import Measurer
from core.findings.scores import Scores
from core.settings import Settings
from core.support.arrays import Floats, Ints
from core.support.progress import Progress, silent

FORMAT_1_QUICK_PIXELS = 140
Z_90 = 1.645
Model = TypeVar("Model")


@dataclass(frozen=True)
class Predictor:
    """A stored round, with the settings and scale that it was trained on and today's scores.

    Its methods return a row per image: `predicted`, `low` and `high` (a 90% interval) as values, which are
    NaN where `problem` says why, and why the image is `unusual`, if it is.
    """

    workspace: Path
    round_folder: Path
    settings: Settings
    scale: Scale
    scores: Scores

    def of_images(self, paths: Sequence[Path | str], progress: Progress = silent) -> pd.DataFrame:
        model, backbones = self._loaded(FrozenModel.load), self._result.backbones
        weights, trained_with = self.settings.weights, self._result.weights_digest
        if weights and trained_with and file_digest(Path(weights)).hex() != trained_with:
            raise AuditError(f"The weights file {weights} has changed or gone since the round.", remedy="run")
        usual = self._loaded(Usual.load) if backbones else None
        if not backbones:  # A round of format 1, which had a single one.
            single = self.settings.frozen_backbone()
            quick = self.settings.effort == "quick"
            backbones = (replace(single, pixels=FORMAT_1_QUICK_PIXELS) if quick else single,)
        images = ImageFeatures.of(paths, backbones, self.workspace / "cache", progress)
        problems, codes, extra = images.problems, np.full(len(paths), -1), {}
        usable = np.flatnonzero(problems == "")
        if len(usable) and usual:
            measurer = Measurer(paths, images.first.digests, self.workspace / "cache")
            codes[usable] = usual.codes(images, usable, measurer.quality(usable, progress))
        if len(usable) and TUNED in self._result.source_names:
            from core.evidence.tuning import tuned_predictions

            extra[TUNED] = tuned_predictions(
                self.workspace, self.settings, [paths[row] for row in usable.tolist()], progress
            )
        return self._table(model, images, problems, extra).assign(unusual=unusual_reasons(codes))

    def of_vectors(self, vectors: np.ndarray) -> pd.DataFrame:
        model = self._loaded(FrozenModel.load)
        if vectors.shape[1] != len(model.kernel.mean):
            raise AuditError(
                f"This audit was trained on vectors of {len(model.kernel.mean):,} numbers, and these have "
                f"{vectors.shape[1]:,}. Give embeddings from the same model."
            )
        problems = np.array(vector_problems(vectors), dtype=object)
        return self._table(model, vectors, problems, {}).assign(unusual="")

    @cached_property
    def _result(self) -> RoundResult:
        return self._loaded(RoundResult.load)

    def _loaded(self, load: Callable[[Path], Model]) -> Model:
        try:
            return load(self.round_folder)
        except (
            AuditError,
            SafetensorError,
            OSError,
            ValueError,
            LookupError,
            TypeError,
            RuntimeError,
        ) as error:
            raise AuditError(
                f"The model in {self.round_folder} is damaged or incomplete. Your decisions are safe.",
                remedy="run",
            ) from error

    def _table(
        self, model: FrozenModel, features: Features, problems: np.ndarray, extra: dict[str, Floats]
    ) -> pd.DataFrame:
        rows = np.flatnonzero(problems == "")
        values = np.full((len(problems), 3), np.nan)
        if len(rows):
            centres = self._centres(model, features, rows, extra)
            values[rows] = self.scale.snap(self._widened(self.scores.from_evidence(centres)))
        return pd.DataFrame(values, columns=["low", "predicted", "high"]).assign(problem=problems)

    def _centres(
        self, model: FrozenModel, features: Features, rows: Ints, extra: dict[str, Floats]
    ) -> Floats:
        read_outs = model.read_outs(features, rows) | {name: each[:, None] for name, each in extra.items()}
        blend = self._result.blend
        return self.scale.from_rank(blend.weighed(blend.calibrated(read_outs)))

    def _widened(self, intervals: Floats) -> Floats:
        """The scores know evidence that the user's own model sharpened, and new images come without it."""
        result, to_rank = self._result, self.scale.to_rank
        missing = Z_90 * np.nanstd(to_rank(result.centre) - to_rank(result.image_centres(self.scale)))
        if not missing:
            return intervals
        low, middle, high = self.scale.to_rank(intervals).T
        widened = middle - np.hypot(middle - low, missing), middle, middle + np.hypot(high - middle, missing)
        return self.scale.from_rank(np.column_stack(widened).clip(0, self.scale.n_ranks - 1))
