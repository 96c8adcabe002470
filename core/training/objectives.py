"""What each method does in a step and between epochs. The loop in `loop.py` runs any of them.

Network outputs have the shape (folds, networks, images, width). Nothing is ever summed across folds but the
final loss, so a fold's model cannot learn from the labels that it is going to judge.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from core.methods import cassor, sol
from core.methods.batches import partners_of, weighted_mean
from core.training.settings import TrainSettings


class Batch(NamedTuple):
    """The labels of some images, each field of shape (folds, images)."""

    ranks: Tensor
    """As given, or as verified."""
    refined: Tensor
    """After SOL's relabelling so far."""
    sigma: Tensor
    verified: Tensor
    selected: Tensor
    """(folds, networks, images): 1 where a network trains on the image."""


class Objective(nn.Module):
    """Least-squares regression on every label: the plain model, and the base of every other method."""

    networks = 1
    centroids: Tensor
    bands: Tensor

    def __init__(self, settings: TrainSettings, n_folds: int, n_ranks: int) -> None:
        super().__init__()
        self.settings, self.n_ranks, self.width = settings, n_ranks, settings.embedding_size
        self.sigma = sol.noise_width(n_ranks) if settings.sol.sigma is None else settings.sol.sigma
        self.n_bands = min(settings.cassor.bands, n_ranks)
        self.register_buffer("centroids", torch.zeros(n_folds, n_ranks, settings.embedding_size))
        self.register_buffer("bands", cassor.rank_bands(n_ranks, self.n_bands), persistent=False)

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        """One number per fold."""
        return (outputs[:, 0, :, 0] - (2 * batch.ranks / (self.n_ranks - 1) - 1)).square().mean(-1)

    def survey(self, outputs: Tensor, batch: Batch, warmed_up: bool) -> Batch:
        """Look at all of the coming epoch's images, and say which to train on, with which labels."""
        self.place_centroids(outputs, batch)
        return batch

    def place_centroids(self, outputs: Tensor, batch: Batch) -> None:
        chances = sol.true_rank_probabilities(batch.refined, batch.sigma, self.n_ranks)
        self.centroids.copy_(
            sol.rank_centroids(self.embed(outputs), chances * batch.selected[:, -1, :, None])
        )

    def estimate(self, outputs: Tensor) -> dict[str, Tensor]:
        """The fields of `Estimates` that this method has, each of shape (folds, images)."""
        return {"predicted": (outputs[:, 0, :, 0].clamp(-1, 1) + 1) / 2 * (self.n_ranks - 1)}

    def embed(self, outputs: Tensor) -> Tensor:
        """Without SOL there is no learned embedding: images lie along an arc, by their predicted rank."""
        angle = self.estimate(outputs)["predicted"][..., None] * math.pi / (self.n_ranks - 1)
        looks = 0.2 * normalize(outputs[:, 0, :, 2 : self.settings.embedding_size], dim=-1)
        return normalize(torch.cat([angle.cos(), angle.sin(), looks], -1), dim=-1)

    def partners(self, per_image: Tensor) -> Tensor:
        """(folds, images, ...) -> (folds, partners, images, ...). Shifts of a shuffled batch."""
        return partners_of(per_image, self.settings.partners, axis=1)


class Sol(Objective):
    """SOL's Algorithm 1, on the last network."""

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        options = self.settings.sol
        total = sol.sol_loss(
            self.embed(outputs),
            self.centroids,
            batch.refined,
            self.sigma,
            sol.order_threshold(self.n_ranks) if options.tau is None else options.tau,
            options.margin,
            label_sigma=batch.sigma,
            weights=batch.selected[:, -1],
            partners=self.settings.partners,
            reach=options.reach,
            discriminative=options.discriminative,
            order=options.order,
            summed=self.settings.as_published,
        )
        # In quarters of the scale, like CASSOR's, so that a shared backbone feels both alike.
        return total if self.settings.as_published else total / (self.n_ranks / 4)

    def survey(self, outputs: Tensor, batch: Batch, warmed_up: bool) -> Batch:
        self.place_centroids(outputs, batch)
        if not (warmed_up and self.settings.sol.refine):
            return batch
        estimates = sol.estimate_ranks(self.dissimilarity(outputs))
        beta = self.settings.sol.outlier_beta
        outliers = sol.detect_outliers(batch.refined, estimates, self.n_ranks, beta, batch.verified)
        return batch._replace(refined=sol.relabel(batch.refined, estimates, outliers, self.n_ranks))

    def estimate(self, outputs: Tensor) -> dict[str, Tensor]:
        dissimilarity = self.dissimilarity(outputs)
        nearest, ranks = sol.estimate_ranks(dissimilarity), sol.fractional_ranks(dissimilarity)
        return {
            "predicted": nearest if self.settings.as_published else ranks,
            "sol_rank": ranks,
            "sol_nearest": nearest,
            "sol_lean": dissimilarity @ torch.linspace(1, -1, self.n_ranks, device=outputs.device),
        }

    def embed(self, outputs: Tensor) -> Tensor:
        return normalize(outputs[:, -1], dim=-1)

    def dissimilarity(self, outputs: Tensor) -> Tensor:
        return sol.stochastic_dissimilarity(self.embed(outputs), self.centroids, self.sigma)


