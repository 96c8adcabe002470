"""The network that every method trains, with its optimiser and batches."""

import copy
import math
from collections.abc import Iterator
from itertools import product

import numpy as np
import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from benchmarks.reproduce.data import Protocol

OUTPUTS = 128
"""SOL embeds in all outputs and the others read the first few, so all start from the same weights."""
WEIGHT_DECAY = 5e-4


class SmallMapConvolution(nn.Module):
    """The same function as a padded 3 by 3 convolution, without the products that fall on the padding.

    On the last stage's 2 by 2 maps those are most of them, and on a CPU a large part of the training time.
    """

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        taps = weight.detach().flatten(2).permute(2, 1, 0)
        self.taps = nn.ParameterList(tap.contiguous() for tap in taps)

    def forward(self, maps: Tensor) -> Tensor:
        cells = maps.permute(2, 3, 0, 1).contiguous()
        sums = torch.zeros_like(cells)
        shifts = [(slice(1, None), slice(-1)), (slice(None), slice(None)), (slice(-1), slice(1, None))]
        for tap, ((to_rows, rows), (to_columns, columns)) in zip(
            self.taps, product(shifts, shifts), strict=True
        ):
            sums[to_rows, to_columns] += cells[rows, columns].contiguous() @ tap
        return sums.permute(2, 3, 0, 1).contiguous(memory_format=torch.channels_last)


def resnet18() -> nn.Module:
    """ImageNet's ResNet-18, up to its pooled features."""
    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0)
    for name in ("layer4.0.conv2", "layer4.1.conv1", "layer4.1.conv2"):
        model.set_submodule(name, SmallMapConvolution(model.get_parameter(f"{name}.weight")))
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 0.3  # At the usual 0.1 the statistics would lag a short epoch behind.
    return model.to(memory_format=torch.channels_last)


class Network:
    """A copy of `backbone` under a linear layer. That layer and the batches follow from `seed`."""

    def __init__(self, backbone: nn.Module, pixels: Tensor, protocol: Protocol, seed: int) -> None:
        self.pixels, self.protocol, self.seed = pixels, protocol, seed
        body = copy.deepcopy(backbone).train()
        with torch.no_grad():  # Batch statistics of these images, before SOL takes its first centroids.
            features = [body(_normalised(batch)) for batch in pixels.split(protocol.batch_size)]
        torch.manual_seed(seed)
        head = nn.Linear(features[0].shape[1], OUTPUTS)
        nn.init.normal_(head.weight, std=0.002)  # A short run would not unlearn large random outputs.
        nn.init.zeros_(head.bias)
        self.model = nn.Sequential(body, head)
        self.optimiser = torch.optim.Adam(self.model.parameters(), weight_decay=WEIGHT_DECAY, fused=True)

    def epoch(
        self, number: int, selected: Tensor | None = None, steps: int = 0
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Rows and outputs of each batch, of all images or of `selected` ones in `steps` batches."""
        rows = torch.from_numpy(np.random.default_rng([self.seed, 2, number]).permutation(len(self.pixels)))
        if selected is not None:
            rows = rows[selected[rows]]
        decay = (1 + math.cos(math.pi * number / self.protocol.epochs)) / 2
        self.optimiser.param_groups[0]["lr"] = self.protocol.learning_rate * decay
        self.model.train()
        for batch in rows.tensor_split(steps or math.ceil(len(rows) / self.protocol.batch_size)):
            yield batch, self.model(_normalised(self.pixels[batch]))

    @torch.no_grad()
    def outputs(self, pixels: Tensor) -> Tensor:
        self.model.eval()
        batches = pixels.split(self.protocol.batch_size)
        return torch.cat([self.model(_normalised(batch)) for batch in batches])


def descend(loss: Tensor, *networks: Network) -> None:
    loss.backward()
    for network in networks:
        network.optimiser.step()
        network.optimiser.zero_grad()


def _normalised(pixels: Tensor) -> Tensor:
    mean, deviation = torch.tensor(IMAGENET_DEFAULT_MEAN), torch.tensor(IMAGENET_DEFAULT_STD)
    return ((pixels / 255 - mean) / deviation).permute(0, 3, 1, 2)
