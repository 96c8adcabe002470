"""A timm backbone as the trainable first part of a network, with flips and crops done on its device."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from timm.models import VisionTransformer, group_parameters
from torch import Tensor
from torch.nn import functional

from core.features.backbone import Backbone
from core.features.devices import fast_dtype
from core.features.network import normalised, pooled_blocks
from core.training.network import Encoder
from core.training.tuning_settings import TuneSettings

RATE_LEVELS = 12
"""Layers share this many learning rates, which keeps the optimiser to a few kernels."""


def crop_and_flip(images: Tensor, draws: Tensor, settings: TuneSettings) -> Tensor:
    """Each image's own crop, at the network's size. Draws of one half give a central, unflipped one.

    Shapes: images (images, 3, side, side), draws (images, 4) in [0, 1) -> (images, 3, pixels, pixels).
    """
    size, across, down, flip = draws.unbind(1)
    size = settings.smallest_crop + (settings.largest_crop - settings.smallest_crop) * size
    steps = (torch.arange(settings.pixels, device=images.device) + 0.5) * (2 / settings.pixels) - 1
    columns = steps * torch.where(flip < 0.5, -size, size)[:, None] + ((2 * across - 1) * (1 - size))[:, None]
    rows = steps * size[:, None] + ((2 * down - 1) * (1 - size))[:, None]
    grid = torch.stack(torch.broadcast_tensors(columns[:, None, :], rows[:, :, None]), -1)
    return functional.grid_sample(images, grid, align_corners=False)


def layer_depths(model: Any) -> dict[str, float]:
    """How far along the model each parameter is, from 0 at the input to 1 at the output."""
    layers = group_parameters(model, model.group_matcher(coarse=False), reverse=True)
    last = max(max(layers.values()), 1)
    return {name: layer / last for name, layer in layers.items()}


class ImageEncoder(Encoder):
    """uint8 (1, images, 3, side, side) -> standardised features (1, images, width).

    The backbone stays in eval mode: batch statistics would tie an image's output to the others in its batch.
    """

    pixel_zero: Tensor
    pixel_step: Tensor
    centre: Tensor
    spread: Tensor

    def __init__(self, model: Any, backbone: Backbone, settings: TuneSettings, device: torch.device) -> None:
        super().__init__()
        self.settings, self.pooling = settings, replace(backbone, grid=settings.grid)
        self.precision = fast_dtype(device) if settings.mixed_precision else torch.float32
        self.both_ways = False
        """Whether an image that isn't being trained on is also seen mirrored."""
        if isinstance(model, VisionTransformer):  # Resize the position embedding once, not in every step.
            patch = model.patch_embed.patch_size[0]
            model.set_input_size(img_size=(settings.pixels // patch * patch,) * 2)
        self.model, self.depths = model.eval(), layer_depths(model)
        for name, parameter in model.named_parameters():
            parameter.requires_grad_(self.depths[name] >= 1 - settings.tuned_share)
        black, grey = normalised(model, torch.arange(2).view(2, 1, 1, 1).expand(2, 3, 1, 1))
        self.register_buffer("pixel_zero", black, persistent=False)
        self.register_buffer("pixel_step", grey - black, persistent=False)
        with torch.no_grad():
            self.width = self._pooled(torch.zeros(1, 3, settings.pixels, settings.pixels)).shape[1]
        self.register_buffer("centre", torch.zeros(self.width))
        self.register_buffer("spread", torch.ones(()))
        self.learning_features: Callable[[Tensor, Tensor], Tensor] | None = None

    def use_compiler(self) -> None:
        self.learning_features = torch.compile(self.features, dynamic=False)

    @torch.no_grad()
    def standardise_on(self, pixels: Tensor) -> None:
        """Centre and scale the features of a fresh backbone, as those of cached features are."""
        features = self(pixels)[0] * self.spread + self.centre
        self.centre.copy_(features.mean(0))
        self.spread.copy_((features - self.centre).square().mean().sqrt().clamp(min=1e-6))

    def parameter_groups(self) -> list[dict[str, Any]]:
        members = defaultdict(list)
        for name, parameter in self.model.named_parameters():
            if parameter.requires_grad:
                members[round(self.depths[name] * RATE_LEVELS), parameter.ndim > 1].append(parameter)
        options = self.settings
        return [
            {
                "params": parameters,
                "lr": options.backbone_rate * options.depth_decay ** (1 - level / RATE_LEVELS),
                "weight_decay": options.backbone_weight_decay * (is_matrix or options.decay_biases),
            }
            for (level, is_matrix), parameters in members.items()
        ]

    def features(self, pixels: Tensor, draws: Tensor) -> Tensor:
        images = crop_and_flip(pixels * self.pixel_step + self.pixel_zero, draws, self.settings)
        mixed = self.precision != torch.float32
        with torch.autocast(
            pixels.device.type, self.precision if mixed else None, mixed, cache_enabled=False
        ):
            features = self._pooled(images)
        return (features.float() - self.centre) / self.spread

    def _pooled(self, images: Tensor) -> Tensor:
        blocks = pooled_blocks(self.model, images, self.pooling)
        return blocks[-1] if self.settings.is_headless else torch.cat(blocks, 1)

    def forward(self, inputs: Tensor, draws: Tensor | None = None) -> Tensor:
        if draws is not None:
            return (self.learning_features or self.features)(inputs[0], draws[:, :4])[None]
        central = torch.full((inputs.shape[1], 4), 0.5, device=inputs.device)
        features = self.features(inputs[0], central)
        if self.both_ways:
            features = (features + self.features(inputs[0].flip(-1), central)) / 2
        return features[None]
