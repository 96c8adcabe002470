"""The fast look: which images it takes, and what it says about how to look closer."""

from contextlib import suppress

import numpy as np

from core.evidence.folds import draw_lottery
from core.evidence.kernel import KernelTrials
from core.evidence.result import RoundInput
from core.features.backbone import Backbone
from core.features.cache import NO_DIGEST
from core.features.encode import as_files, encode_images, levels_of, open_cache
from core.features.weights import DownloadFailed
from core.support.arrays import Ints
from core.support.distributed import in_any_process
from core.support.limits import MIN_IMAGES
from core.support.progress import Progress

FAST_ROWS = 800
MOST_READ = 20_000
"""Of a larger set, only so many files are read before the fast look."""
FAST_VECTORS = 1500
WORTH_IT_FROM_IMAGES = 100
"""Fewer new images than this are looked at closely in about the time that a fast look takes."""
WORTH_IT_FROM_IMAGES_ALONE = 3000
"""The same, where the closer look is only a look at more images."""
WORTH_IT_FROM_VECTORS = 100_000
CLEAR_LEAD = 5.0
"""In log likelihood. With less either way, a round looks as the last one did, and encodes nothing anew."""


def first_part(inputs: RoundInput, progress: Progress) -> RoundInput | None:
    """The part to judge first, or None if the whole round is quick enough."""
    settings = inputs.settings
    if inputs.vectors is not None:
        if len(inputs.labelled) < WORTH_IT_FROM_VECTORS:
            return None
        rng = np.random.default_rng(settings.seed)
        return inputs.of_rows(rng.choice(inputs.labelled, FAST_VECTORS, replace=False))
    assert inputs.paths is not None
    rows, digests = _drawn(inputs, progress)
    closest = {settings.backbones(fine_detail)[-1] for fine_detail in (False, True)}
    caches = [open_cache(inputs.cache_dir, backbone, levels_of(inputs.paths)) for backbone in closest]
    unseen = min(sum(digest not in cache for digest in digests) for cache in caches)
    least = WORTH_IT_FROM_IMAGES_ALONE if closest == {settings.fast_backbone()} else WORTH_IT_FROM_IMAGES
    return inputs.of_rows(rows) if unseen >= least else None


def image_sample(inputs: RoundInput, progress: Progress) -> RoundInput:
    """The images that a fast look takes."""
    return inputs.of_rows(_drawn(inputs, progress)[0])


def closer_backbones(inputs: RoundInput, progress: Progress) -> tuple[Backbone, ...]:
    """The round's backbones: those for fine detail if a middle block explains the labels best."""
    usual, detailed = map(inputs.settings.backbones, (False, True))
    if usual == detailed:
        return usual
    lead = 0.0
    with suppress(DownloadFailed):  # The round meets it again, and says so.
        lead = _lead_of_detail(inputs, progress)
    needed = -CLEAR_LEAD if inputs.last_backbones == detailed else CLEAR_LEAD
    return detailed if in_any_process(lead > needed) else usual


def _lead_of_detail(inputs: RoundInput, progress: Progress) -> float:
    assert inputs.paths is not None
    rows = _drawn(inputs, progress)[0]
    fast = encode_images(
        inputs.paths[rows].tolist(), inputs.settings.fast_backbone(), inputs.cache_dir, progress
    )
    distinct = np.unique(fast.digests, return_index=True)[1]
    taught = distinct[(np.array(fast.problems)[distinct] == "") & ~inputs.excluded[rows[distinct]]]
    if len(taught) < MIN_IMAGES:
        return 0.0
    ranks = inputs.scale.to_rank(inputs.values[rows[taught]])
    trials = KernelTrials(fast.features[taught].astype("f4"), ranks, fast.last_block.astype(int))
    penalty = trials.best_penalty((1, 1))
    return trials.misfit((0, 1), penalty) - trials.misfit((1, 0), penalty)


def _drawn(inputs: RoundInput, progress: Progress) -> tuple[Ints, list[bytes]]:
    """The rows that come first in the lottery, so that random checks made on them count in the round.

    With them, the content of every file that was read.
    """
    assert inputs.paths is not None
    seed = inputs.settings.seed
    pool = np.random.default_rng(seed).permutation(inputs.labelled)[:MOST_READ]
    cache = open_cache(inputs.cache_dir, inputs.settings.fast_backbone())
    digests = cache.digests(as_files(inputs.paths[pool].tolist()), progress)
    # Identical files come or stay together, since their draws depend on one another.
    distinct = list(set(digests) - {NO_DIGEST})
    draws = draw_lottery((digest.hex().encode() for digest in distinct), np.zeros(len(distinct)), seed)
    chosen = {distinct[at] for at in np.argsort(draws)[:FAST_ROWS]}
    return pool[np.array([digest in chosen for digest in digests], bool)], distinct
