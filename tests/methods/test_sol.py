"""Each vectorised term against the paper's equation, written out with loops."""

import math
from itertools import product

import pytest
import torch
from torch.nn.functional import normalize
from torch.testing import assert_close

from core.methods import sol

SCALES = pytest.mark.parametrize(("n_ranks", "sigma", "tau"), [(2, 0.4, 0), (5, 0.7, 0), (13, 1.0, 3)])
MARGIN = 0.25


def example(n_ranks, images=5, seed=0):
    random = torch.Generator().manual_seed(seed)
    embeddings, centroids = (
        normalize(torch.randn(count, 4, generator=random, dtype=torch.float64), dim=1)
        for count in (images, n_ranks)
    )
    ranks = torch.randint(n_ranks, (images,), generator=random).double()
    ranks[:2] = torch.tensor([0, n_ranks - 1])
    return embeddings, centroids, ranks


def noise(rank, sigma, n_ranks):
    """Eq. 2, as {offset: probability}, for the offsets that stay on the scale."""
    weights = {s: math.exp(-(s**2) / (2 * sigma**2)) for s in range(-rank, n_ranks - rank)}
    return {s: weight / sum(weights.values()) for s, weight in weights.items()}


def dissimilarity(h, centroids, rank, sigma):
    """Eq. 3."""
    chances = noise(rank, sigma, len(centroids))
    return sum(p * float((h - centroids[rank + s]).square().sum()) for s, p in chances.items())


def discriminative(h, centroids, rank, sigma, reach):
    """Eq. 8."""
    total = 0
    for t in range(1, reach + 1):
        sides = [side for side in (rank - t, rank + t) if 0 <= side < len(centroids)]
        for side in (sides * 2)[:2]:
            total += dissimilarity(h, centroids, rank, sigma) - dissimilarity(h, centroids, side, sigma)
    return total


def orders(r_x, r_y, sigma, tau, n_ranks):
    """Eq. 12 to 14."""
    chances = [0.0, 0.0, 0.0]
    for (s, p_s), (t, p_t) in product(noise(r_x, sigma, n_ranks).items(), noise(r_y, sigma, n_ranks).items()):
        difference = (r_x + s) - (r_y + t)
        chances[0 if difference < -tau else 2 if difference > tau else 1] += p_s * p_t
    return chances


def order(h_x, h_y, r_x, r_y, centroids, sigma, tau):
    """Eq. 15 to 17."""
    every = range(len(centroids))
    d_x, d_y = ([dissimilarity(h, centroids, r, sigma) for r in every] for h in (h_x, h_y))

    def precedes(d_a, d_b, r_a, r_b):
        return sum(max(d_a[r] - d_b[r] + MARGIN, 0) for r in every if r <= r_a) + sum(
            max(d_b[r] - d_a[r] + MARGIN, 0) for r in every if r >= r_b
        )

    alike = sum(max(abs(d_x[r] - d_y[r]) - MARGIN, 0) for r in every)
    below, equal, above = orders(r_x, r_y, sigma, tau, len(centroids))
    return below * precedes(d_x, d_y, r_x, r_y) + equal * alike + above * precedes(d_y, d_x, r_y, r_x)


def close(actual, expected):
    assert_close(actual, torch.tensor(expected, dtype=actual.dtype), atol=1e-6, rtol=1e-6)


@SCALES
def test_dissimilarity_and_inference(n_ranks, sigma, tau):
    embeddings, centroids, _ = example(n_ranks)
    literal = [[dissimilarity(h, centroids, r, sigma) for r in range(n_ranks)] for h in embeddings]
    actual = sol.stochastic_dissimilarity(embeddings, centroids, sigma)
    close(actual, literal)
    assert sol.estimate_ranks(actual).tolist() == [row.index(min(row)) for row in literal]
    assert_close(sol.fractional_ranks(actual, softness=1e-6), sol.estimate_ranks(actual))


@SCALES
def test_centroids(n_ranks, sigma, tau):
    embeddings, _, ranks = example(n_ranks, images=40)
    actual = sol.rank_centroids(
        embeddings.requires_grad_(), sol.true_rank_probabilities(ranks, sigma, n_ranks)
    )
    assert not actual.requires_grad
    for r in range(n_ranks):
        weights = [noise(int(r_x), sigma, n_ranks)[r - int(r_x)] for r_x in ranks]
        mean = sum(w * h for w, h in zip(weights, embeddings, strict=True)) / sum(weights)
        assert_close(actual[r], mean / mean.norm(), atol=1e-6, rtol=0)


