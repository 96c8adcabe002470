"""How a backbone is fine-tuned. Imports no torch."""

import json
from dataclasses import asdict, dataclass, replace

from core.training.settings import SolSettings, TrainSettings

PAPER_BACKBONE = "vgg16.tv_in1k"
TUNING_LOOP = TrainSettings(
    epochs=8, batch_size=64, partners=8, learning_rate=1e-3, weight_decay=0.1, feature_noise=0.0
)


@dataclass(frozen=True)
class TuneSettings:
    train: TrainSettings = TUNING_LOOP
    """The loop's settings. Its learning rate and weight decay are the heads'."""
    pixels: int = 224
    grid: int = 3
    """The heads see the mean of each of `grid` x `grid` cells, as the frozen features do."""
    tuned_share: float = 1.0
    """The part of the backbone's depth that is trained, counted from its end."""
    backbone_rate: float = 1e-4
    """The last block's peak learning rate."""
    depth_decay: float = 0.1
    """The first layer's learning rate, as a share of the last block's."""
    backbone_weight_decay: float = 0.05
    decay_biases: bool = False
    smallest_crop: float = 0.75
    largest_crop: float = 1.0
    """A crop keeps between the one share and the other of each side."""
    mirrored_outputs: bool = True
    """Whether a final prediction averages an image with its mirror image."""
    headless: bool = False
    """Whether SOL, when it trains alone, takes the backbone's pooled last stage as its embedding."""
    continued_share: float = 0.25
    """A fold that continues from its last weights trains for this share of the epochs; with 0, none does."""
    mixed_precision: bool = True
    compile: bool | None = None
    """None compiles the backbone on CUDA when the run is long enough to repay it."""

    @property
    def decoded_pixels(self) -> int:
        """The side at which the largest crop needs no stretching."""
        return round(self.pixels / self.largest_crop)

    @property
    def is_headless(self) -> bool:
        return self.headless and self.train.method == "sol"

    @classmethod
    def for_device(cls, kind: str) -> "TuneSettings":
        """The whole backbone on a GPU, its last blocks on a CPU."""
        return cls.for_cpu() if kind == "cpu" else cls()

    @classmethod
    def for_cpu(cls) -> "TuneSettings":
        """The last third of the blocks, at a quarter of the pixels."""
        train = replace(cls.train, epochs=4, batch_size=32)
        return cls(train, pixels=112, tuned_share=1 / 3, backbone_rate=2e-4)

    @classmethod
    def paper(cls) -> "TuneSettings":
        """SOL as published (algorithm 1, section 4.1, and table 10 for MORPH II), for `PAPER_BACKBONE`."""
        train = TrainSettings(
            method="sol",
            as_published=True,
            epochs=100,
            warmup_share=0.01,  # Relabelling starts after the first epoch.
            epoch_rows=2**31,
            batch_size=32,
            partners=31,
            learning_rate=1e-4,
            weight_decay=5e-4,
            optimiser="adam-constant",
            feature_noise=0.0,
            hidden=0,
            embedding_size=512,
            sol=SolSettings(sigma=1.0, tau=3, margin=0.25, reach=1, outlier_beta=0.9),
        )
        return cls(
            train,
            grid=1,
            backbone_rate=1e-4,
            depth_decay=1.0,
            backbone_weight_decay=5e-4,
            decay_biases=True,
            smallest_crop=224 / 256,
            largest_crop=224 / 256,
            mirrored_outputs=False,
            headless=True,
            continued_share=0.0,
            mixed_precision=False,
        )

    def continued(self) -> "TuneSettings":
        """For weights that are already trained: a short, gentle run that selects from the start."""
        epochs = max(round(self.continued_share * self.train.epochs), 1)
        train = replace(
            self.train, epochs=epochs, warmup_share=0.0, learning_rate=self.train.learning_rate / 3
        )
        return replace(self, train=train, backbone_rate=self.backbone_rate / 3)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "TuneSettings":
        fields = json.loads(text)
        return cls(**(fields | {"train": TrainSettings.from_json(json.dumps(fields["train"]))}))
