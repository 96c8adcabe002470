"""Class-aware sample selection for ordinal regression (CASSOR): train on each class's likeliest labels.

Ranks count from 0 and may be fractional. `...` in a shape is any leading dimensions, such as one per fold.
Nothing here reads a value back from the device, so every function can run inside a CUDA graph.
"""

import math

import torch
from torch import Tensor

FLOOR = 1e-9
"""Added to probabilities, so that logarithms, ratios and their gradients stay finite."""


def unimodal_probabilities(outputs: Tensor, n_ranks: int) -> Tensor:
    """The unimodal head: a Gaussian's mass in equal bins of [-1, 1], renormalised (section 2.1).

    A network's two outputs give the mean (through tanh) and the spread. The transport loss always gains from
    a smaller spread, so the spread stays above a third of a bin; below that the mean would get no gradient.

    Shapes: outputs (..., 2) -> (..., n_ranks).

    >>> unimodal_probabilities(torch.tensor([0.0, 0.0]), 3).round(decimals=2)
    tensor([0.2100, 0.5800, 0.2100])
    """
    mean = outputs[..., :1].tanh()
    spread = torch.nn.functional.softplus(outputs[..., 1:2] - 1.5) + 2 / (3 * n_ranks)
    edges = torch.linspace(-1, 1, n_ranks + 1, device=outputs.device, dtype=outputs.dtype)
    standardised = ((edges - mean) * (math.sqrt(0.5) / spread)).clamp(-5, 5)
    mass = standardised.erf().diff(dim=-1).relu() + FLOOR
    return mass / mass.sum(-1, keepdim=True)


def transport_loss(probabilities: Tensor, ranks: Tensor, power: float = 1.0) -> Tensor:
    """The cost of moving all predicted mass to the label, with distance |y - k| to the `power` m (eq. 1).

    Shapes: probabilities (..., ranks), ranks (...) -> (...).

    >>> transport_loss(torch.tensor([0.5, 0.25, 0.25]), torch.tensor(0.0))
    tensor(0.7500)
    """
    distances = (torch.arange(probabilities.shape[-1], device=ranks.device) - ranks[..., None]).abs()
    return (probabilities * distances**power).sum(-1)


def jensen_shannon(p: Tensor, q: Tensor) -> Tensor:
    """The Jensen-Shannon divergence in nats, from 0 to ln 2. `p` and `q` broadcast.

    Shapes: p, q (..., ranks) -> (...).

    >>> jensen_shannon(torch.tensor([1.0, 0.0]), torch.tensor([0.0, 1.0]))
    tensor(0.6931)
    """

    def entropy(distribution: Tensor) -> Tensor:
        return -(distribution * (distribution + FLOOR).log()).sum(-1)

    return (entropy((p + q) / 2) - (entropy(p) + entropy(q)) / 2).clamp(min=0)


def rank_bands(n_ranks: int, n_bands: int) -> Tensor:
    """The band of neighbouring ranks that each rank is in; on a long scale, bands serve as the classes.

    Shapes: -> (n_ranks,) long.

    >>> rank_bands(7, 3), rank_bands(3, 10)
    (tensor([0, 0, 0, 1, 1, 2, 2]), tensor([0, 1, 2]))
    """
    return torch.arange(n_ranks) * min(n_bands, n_ranks) // n_ranks


def class_sizes(classes: Tensor, n_classes: int) -> Tensor:
    """How many images each class has.

    Shapes: classes (..., images) long -> (..., n_classes) long.

    >>> class_sizes(torch.tensor([0, 2, 2]), 3)
    tensor([1, 0, 2])
    """
    empty = classes.new_zeros(*classes.shape[:-1], n_classes)
    return empty.scatter_add(-1, classes, torch.ones_like(classes))