def test_empty_ranks_at_the_ends_take_the_nearest_centroid():
    centroids = sol.rank_centroids(
        torch.eye(2), sol.true_rank_probabilities(torch.tensor([1.0, 4.0]), 0.0, 6)
    )
    assert_close(centroids[[0, 1, 4, 5]], torch.eye(2)[[0, 0, 1, 1]])
    assert_close(centroids[2], normalize(torch.tensor([2.0, 1.0]), dim=0))


@pytest.mark.parametrize(("n_ranks", "reach"), [(2, 1), (5, 1), (5, 2), (13, 3)])
def test_discriminative_loss_with_each_images_own_noise(n_ranks, reach):
    embeddings, centroids, ranks = example(n_ranks)
    sigmas = torch.linspace(0.3, 2, len(ranks), dtype=torch.float64)
    images = zip(embeddings, ranks, sigmas, strict=True)
    literal = [discriminative(h, centroids, int(r), float(sigma), reach) for h, r, sigma in images]
    close(sol.discriminative_loss(embeddings, centroids, ranks, sigmas, reach), literal)


@SCALES
def test_order_loss_and_the_total(n_ranks, sigma, tau):
    embeddings, centroids, ranks = example(n_ranks)
    images = list(zip(embeddings, ranks.long().tolist(), strict=True))
    chances = sol.true_rank_probabilities(ranks, sigma, n_ranks)
    actual = sol.order_probabilities(chances[:, None], chances[None], tau)
    close(actual, [[orders(r_x, r_y, sigma, tau, n_ranks) for _, r_y in images] for _, r_x in images])

    d = sol.stochastic_dissimilarity(embeddings, centroids, sigma)
    pairs = [[order(h_x, h_y, r_x, r_y, centroids, sigma, tau) for h_y, r_y in images] for h_x, r_x in images]
    close(sol.order_loss(d[:, None], d[None], ranks[:, None], ranks[None], actual, MARGIN), pairs)

    between = [loss for x, row in enumerate(pairs) for y, loss in enumerate(row) if x != y]
    singles = [discriminative(h, centroids, r, sigma, 1) for h, r in images]
    total = sum(singles) / len(singles) + sum(between) / len(between)
    close(sol.sol_loss(embeddings, centroids, ranks, sigma, tau, MARGIN), total)
    close(sol.sol_loss(embeddings, centroids, ranks, sigma, tau, MARGIN, summed=True), sum(singles + between))

    # As training calls it: a batch for each fold, one partner each, and the first image passed over.
    stacked, kept = [torch.stack([each, each]) for each in (embeddings, centroids, ranks)], len(images) - 1
    weights = torch.ones_like(stacked[2]).index_fill(1, torch.tensor(0), 0)
    chosen = sum(singles[1:]) / kept + sum(pairs[x][x - 1] for x in range(2, kept + 1)) / (kept - 1)
    close(sol.sol_loss(*stacked, sigma, tau, MARGIN, weights=weights, partners=1), [chosen, chosen])


@pytest.mark.parametrize("seed", range(5))
def test_outliers_and_relabelling(seed):
    ranks, estimates = torch.randint(8, (2, 60), generator=torch.Generator().manual_seed(seed)).double()
    pairs = list(zip(ranks.tolist(), estimates.tolist(), strict=True))
    step = sum(abs(r - e) for r, e in pairs) / (2 * len(pairs))
    literal = [r != e and abs(r - e) >= 0.8 * max(abs(q - f) for q, f in pairs if q == r) for r, e in pairs]
    outliers = sol.detect_outliers(ranks, estimates, 8, beta=0.8)
    assert outliers.tolist() == literal
    refined = [r - math.copysign(step, r - e) * moved for (r, e), moved in zip(pairs, literal, strict=True)]
    close(sol.relabel(ranks, estimates, outliers, 8), refined)


def test_right_and_verified_labels_are_not_outliers():
    ranks, estimates = torch.tensor([0.0, 0.0, 3.0]), torch.tensor([4.0, 1.0, 3.0])
    verified = torch.tensor([True, False, False])
    assert sol.detect_outliers(ranks, estimates, 5, verified=verified).tolist() == [False, True, False]


def test_leading_dimensions_are_independent_problems():
    parts = [example(7, seed=seed) for seed in range(3)]

    def terms(embeddings, centroids, ranks):
        estimates = sol.estimate_ranks(sol.stochastic_dissimilarity(embeddings, centroids, 1.0))
        return (
            sol.rank_centroids(embeddings, sol.true_rank_probabilities(ranks, 0.0, 7)),
            sol.discriminative_loss(embeddings, centroids, ranks, 1.0),
            sol.relabel(ranks, estimates, sol.detect_outliers(ranks, estimates, 7), 7),
        )

    together = terms(*map(torch.stack, zip(*parts, strict=True)))
    for at, part in enumerate(parts):
        assert_close([term[at] for term in together], list(terms(*part)))
