"""New labelled images, judged by what the audit learned of images, and by their own share of noise."""

from dataclasses import dataclass, replace

import numpy as np

from core.findings.belief import BURDEN_OF_PROOF, PLAUSIBLE, Belief
from core.findings.inputs import Evidence, Given, Reviews
from core.findings.noise.fit import EVIDENCE_BINS, Fit, Fitted
from core.findings.noise.mixtures import Kinds, chances_of, mixtures, tempered
from core.findings.noise.observations import Binned, Rows
from core.findings.scores import SCORE_BINS, Learned
from core.findings.summary import Summary, best_labels, summarise
from core.findings.totals.draws import DRAWS, REPEATS, Estimate, real_shares
from core.findings.true_labels import TrueLabels
from core.support.arrays import Floats


@dataclass(frozen=True)
class BatchScores:
    wrong_share: Estimate
    p_wrong: Floats
    summary: Summary


def score_batch(learned: Learned, centres: Floats, given: Given) -> BatchScores:
    """The estimate is under the likeliest account of the audit's noise; the interval allows for them all."""
    fitted, scale, n = learned.fitted, learned.fitted.model.grid.scale, len(centres)
    rows = Rows.of(Evidence(centres, np.zeros(n)), given, Reviews.none(n), np.ones(n, bool), scale)
    cells, rng = Binned.of(rows, fitted.model, EVIDENCE_BINS), np.random.default_rng(0)
    fits = [fit for fit in fitted.fits if fit.weight >= PLAUSIBLE]
    likeliest = max(fits, key=lambda fit: fit.weight * (1 if fit.hypothesis.widespread else BURDEN_OF_PROOF))
    weighed = [_weighed(fitted, fit, cells) for fit in fits]
    counts = np.concatenate(
        [
            rng.choice(wrong, int(fit.weight * DRAWS * REPEATS), p=chances)
            for fit, (chances, wrong) in zip(fits, weighed, strict=True)
        ]
    )
    strays, others = int(rows.stray.sum()), int(cells.count.sum())
    rates = np.clip(counts / max(others, 1), 0, 1)
    draws = rng.binomial(others, rates * real_shares(rates, rng)) + strays
    chances, wrong = next(each for fit, each in zip(fits, weighed, strict=True) if fit is likeliest)
    median = np.quantile(wrong, 0.5, weights=chances, method="inverted_cdf")
    median *= real_shares(np.full(DRAWS * REPEATS, median / max(others, 1)), rng).mean()
    median *= median >= 0.5  # Of a tiny batch, a third of a label would be a large share.

    model = learned.fine_model
    cells = Binned.of(rows, model, SCORE_BINS)
    posterior = Kinds.of(model, likeliest.theta, cells).posterior(chances @ mixtures()[0])
    belief = Belief(model.grid.given.values[cells.given], posterior, posterior, posterior)
    summary = summarise(model.grid, belief, best_labels(model.grid, belief, 0, model.is_coarse), False)
    truth = TrueLabels(model.grid, cells.of_row, belief.given, posterior, summary)
    on_scale = replace(rows, given=np.where(rows.stray, belief.given[cells.of_row], rows.given))
    return BatchScores(
        Estimate.of(median + strays, draws).per(n),
        np.where(rows.stray, 1, truth.against(on_scale.given, on_scale.given)[0]),
        truth.summary_of(on_scale, on_scale.given),
    )


def _weighed(fitted: Fitted, fit: Fit, cells: Binned) -> tuple[Floats, Floats]:
    """The chance of each mixture, and the number of wrong labels that is expected under it."""
    grid, (shares, log_prior) = fitted.model.grid, mixtures()
    kinds, labels = Kinds.of(fitted.model, fit.theta, cells), grid.given.values[cells.given]
    p_wrong = np.array([each.p_wrong(grid, labels, labels) for each in kinds.posteriors])
    chances = chances_of(log_prior + kinds.log_likelihood(tempered(cells.count)))
    return chances, kinds.mean(shares, p_wrong) @ cells.count
