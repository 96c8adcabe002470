"""SOL and CASSOR as sources of evidence: what their heads see, how they train, and what is read from them."""

import numpy as np

from core.evidence.blend import CASSOR, SOL, Source
from core.evidence.folds import Folds
from core.settings import Settings
from core.support.arrays import Floats, Ints
from core.training.results import Estimates, Trained
from core.training.settings import CassorSettings, SolSettings, TrainSettings

HEAD_COMPONENTS = 256
MOST_RANKS = 20
"""On a longer scale SOL's discriminative loss fades beside its order loss, and every pair costs more."""


def head_settings(settings: Settings, n_ranks: int, feature_noise: float) -> TrainSettings:
    return TrainSettings(
        method=settings.method,
        seed=settings.seed,
        epochs=18,
        passes=0.5,  # By each of the four heads that judge an image.
        warmup_share=0.25,
        partners=6,
        learning_rate=6e-3,
        feature_noise=feature_noise,
        hidden=64,
        most_ranks=MOST_RANKS,
        nested=True,
        sol=SolSettings(sigma=float(np.clip(n_ranks / MOST_RANKS, 0.4, 1)), tau=0),
        cassor=CassorSettings(share=0.88, class_strength=0.08),  # So that every class drops a few.
    )


def head_scaling(components: Floats, penalty: float) -> tuple[Floats, float]:
    """Factors that give the leading components a mean square of 1, and noise that damps as `penalty` does."""
    squares = np.einsum("ij,ij->j", components, components)
    variances, unseen = np.split(squares / len(components), [HEAD_COMPONENTS])
    # The components that the heads don't see act on the probe as a further penalty.
    noise = (penalty + unseen.sum()) / (0.7 * len(components))
    # Adam learns weak components as fast as strong ones, so they are weakened a little further.
    tilt = (variances + noise) ** 0.1
    gains = tilt / max(np.sqrt((variances * tilt**2).mean()), 1e-6)
    return gains.astype(np.float32), float(np.sqrt(noise / max(variances.mean(), noise / 4)))


def head_sources(trained: Trained, folds: Folds, fitting_rows: Ints) -> dict[str, Source]:
    enclosing = np.zeros(folds.probe.max() + 1, int)
    enclosing[folds.probe] = folds.networks
    sources, inner = {}, read_outs(trained.inner) if trained.inner else None
    for name, outer in read_outs(trained).items():
        unknown = np.full((len(enclosing), len(fitting_rows), outer.shape[1]), np.nan)
        sources[name] = Source(outer, inner[name][:, fitting_rows][enclosing] if inner else unknown)
    return sources


def read_outs(heads: Estimates) -> dict[str, Floats]:
    """Those of the methods that were trained, each (..., read-outs)."""
    every = {SOL: (heads.sol_rank, heads.sol_lean), CASSOR: (heads.cassor_mean,)}
    return {name: np.stack(parts, -1) for name, parts in every.items() if np.isfinite(parts[0]).any()}
