"""What several backbones see in the same images, side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from core.features.backbone import Backbone
from core.features.encode import Encoded, encode_images
from core.support.arrays import Floats, Ints
from core.support.progress import Progress

ROWS_PER_READ = 4096


@dataclass(frozen=True)
class ImageFeatures:
    """Indexed by rows like one wide array, though each backbone's stays where it is, perhaps on disk."""

    encoded: dict[Backbone, Encoded]

    @classmethod
    def of(
        cls, paths: Sequence[Path | str], backbones: Sequence[Backbone], cache_dir: Path, progress: Progress
    ) -> Self:
        return cls({backbone: encode_images(paths, backbone, cache_dir, progress) for backbone in backbones})

    def __getitem__(self, rows: Ints) -> np.ndarray:
        return np.hstack([each.features[rows] for each in self.encoded.values()])

    @property
    def first(self) -> Encoded:
        return next(iter(self.encoded.values()))

    @property
    def problems(self) -> np.ndarray:
        by_image = zip(*(each.problems for each in self.encoded.values()), strict=True)
        return np.array([max(problems) for problems in by_image], dtype=object)

    @property
    def parts(self) -> Ints:
        """A number for each column, shared by one backbone's last block, and by its earlier ones."""
        return np.concatenate([2 * at + each.last_block for at, each in enumerate(self.encoded.values())])

    def descriptors(self, rows: Ints) -> Iterator[list[Floats]]:
        """What is in each image, wherever in it, a block of rows at a time: an array for each part.

        The first is of the first backbone's last block.
        """
        for start in range(0, len(rows), ROWS_PER_READ):
            parts = []
            for backbone, each in self.encoded.items():
                features = each.features[rows[start : start + ROWS_PER_READ]].astype(np.float32)
                parts += [
                    _without_layout(features[:, columns], backbone.grid**2)
                    for columns in (each.last_block, ~each.last_block)
                    if columns.any()
                ]
            yield parts


def _without_layout(block: Floats, cells: int) -> Floats:
    """The class token, if the block's width has room for one, beside the mean of the cells."""
    if block.shape[1] % (cells + 1):
        return block.reshape(len(block), cells, -1).mean(1)
    vectors = block.reshape(len(block), cells + 1, -1)
    return np.hstack([vectors[:, 0], vectors[:, 1:].mean(1)])
