"""A timm vision transformer with its large matrix products in 8-bit integers, for x86 processors.

Transformers resist 8 bits because a few channels of the residual stream dwarf the rest. Rotating the
stream spreads them over all channels, so that a normalised token is bell-shaped and one fixed step
suits every image: nothing is calibrated, and no image depends on its batch. The rotation, the norms'
gains and the layer scales are all folded into the weights.
"""

import platform
import warnings
from functools import cache
from typing import Any

import torch
from timm.layers import GELUTanh, Mlp
from timm.models import VisionTransformer
from timm.models.vision_transformer import Block
from torch import Tensor, nn
from torch.nn import functional

from core.features.backbone import Backbone
from core.features.devices import cpu_has_vnni
from core.features.network import (
    block_indices,
    cell_means,
    has_pooled_output,
    normalised,
    pooled,
    trial_pixels,
)

TOKEN_STEP = 4 / 127
"""Bytes cover four standard deviations of a normalised token."""
TOKEN_ZERO = 128
GELU_ZERO = 32
GELU_FLOOR = 0.17
"""GELU never falls further below zero than this."""
ROUNDER = float(2**23)
"""Adding this to a float32 rounds it to a whole number and leaves that number in the low bits."""

MAX_PROBE_ERROR = 0.25


def int8_version(model: Any, backbone: Backbone, dtype: torch.dtype) -> "Int8Vit | None":
    """The model in 8 bits, if this processor has the kernels and the result agrees with the original."""
    if platform.machine().lower() not in ("x86_64", "amd64") or not torch.backends.mkldnn.is_available():
        return None
    if not _is_plain_vit(model, backbone.pixels):
        return None
    inputs = normalised(model, trial_pixels(2, 6 * model.patch_embed.patch_size[0]))
    exact = pooled(model, inputs, backbone)
    try:
        quantised = Int8Vit(model, backbone, dtype)
        error = (torch.cat(quantised(inputs), dim=1) - exact).norm() / exact.norm()
    except Exception as failure:  # The kernels are private to torch, and any release may change them.
        warnings.warn(
            f"Encoding in floats, which is slower: 8 bits failed with {failure!r:.200}", stacklevel=1
        )
        return None
    return quantised if error < MAX_PROBE_ERROR else None


def _is_plain_vit(model: Any, pixels: int) -> bool:
    return (
        type(model) is VisionTransformer
        and model.dynamic_img_size
        and pixels % model.patch_embed.patch_size[0] == 0
        and isinstance(getattr(model.patch_embed, "proj", None), nn.Conv2d)
        and isinstance(model.norm, nn.LayerNorm)
        and all(
            type(block) is Block
            and isinstance(block.norm1, nn.LayerNorm)
            and isinstance(getattr(block.attn, "qkv", None), nn.Linear)
            and type(block.mlp) is Mlp
            for block in model.blocks
        )
    )


class Int8Vit:
    """What `pooled_blocks` computes, without gradients. `dtype` is for attention, which stays in floats."""

    def __init__(self, model: Any, backbone: Backbone, dtype: torch.dtype) -> None:
        # Weights are folded in float64: otherwise the number of threads would change how they round.
        rotation = _rotation(model.embed_dim)
        self._pooled_blocks = block_indices(backbone, len(model.blocks))
        self._blocks = [
            _Block(block, rotation, dtype) for block in model.blocks[: self._pooled_blocks[-1] + 1]
        ]
        self._model, self._grid, self._rotation = model, backbone.grid, rotation.float()
        self._pools_output = has_pooled_output(backbone)
        self._patch = model.patch_embed.patch_size[0]
        weight = rotation.T @ model.patch_embed.proj.weight.flatten(1).double()
        self._embedding = torch.ops.mkldnn._reorder_linear_weight(weight.float(), None)
        self._blank_tokens = cache(self._embed_blank)

    def __call__(self, inputs: Tensor) -> list[Tensor]:
        """Shapes: inputs (images, 3, pixels, pixels) -> (images, dim) for each pooled block."""
        images, side, prefixes = len(inputs), inputs.shape[-1] // self._patch, self._model.num_prefix_tokens
        patches = inputs.unfold(2, self._patch, self._patch).unfold(3, self._patch, self._patch)
        patches = patches.permute(0, 2, 3, 1, 4, 5).reshape(images, side * side, -1)
        tokens = self._blank_tokens(side).repeat(images, 1, 1)
        tokens[:, prefixes:] += torch.ops.mkldnn._linear_pointwise(
            patches, self._embedding, None, "none", [], ""
        )
        norm, parts = self._model.norm, []
        for index, block in enumerate(self._blocks):
            block.add_to(tokens)
            if index in self._pooled_blocks:
                unit = functional.layer_norm(tokens, tokens.shape[-1:], eps=norm.eps)
                cells = cell_means(unit[:, prefixes:].unflatten(1, (side, side)), self._grid)
                parts.append(torch.cat([unit[:, : min(prefixes, 1)], cells], dim=1))
        # Image by image, since a product's rounding may depend on a row's place in it.
        blocks = [torch.stack([self._normed(rows) for rows in part]).flatten(1) for part in parts]
        if self._pools_output:
            outputs = torch.cat([self._model.attn_pool(self._normed(rows)[None]) for rows in unit])
            blocks[-1] = torch.cat([outputs, blocks[-1]], dim=1)
        return blocks

    def _normed(self, unit: Tensor) -> Tensor:
        """What the model's last norm gives, from the bare layer norm of rotated tokens."""
        return (unit @ self._rotation.T).mul(self._model.norm.weight).add(_bias(self._model.norm).float())

    def _embed_blank(self, side: int) -> Tensor:
        """The tokens of an input of zeros: prefix tokens, positions and bias."""
        blank = torch.zeros(1, 3, side * self._patch, side * self._patch)
        return self._model._pos_embed(self._model.patch_embed(blank)) @ self._rotation


