"""The papers' algorithms and the baselines, each as a loop that yields after every epoch.

A method sees the training images and their labels, and nothing else.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.reproduce.data import Experiment, Protocol
from benchmarks.reproduce.network import Network, descend
from core.methods import cassor, sol

SIGMA, TAU, MARGIN, OUTLIER_BETA = 1.0, 3.0, 0.25, 0.85
"""SOL's settings for apparent age (its table 10)."""
SHARE, CLASS_STRENGTH, RANKING_WEIGHT, WARM_UP = 0.5, 0.2, 0.03, 0.2
"""CASSOR gives only the first. The warm-up is the part of the epochs that trains on every label."""


@dataclass(frozen=True)
class Task:
    backbone: nn.Module
    pixels: Tensor
    ranks: Tensor
    n_ranks: int
    protocol: Protocol
    seed: int

    def network(self, which: int = 0) -> Network:
        """Network 0 is the same for every method. Network 1 has its own last layer and batches."""
        return Network(self.backbone, self.pixels, self.protocol, 2 * self.seed + which)


class Epoch(NamedTuple):
    predict: Callable[[Tensor], Tensor]
    """From images to whole ranks. It holds until the next epoch starts."""
    labels: Tensor
    """The training labels as the method now has them."""
    selected: Tensor | None = None
    """(networks, images): which labels each network took for clean in this epoch."""


def regression(task: Task) -> Iterator[Epoch]:
    network, middle = task.network(), (task.n_ranks - 1) / 2

    def predict(pixels: Tensor) -> Tensor:
        return ((network.outputs(pixels)[:, 0].clamp(-1, 1) + 1) * middle).round()

    for epoch in range(task.protocol.epochs):
        for rows, outputs in network.epoch(epoch):
            descend(functional.mse_loss(outputs[:, 0], task.ranks[rows] / middle - 1), network)
        yield Epoch(predict, task.ranks)


def cross_entropy(task: Task) -> Iterator[Epoch]:
    network = task.network()

    def predict(pixels: Tensor) -> Tensor:
        return network.outputs(pixels)[:, : task.n_ranks].argmax(-1).float()

    for epoch in range(task.protocol.epochs):
        for rows, outputs in network.epoch(epoch):
            descend(functional.cross_entropy(outputs[:, : task.n_ranks], task.ranks[rows].long()), network)
        yield Epoch(predict, task.ranks)


def stochastic_order_learning(
    task: Task, discriminative: bool = True, order: bool = True, refine: bool = True
) -> Iterator[Epoch]:
    """SOL's algorithm 1."""
    network, ranks = task.network(), task.ranks
    eq_7 = partial(sol.sol_loss, discriminative=discriminative, order=order, summed=True)

    def embed(pixels: Tensor) -> Tensor:
        return functional.normalize(network.outputs(pixels))

    def centroids_of(embeddings: Tensor) -> Tensor:
        return sol.rank_centroids(embeddings, sol.true_rank_probabilities(ranks, SIGMA, task.n_ranks))

    def nearest(embeddings: Tensor) -> Tensor:
        return sol.estimate_ranks(sol.stochastic_dissimilarity(embeddings, centroids, SIGMA))

    centroids = centroids_of(embed(task.pixels))
    for epoch in range(task.protocol.epochs):
        for rows, outputs in network.epoch(epoch):
            descend(eq_7(functional.normalize(outputs), centroids, ranks[rows], SIGMA, TAU, MARGIN), network)
        embeddings = embed(task.pixels)
        centroids = centroids_of(embeddings)
        if refine:
            estimates = nearest(embeddings)
            outliers = sol.detect_outliers(ranks, estimates, task.n_ranks, OUTLIER_BETA)
            ranks = sol.relabel(ranks, estimates, outliers, task.n_ranks)
        yield Epoch(lambda pixels: nearest(embed(pixels)), ranks)


def sample_selection(
    task: Task, select: Literal["all", "overall", "by class"], dual: bool = False, ranking: bool = False
) -> Iterator[Epoch]:
    """CASSOR's section 2. Each of two networks trains on what the other selects, as in co-teaching.

    The first one alone predicts, so that two networks don't gain merely by being an ensemble.
    """
    networks = [task.network(which) for which in range(1 + dual)]
    head = partial(cassor.unimodal_probabilities, n_ranks=task.n_ranks)

    def predict(pixels: Tensor) -> Tensor:
        return head(networks[0].outputs(pixels)).argmax(-1).float()

    def likely_clean(network: Network) -> Tensor:
        probabilities, classes = head(network.outputs(task.pixels)), task.ranks.long()
        losses = cassor.transport_loss(probabilities, task.ranks)
        if select == "overall":
            return cassor.select_small_loss(losses, torch.zeros_like(classes), torch.tensor([SHARE]))
        present = cassor.class_sizes(classes, task.n_ranks) > 0
        scores = cassor.insufficiency_scores(cassor.class_divergences(probabilities, classes), present)
        ratios = cassor.selection_ratios(scores, present, CLASS_STRENGTH, SHARE)
        return cassor.select_small_loss(losses, classes, ratios)

    selected = torch.ones(len(networks), len(task.ranks), dtype=torch.bool)
    for epoch in range(task.protocol.epochs):
        if select != "all" and epoch >= round(WARM_UP * task.protocol.epochs):
            selected = torch.stack([likely_clean(network) for network in networks])
        steps = max(1, round(int(selected.sum(1).min()) / task.protocol.batch_size))
        passes = [
            each.epoch(epoch, kept, steps) for each, kept in zip(networks, selected.flip(0), strict=True)
        ]
        for batches in zip(*passes, strict=True):
            views = [(head(outputs), task.ranks[rows]) for rows, outputs in batches]
            loss = torch.stack([cassor.transport_loss(*view).mean() for view in views]).sum()
            if ranking:
                (first, first_ranks), (second, second_ranks) = views
                divergences = cassor.jensen_shannon(first[:, None], second).flatten()
                distances = (first_ranks[:, None] - second_ranks).abs().flatten()
                loss = loss + RANKING_WEIGHT * cassor.label_ranking_loss(divergences, distances, task.n_ranks)
            descend(loss, *networks)
        yield Epoch(predict, task.ranks, selected)


CONTROL = "On true labels"
"""A plain method that is given the undamaged training labels, to show what the noise costs."""

METHODS: dict[Experiment, dict[str, Callable[[Task], Iterator[Epoch]]]] = {
    "gaussian": {
        "Regression": regression,
        "Cross-entropy": cross_entropy,
        "SOL I": partial(stochastic_order_learning, order=False, refine=False),
        "SOL II": partial(stochastic_order_learning, discriminative=False, refine=False),
        "SOL III": partial(stochastic_order_learning, refine=False),
        "SOL": stochastic_order_learning,
        CONTROL: regression,
    },
    "flips": {
        "Regression": regression,
        "Cross-entropy": cross_entropy,
        "UNIORD": partial(sample_selection, select="all"),
        "CASSOR A": partial(sample_selection, select="overall"),
        "CASSOR B": partial(sample_selection, select="by class"),
        "CASSOR C": partial(sample_selection, select="by class", dual=True),
        "CASSOR": partial(sample_selection, select="by class", dual=True, ranking=True),
        CONTROL: partial(sample_selection, select="all"),
    },
}
