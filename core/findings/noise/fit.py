"""Fit the model to the given labels and the opinions, once per hypothesis about the noise."""

import pickle
from dataclasses import astuple, dataclass
from functools import lru_cache

import numpy as np

from core.findings.noise.model import APPEARANCE, N_PARAMETERS, UNRELATED, Hypothesis, Model, hypotheses
from core.findings.noise.observations import Binned, Rows, second_draw
from core.findings.noise.posterior import Posterior
from core.findings.noise.reviewers import Answers, OpinionLikelihood, ReviewerPosterior, Ways, answer_chances
from core.support.arrays import Floats, Ints

EVIDENCE_BINS = 28
MOST_OPINIONS = 500
"""More than this settle nothing further; a sample of them stands for all."""
FIT_ROWS = 1000
WEIGHING_ROWS = 50
"""The model is never quite right, so given labels count as at most this many rows when hypotheses are
weighed, and as FIT_ROWS when one is fitted. Otherwise a quirk of shape would outvote what people saw."""
STRAIN_SHARE = 0.3
"""For the same reason, only this much counts of the labels' fit that is given up to suit the opinions."""
FIRST_DOUBT = 0.4
OPINIONS_TO_SETTLE = 6
"""Until there are some opinions no hypothesis is ruled out: this share of the weight follows the prior."""
UNPROVEN, TELLING_TO_SETTLE = 0.35, 12
"""On a coarse scale the worst suspects can't tell some flipped grades from widespread noise. This share of
the weight stays with the former, until opinions of less doubtful labels wear it down."""
FEWEST_OPINIONS = 15
"""Nothing is said of a reviewer on fewer."""
_NUDGE = 1e-5


@dataclass(frozen=True)
class Fit:
    """The parameters under one hypothesis, their covariance, and the hypothesis' posterior weight."""

    hypothesis: Hypothesis
    theta: Floats
    covariance: Floats
    weight: float

    def with_fewer_unrelated(self, standard_errors: float) -> Floats:
        """The likeliest parameters if the share of unrelated labels is lower than fitted."""
        along = self.covariance[UNRELATED]
        return self.theta - standard_errors * along / np.sqrt(along[UNRELATED])


@dataclass(frozen=True)
class Fitted:
    """All that is learned from a set's labels and opinions, on a coarse grid."""

    model: Model
    cells: Binned
    fits: list[Fit]
    posteriors: list[Posterior]
    """Under each fit, before a row's own opinions."""
    ways: Ways
    kinds: Floats
    """(reviewers, lapses, ways): the chance that each reviewer is of each kind."""
    labelled_by: str | None
    n_opinions: int

    @property
    def weights(self) -> Floats:
        return np.array([fit.weight for fit in self.fits])

    @property
    def p_widespread(self) -> float:
        """The chance that nearly all labels are a little off."""
        return sum(fit.weight for fit in self.fits if fit.hypothesis.widespread)

    @property
    def unattributed(self) -> float:
        """How far the blame for disagreements is laid on a lone reviewer with no proof that it is hers.

        On a few grades, one who errs on right labels looks just like one who is exact about labels whose
        errors follow the image. Only a second reviewer, or knowing how the labels were made, can tell.
        """
        grid = self.model.grid
        is_lone = len(self.kinds) == 1 and self.n_opinions >= FEWEST_OPINIONS
        if not is_lone or self.labelled_by == "records" or not grid.scale.codes or grid.resolution:
            return 0
        return float((1 - self.p_widespread) * (self.kinds[0].sum(0) @ ~self.ways.exact))

    def truths(self, rows: Rows, which: Ints) -> Floats:
        """The true label of these rows, before their own opinions: (rows, truth)."""
        return _truths(self.model, self.cells, Posterior.average(self.posteriors, self.weights), rows, which)


