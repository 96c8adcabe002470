"""Every choice that training makes, with the switches of both papers' ablations. Imports no torch."""

import json
from dataclasses import asdict, dataclass
from typing import Literal

Method = Literal["both", "sol", "cassor", "plain"]
"""`both` trains SOL on the images that CASSOR selects; `plain` is least-squares regression on every label."""


@dataclass(frozen=True)
class SolSettings:
    sigma: float | None = None
    """σ, the width of the label noise in ranks. None derives it from the scale; 0 turns the noise off."""
    tau: float | None = None
    """τ, the distance up to which two ranks count as equal. None derives it from the scale."""
    margin: float = 0.25
    """γ of eq. 15 and 16."""
    reach: int = 1
    """T of eq. 8."""
    outlier_beta: float = 0.9
    """β of eq. 19."""
    discriminative: bool = True
    order: bool = True
    refine: bool = True


@dataclass(frozen=True)
class CassorSettings:
    share: float | None = None
    """The mean part of a class that is selected. None is the paper's 0.5 alone, and 0.85 in `both`."""
    class_aware: bool = True
    """False selects under one threshold for all classes."""
    class_strength: float = 0.2
    """λ, how far a class's score moves its ratio."""
    score: Literal["published", "diagonal"] = "published"
    """The insufficiency score: the column means of S, or its diagonal."""
    dual: bool = True
    ranking_weight: float = 0.03
    """β of eq. 3."""
    power: float = 1.0
    """m of eq. 1."""
    bands: int = 10
    """A scale with more ranks than this is selected within this many bands of neighbouring ranks."""


@dataclass(frozen=True)
class TrainSettings:
    method: Method = "both"
    seed: int = 0
    epochs: int = 14
    """A set larger than `epoch_rows` gets more, so that it is still seen `passes` times."""
    passes: float = 2.0
    warmup_share: float = 0.4
    """The part of the epochs before selection and relabelling start."""
    epoch_rows: int = 8192
    """An epoch trains on at most this many images, drawn afresh, which bounds its memory."""
    batch_size: int = 256
    """Small sets use less, to keep eight steps an epoch."""
    partners: int = 1
    """How many other images of its batch each image is paired with in the order and ranking losses."""
    learning_rate: float = 3e-3
    weight_decay: float = 3.0
    optimiser: Literal["adamw-cosine", "adam-constant"] = "adamw-cosine"
    feature_noise: float = 0.6
    """Gaussian noise added to the features in training. Like a ridge penalty, it damps weak directions."""
    hidden: int = 96
    """Width of a head's hidden layer, beside its linear path; 0 leaves the linear path alone."""
    embedding_size: int = 16
    most_ranks: int | None = None
    """Heads train on a longer scale as if it had this many ranks, and answer in its own."""
    nested: bool = False
    """Train heads for each pair of folds, which gives `Trained.inner`. An image gets the mean of its own."""
    as_published: bool = False
    """SOL's loss is the plain sum of eq. 7, and its prediction the nearest centroid of eq. 18."""
    sol: SolSettings = SolSettings()
    cassor: CassorSettings = CassorSettings()

    @property
    def selected_share(self) -> float:
        """Dropping half of the labels costs accuracy unless about half are wrong, so `both` keeps more."""
        if self.cassor.share is not None:
            return self.cassor.share
        return 0.85 if self.method == "both" else 0.5

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "TrainSettings":
        fields = json.loads(text)
        parts = {"sol": SolSettings(**fields["sol"]), "cassor": CassorSettings(**fields["cassor"])}
        return cls(**(fields | parts))