def _rotation(width: int) -> Tensor:
    """A random rotation that leaves the all-ones direction alone, and so commutes with a bare layer norm."""
    seeds = torch.randn(2, width, width, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    seeds[:, :, 0] = 1
    bases = torch.linalg.qr(seeds).Q
    bases[:, :, 0] = width**-0.5
    return bases[0] @ bases[1].T


class _Block:
    def __init__(self, block: Any, rotation: Tensor, dtype: torch.dtype) -> None:
        self._heads, self._dtype, self._eps = block.attn.num_heads, dtype, block.norm1.eps
        weight, bias = _reading(block.norm1, block.attn.qkv, rotation)
        weight[: len(weight) // 3] *= block.attn.scale
        bias[: len(bias) // 3] *= block.attn.scale
        self._qkv = Int8Linear(weight, bias)
        weight, bias = _writing(block.attn.proj, block.ls1, rotation)
        self._project = torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype), None), bias.to(dtype)
        self._expand = Int8Linear(*_reading(block.norm2, block.mlp.fc1, rotation))
        weight, bias = _writing(block.mlp.fc2, block.ls2, rotation)
        self._contract, self._contract_bias = Int8Linear(weight, None), bias.float()
        self._gelu = "tanh" if isinstance(block.mlp.act, GELUTanh) else "none"
        self._gain = torch.full((len(rotation),), 1 / TOKEN_STEP)

    def add_to(self, tokens: Tensor) -> None:
        """Run the block in place on float32 (images, tokens, width)."""
        qkv = self._qkv(self._normalised_bytes(tokens), TOKEN_STEP, TOKEN_ZERO, self._dtype)
        attended = _attention(*qkv.unflatten(2, (3, self._heads, -1)).permute(2, 0, 3, 1, 4))
        attended = attended.transpose(1, 2).flatten(2)
        tokens += torch.ops.mkldnn._linear_pointwise(attended, *self._project, "none", [], "")

        hidden = self._expand(self._normalised_bytes(tokens), TOKEN_STEP, TOKEN_ZERO, gelu=self._gelu)
        step = (hidden.amax(dim=2, keepdim=True) / (255 - GELU_ZERO)).clamp_(min=GELU_FLOOR / GELU_ZERO)
        hidden = _to_bytes(hidden.mul_(1 / step), GELU_ZERO)
        tokens.addcmul_(self._contract(hidden, 1.0, GELU_ZERO), step).add_(self._contract_bias)

    def _normalised_bytes(self, tokens: Tensor) -> Tensor:
        steps = functional.layer_norm(tokens, self._gain.shape, self._gain, eps=self._eps)
        return _to_bytes(steps.clamp_(-TOKEN_ZERO, 255 - TOKEN_ZERO), TOKEN_ZERO)


def _to_bytes(steps: Tensor, zero: int) -> Tensor:
    """`round(steps) + zero` as uint8, overwriting `steps`. Casting the floats takes thrice as long."""
    return steps.add_(ROUNDER + zero).view(torch.int32).to(torch.uint8)


def _attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    if queries.dtype == torch.bfloat16:  # Without AMX, the fused kernel takes over twice as long as this.
        return (queries @ keys.contiguous().mT).softmax(dim=-1) @ values
    return functional.scaled_dot_product_attention(queries, keys, values, scale=1.0)


def _reading(norm: nn.LayerNorm, linear: nn.Linear, rotation: Tensor) -> tuple[Tensor, Tensor]:
    """The weight and bias that give `linear(norm(x))` from the bare layer norm of the rotated x."""
    weight = linear.weight.double()
    return (weight * norm.weight) @ rotation, weight @ _bias(norm) + _bias(linear)


def _writing(linear: nn.Linear, layer_scale: nn.Module, rotation: Tensor) -> tuple[Tensor, Tensor]:
    """The weight and bias that give `layer_scale(linear(x))`, rotated."""
    scaled_rotation = layer_scale(rotation.T)
    return scaled_rotation @ linear.weight.double(), scaled_rotation @ _bias(linear)


def _bias(layer: nn.LayerNorm | nn.Linear) -> Tensor:
    return (torch.zeros(len(layer.weight)) if layer.bias is None else layer.bias).double()


class Int8Linear:
    """Bytes in, floats out, with one step per output channel of the weights."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        # Without VNNI, pairs of products are summed in 16 bits, which whole bytes would overflow.
        weight_limit = 127 if cpu_has_vnni() else 63
        steps = weight.abs().amax(dim=1).clamp(min=1e-30) / weight_limit
        packed = torch.ops.onednn.qlinear_prepack((weight / steps[:, None]).round().to(torch.int8), None)
        zeros = torch.zeros(len(steps), dtype=torch.int64)
        self._operands = packed, steps.float(), zeros, None if bias is None else bias.float()

    def __call__(
        self,
        inputs: Tensor,
        step: float,
        zero: int,
        dtype: torch.dtype = torch.float32,
        gelu: str | None = None,
    ) -> Tensor:
        """`gelu` names the approximation of a GELU to follow the product: "none" or "tanh"."""
        return torch.ops.onednn.qlinear_pointwise(
            inputs, step, zero, *self._operands, 1.0, 0, dtype, "gelu" if gelu else "none", [], gelu or "none"
        )
