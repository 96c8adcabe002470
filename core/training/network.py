"""The heads of all folds and networks as one batched model, on top of an encoder."""

from typing import Any

import torch
from torch import Tensor, nn

from core.training.objectives import OBJECTIVES, Objective
from core.training.settings import TrainSettings

DRAWS = 5
"""Uniform random numbers per training image: four for its crop and flip, one for its feature noise. They are
drawn on the CPU from the seed, so every device trains on the same ones."""

TUNED_WIDTH = 256
"""Features are scaled to the length of this many unit ones, so that one learning rate suits any width."""


class Heads(nn.Module):
    """For each fold and network, a linear map plus one hidden layer.

    Shapes: (folds, images, features) -> (folds, networks, images, width).
    """

    noise: Tensor

    def __init__(self, n_features: int, n_folds: int, objective: Objective) -> None:
        super().__init__()
        settings, networks, width = objective.settings, objective.networks, objective.width
        random = torch.Generator().manual_seed(settings.seed)

        def start(*shape: int, deviation: float) -> nn.Parameter:
            # Every fold starts alike, which keeps their embeddings alike.
            return nn.Parameter(
                (deviation * torch.randn(shape, generator=random)).expand(n_folds, *shape).clone()
            )

        self.sizes = [networks * width, networks * settings.hidden]
        self.first = start(n_features, sum(self.sizes), deviation=0.5 * TUNED_WIDTH**-0.5)
        self.first.data[..., : self.sizes[0]] *= 0.1
        self.first_bias = start(1, sum(self.sizes), deviation=0.0)
        self.second = start(networks, settings.hidden, width, deviation=0.3 * max(settings.hidden, 1) ** -0.5)
        # Looking noise up costs a fraction of drawing it.
        bank = torch.randn(4096 if settings.feature_noise else 1, n_features, generator=random)
        self.register_buffer("noise", settings.feature_noise * bank, persistent=False)

    def forward(self, features: Tensor, draws: Tensor | None = None) -> Tensor:
        if draws is not None:
            features = features + self.noise[(draws[:, -1] * len(self.noise)).long()]
        gain = (TUNED_WIDTH / features.shape[-1]) ** 0.5
        _, networks, hidden, width = self.second.shape
        direct, inner = torch.baddbmm(self.first_bias, features, self.first, alpha=gain).split(self.sizes, -1)
        inner = inner.unflatten(-1, (networks, hidden)).transpose(1, 2).relu()
        return direct.unflatten(-1, (networks, width)).transpose(1, 2) + inner @ self.second


class Encoder(nn.Module):
    """Turns a batch of inputs into feature vectors. This one is for inputs that already are."""

    precision = torch.float32

    def parameter_groups(self) -> list[dict[str, Any]]:
        """What the optimiser trains here, each group with its own peak `lr`."""
        return []

    def forward(self, inputs: Tensor, draws: Tensor | None = None) -> Tensor:
        return inputs.float()


class Network(nn.Module):
    """Everything that training changes: the encoder, the heads, and the method's centroids."""

    def __init__(self, encoder: Encoder, n_features: int, objective: Objective) -> None:
        super().__init__()
        self.n_folds = len(objective.centroids)
        self.encoder, self.objective = encoder, objective
        self.heads = Heads(n_features, self.n_folds, objective)

    @classmethod
    def build(
        cls, encoder: Encoder, n_features: int, settings: TrainSettings, n_folds: int, n_ranks: int
    ) -> "Network":
        return cls(encoder, n_features, OBJECTIVES[settings.method](settings, n_folds, n_ranks))

    @property
    def device(self) -> torch.device:
        return self.heads.first.device

    def forward(self, inputs: Tensor) -> Tensor:
        """(folds or 1, images, ...) -> (folds, networks, images, width), without augmentation."""
        return self.heads(self.encoder(inputs).expand(self.n_folds, -1, -1))