def fit_noise(model: Model, rows: Rows, labelled_by: str | None) -> Fitted:
    """One fit per hypothesis, weighted by how well each explains the labels and predicts the opinions."""
    cells, ways = Binned.of(rows, model, EVIDENCE_BINS), Ways.of(model, labelled_by == "records")
    opinions = rows.reviews.opinions.take(rows.fitted[rows.reviews.opinions.row])
    opinions = opinions.take(
        np.argsort(second_draw(rows.lottery[opinions.row]), kind="stable")[:MOST_OPINIONS]
    )
    # Opinions of one image are not independent, so the noise is learned from the first of each.
    first = opinions.take(np.sort(np.unique(opinions.row, return_index=True)[1]))
    answers = Answers.of(model.grid, first, rows.given, rows.centre)
    of_opinions = OpinionLikelihood(model, ways, answers, len(opinions.names))
    labels_alone = _Likelihood(model, cells, rows, first.row[:0], None)
    with_opinions = _Likelihood(model, cells, rows, first.row, of_opinions)

    may_be_biased = len(first) >= OPINIONS_TO_SETTLE
    known = _modes_before_opinions(pickle.dumps((astuple(model), astuple(cells)[:-1], may_be_biased)))
    accounts, modes, support = hypotheses(labelled_by), [], []
    for account in accounts:
        prior = model.prior(account, may_be_biased)
        if account not in known:
            known[account] = _find_mode(labels_alone, account, prior, prior[0])
        mode = before = known[account]
        if len(first):
            mode = _find_mode(with_opinions, account, prior, before.theta)
        of_labels = labels_alone.weights(WEIGHING_ROWS) @ before.terms
        support.append(np.log(account.prior) + of_labels + mode.log_evidence_since(before))
        modes.append(mode)
    weights, priors = np.exp(support - np.max(support)), np.array([account.prior for account in accounts])
    doubt = FIRST_DOUBT * np.exp(-len(first) / OPINIONS_TO_SETTLE)
    weights = (1 - doubt) * weights / weights.sum() + doubt * priors / priors.sum()
    unproven = UNPROVEN * np.exp(-_telling(model, rows, first.row) / TELLING_TO_SETTLE)
    of_others = np.where([account.widespread for account in accounts], 0, weights + 1e-9)
    if model.is_coarse and of_others.any():
        weights = (1 - unproven) * weights + unproven * of_others / of_others.sum()
    fits = [
        Fit(account, mode.theta, np.linalg.inv(mode.information), float(weight))
        for account, mode, weight in zip(accounts, modes, weights, strict=True)
    ]
    posteriors = [Posterior.of(model, fit.theta, cells) for fit in fits]
    by_fit = [mode.reviewers or of_opinions(np.zeros((0, len(model.grid.truth)))) for mode in modes]
    kinds = np.tensordot(weights, [reviewers.kinds(but_one=True) for reviewers in by_fit], 1)
    if len(opinions) > len(first):
        truths = _truths(model, cells, Posterior.average(posteriors, weights), rows, opinions.row)
        answers = Answers.of(model.grid, opinions, rows.given, rows.centre)
        kinds = _by_agreement(
            model, OpinionLikelihood(model, ways, answers, len(kinds)), opinions.row, truths, kinds
        )
    return Fitted(model, cells, fits, posteriors, ways, kinds, labelled_by, len(opinions))


@lru_cache(maxsize=4)
def _modes_before_opinions(labels: bytes) -> dict[Hypothesis, "_Mode"]:
    """Kept for each set of labels, since they stay the same from one decision to the next."""
    return {}


def _telling(model: Model, rows: Rows, judged: Ints) -> int:
    residuals = np.abs(model.grid.scale.position(rows.given) - rows.centre)
    low, high = np.quantile(residuals, [0.4, 0.93])
    return int(((low < residuals[judged]) & (residuals[judged] < high)).sum())


def _truths(model: Model, cells: Binned, posterior: Posterior, rows: Rows, which: Ints) -> Floats:
    return posterior.take(cells.of_row[which]).whole(model.grid.truth.index(rows.given[which]))


def _by_agreement(
    model: Model, likelihood: OpinionLikelihood, rows: Ints, truths: Floats, kinds: Floats
) -> Floats:
    """Judge each reviewer also by what the others said of the same images."""
    image = np.unique(rows, return_inverse=True)[1]
    for _ in range(3):
        own = np.log(answer_chances(model, likelihood.ways, kinds, likelihood.answers))
        everyone = np.zeros((image.max() + 1, own.shape[1]))
        np.add.at(everyone, image, own)
        others = everyone[image] - own
        informed = truths * np.exp(others - others.max(1, keepdims=True))
        kinds = likelihood(informed / informed.sum(1, keepdims=True)).kinds(but_one=True)
    return kinds


