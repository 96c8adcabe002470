"""Which pretrained network looks at the images, and how. Importing this does not import torch."""

from dataclasses import dataclass
from pathlib import Path

DEFAULT_MODEL = "vit_small_patch14_dinov2.lvd142m"


@dataclass(frozen=True)
class Backbone:
    """A timm model and the recipe for an image's features.

    The features are laid out by block: the class token (where the model has one), then the mean
    patch token of each of `grid` x `grid` cells.
    """

    name: str = DEFAULT_MODEL
    weights: Path | None = None
    """A local weights file, in place of the download."""
    pixels: int = 224
    """The whole image is squeezed into a square of this side."""
    blocks: tuple[int, ...] = (-7, -1)
    """Blocks to pool, counted from the end. A CNN, or any other kind of model, pools its last two stages."""
    grid: int = 3
