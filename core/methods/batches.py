"""Pairing and averaging the images of a batch, along `axis`. Earlier axes, such as folds, stay apart."""

import torch
from torch import Tensor


def partners_of(per_image: Tensor, count: int | None, axis: int) -> Tensor:
    """For each image, `count` others of its shuffled batch; all the others if that is None.

    Shapes: (..., images, ...) -> (..., partners, images, ...).

    >>> partners_of(torch.arange(3), None, axis=0)
    tensor([[2, 0, 1],
            [1, 2, 0]])
    """
    others = max(per_image.shape[axis] - 1, 1)
    shifts = range(1, min(count or others, others) + 1)
    return torch.stack([per_image.roll(shift, axis) for shift in shifts], axis)


def weighted_sum(values: Tensor, weights: Tensor, axis: int) -> Tensor:
    """The sum over `axis` and all after it."""
    return (values * weights).flatten(axis).sum(axis)


def weighted_mean(values: Tensor, weights: Tensor, axis: int) -> Tensor:
    """The mean over `axis` and all after it. Weights are 0 or 1.

    >>> weighted_mean(torch.tensor([[2.0, 4.0, 9.0]]), torch.tensor([[1.0, 1.0, 0.0]]), axis=1)
    tensor([3.])
    """
    return weighted_sum(values, weights, axis) / weights.flatten(axis).sum(axis).clamp(min=1)
