"""Labels for new images, from a round's models."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from core.dataset.images.embeddings import vector_problems
from core.dataset.scale import Scale
from core.errors import AuditError
from core.evidence.blend import TUNED, blend
from core.evidence.frozen import FrozenModel
from core.evidence.result import RoundResult
from core.features.encode import encode_images
from core.findings.scores import Scores
from core.settings import Settings
from core.support.progress import Progress, silent


@dataclass(frozen=True)
class Predictor:
    """A stored round, with the settings and scale that it was trained on and today's scores.

    Its methods return a row per image: `predicted`, `low` and `high` (a 90% interval) as values, which are
    NaN where `problem` says why.
    """

    workspace: Path
    round_folder: Path
    settings: Settings
    scale: Scale
    scores: Scores

    def of_images(self, paths: Sequence[Path | str], progress: Progress = silent) -> pd.DataFrame:
        encoded = encode_images(paths, self.settings.frozen_backbone(), self.workspace / "cache", progress)
        problems = np.array(encoded.problems, dtype=object)
        usable = [str(path) for path, problem in zip(paths, problems, strict=True) if not problem]
        extra = {}
        if usable and TUNED in RoundResult.load(self.round_folder).source_names:
            from core.evidence.tuning import tuned_predictions

            extra[TUNED] = tuned_predictions(self.workspace, self.settings, usable, progress)
        return self._table(encoded.features, problems, extra)

    def of_vectors(self, vectors: np.ndarray) -> pd.DataFrame:
        return self._table(vectors, np.array(vector_problems(vectors), dtype=object), {})

    def _table(
        self, features: np.ndarray, problems: np.ndarray, extra: dict[str, np.ndarray]
    ) -> pd.DataFrame:
        model = FrozenModel.load(self.round_folder)
        if features.shape[1] != len(model.kernel.mean):
            raise AuditError(
                f"This audit was trained on vectors of {len(model.kernel.mean):,} numbers, and these have "
                f"{features.shape[1]:,}. Give the same kind of input as the audit had: images or embeddings."
            )
        rows = np.flatnonzero(problems == "")
        values = np.full((len(problems), 3), np.nan)
        if len(rows):
            centres = self.scale.from_rank(blend(model.sources(features, rows) | extra))
            values[rows] = self.scale.snap(self.scores.from_evidence(centres))
        return pd.DataFrame(values, columns=["low", "predicted", "high"]).assign(problem=problems)
