"""The methods that the reproduction compares. Each runs in the product's own loop, on the same heads.

A baseline is an `Objective` for a single fold. All of them predict the mean of their rank distribution.
"""

from dataclasses import dataclass, replace

import torch
from dlordinal.losses import SORDLoss
from torch import Tensor, nn
from torch.nn import functional

from core.methods.batches import weighted_mean
from core.methods.cassor import select_small_loss
from core.training.objectives import Batch, Objective
from core.training.settings import CassorSettings, SolSettings, TrainSettings


class CrossEntropy(Objective):
    def __init__(self, settings: TrainSettings, n_folds: int, n_ranks: int) -> None:
        super().__init__(settings, n_folds, n_ranks)
        self.width = max(self.width, n_ranks)

    def logits(self, outputs: Tensor) -> Tensor:
        # Outputs are tuned for targets in [-1, 1], and logits need several times that range.
        return 4 * outputs[..., : self.n_ranks]

    def losses(self, log_probabilities: Tensor, batch: Batch) -> Tensor:
        return -log_probabilities.take_along_dim(batch.ranks.round().long()[:, None, :, None], -1)[..., 0]

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        return weighted_mean(self.losses(self.logits(outputs).log_softmax(-1), batch), batch.selected, 1)

    def estimate(self, outputs: Tensor) -> dict[str, Tensor]:
        return {"predicted": self.logits(outputs).softmax(-1).mean(1) @ torch.arange(float(self.n_ranks))}


class Sord(CrossEntropy):
    """Soft labels that fall off with the distance between ranks (Diaz and Marathe, 2019), from dlordinal."""

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        targets = batch.ranks[0].round().long()
        return SORDLoss(1.0, self.n_ranks, targets)(self.logits(outputs)[0, 0], targets)


class ForwardCorrection(CrossEntropy):
    """Cross-entropy through a noise matrix, read off anchor images after the warm-up (Patrini, 2017)."""

    transitions: Tensor | None = None

    def survey(self, outputs: Tensor, batch: Batch, warmed_up: bool) -> Batch:
        if warmed_up and self.transitions is None:
            probabilities = self.logits(outputs)[0, 0].softmax(-1)
            anchors = probabilities.kthvalue(int(0.97 * len(probabilities)), 0).indices
            self.transitions = probabilities[anchors]
        return batch

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        if self.transitions is None:
            return super().loss(outputs, batch)
        noisy = self.logits(outputs).softmax(-1) @ self.transitions
        return self.losses((noisy + 1e-9).log(), batch).mean()


class CoTeaching(CrossEntropy):
    """Two networks, each trained on the other's small-loss part of every batch (Han et al., 2018)."""

    networks = 2
    KEPT = 0.7
    kept = 1.0

    def survey(self, outputs: Tensor, batch: Batch, warmed_up: bool) -> Batch:
        self.kept = self.KEPT if warmed_up else 1.0
        return batch

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        losses = self.losses(self.logits(outputs).log_softmax(-1), batch)
        one_class = torch.zeros_like(losses, dtype=torch.long)
        chosen = select_small_loss(losses.detach(), one_class, torch.full((1, 2, 1), self.kept))
        return weighted_mean(losses, chosen.flip(1).float(), 1)


class Coral(Objective):
    """One score and a threshold per pair of neighbouring ranks (Cao, Mirjalili and Raschka, 2020)."""

    def __init__(self, settings: TrainSettings, n_folds: int, n_ranks: int) -> None:
        super().__init__(settings, n_folds, n_ranks)
        self.shifts = nn.Parameter(torch.zeros(n_ranks - 1))

    def logits(self, outputs: Tensor) -> Tensor:
        thresholds = torch.linspace(-1, 1, self.n_ranks + 1)[1:-1] + self.shifts
        return 6 * (outputs[:, 0, :, :1] - thresholds)

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        above = batch.ranks.round()[..., None] > torch.arange(self.n_ranks - 1)
        return functional.binary_cross_entropy_with_logits(self.logits(outputs), above.float())

    def estimate(self, outputs: Tensor) -> dict[str, Tensor]:
        return {"predicted": self.logits(outputs).sigmoid().sum(-1)}


class CMixup(Objective):
    """Regression on blends of two images, drawn more often the closer their labels are (Yao et al., 2022)."""

    def __init__(self, settings: TrainSettings, n_folds: int, n_ranks: int) -> None:
        super().__init__(settings, n_folds, n_ranks)
        self.random = torch.Generator().manual_seed(settings.seed)

    def mix(self, features: Tensor, batch: Batch) -> tuple[Tensor, Batch]:
        ranks = batch.ranks[0]
        closeness = (-(((ranks[:, None] - ranks) / (0.1 * self.n_ranks)) ** 2) / 2).exp()
        partners = closeness.multinomial(1, generator=self.random)[:, 0]
        share = torch.rand(3, len(ranks), generator=self.random).median(0).values  # Beta(2, 2).
        blended = torch.lerp(features, features[:, partners], share[:, None])
        return blended, batch._replace(ranks=torch.lerp(ranks, ranks[partners], share)[None])


@dataclass(frozen=True)
class Contender:
    name: str
    settings: TrainSettings
    objective: type[Objective] | None = None


def _sol(name: str, options: SolSettings) -> Contender:
    return Contender(name, TrainSettings(method="sol", sol=options))


def _cassor(name: str, options: CassorSettings) -> Contender:
    return Contender(name, TrainSettings(method="cassor", cassor=options))


PLAIN = TrainSettings(method="plain")
UNREFINED = SolSettings(refine=False)
ALONE = CassorSettings(dual=False)

BASELINES = [
    Contender("Plain regression", PLAIN),
    Contender("Cross-entropy", PLAIN, CrossEntropy),
    Contender("CORAL", PLAIN, Coral),
    Contender("SORD", PLAIN, Sord),
    _cassor("UNIORD", replace(ALONE, share=1.0, class_aware=False)),
    Contender("Forward correction", PLAIN, ForwardCorrection),
    Contender("Co-teaching", PLAIN, CoTeaching),
    Contender("C-Mixup", PLAIN, CMixup),
    _sol("SOL, noise model off", replace(UNREFINED, sigma=0.0)),
]
SOL_ABLATIONS = [
    _sol("SOL I: discriminative loss", replace(UNREFINED, order=False)),
    _sol("SOL II: order loss", replace(UNREFINED, discriminative=False)),
    _sol("SOL III: both, no refinement", UNREFINED),
]
CASSOR_ABLATIONS = [
    _cassor("CASSOR A: one threshold", replace(ALONE, class_aware=False)),
    _cassor("CASSOR B: per class", ALONE),
    _cassor("CASSOR C: two networks", CassorSettings(ranking_weight=0.0)),
    _cassor("CASSOR, diagonal score", CassorSettings(score="diagonal")),
    _cassor("CASSOR, keeping 85%", CassorSettings(share=0.85)),
]
PUBLISHED = [
    _sol("SOL", SolSettings()),
    _cassor("CASSOR (D)", CassorSettings()),
    Contender("Both (default)", TrainSettings()),
]
