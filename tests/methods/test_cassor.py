"""Each vectorised term against the paper's equation, written out with loops."""

import math

import pytest
import torch
from scipy.spatial.distance import jensenshannon
from scipy.stats import norm
from torch.testing import assert_close

from core.methods import cassor

SCALES = pytest.mark.parametrize("n_ranks", [2, 5, 12])


def example(n_ranks, images=30, seed=0):
    random = torch.Generator().manual_seed(seed)
    outputs = torch.randn(images, 2, generator=random, dtype=torch.float64)
    ranks = torch.randint(n_ranks, (images,), generator=random)
    return outputs, cassor.unimodal_probabilities(outputs, n_ranks), ranks


def js(p, q):
    return jensenshannon(p, q) ** 2


def close(actual, expected):
    assert_close(actual, torch.tensor(expected, dtype=actual.dtype), atol=1e-6, rtol=1e-5)


@SCALES
def test_the_head_bins_a_gaussian(n_ranks):
    outputs, probabilities, _ = example(n_ranks)
    for (first, second), actual in zip(outputs.tolist(), probabilities, strict=True):
        gaussian = norm(math.tanh(first), math.log1p(math.exp(second - 1.5)) + 2 / (3 * n_ranks))
        mass = [
            gaussian.cdf(2 * (k + 1) / n_ranks - 1) - gaussian.cdf(2 * k / n_ranks - 1)
            for k in range(n_ranks)
        ]
        close(actual, [part / sum(mass) for part in mass])


def test_extreme_outputs_keep_finite_gradients():
    outputs = torch.tensor([[50.0, -50.0], [-50.0, 50.0], [0.0, -50.0]], requires_grad=True)
    probabilities = cassor.unimodal_probabilities(outputs, 300)
    divergences = cassor.jensen_shannon(probabilities, probabilities.roll(1, 0))
    ranking = cassor.label_ranking_loss(divergences, torch.tensor([0.0, 7.0, 299.0]), 300)
    (ranking + cassor.transport_loss(probabilities, torch.zeros(3)).sum()).backward()
    assert outputs.grad.isfinite().all()


@SCALES
@pytest.mark.parametrize("power", [1, 2])
def test_transport_loss(n_ranks, power):
    _, probabilities, ranks = example(n_ranks)
    images = zip(probabilities.tolist(), ranks.tolist(), strict=True)
    literal = [sum(abs(y - k) ** power * f[k] for k in range(n_ranks)) for f, y in images]
    close(cassor.transport_loss(probabilities, ranks.double(), power), literal)


@SCALES
def test_scores_ratios_and_selection(n_ranks):
    _, probabilities, ranks = example(n_ranks, images=20)
    classes = sorted(set(ranks.tolist()))
    one_hot = torch.eye(n_ranks, dtype=torch.float64)
    s = {(i, j): js(probabilities[ranks == i].mean(0), one_hot[j]) for i in classes for j in classes}
    v = {j: sum(s[i, j] for i in classes) / len(classes) for j in classes}
    mean, span = sum(v.values()) / len(v), max(max(v.values()) - min(v.values()), 0.01)
    r = {j: 0.5 + 0.3 * (v[j] - mean) / span for j in classes}

    present = cassor.class_sizes(ranks, n_ranks) > 0
    divergences = cassor.class_divergences(probabilities, ranks)
    close(divergences[classes][:, classes], [[s[i, j] for j in classes] for i in classes])
    ratios = cassor.selection_ratios(cassor.insufficiency_scores(divergences, present), present, 0.3)
    close(ratios, [r.get(j, 0) for j in range(n_ranks)])

    losses = cassor.transport_loss(probabilities, ranks.double())
    chosen = []
    for j in classes:
        members = sorted((i for i in range(len(ranks)) if ranks[i] == j), key=lambda i: losses[i])
        chosen += members[: math.ceil(r[j] * len(members))]
    assert cassor.select_small_loss(losses, ranks, ratios).nonzero()[:, 0].tolist() == sorted(chosen)


def test_equal_scores_give_every_class_the_same_share():
    close(cassor.selection_ratios(torch.full((4,), 0.3), torch.ones(4, dtype=torch.bool)), [0.5] * 4)


@SCALES
def test_label_ranking_loss(n_ranks):
    _, first, ranks = example(n_ranks, images=8)
    _, second, _ = example(n_ranks, images=8, seed=1)
    pairs = [(abs(int(ranks[i] - ranks[j])), js(first[i], second[j])) for i in range(8) for j in range(8)]
    literal = sum(
        sum(value for d, value in pairs if d == k) / sum(value for d, value in pairs if d >= k)
        for k in range(1, n_ranks)
        if any(d == k for d, _ in pairs)
    )
    divergences, distances = cassor.jensen_shannon(first[:, None], second), (ranks[:, None] - ranks).abs()
    close(cassor.label_ranking_loss(divergences.flatten(), distances.flatten().double(), n_ranks), literal)


def test_leading_dimensions_are_independent_problems():
    parts = [example(6, seed=seed)[1:] for seed in range(3)]

    def select(probabilities, ranks):
        present = cassor.class_sizes(ranks, 6) > 0
        scores = cassor.insufficiency_scores(cassor.class_divergences(probabilities, ranks), present)
        losses = cassor.transport_loss(probabilities, ranks.double())
        return cassor.select_small_loss(losses, ranks, cassor.selection_ratios(scores, present))

    together = select(*map(torch.stack, zip(*parts, strict=True)))
    assert torch.equal(together, torch.stack([select(*part) for part in parts]))
