"""What a rating would teach about the noise, and how much depends on learning it."""

import numpy as np

from core.findings.noise.fit import Fitted
from core.findings.noise.posterior import Posterior, quantile_cell
from core.findings.noise.reviewers import mean_kernels
from core.support.arrays import Floats


def expected_information(fitted: Fitted) -> Floats:
    """Per cell, the mutual information between a fallible reviewer's rating and the hypothesis.

    The worst suspects look alike under every hypothesis, and so do labels that agree with the evidence.
    """
    model, ways = fitted.model, fitted.ways
    by_way = (fitted.kinds.sum((0, 1)) + 1e-3 * ways.prior) * ~ways.exact
    kernel = mean_kernels(model, ways, by_way[None] / by_way.sum())[0]
    own_cell = model.grid.truth.index(model.grid.given.values[fitted.cells.given])
    ratings = np.array([each.whole(own_cell) @ kernel for each in fitted.posteriors]) + 1e-4
    weights = np.sqrt(fitted.weights) / np.sqrt(fitted.weights).sum()
    return weights @ (ratings * np.log(ratings / np.tensordot(weights, ratings, 1))).sum(-1)


def value_of_knowing(fitted: Fitted, suggested: Floats) -> float:
    """The further share of the label error that suggestions would remove if the hypothesis were known.

    `suggested` has an entry for each of the fit's cells.
    """
    cells, grid = fitted.cells, fitted.model.grid
    given = grid.given.values[cells.given]

    def errors(posterior: Posterior) -> Floats:
        median = grid.truth.values[quantile_cell(posterior.whole(grid.truth.index(given)).cumsum(1), 0.5)]
        each = [posterior.expected_loss(grid, given, labels) for labels in (given, suggested, median)]
        return each @ cells.count

    as_given, as_suggested, at_best = fitted.weights @ list(map(errors, fitted.posteriors))
    return float(max(as_suggested - at_best, 0) / max(as_given, 1e-12))
