"""Stochastic order learning (SOL): an embedding sorted by rank, learned from noisy labels.

Ranks count from 0 and may be fractional. `...` in a shape is any leading dimensions, such as one per fold.
Nothing here reads a value back from the device, so every function can run inside a CUDA graph.
"""

import torch
from torch import Tensor

from core.methods.batches import partners_of, weighted_mean, weighted_sum

NEGLIGIBLE = 1e-9
"""Smaller probabilities become zero, because denormal floats slow a CPU's matrix products many times over."""


def true_rank_probabilities(ranks: Tensor, sigma: Tensor | float, n_ranks: int) -> Tensor:
    """Each image's distribution over true ranks: a discrete Gaussian cut off at the scale's ends (eq. 1, 2).

    A `sigma` of 0, as for a verified label, puts everything on the nearest rank.

    Shapes: ranks (...), sigma (...) or a number -> (..., n_ranks).

    >>> true_rank_probabilities(torch.tensor([1.0, 1.0]), torch.tensor([1.0, 0.0]), 3).round(decimals=2)
    tensor([[0.2700, 0.4500, 0.2700],
            [0.0000, 1.0000, 0.0000]])
    """
    width = (torch.zeros_like(ranks) + sigma).clamp(min=1e-3)[..., None]
    offsets = (torch.arange(n_ranks, device=ranks.device) - ranks[..., None]).square() / (-2 * width.square())
    weights = (offsets - offsets.amax(-1, keepdim=True)).clamp(min=-30).exp()
    weights = torch.threshold(weights, NEGLIGIBLE, 0.0)
    return weights / weights.sum(-1, keepdim=True)


def rank_centroids(embeddings: Tensor, probabilities: Tensor) -> Tensor:
    """Each rank's mean embedding, weighted by the chance that an image truly has that rank (eq. 5).

    Centroids have unit length and take no gradient. An empty rank is interpolated between its neighbours.

    Shapes: embeddings (..., images, dim), probabilities (..., images, ranks) -> (..., ranks, dim).

    >>> rank_centroids(torch.eye(2), true_rank_probabilities(torch.tensor([0.0, 2.0]), 0.0, 3))
    tensor([[1.0000, 0.0000],
            [0.7071, 0.7071],
            [0.0000, 1.0000]])
    """
    mass = probabilities.sum(-2)
    means = probabilities.mT @ embeddings.detach() / mass.clamp(min=NEGLIGIBLE)[..., None]
    n_ranks = mass.shape[-1]
    rank = torch.arange(n_ranks, device=mass.device)
    filled = mass > 1e-3
    below = torch.where(filled, rank, -1).cummax(-1).values
    above = torch.where(filled, rank, n_ranks).flip(-1).cummin(-1).values.flip(-1)
    below, above = torch.where(below < 0, above, below), torch.where(above == n_ranks, below, above)
    share = ((rank - below) / (above - below).clamp(min=1)).to(means.dtype)
    low, high = (means.take_along_dim(end.clamp(0, n_ranks - 1)[..., None], -2) for end in (below, above))
    return torch.nn.functional.normalize(low + share[..., None] * (high - low), dim=-1)


def squared_distances(embeddings: Tensor, centroids: Tensor) -> Tensor:
    """d²(h, μ) from every embedding to every centroid. Both have unit length, so it is one matrix product.

    Shapes: embeddings (..., images, dim), centroids (..., ranks, dim) -> (..., images, ranks).

    >>> squared_distances(torch.tensor([[1.0, 0.0]]), torch.eye(2))
    tensor([[0., 2.]])
    """
    return 2 - embeddings @ (2 * centroids).mT


def stochastic_dissimilarity(embeddings: Tensor, centroids: Tensor, sigma: float) -> Tensor:
    """D(x, r): the squared distance to the centroids around each rank, weighted by the noise (eq. 3).

    Shapes: embeddings (..., images, dim), centroids (..., ranks, dim) -> (..., images, ranks).

    >>> stochastic_dissimilarity(torch.tensor([[1.0, 0.0]]), torch.eye(2), sigma=1.0)
    tensor([[0.7551, 1.2449]])
    """
    n_ranks = centroids.shape[-2]
    every_rank = torch.arange(n_ranks, device=centroids.device, dtype=centroids.dtype)
    return squared_distances(embeddings, true_rank_probabilities(every_rank, sigma, n_ranks) @ centroids)


