"""A network as SOL's paper describes it: the backbone's own features are the embedding."""

import torch
from torch import Tensor, nn

from core.training.network import Encoder, Network
from core.training.objectives import Objective


class NoHeads(nn.Module):
    """Shapes: (folds, images, features) -> (folds, 1, images, features)."""

    def forward(self, features: Tensor, draws: Tensor | None = None) -> Tensor:
        return features[:, None]


class HeadlessNetwork(Network):
    def __init__(self, encoder: Encoder, n_features: int, objective: Objective) -> None:
        super().__init__(encoder, n_features, objective)
        self.add_module("heads", NoHeads())

    @property
    def device(self) -> torch.device:
        return self.objective.centroids.device
