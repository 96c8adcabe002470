"""Whether one picture is another, mirrored, cropped or slightly rotated.

One is laid over the other by the affine map that fits best (Lucas and Kanade's method, coarse to fine).
Faces or X-rays of two people then agree in outline, but only a copy agrees in its fine detail.
"""

from itertools import product

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

SIDE = 96
REGION = 0.7
"""The middle of a picture, which a crop keeps and a rotation's empty corners miss."""
LEVELS = ((12, 6), (24, 5), (48, 3))
"""The side at which the map is fitted, and the number of steps."""
STARTS = ((1.0, 0.0, 0.0), *product((0.83, 1.2), (-0.12, 0.12), (-0.12, 0.12)))
"""The zoom and shift of each first guess, which is also tried mirrored."""
CELLS = 4
LEAST_DETAIL = 0.3
"""In grey levels. A cell with less says nothing."""


def thumbnail_of(image: Image.Image) -> np.ndarray:
    """uint8 (SIDE, SIDE)."""
    return np.asarray(image.convert("L").resize((SIDE, SIDE), Image.Resampling.BICUBIC))


@torch.inference_mode()
def detail_agreement(firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The correlation of fine detail that three quarters of the region reach, once the pair is aligned.

    Shapes: thumbnails (pairs, SIDE, SIDE) -> (pairs,).
    """
    first, second = (torch.from_numpy(each)[:, None].float() for each in (firsts, seconds))
    starts = torch.tensor(
        [[[zoom * mirror, 0, x], [0, zoom, y]] for mirror in (1, -1) for zoom, x, y in STARTS]
    )
    maps = starts.expand(len(first), -1, -1, -1)
    for (side, steps), kept in zip(LEVELS, (3, 1, 1), strict=True):
        maps, fit = _fitted(_outline(first, side), _outline(second, side), maps, steps)
        maps = maps.take_along_dim(fit.topk(kept).indices[..., None, None], 1)
    side = int(SIDE * REGION) // CELLS * CELLS
    same = torch.eye(2, 3).expand_as(maps)
    ours, theirs = (
        functional.pixel_unshuffle(_detail(_sampled(picture, by, side)), side // CELLS).flatten(2)
        for picture, by in ((first, same), (second, maps))
    )
    telling = torch.maximum(ours.std(1), theirs.std(1)) > LEAST_DETAIL
    agreement = functional.cosine_similarity(ours, theirs).masked_fill(~telling, torch.nan)
    return agreement.nanquantile(0.25, dim=1).where(telling.sum(1) >= CELLS, 0).numpy()


def _fitted(first: Tensor, second: Tensor, maps: Tensor, steps: int) -> tuple[Tensor, Tensor]:
    """Better maps from `first` into `second`, (pairs, starts, 2, 3), and the correlation that each gives."""
    side = round(first.shape[-1] * REGION)
    template = _sampled(first, torch.eye(2, 3).expand(len(first), 1, 2, 3), side)
    size = template.flatten(2).std(2)[..., None].clamp(min=1e-3)
    slopes = torch.stack(torch.gradient(template, spacing=2 * REGION / (side - 1), dim=(3, 2)), -1)
    jacobian = (slopes.flatten(1, 3)[..., None] * _points(side)[:, None]).flatten(2) / size
    solver = torch.linalg.solve(jacobian.mT @ jacobian + torch.eye(6), jacobian.mT)
    target = _standardised(template)
    for _ in range(steps):
        change = ((_standardised(_sampled(second, maps, side)) - target) @ solver.mT).clamp(-0.2, 0.2)
        step = torch.eye(3) + functional.pad(change.unflatten(2, (2, 3)), (0, 0, 0, 1))
        maps = maps @ torch.linalg.inv(step)
    return maps, (_standardised(_sampled(second, maps, side)) * target).mean(2)


def _points(side: int) -> Tensor:
    """(side * side, 3): x, y and 1 for each pixel of the region."""
    y, x = torch.meshgrid([torch.linspace(-REGION, REGION, side)] * 2, indexing="ij")
    return torch.stack([x, y, torch.ones_like(x)], -1).flatten(0, 1)


def _sampled(pictures: Tensor, maps: Tensor, side: int) -> Tensor:
    """What each map brings into the region: (pairs, starts, side, side)."""
    values = functional.grid_sample(
        pictures, _points(side) @ maps.mT, padding_mode="border", align_corners=False
    )
    return values[:, 0].unflatten(2, (side, side))


def _standardised(regions: Tensor) -> Tensor:
    return functional.layer_norm(regions.flatten(2), (regions.shape[-1] ** 2,))


def _outline(pictures: Tensor, side: int) -> Tensor:
    return functional.interpolate(pictures, side, mode="bilinear", antialias=True)


def _detail(regions: Tensor) -> Tensor:
    """Without the very finest, which resampling and compression change."""

    def blurred(width: int) -> Tensor:
        return functional.avg_pool2d(regions, width, 1, width // 2, count_include_pad=False)

    return blurred(3) - blurred(5)