def attraction_weights(ranks: Tensor, sigma: Tensor | float, n_ranks: int, reach: int = 1) -> Tensor:
    """α: positive for the centroids that attract an image, negative for those that repel it (eq. 9, 10).

    `reach` is the paper's T. Where the scale ends on one side, the neighbour on the other counts twice.

    Shapes: ranks (...), sigma (...) or a number -> (..., n_ranks).

    >>> attraction_weights(torch.tensor([2.0, 0.0]), 0.0, 5)
    tensor([[ 0., -1.,  2., -1.,  0.],
            [ 2., -2.,  0.,  0.,  0.]])
    """
    weights = 2 * reach * true_rank_probabilities(ranks, sigma, n_ranks)
    for step in (*range(-reach, 0), *range(1, reach + 1)):
        on_scale = (ranks + step >= 0) & (ranks + step <= n_ranks - 1)
        neighbour = torch.where(on_scale, ranks + step, ranks - step).clamp(0, n_ranks - 1)
        weights = weights - true_rank_probabilities(neighbour, sigma, n_ranks)
    return weights


def discriminative_loss(
    embeddings: Tensor, centroids: Tensor, ranks: Tensor, sigma: Tensor | float, reach: int = 1
) -> Tensor:
    """Pull each image toward the centroids near its label, and away from the next ones out (eq. 8).

    Shapes: embeddings (..., images, dim), centroids (..., ranks, dim), ranks (..., images) -> (..., images).

    >>> discriminative_loss(torch.eye(2), torch.eye(2), torch.tensor([0.0, 0.0]), sigma=0.0)
    tensor([-4.,  4.])
    """
    weights = attraction_weights(ranks, sigma, centroids.shape[-2], reach)
    # An image's weights sum to zero, so the constant in d² = 2 - 2 h·μ drops out.
    return -2 * (embeddings * (weights @ centroids)).sum(-1)


def order_probabilities(x: Tensor, y: Tensor, tau: float) -> Tensor:
    """The chances that x ranks below y, within `tau` of it, and above it (eq. 11 to 14).

    `x` and `y` come from `true_rank_probabilities` and broadcast: `x[:, None]`, `x[None]` gives all pairs.

    Shapes: x (..., ranks), y (..., ranks) -> (..., 3).

    >>> order_probabilities(torch.tensor([0.5, 0.5, 0.0]), torch.tensor([0.0, 0.0, 1.0]), tau=1)
    tensor([0.5000, 0.5000, 0.0000])
    """
    rank = torch.arange(x.shape[-1], device=x.device)
    is_below = (rank[:, None] - rank < -tau).to(x.dtype)
    below, above = ((x @ is_below) * y).sum(-1), ((x @ is_below.T) * y).sum(-1)
    return torch.stack([below, (1 - below - above).clamp(min=0), above], -1)


def order_loss(
    x: Tensor, y: Tensor, x_ranks: Tensor, y_ranks: Tensor, orders: Tensor, margin: float = 0.25
) -> Tensor:
    """The margin losses of a pair's three possible orders, weighted by their chances (eq. 15 to 17).

    `x` and `y` are stochastic dissimilarities, `orders` is from `order_probabilities`; all broadcast.

    Shapes: x, y (..., ranks), x_ranks, y_ranks (...), orders (..., 3) -> (...).

    >>> low, high, surely_below = torch.tensor([0.0, 2.0]), torch.tensor([2.0, 0.0]), torch.eye(3)[0]
    >>> order_loss(low, high, torch.tensor(0.0), torch.tensor(1.0), surely_below)
    tensor(0.)
    >>> order_loss(high, low, torch.tensor(0.0), torch.tensor(1.0), surely_below)
    tensor(4.5000)
    """
    rank = torch.arange(x.shape[-1], device=x.device)
    x_rank, y_rank = x_ranks.round()[..., None], y_ranks.round()[..., None]
    below, alike, above = orders[..., None].unbind(-2)
    x_should_be_nearer = below * (rank <= x_rank) + above * (rank >= x_rank)
    y_should_be_nearer = below * (rank >= y_rank) + above * (rank <= y_rank)
    gap = x - y
    return (
        x_should_be_nearer * (margin + gap).relu()
        + y_should_be_nearer * (margin - gap).relu()
        + alike * (gap.abs() - margin).relu()
    ).sum(-1)


