"""The features of a round's rows, from the images or from the user's own embeddings."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from core.dataset.images.copies import find_copies
from core.dataset.images.embeddings import vector_problems
from core.evidence.result import RoundInput
from core.features.encode import encode_images
from core.support.arrays import Bools, Ints
from core.support.progress import Progress


@dataclass(frozen=True)
class RowFeatures:
    """What was seen of the rows that have a label. The other arrays have one entry for each of `rows`."""

    rows: Ints
    features: np.ndarray
    feature_rows: Ints
    last_block: Bools
    """Per column of `features`."""
    copies: Ints
    digests: np.ndarray
    problems: np.ndarray

    def contents(self, which: Ints) -> Iterable[bytes]:
        """Bytes that stand for each image wherever it is in the file."""
        if (self.digests[which] != b"").all():
            return self.digests[which].tolist()
        features = np.asarray(self.features)
        return (features[row].tobytes() for row in self.feature_rows[which])


def row_features(inputs: RoundInput, progress: Progress) -> RowFeatures:
    rows = np.flatnonzero(np.isfinite(inputs.values))
    if inputs.vectors is not None:
        at = rows if inputs.vector_rows is None else inputs.vector_rows[rows]
        progress("Looking for copies", 0, 1)
        problems = np.array(vector_problems(inputs.vectors), dtype=object)[at]
        copies = find_copies(inputs.vectors)[at]
        return RowFeatures(
            rows,
            inputs.vectors,
            at,
            np.ones(inputs.vectors.shape[1], bool),
            copies,
            np.zeros(len(rows), "S1"),
            problems,
        )
    assert inputs.paths is not None
    backbone = inputs.settings.frozen_backbone()
    encoded = encode_images(inputs.paths[rows].tolist(), backbone, inputs.folder / "cache", progress)
    progress("Looking for copies", 0, 1)
    return RowFeatures(
        rows,
        encoded.features,
        np.arange(len(rows)),
        encoded.last_block,
        find_copies(encoded.fingerprints),
        np.array(encoded.digests, dtype="S"),
        np.array(encoded.problems, dtype=object),
    )
