"""Compute a round."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from core.errors import AuditError
from core.evidence.blend import TUNED, Source, cross_blend, doubt_levels
from core.evidence.folds import assign_folds, draw_lottery, linked_units
from core.evidence.forecast import FAST_LOOK
from core.evidence.frozen import frozen_evidence
from core.evidence.own_model import with_own_model
from core.evidence.result import RoundInput, RoundResult
from core.evidence.row_features import RowFeatures, image_features, vector_features
from core.evidence.screening.memorised import has_memorised, memorised_note
from core.evidence.stages import closer_backbones, first_part, image_sample
from core.features.backbone import Backbone
from core.features.cache import file_digest
from core.features.devices import device_notes, pick_device
from core.settings import Effort
from core.support.limits import MIN_IMAGES
from core.support.progress import Progress, silent
from core.training.labels import Labels

CHECK_FROM_CORRELATION = 0.85
"""Embeddings that follow the labels less closely than this have not memorised them."""
UNCHECKED = (
    "Your embeddings follow the labels closely, and the images could not be encoded to check them. "
    "If they come from a model that was trained on these labels, they hide the errors."
)


def compute_round(
    inputs: RoundInput, progress: Progress = silent, on_preview: Callable[[RoundResult], None] | None = None
) -> RoundResult:
    """Judge every row out of fold. If that takes long, `on_preview` first gets the result of a fast look."""
    if on_preview and (part := first_part(inputs, progress)) and (preview := _fast_look(part, progress)):
        on_preview(preview)
    backbones = closer_backbones(inputs, progress) if inputs.vectors is None else ()
    result = _look(inputs, backbones, _effort(inputs), progress)
    if inputs.vectors is None or inputs.paths is None:
        return result
    of_images = replace(inputs, vectors=None)
    contradicted = _images_contradict(result, of_images, progress)
    if contradicted:
        result = compute_round(of_images, progress)
        note = memorised_note("embeddings", "The images were used in their place.")
        return replace(result, notes=(note, *result.notes))
    return replace(result, notes=(UNCHECKED, *result.notes)) if contradicted is None else result


def _look(
    inputs: RoundInput, backbones: Sequence[Backbone], effort: Effort, progress: Progress
) -> RoundResult:
    of_images = inputs.vectors is None
    seen = image_features(inputs, backbones, progress) if of_images else vector_features(inputs, progress)
    return _judge(inputs, seen, effort, progress)


def _fast_look(
    part: RoundInput, progress: Progress, backbones: Sequence[Backbone] = ()
) -> RoundResult | None:
    """None if this part can't be judged. Where the whole can't be either, the round itself says why."""

    def of_part(stage: str, done: int, total: int) -> None:
        progress(f"{FAST_LOOK}: {stage[0].lower()}{stage[1:]}", done, total)

    with suppress(AuditError):
        return _look(part, backbones or [part.settings.fast_backbone()], "quick", of_part)
    return None


def _images_contradict(result: RoundResult, inputs: RoundInput, progress: Progress) -> bool | None:
    """Whether the embeddings behind `result` have memorised the labels; None if no image could be judged."""
    source, given = inputs.scale.to_rank(result.centre), inputs.scale.to_rank(inputs.given_values)
    known = np.isfinite(source + given)
    if (
        known.sum() < MIN_IMAGES
        or not np.corrcoef(source[known], given[known])[0, 1] > CHECK_FROM_CORRELATION
    ):
        return False
    part = replace(image_sample(inputs, progress), predictions=None)
    # Good embeddings may simply see more than the fast look does, so the closer look has the last word.
    for backbones in ((), inputs.settings.backbones()):
        images = _fast_look(part, progress, backbones)
        if images is None:
            return None
        if not has_memorised(source, inputs.scale.to_rank(images.centre), given):
            return False
    return True


def _effort(inputs: RoundInput) -> Effort:
    effort = inputs.settings.chosen_effort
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
        inputs.label_sd[rows] * scale.slope(inputs.values[rows]) / scale.rank_width,
        scale.n_ranks,
        inputs.excluded[rows],
        scale.to_rank(np.where(np.isnan(inputs.given_values), inputs.values, inputs.given_values)[rows]),
    )
    frozen = frozen_evidence(
        seen.features, seen.feature_rows[usable], seen.parts, labels, folds, settings, progress
    )
    offered, trained = frozen.sources, frozen.trained
    if effort == "thorough":
        from core.evidence.tuning import tuned_evidence  # It imports timm, which takes seconds.

        digests = seen.digests[usable]
        tuned = tuned_evidence(inputs, rows, digests, labels, folds.networks, progress, seen.backbones)
        offered = offered | {TUNED: Source.unnested(tuned, folds.probe, frozen.fitting_rows)}

    centres, sources, blend = cross_blend(offered, labels.ranks, folds.probe, frozen.fitting_rows)
    centres, own_sources, notes = with_own_model(inputs, rows, centres, labels, folds, progress)
    sources |= own_sources
    result = RoundResult(
        centre=scale.from_rank(centres),
        doubt=doubt_levels(centres, frozen.uncertainty),
        lottery=lottery,
        sources=scale.from_rank(np.column_stack(list(sources.values()))).astype(np.float32),
        sol_refined=scale.from_rank(trained.sol_refined),
        sol_outlier=trained.sol_outlier,
        sol_nearest=scale.from_rank(trained.sol_nearest).astype(np.float32),
        cassor_dropped=trained.cassor_dropped,
        embedding=trained.embedding.astype(np.float32),
        appearance=frozen.appearance.astype(np.float16),
        folds=folds.networks.astype(np.int8),
        copies=seen.copies[usable].astype(np.int32),
        digests=seen.digests[usable],
        problem_codes=np.full(len(rows), -1, np.int32),
        unusual_codes=seen.unusual_codes[usable],
        problem_texts=(),
        source_names=tuple(sources),
        centroids=trained.centroids,
        centroid_values=scale.from_rank(np.arange(scale.n_ranks)),
        selection_ratios=trained.selection_ratios,
        band_edges=scale.from_rank(trained.band_edges),
        effort=effort,
        device=str(pick_device()),
        notes=(*seen.notes, *notes, *(device_notes() if seen.backbones else ())),
        backbones=seen.backbones,
        weights_digest=settings.weights and file_digest(Path(settings.weights)).hex(),
        blend=blend,
        models=(frozen.model, seen.usual) if seen.usual else (frozen.model,),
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
