"""A pretrained timm model, and the steps from a picture to its pooled features."""

import math
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from PIL import Image
from timm.models import Eva, VisionTransformer
from torch import Tensor, nn
from torch.nn import functional

from core.errors import AuditError
from core.features.backbone import SIGLIP, Backbone
from core.features.siglip import load_tower
from core.features.weights import SIGLIP_TOWER, fetch_file, fetch_part
from core.support.progress import Progress, silent

ANY_SIZE_MODULES = ("vision_transformer", "deit", "eva")
"""timm's families whose position embeddings can be stretched to any size of image."""
USUAL_MULTIPLES = (32, 64, 224)
"""Other models often need a side that one of these divides."""


def weights_file(backbone: Backbone, progress: Progress = silent) -> Path:
    """The user's own file, or the published weights, which are downloaded on their first use."""
    if backbone.weights:
        if not Path(backbone.weights).is_file():
            raise AuditError(f"The weights file {backbone.weights} does not exist.", "weights")
        return Path(backbone.weights)
    if backbone.name == SIGLIP:
        return fetch_part(SIGLIP_TOWER, progress)
    if repository := _pretrained_config(backbone.name).hf_hub_id:
        return fetch_file(repository, progress)
    raise AuditError(f"No weights are published for {backbone.name}, so it needs a local file.", "weights")


def load_model(backbone: Backbone) -> nn.Module:
    """The pretrained model without its classifier: float32, on the CPU, in eval mode."""
    if backbone.name != SIGLIP:
        _pretrained_config(backbone.name)
    weights = weights_file(backbone)
    model = _create(backbone.name, weights)
    # timm leaves whatever a file lacks at its random start, which a second load would not repeat.
    if backbone.weights and not all(
        map(torch.equal, model.parameters(), _create(backbone.name, weights).parameters())
    ):
        raise _wrong_weights(backbone.name, weights, "some layers are missing")
    return model.eval()


def _create(name: str, weights: Path) -> nn.Module:
    try:
        if name == SIGLIP:
            return load_tower(weights)
        return timm.create_model(
            name,
            pretrained=True,
            pretrained_cfg_overlay={"file": str(weights), "custom_load": False},
            num_classes=0,
            dynamic_img_size=timm.models.is_model_in_modules(name, ANY_SIZE_MODULES) or None,
        )
    except Exception as error:  # Each file format and architecture fails in its own way.
        raise _wrong_weights(name, weights, textwrap.shorten(str(error), 120)) from error


def _wrong_weights(name: str, weights: Path, cause: str) -> AuditError:
    return AuditError(
        f"{weights} could not be loaded as {name} ({cause}). It is damaged, or belongs to another model.",
        "weights",
    )


def _pretrained_config(name: str) -> Any:
    try:
        config = timm.models.get_pretrained_cfg(name)
    except RuntimeError:  # A known architecture with an unknown tag.
        config = None
    if config is None:
        raise AuditError(
            f"timm has no model named {name!r}. See timm.list_pretrained() for the names.", "backbone"
        )
    return config


def to_pixels(image: Image.Image, side: int) -> Tensor:
    """The whole of an RGB picture, squeezed into uint8 (3, side, side)."""
    return torch.from_numpy(np.array(image.resize((side, side), Image.Resampling.BICUBIC))).permute(2, 0, 1)


def trial_pixels(count: int, side: int) -> Tensor:
    """Blurred blobs of colour, the same every time, from 0 to 255: (count, 3, side, side)."""
    blobs = torch.rand(count, 3, 6, 6, generator=torch.Generator().manual_seed(0)) * 255
    return functional.interpolate(blobs, size=side, mode="bilinear")


def normalised(model: Any, pixels: Tensor) -> Tensor:
    """Pixels from 0 to 255, (images, 3, height, width), as the float32 input the model was trained on."""
    numbers = torch.tensor([model.pretrained_cfg["mean"], model.pretrained_cfg["std"]])
    # Only CUDA's copy is safe without waiting: MPS may read the source after it has been freed.
    mean, std = numbers.to(pixels.device, non_blocking=pixels.is_cuda)[..., None, None] * 255
    return (pixels.float() - mean) / std


