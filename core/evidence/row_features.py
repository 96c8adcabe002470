"""The features of a round's rows, from the images or from the user's own embeddings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.dataset.images.copies import NO_COPY, find_copies
from core.dataset.images.embeddings import vector_problems
from core.evidence.folds import draw_lottery
from core.evidence.image_features import ImageFeatures
from core.evidence.kernel import Features
from core.evidence.result import RoundInput
from core.evidence.screening.altered_copies import STAGE, altered_families, candidate_pairs
from core.evidence.screening.unusual import BLANK, NOISE, Usual
from core.features.backbone import SIGLIP, Backbone
from core.features.encode import encode_images
from core.features.measures import Measurer
from core.features.weights import DownloadFailed
from core.support.arrays import Ints
from core.support.distributed import in_any_process
from core.support.progress import Progress


@dataclass(frozen=True)
class RowFeatures:
    """What was seen of the rows that have a label. The other arrays have one entry for each of `rows`."""

    rows: Ints
    features: Features
    feature_rows: Ints
    parts: Ints
    """Per column of `features`: the columns of a part are weighted alike."""
    copies: Ints
    digests: np.ndarray
    problems: np.ndarray
    unusual_codes: Ints
    usual: Usual | None = None
    backbones: tuple[Backbone, ...] = ()
    notes: tuple[str, ...] = ()

    def contents(self, which: Ints) -> Iterable[bytes]:
        """Bytes that stand for each image wherever it is in the file."""
        if self.backbones:
            return self.digests[which].tolist()
        features = np.asarray(self.features)
        return (features[row].tobytes() for row in self.feature_rows[which])


def vector_features(inputs: RoundInput, progress: Progress) -> RowFeatures:
    vectors, rows = inputs.vectors, inputs.labelled
    assert vectors is not None
    at = inputs.vector_places(rows)
    progress(STAGE, 0, 1)
    return RowFeatures(
        rows,
        vectors,
        at,
        np.zeros(vectors.shape[1], int),
        find_copies(vectors)[at],
        np.zeros(len(rows), "S1"),
        np.array(vector_problems(vectors), dtype=object)[at],
        np.full(len(rows), -1, np.int8),
    )


def image_features(inputs: RoundInput, backbones: Sequence[Backbone], progress: Progress) -> RowFeatures:
    assert inputs.paths is not None
    rows = inputs.labelled
    paths, cache_dir = inputs.paths[rows].tolist(), inputs.cache_dir
    images, notes = _with_what_there_is(
        paths, backbones, inputs.settings.frozen_backbone(), cache_dir, progress
    )
    digests, problems = np.array(images.first.digests, dtype="S"), images.problems
    usable = np.flatnonzero(problems == "")
    usable = usable[np.argsort(draw_lottery(digests[usable].tolist(), np.zeros(len(usable)), seed=0))]
    codes, copies, usual = np.full(len(rows), -1, np.int8), np.full(len(rows), NO_COPY), None
    if len(usable):
        measurer = Measurer(paths, images.first.digests, cache_dir)
        usual, codes[usable] = Usual.fit(images, usable, measurer.quality(usable, progress))
        # Pictures of nothing all look alike.
        pictures = usable[~np.isin(codes[usable], (BLANK, NOISE))]
        if len(pictures):
            copies[pictures] = _copies(images, pictures, measurer, progress)
    every = np.arange(len(rows))
    return RowFeatures(
        rows,
        images,
        every,
        images.parts,
        copies,
        digests,
        problems,
        codes,
        usual,
        tuple(images.encoded),
        notes,
    )


def _with_what_there_is(
    paths: list[Path], backbones: Sequence[Backbone], single: Backbone, cache_dir: Path, progress: Progress
) -> tuple[ImageFeatures, tuple[str, ...]]:
    """A failed download costs only its own backbone. Without SigLIP, the `single` one looks more closely."""
    encoded, failures = {}, {}
    for backbone in backbones:
        try:
            encoded[backbone] = encode_images(paths, backbone, cache_dir, progress)
        except DownloadFailed as failure:
            failures[backbone] = failure
        if in_any_process(backbone in failures) and backbone not in failures:
            del encoded[backbone]
            failures[backbone] = DownloadFailed(f"Another process could not download {backbone.title}.")
    if not encoded:
        raise next(iter(failures.values()))
    images = ImageFeatures(encoded)
    if any(backbone.name == SIGLIP for backbone in failures):
        images = ImageFeatures.of(paths, [single], cache_dir, progress)
    used = " and ".join(backbone.title for backbone in images.encoded)
    sequel = f"This round used {used} alone, which finds fewer errors. The next will try again."
    return images, tuple(f"{failure.cause} {sequel}" for failure in failures.values())


def _copies(images: ImageFeatures, rows: Ints, measurer: Measurer, progress: Progress) -> Ints:
    """The same id for plain and altered copies among `rows`; NO_COPY for the rest."""
    progress(STAGE, 0, 1)
    plain = find_copies(images.first.fingerprints[rows])
    # One stands for each family of plain copies: the first, so that the random order is kept.
    _, first, family = np.unique(
        np.where(plain == NO_COPY, -1 - np.arange(len(rows)), plain), return_index=True, return_inverse=True
    )
    distinct = rows[np.sort(first)]
    altered = altered_families(
        len(distinct),
        candidate_pairs(images, distinct),
        lambda pairs: measurer.agreement(distinct[pairs]),
        progress,
    )
    joined = altered[np.argsort(np.argsort(first))[family]]
    copies, shared = np.full(len(rows), NO_COPY), np.bincount(joined)[joined] > 1
    copies[shared] = np.unique(joined[shared], return_inverse=True)[1]
    return copies
