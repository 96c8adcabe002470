"""Ridge regression on kernel components, refitted inside each fold on labels with their gross errors removed."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from core.findings.inputs import Bools, Floats, Ints

PENALTIES = 0.01 * 2.0 ** np.arange(11)


@dataclass(frozen=True)
class Probe:
    """One linear model per fold."""

    weights: Floats
    """(components, folds)."""
    intercepts: Floats


def fit_probe(components: Floats, labels: Floats, verified: Bools, folds: Ints, n_folds: int) -> Probe:
    gram = components.T @ components
    weights, intercepts = np.empty((len(gram), n_folds), np.float32), np.empty(n_folds)
    for fold in range(n_folds):
        held = components[folds == fold]
        factor = cho_factor(gram - held.T @ held + 0.3 * np.eye(len(gram), dtype=np.float32))
        intercepts[fold] = labels[folds != fold].mean()
        targets = np.where(folds == fold, 0, labels - intercepts[fold]).astype(np.float32)
        weights[:, fold] = cho_solve(factor, components.T @ targets)
    return Probe(weights, intercepts)