def class_divergences(probabilities: Tensor, classes: Tensor) -> Tensor:
    """S: the divergence between class i's mean prediction and certainty of class j (eq. 2).

    Shapes: probabilities (..., images, classes), classes (..., images) long -> (..., classes, classes).

    >>> class_divergences(torch.eye(2), torch.tensor([0, 1]))
    tensor([[0.0000, 0.6931],
            [0.6931, 0.0000]])
    """
    certain = torch.eye(probabilities.shape[-1], device=classes.device, dtype=probabilities.dtype)
    members = certain[classes].mT
    means = members @ probabilities / members.sum(-1, keepdim=True).clamp(min=1)
    return jensen_shannon(means[..., None, :], certain)


def insufficiency_scores(divergences: Tensor, present: Tensor) -> Tensor:
    """v: the mean of each column of S, over the classes that have images (section 2.3).

    It is high for a class that receives little predicted mass. How badly a class's own images are predicted
    is S's diagonal, which can be passed to `selection_ratios` instead.

    Shapes: divergences (..., classes, classes), present (..., classes) bool -> (..., classes).

    >>> insufficiency_scores(torch.tensor([[0.1, 0.6], [0.3, 0.4]]), torch.tensor([True, True]))
    tensor([0.2000, 0.5000])
    """
    return (divergences * present[..., None]).sum(-2) / present.sum(-1, keepdim=True)


def selection_ratios(scores: Tensor, present: Tensor, strength: float = 0.2, share: float = 0.5) -> Tensor:
    """The part of each class to train on: `share` + λ times its normalised score (section 2.3).

    `strength` is λ. The range of the scores has a floor, so equal scores give `share` and not 0/0.
    The ratios average `share` whatever the noise: they are not noise rates. An empty class gets 0.

    Shapes: scores (..., classes), present (..., classes) bool -> (..., classes).

    >>> selection_ratios(torch.tensor([0.2, 0.4, 0.9]), torch.tensor([True, True, False]))
    tensor([0.4000, 0.6000, 0.0000])
    """
    mean = (scores * present).sum(-1, keepdim=True) / present.sum(-1, keepdim=True)
    lowest, highest = torch.where(present, scores, mean).aminmax(dim=-1, keepdim=True)
    normalised = (scores - mean) / (highest - lowest).clamp(min=0.01)
    return (share + strength * normalised).clamp(0.05, 1) * present


def select_small_loss(losses: Tensor, classes: Tensor, ratios: Tensor) -> Tensor:
    """In each class, the images with the smallest losses: its ratio of them, rounded up (section 2.3).

    With every image in class 0 this is the usual single threshold.

    Shapes: losses, classes (..., images), ratios (..., classes) -> (..., images) bool.

    >>> losses, classes = torch.tensor([0.1, 0.2, 9.0, 5.0]), torch.tensor([0, 0, 1, 1])
    >>> select_small_loss(losses, classes, torch.tensor([0.5, 0.5]))
    tensor([ True, False, False,  True])
    """
    by_loss = losses.argsort(dim=-1, stable=True)
    sorted_classes, by_class = classes.gather(-1, by_loss).sort(dim=-1, stable=True)
    sizes = class_sizes(classes, ratios.shape[-1])
    ends = sizes.cumsum(-1) - sizes + (ratios * sizes - 1e-4).ceil().long()
    kept = torch.arange(losses.shape[-1], device=losses.device) < ends.gather(-1, sorted_classes)
    return torch.empty_like(kept).scatter(-1, by_loss.gather(-1, by_class), kept)


def label_ranking_loss(divergences: Tensor, distances: Tensor, n_ranks: int) -> Tensor:
    """Ask the two networks to tell a pair further apart the further apart its labels are (eq. 4).

    `divergences` are `jensen_shannon(first network on i, second network on j)`, and `distances` are the
    pairs' plain rank distances. A distance that no pair has adds nothing; two ranks give no gradient.

    Shapes: divergences, distances (..., pairs) -> (...).

    >>> label_ranking_loss(torch.tensor([0.1, 0.3]), torch.tensor([1.0, 2.0]), 3)
    tensor(1.2500)
    """
    empty = divergences.new_zeros(*divergences.shape[:-1], n_ranks)
    at = empty.scatter_add(-1, distances.round().long(), divergences)[..., 1:]
    at_least = at.flip(-1).cumsum(-1).flip(-1)
    return (at / at_least.clamp(min=1e-6)).sum(-1)