def pooled(model: Any, inputs: Tensor, backbone: Backbone) -> Tensor:
    """The images' features, differentiably. Shapes: inputs (images, 3, height, width) -> (images, dim)."""
    return torch.cat(pooled_blocks(model, inputs, backbone), dim=1)


def pooled_blocks(model: Any, inputs: Tensor, backbone: Backbone) -> list[Tensor]:
    """The same, as one (images, dim) tensor for each pooled block."""
    return _pooled_at(_accepted_side(model, inputs, backbone), model, inputs, backbone)


def _pooled_at(side: int, model: Any, inputs: Tensor, backbone: Backbone) -> list[Tensor]:
    if side != inputs.shape[-1]:
        inputs = functional.interpolate(inputs, side, mode="bilinear")
    stages: Any
    if isinstance(model, (VisionTransformer, Eva)):
        stages = model.forward_intermediates(
            inputs,
            block_indices(backbone, len(model.blocks)),
            norm=True,
            stop_early=True,
            intermediates_only=True,
            return_prefix_tokens=True,
        )
    elif hasattr(model, "forward_intermediates"):
        stages = model.forward_intermediates(inputs, indices=2, intermediates_only=True)
    else:
        last = model.forward_features(inputs)
        stages = [last if last.ndim == 4 else model.forward_head(last, pre_logits=True)[:, :, None, None]]
    parts = []
    for stage in stages:
        patches, prefix = stage if isinstance(stage, tuple) else (stage, None)
        cells = cell_means(patches.float().permute(0, 2, 3, 1), backbone.grid).flatten(1)
        parts.append(cells if prefix is None else torch.cat([prefix[:, 0].float(), cells], dim=1))
    if has_pooled_output(backbone):
        parts[-1] = torch.cat([model.attn_pool(patches.flatten(2).mT).float(), parts[-1]], dim=1)
    return parts


def has_pooled_output(backbone: Backbone) -> bool:
    """Whether the last block's features begin with the vector that was trained to match a caption."""
    return backbone.name == SIGLIP and -1 in backbone.blocks


def _accepted_side(model: Any, inputs: Tensor, backbone: Backbone) -> int:
    """Some models take only whole patches or windows, and some only the size that they were trained at."""
    side = inputs.shape[-1]
    if getattr(model, "dynamic_img_size", False):
        patch = model.patch_embed.patch_size[0]
        return math.ceil(side / patch) * patch
    if not hasattr(model, "accepted_sides"):
        model.accepted_sides = {}
    if (accepted := model.accepted_sides.get(side)) is None:
        accepted = model.accepted_sides[side] = _side_by_trial(model, inputs[:1], backbone)
    return accepted


@torch.no_grad()
def _side_by_trial(model: Any, image: Tensor, backbone: Backbone) -> int:
    """timm's descriptions leave out many such limits."""
    side, trained_at = image.shape[-1], model.pretrained_cfg["input_size"][-1]
    larger = [math.ceil(side / step) * step for step in USUAL_MULTIPLES]
    sides = [trained_at] if model.pretrained_cfg.get("fixed_input_size") else [side, *larger, trained_at]
    for each in dict.fromkeys(sides):
        try:
            _pooled_at(each, model, image, backbone)
            return each
        except Exception as error:  # Each architecture fails in its own way.
            cause = textwrap.shorten(str(error), 120)
    raise AuditError(f"{backbone.name} gives no features for an image of any size ({cause}).", "backbone")


def block_indices(backbone: Backbone, depth: int) -> list[int]:
    """The pooled blocks from the start, in order, for a model of `depth` blocks."""
    return sorted({max(depth + block, 0) for block in backbone.blocks})


def cell_means(patches: Tensor, grid: int) -> Tensor:
    """Shapes: patches (images, rows, columns, dim) -> (images, grid * grid, dim).

    This is adaptive average pooling, which MPS lacks for sizes that don't divide evenly.
    """
    for axis in (1, 2):
        size = patches.shape[axis]
        spans = [(cell * size // grid, math.ceil((cell + 1) * size / grid)) for cell in range(grid)]
        patches = torch.stack([patches.narrow(axis, low, high - low).mean(axis) for low, high in spans], axis)
    return patches.flatten(1, 2)