class _Likelihood:
    """Log p(given | evidence) per cell, and p(true | given, evidence) for the rows that have an opinion.

    Which rows were reviewed depends only on their evidence and given label, so their opinions are unbiased.
    """

    def __init__(
        self, model: Model, cells: Binned, rows: Rows, judged: Ints, of_opinions: OpinionLikelihood | None
    ) -> None:
        self.model, self.cells, self.of_opinions = model, cells, of_opinions
        self._judged = cells.of_row[judged]
        self._own_cell = np.arange(len(judged)), model.grid.truth.index(rows.given[judged])

    def weights(self, most_rows: int) -> Floats:
        return self.cells.count * min(most_rows / max(self.cells.count.sum(), 1), 1)

    def __call__(self, theta: Floats) -> tuple[Floats, Floats]:
        return self._parts(self.model.appearance(theta, self.cells.centres, self.cells.doubts), theta)

    def jacobians(self, theta: Floats, terms: Floats, truths: Floats) -> tuple[Floats, Floats]:
        """Finite differences, parameters first. Each half is recomputed for its own parameters only."""
        looks, slopes = self.model.appearance_slopes(theta, self.cells.centres, self.cells.doubts)
        by_looks = self._parts(looks + _NUDGE * slopes, theta)
        by_noise = self._parts(looks, theta + _NUDGE * np.eye(N_PARAMETERS)[APPEARANCE.stop :])
        of_terms, of_truths = (np.concatenate(both) for both in zip(by_looks, by_noise, strict=True))
        return (of_terms - terms) / _NUDGE, (of_truths - truths) / _NUDGE

    def _parts(self, appearance: Floats, theta: Floats) -> tuple[Floats, Floats]:
        cells, judged, (exact, rest) = self.cells, self._judged, self.model.noise(theta)
        given = (appearance[..., None, :, :] @ (exact + rest))[..., cells.level, cells.bin, cells.given]
        truths = appearance[..., cells.bin[judged], :] / given[..., judged, None]
        if len(judged):
            truths = truths * rest.swapaxes(-1, -2)[..., cells.level[judged], cells.given[judged], :]
            truths = truths @ self.model.hidden_error(theta)
            truths[..., *self._own_cell] += 1 - truths.sum(-1)
        return np.log(given), truths


@dataclass(frozen=True)
class _Mode:
    theta: Floats
    terms: Floats
    reviewers: ReviewerPosterior | None
    information: Floats
    height: float
    """The log posterior from the labels and the prior, without the opinions."""

    def log_evidence_since(self, before: "_Mode") -> float:
        """Log p(opinions | labels), by Laplace's approximation, where `before` is the mode without them."""
        narrowed = np.linalg.slogdet(self.information)[1] - np.linalg.slogdet(before.information)[1]
        # A better fit to the labels means only that `before` was a local mode: no credit to the opinions.
        strain = max(before.height - self.height, 0)
        return (
            self.reviewers.log_evidence - STRAIN_SHARE * strain - max(narrowed, 0) / 2
            if self.reviewers
            else 0
        )


def _find_mode(
    likelihood: _Likelihood, account: Hypothesis, prior: tuple[Floats, Floats], start: Floats
) -> _Mode:
    """The posterior mode, by Fisher scoring."""
    (mean, precision), weights, of_opinions = prior, likelihood.weights(FIT_ROWS), likelihood.of_opinions

    def at(theta: Floats) -> tuple[float, Floats, Floats, ReviewerPosterior | None]:
        terms, truths = likelihood(theta)
        reviewers = of_opinions(truths, account.needs_exact_reviewer) if of_opinions else None
        height = weights @ terms - (theta - mean) @ precision @ (theta - mean) / 2
        return height + (reviewers.log_evidence if reviewers else 0), terms, truths, reviewers

    theta, (height, terms, truths, reviewers) = start, at(start)
    for _ in range(25):
        of_terms, of_truths = likelihood.jacobians(theta, terms, truths)
        information = (of_terms * weights) @ of_terms.T + precision
        gradient = of_terms @ weights - precision @ (theta - mean)
        if of_opinions and reviewers:
            of_answers = np.einsum("prt,rt->pr", of_truths, of_opinions.slopes(reviewers))
            information, gradient = information + of_answers @ of_answers.T, gradient + of_answers.sum(1)
        step = np.linalg.solve(information, gradient)
        if step @ gradient < 0.2:
            break
        step /= max(np.abs(step).max() / 1.5, 1)
        for _ in range(6):
            if (trial := at(theta + step))[0] > height:
                theta, (height, terms, truths, reviewers) = theta + step, trial
                break
            step /= 2
        else:
            break
    return _Mode(theta, terms, reviewers, information, height - (reviewers.log_evidence if reviewers else 0))
