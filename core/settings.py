"""What a round is asked to do. Imports no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self, get_args

from core.errors import AuditError
from core.features.backbone import DEFAULT_MODEL, SIGLIP, Backbone
from core.training.tuning_settings import PAPER_BACKBONE

Effort = Literal["quick", "standard", "thorough"]
Method = Literal["both", "sol", "cassor"]
Preset = Literal["paper"]

QUICK_PIXELS = 112
STANDARD_PIXELS = 224
CLOSER_LOOK = Backbone(SIGLIP, pixels=160, blocks=(-1,))
DETAILED_LOOK = (Backbone(blocks=(-7,)), Backbone(SIGLIP, pixels=160))
"""Fine detail shows in the middle of a network and takes more pixels, so DINOv2's first half looks again."""


@dataclass(frozen=True)
class Settings:
    effort: Effort | None = None
    """None is `standard`, or `thorough` with a preset."""
    seed: int = 0
    method: Method = "both"
    backbone: str | None = None
    """The name of a timm model to use alone; None is DINOv2-S with SigLIP 2, or the preset's."""
    weights: str | None = None
    """A local weights file for the one backbone, by default DINOv2-S. Nothing is then downloaded."""
    preset: Preset | None = None
    """`paper` fine-tunes with SOL's published VGG16 set-up."""

    def __post_init__(self) -> None:
        for name, kind in (("effort", Effort), ("method", Method), ("preset", Preset)):
            if getattr(self, name) not in (None, *get_args(kind)):
                raise AuditError(f"There is no {name} {getattr(self, name)!r}.", name, get_args(kind))
        if not 0 <= self.seed < 2**32:
            raise AuditError(f"The seed must be a whole number from 0 to {2**32 - 1}, not {self.seed}.")
        if self.weights is not None:
            object.__setattr__(self, "weights", str(Path(self.weights).expanduser().resolve()))

    @property
    def chosen_effort(self) -> Effort:
        return self.effort or ("thorough" if self.preset else "standard")

    @property
    def frozen_effort(self) -> Effort:
        """The effort that uses the same features, without fine-tuning."""
        return "quick" if self.effort == "quick" else "standard"

    def backbones(self, fine_detail: bool = False) -> tuple[Backbone, ...]:
        """The networks whose features the probe and the heads train on, the slowest last."""
        if self.effort == "quick" or self.backbone or self.weights or self.preset:
            return (self.frozen_backbone(),)
        return self.fast_backbone(), *(DETAILED_LOOK if fine_detail else [CLOSER_LOOK])

    def fast_backbone(self) -> Backbone:
        """The network of the fast look."""
        return replace(self.frozen_backbone(), pixels=QUICK_PIXELS)

    def frozen_backbone(self) -> Backbone:
        """The one network to use where only one will do."""
        weights = Path(self.weights) if self.weights else None
        pixels = QUICK_PIXELS if self.effort == "quick" else STANDARD_PIXELS
        return Backbone(self.backbone or (PAPER_BACKBONE if self.preset else DEFAULT_MODEL), weights, pixels)

    def backbone_to_tune(self, seen_by: Sequence[Backbone], device: str) -> Backbone:
        """The one that the labels favour, since a short fine-tuning doesn't make up for a weaker start.

        That is SigLIP, unless the round found the labels in fine detail, or did without it. Only a CUDA card
        can afford it.
        """
        return CLOSER_LOOK if CLOSER_LOOK in seen_by and device == "cuda" else self.frozen_backbone()

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        return cls(**saved)
