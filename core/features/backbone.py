"""Which pretrained network looks at the images, and how. Importing this does not import torch."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

DEFAULT_MODEL = "vit_small_patch14_dinov2.lvd142m"
SIGLIP = "google/siglip2-base-patch16-224"
ENCODING = "Encoding images"
_TITLES = {DEFAULT_MODEL: "DINOv2-S", SIGLIP: "SigLIP 2"}


@dataclass(frozen=True)
class Backbone:
    """A timm model, or SIGLIP, and the recipe for an image's features.

    The features are laid out by block: the class token (where the model has one) or SigLIP's pooled
    output (in its last block), then the mean patch token of each of `grid` x `grid` cells.
    """

    name: str = DEFAULT_MODEL
    weights: Path | None = None
    """A local weights file, in place of the download."""
    pixels: int = 224
    """The whole image is squeezed into a square of this side."""
    blocks: tuple[int, ...] = (-7, -1)
    """Blocks to pool, counted from the end. A CNN, or any other kind of model, pools its last two stages."""
    grid: int = 3

    @property
    def title(self) -> str:
        return f"{_TITLES.get(self.name, self.name)} at {self.pixels} px"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"weights": self.weights and str(self.weights)}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        weights = saved["weights"] and Path(saved["weights"])
        return cls(**{**saved, "weights": weights, "blocks": tuple(saved["blocks"])})


def encoding_stage(backbone: Backbone) -> str:
    """What a job's progress calls this backbone's pass over the images."""
    return f"{ENCODING} ({_TITLES.get(backbone.name, backbone.name)})"