def sol_loss(
    embeddings: Tensor,
    centroids: Tensor,
    ranks: Tensor,
    sigma: float = 1.0,
    tau: float = 3.0,
    margin: float = 0.25,
    *,
    label_sigma: Tensor | None = None,
    weights: Tensor | None = None,
    partners: int | None = None,
    reach: int = 1,
    discriminative: bool = True,
    order: bool = True,
    summed: bool = False,
) -> Tensor:
    """The whole loss of one batch, averaged over its images and over its pairs (eq. 7).

    The defaults are the paper's and suit about 60 ranks; `noise_width` and `order_threshold` fit any scale.
    `label_sigma` is each label's own noise, `weights` are 0 for images to pass over, and `partners` pairs
    each image with that many others in place of all. `discriminative` and `order` switch a term off.
    `summed` adds up in place of averaging, as the paper writes it, so the pairs outweigh the images.

    Shapes: embeddings (..., images, dim) of unit length, centroids (..., ranks, dim), and ranks,
    label_sigma and weights (..., images) -> (...).

    >>> sol_loss(torch.eye(2), torch.eye(2), torch.tensor([0.0, 1.0]), sigma=0.0, tau=0)
    tensor(-4.)
    """
    noise = sigma if label_sigma is None else label_sigma
    weights = torch.ones_like(ranks) if weights is None else weights
    total, axis = embeddings.new_zeros(ranks.shape[:-1]), ranks.ndim - 1
    reduced = weighted_sum if summed else weighted_mean
    if discriminative:
        losses = discriminative_loss(embeddings, centroids, ranks, noise, reach)
        total = total + reduced(losses, weights, axis)
    if order:
        chances = true_rank_probabilities(ranks, noise, centroids.shape[-2])
        dissimilarity = stochastic_dissimilarity(embeddings, centroids, sigma)
        x_chances, x, x_ranks, x_weights = (
            each.unsqueeze(axis) for each in (chances, dissimilarity, ranks, weights)
        )
        y_chances, y, y_ranks, y_weights = (
            partners_of(each, partners, axis) for each in (chances, dissimilarity, ranks, weights)
        )
        losses = order_loss(x, y, x_ranks, y_ranks, order_probabilities(x_chances, y_chances, tau), margin)
        total = total + reduced(losses, x_weights * y_weights, axis)
    return total


def noise_width(n_ranks: int) -> float:
    """σ for a scale of any length: the paper's 1 at 60 ranks, and never too narrow to reach a neighbour.

    >>> noise_width(5), noise_width(60), noise_width(120)
    (0.4, 1.0, 2.0)
    """
    return max(0.4, n_ranks / 60)


def order_threshold(n_ranks: int) -> int:
    """τ for a scale of any length: the paper's 3 at 60 ranks, and 0 where every grade is distinct.

    >>> order_threshold(5), order_threshold(60), order_threshold(101)
    (0, 3, 5)
    """
    return n_ranks // 20


def estimate_ranks(dissimilarity: Tensor) -> Tensor:
    """The least dissimilar rank (eq. 18).

    Shapes: dissimilarity (..., ranks) -> (...).

    >>> estimate_ranks(torch.tensor([0.9, 0.1, 0.5]))
    tensor(1.)
    """
    return dissimilarity.argmin(-1).to(dissimilarity.dtype)


def fractional_ranks(dissimilarity: Tensor, softness: float = 0.05) -> Tensor:
    """Eq. 18 with a soft minimum, which can tell a sure grade 2 from one halfway to grade 3.

    `softness` is a share of each image's range of dissimilarities.

    Shapes: dissimilarity (..., ranks) -> (...).

    >>> fractional_ranks(torch.tensor([2.0, 0.1, 0.1, 2.0]))
    tensor(1.5000)
    """
    least, most = dissimilarity.aminmax(dim=-1, keepdim=True)
    weights = ((least - dissimilarity) / (softness * (most - least)).clamp(min=NEGLIGIBLE)).softmax(-1)
    return weights @ torch.arange(weights.shape[-1], device=weights.device, dtype=weights.dtype)


def detect_outliers(
    ranks: Tensor, estimates: Tensor, n_ranks: int, beta: float = 0.9, verified: Tensor | None = None
) -> Tensor:
    """The images whose residual is above zero and at least `beta` of the largest in their rank (eq. 19).

    A verified label is never an outlier, and its residual does not raise the bar for the others.

    Shapes: ranks, estimates, verified (..., images) -> (..., images) bool.

    >>> detect_outliers(torch.tensor([0.0, 0.0, 0.0, 4.0]), torch.tensor([0.0, 1.0, 3.0, 4.0]), 5)
    tensor([False, False,  True, False])
    """
    residuals = (ranks - estimates).abs()
    if verified is not None:
        residuals = residuals * ~verified
    rank = ranks.round().long()
    largest = residuals.new_zeros(*ranks.shape[:-1], n_ranks).scatter_reduce(-1, rank, residuals, "amax")
    return (residuals > 0) & (residuals >= beta * largest.gather(-1, rank))


def relabel(ranks: Tensor, estimates: Tensor, outliers: Tensor, n_ranks: int) -> Tensor:
    """Move each outlier toward its estimate by half the mean residual of all images (eq. 20, 21).

    Shapes: ranks, estimates, outliers (..., images) -> (..., images).

    >>> relabel(torch.tensor([0.0, 4.0]), torch.tensor([4.0, 4.0]), torch.tensor([True, False]), 5)
    tensor([1., 4.])
    """
    residuals = ranks - estimates
    errors = residuals.sign() * residuals.abs().mean(-1, keepdim=True) / 2
    return (ranks - errors * outliers).clamp(0, n_ranks - 1)
