"""The kernel probe: ridge regression on "how far up is the label in this stretch of the scale?".

A label that is a curved function of the features, as age is, is predicted far better by recombining those
answers than by one regression. The recombination is fitted inside each fold, on predictions that are out of
fold themselves, so no label reaches its own evidence by way of its neighbours.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from core.support.arrays import Floats, Ints

STRETCHES = 12
RECOMBINING_PENALTY = 5.0


@dataclass(frozen=True)
class Probe:
    """One model per fold, which never saw that fold."""

    weights: Floats
    """(inputs, folds * outputs). A fold's first output is the plain regression on the rank."""
    offsets: Floats
    """(folds, outputs)."""
    recombination: Floats
    """(folds, terms): the correction to the plain regression."""

    def ranks(self, products: Floats) -> Floats:
        """Shapes: products, inputs times `weights`, (rows, folds * outputs) -> (rows, folds)."""
        return _recombined(self._outputs(products), self.recombination)

    def uncertainty(self, products: Floats) -> Floats:
        """Over how many stretches the answer is neither "below" nor "above": (rows, folds)."""
        through = np.clip(self._outputs(products)[..., 1:], 0, 1)
        return (through * (1 - through)).sum(-1)

    def _outputs(self, products: Floats) -> Floats:
        return products.reshape(len(products), *self.offsets.shape) + self.offsets


def fit_probe(
    components: Floats, ranks: Floats, folds: Ints, n_folds: int, penalty: float
) -> tuple[Probe, Floats]:
    """The probe, and each row's ranks without its own fold and one other, which are NaN for its own.

    Shapes: components (rows, inputs), roughly centred; ranks and folds (rows,) -> (folds, rows).
    """
    members = [np.flatnonzero(folds == fold) for fold in range(n_folds)]
    # The constant input carries the mean, which differs with the folds left out.
    inputs = [np.column_stack([components[rows], np.ones(len(rows), np.float32)]) for rows in members]
    grams = [part.T @ part for part in inputs]
    whole = reduce(np.add, grams) + np.float32(penalty) * np.eye(len(grams[0]), dtype=np.float32)
    targets = [_targets(ranks, ranks[folds != fold]) for fold in range(n_folds)]
    means = [target[folds != fold].mean(0) for fold, target in enumerate(targets)]
    centred = np.hstack([target - mean for target, mean in zip(targets, means, strict=True)], dtype="f4")
    moments = np.stack([part.T @ centred[rows] for part, rows in zip(inputs, members, strict=True)])
    # (whose targets, whose rows, inputs, outputs)
    moments = np.stack(np.split(moments, n_folds, axis=2))

    def solved(*left_out: int) -> Floats:
        """The weights for these folds' targets, (inputs, folds, outputs), from the other folds' rows."""
        gram = whole.copy()
        for fold in left_out:
            gram -= grams[fold]
        factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
        own = np.delete(moments[list(left_out)], left_out, axis=1).sum(1)
        return cho_solve(factor, np.hstack(own), check_finite=False).reshape(len(gram), len(left_out), -1)

    inner = np.full((n_folds, len(ranks), STRETCHES + 1), np.nan, np.float32)
    for pair in combinations(range(n_folds), 2):
        weights = solved(*pair)
        for at, (outer, held) in enumerate((pair, pair[::-1])):
            inner[outer, members[held]] = inputs[held] @ weights[:, at] + means[outer]
    recombination = [
        _recombination(inner[fold, folds != fold], ranks[folds != fold]) for fold in range(n_folds)
    ]
    final = np.stack([solved(fold)[:, 0] for fold in range(n_folds)], axis=1)
    probe = Probe(final[:-1].reshape(len(final) - 1, -1), final[-1] + means, np.array(recombination))
    return probe, _recombined(inner.swapaxes(0, 1), probe.recombination).T


def _targets(ranks: Floats, seen: Floats) -> Floats:
    """The rank, then how far through each stretch it lies. Stretches are narrower where labels are dense."""
    levels = np.linspace(0, 1, STRETCHES + 1)
    knots = np.round(
        (np.quantile(seen, levels) * 2 + np.interp(levels, [0, 1], [seen.min(), seen.max()])) / 3
    )
    widths = np.diff(knots)
    through = np.clip((ranks[:, None] - knots[:-1]) / np.maximum(widths, 1), 0, 1) * (widths > 0)
    return np.column_stack([ranks, through])


def _terms(outputs: Floats) -> Floats:
    through = outputs[..., 1:]
    steady = np.full_like(outputs[..., :1], 3)
    return np.concatenate([steady, through, np.clip(through, 0, 1), np.tanh(6 * through - 3) / 2], axis=-1)


def _recombined(outputs: Floats, recombination: Floats) -> Floats:
    return outputs[..., 0] + np.einsum("rft,ft->rf", _terms(outputs), recombination)


def _recombination(outputs: Floats, ranks: Floats) -> Floats:
    terms = _terms(outputs).astype(float)
    penalty = RECOMBINING_PENALTY * np.eye(terms.shape[1])
    return np.linalg.solve(terms.T @ terms + penalty, terms.T @ (ranks - outputs[:, 0]))