class Cassor(Objective):
    """CASSOR, on the first two networks (or the first alone). Each trains on the other's selection."""

    def __init__(self, settings: TrainSettings, n_folds: int, n_ranks: int) -> None:
        super().__init__(settings, n_folds, n_ranks)
        self.networks = self.peers = 2 if settings.cassor.dual else 1

    def probabilities(self, outputs: Tensor) -> Tensor:
        return cassor.unimodal_probabilities(outputs[:, : self.peers, :, :2], self.n_ranks)

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        options, probabilities = self.settings.cassor, self.probabilities(outputs)
        weights, ranks = batch.selected[:, : self.peers], batch.ranks
        losses = cassor.transport_loss(probabilities, ranks[:, None], options.power)
        # In quarters of the scale, so that one β suits 5 ranks and 100.
        total = weighted_mean(losses, weights, axis=1) / ((self.n_ranks - 1) / 4) ** options.power
        if options.dual and options.ranking_weight:
            divergences = cassor.jensen_shannon(probabilities[:, :1], self.partners(probabilities[:, 1]))
            divergences = divergences * weights[:, :1] * self.partners(weights[:, 1])
            distances = (ranks[:, None] - self.partners(ranks)).abs()
            ranking = cassor.label_ranking_loss(divergences.flatten(1), distances.flatten(1), self.n_ranks)
            total = total + options.ranking_weight * ranking
        return total

    def survey(self, outputs: Tensor, batch: Batch, warmed_up: bool) -> Batch:
        if warmed_up:
            batch = batch._replace(selected=self.select(outputs, batch).flip(1).float())
        self.place_centroids(outputs, batch)
        return batch

    def select(self, outputs: Tensor, batch: Batch) -> Tensor:
        """Each network's own choice: (folds, peers, images) bool."""
        options, probabilities = self.settings.cassor, self.probabilities(outputs)
        losses = cassor.transport_loss(probabilities, batch.ranks[:, None], options.power)
        share = self.settings.selected_share
        if options.class_aware:
            classes = self.bands[batch.ranks.round().long()][:, None].expand_as(losses)
            in_band = nn.functional.one_hot(self.bands, self.n_bands).float()
            divergences = cassor.class_divergences(probabilities @ in_band, classes)
            present = cassor.class_sizes(classes, self.n_bands) > 0
            if options.score == "published":
                scores = cassor.insufficiency_scores(divergences, present)
            else:
                scores = divergences.diagonal(dim1=-2, dim2=-1)
            ratios = cassor.selection_ratios(scores, present, options.class_strength, share)
        else:
            classes = torch.zeros_like(losses, dtype=torch.long)
            ratios = torch.full_like(losses[..., :1], share)
        return cassor.select_small_loss(losses, classes, ratios) | batch.verified[:, None]

    def estimate(self, outputs: Tensor) -> dict[str, Tensor]:
        mixture = self.probabilities(outputs).mean(1)
        rank = torch.arange(self.n_ranks, device=outputs.device)
        mean = (mixture * rank).sum(-1)
        spread = (mixture * (rank - mean[..., None]).square()).sum(-1).sqrt()
        return {"predicted": mean, "cassor_mean": mean, "cassor_spread": spread}


class Both(Sol, Cassor):
    """CASSOR's networks choose the images, and SOL's network trains on those that either of them chose."""

    def __init__(self, settings: TrainSettings, n_folds: int, n_ranks: int) -> None:
        super().__init__(settings, n_folds, n_ranks)
        self.networks = self.peers + 1

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        return Sol.loss(self, outputs, batch) + Cassor.loss(self, outputs, batch)

    def survey(self, outputs: Tensor, batch: Batch, warmed_up: bool) -> Batch:
        if warmed_up:
            chosen = self.select(outputs, batch)
            batch = batch._replace(selected=torch.cat([chosen.flip(1), chosen.any(1, True)], 1).float())
        return Sol.survey(self, outputs, batch, warmed_up)

    def estimate(self, outputs: Tensor) -> dict[str, Tensor]:
        fields = Cassor.estimate(self, outputs) | Sol.estimate(self, outputs)
        return fields | {"predicted": (fields["sol_rank"] + fields["cassor_mean"]) / 2}


OBJECTIVES: dict[str, type[Objective]] = {"both": Both, "sol": Sol, "cassor": Cassor, "plain": Objective}
