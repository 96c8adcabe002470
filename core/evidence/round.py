"""Compute a round."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from core.errors import AuditError
from core.evidence.blend import blend, doubt_levels, with_tuned
from core.evidence.folds import assign_folds, draw_lottery, linked_units
from core.evidence.frozen import frozen_evidence
from core.evidence.result import RoundInput, RoundResult
from core.evidence.row_features import RowFeatures, row_features
from core.features.devices import pick_device
from core.settings import Effort
from core.support.limits import MIN_IMAGES
from core.support.progress import Progress, silent
from core.training.labels import Labels
from core.training.settings import TrainSettings

PREVIEW_ROWS = 1500
PREVIEW_FROM_IMAGES = 6000
PREVIEW_FROM_VECTORS = 100_000


def compute_round(
    inputs: RoundInput, progress: Progress = silent, on_preview: Callable[[RoundResult], None] | None = None
) -> RoundResult:
    """Judge every row out of fold. On a large set, `on_preview` first gets the result for a random part."""
    labelled = np.flatnonzero(np.isfinite(inputs.values))
    if on_preview and len(labelled) >= (
        PREVIEW_FROM_IMAGES if inputs.vectors is None else PREVIEW_FROM_VECTORS
    ):
        part = inputs.of_rows(
            np.random.default_rng(inputs.settings.seed).choice(labelled, PREVIEW_ROWS, False)
        )

        def of_part(stage: str, done: int, total: int) -> None:
            progress(f"First findings: {stage.lower()}", done, total)

        on_preview(_judge(part, row_features(part, of_part), inputs.settings.frozen_effort, of_part))
    return _judge(inputs, row_features(inputs, progress), _effort(inputs), progress)


def _effort(inputs: RoundInput) -> Effort:
    settings = inputs.settings
    effort = settings.effort or ("thorough" if settings.preset or torch.cuda.is_available() else "standard")
    # Embeddings leave nothing to fine-tune.
    return "standard" if effort == "thorough" and inputs.vectors is not None else effort


def _judge(inputs: RoundInput, seen: RowFeatures, effort: Effort, progress: Progress) -> RoundResult:
    scale, settings = inputs.scale, inputs.settings
    usable = np.flatnonzero(seen.problems == "")
    _require_enough(int((~inputs.excluded[seen.rows[usable]]).sum()), seen.problems)
    lottery = draw_lottery(seen.contents(usable), inputs.values[seen.rows[usable]], settings.seed)
    order = np.argsort(lottery)
    usable, lottery = usable[order], lottery[order]
    rows = seen.rows[usable]
    folds = assign_folds(linked_units(inputs.groups[rows], seen.copies[usable]), lottery)
    if len(np.unique(folds.networks[~inputs.excluded[rows]])) < 2:
        raise AuditError(
            "The images that are not excluded belong to too few groups to judge each other. "
            "Undo some exclusions, or check the group column."
        )
    labels = Labels(
        scale.to_rank(inputs.values[rows]),
        inputs.verified[rows],
        inputs.label_sd[rows] / scale.rank_width,
        scale.n_ranks,
        inputs.excluded[rows],
    )
    training = TrainSettings(method=settings.method, seed=settings.seed)
    frozen = frozen_evidence(
        seen.features, seen.feature_rows[usable], seen.last_block, labels, folds, training, progress
    )
    sources, trained = frozen.sources, frozen.trained
    if effort == "thorough":
        from core.evidence.tuning import tuned_evidence  # It imports timm, which takes seconds.

        tuned = tuned_evidence(inputs, rows, seen.digests[usable], labels, folds.networks, progress)
        sources = with_tuned(sources, tuned, labels.ranks)

    centres = blend(sources)
    result = RoundResult(
        centre=scale.from_rank(centres),
        doubt=doubt_levels(centres, frozen.uncertainty),
        lottery=lottery,
        sources=scale.from_rank(np.column_stack(list(sources.values()))).astype(np.float32),
        sol_refined=scale.from_rank(trained.sol_refined),
        sol_outlier=trained.sol_outlier,
        embedding=trained.embedding.astype(np.float32),
        appearance=frozen.appearance.astype(np.float16),
        folds=folds.networks.astype(np.int8),
        copies=seen.copies[usable].astype(np.int32),
        digests=seen.digests[usable],
        problem_codes=np.full(len(rows), -1, np.int32),
        unusual_codes=np.full(len(rows), -1, np.int8),
        problem_texts=(),
        source_names=tuple(sources),
        centroids=trained.centroids,
        centroid_values=scale.from_rank(np.arange(scale.n_ranks)),
        selection_ratios=trained.selection_ratios,
        band_edges=scale.from_rank(trained.band_edges),
        effort=effort,
        device=str(pick_device()),
        model=frozen.model,
    )
    place = np.full(len(inputs.values), -1)
    place[rows] = np.arange(len(rows))
    result = result.take(place)
    failed = seen.problems != ""
    result.problem_codes[seen.rows[failed]], texts = pd.factorize(seen.problems[failed])
    return replace(result, problem_texts=tuple(texts))


def _require_enough(n_usable: int, problems: np.ndarray) -> None:
    if n_usable < MIN_IMAGES:
        reasons = pd.Series(problems[problems != ""]).value_counts()
        why = (
            f" {reasons.sum():,} could not be read (most often: {reasons.index[0]})." if len(reasons) else ""
        )
        raise AuditError(f"Only {n_usable} images can be trained on, and an audit needs {MIN_IMAGES}.{why}")
