"""SigLIP 2's image tower as a timm model, from tensors named as its publisher names them."""

from pathlib import Path

import timm
import torch
from safetensors import safe_open
from torch import Tensor, nn

from core.features.weights import SIGLIP_TOWER

DEPTH = 12
ARCHITECTURE = "vit_base_patch16_siglip_224.v2_webli"
_TIMM_NAMES = {
    "embeddings.patch_embedding": "patch_embed.proj",
    "embeddings.position_embedding.weight": "pos_embed",
    "encoder.layers": "blocks",
    "layer_norm": "norm",
    "self_attn.out_proj": "attn.proj",
    "post_layernorm": "norm",
    "head.probe": "attn_pool.latent",
    "head.attention.out_proj": "attn_pool.proj",
    "head.layernorm": "attn_pool.norm",
    "head.mlp": "attn_pool.mlp",
}


def load_tower(weights: Path) -> nn.Module:
    """The tower in `weights`, which is the publisher's whole file or the part of it fetched here."""
    with safe_open(weights, "pt") as file:
        names = [name for name in file.keys() if name.startswith(SIGLIP_TOWER.prefix)]  # noqa: SIM118
        state = {_timm_name(name): file.get_tensor(name) for name in names}
    with torch.device("meta"):  # Random starting weights would take seconds to draw.
        model = timm.create_model(ARCHITECTURE, act_layer="gelu_tanh", dynamic_img_size=True)
    model.load_state_dict(_with_timm_shapes(state), assign=True)
    return model


def _timm_name(name: str) -> str:
    for theirs, ours in _TIMM_NAMES.items():
        name = name.replace(theirs, ours)
    return name.removeprefix(SIGLIP_TOWER.prefix)


def _with_timm_shapes(state: dict[str, Tensor]) -> dict[str, Tensor]:
    state["pos_embed"] = state["pos_embed"][None]
    for kind in ("weight", "bias"):
        for block in range(DEPTH):
            parts = [state.pop(f"blocks.{block}.self_attn.{part}_proj.{kind}") for part in "qkv"]
            state[f"blocks.{block}.attn.qkv.{kind}"] = torch.cat(parts)
        query, *keys_and_values = state.pop(f"head.attention.in_proj_{kind}").chunk(3)
        state[f"attn_pool.q.{kind}"], state[f"attn_pool.kv.{kind}"] = query, torch.cat(keys_and_values)
    return state
