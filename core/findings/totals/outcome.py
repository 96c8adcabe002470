"""How far off the labels were and are, in the whole set and in each of its parts."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.findings.inputs import Verdict
from core.findings.noise.fit import Fit
from core.findings.noise.mixtures import Kinds, chance_of_given, chances_of, mixtures, tempered
from core.findings.noise.reviewers import Answers, answer_chances
from core.findings.scores import Learned, Scores
from core.findings.totals.checks import Checks
from core.findings.totals.draws import Draws, Estimate, Loss, Total, drawn_fits
from core.findings.totals.left import by_checks_alone, with_interval
from core.support.arrays import Bools, Floats

LIKE_THE_REST = 0.8
"""The prior chance that a split was labelled in the same way as the others."""
MOST_OPINIONS = 1000
EXACT_FROM = 0.9


@dataclass(frozen=True)
class Figures:
    """Before is of the given labels. Now is of the labels as exported, so without the excluded images."""

    images: int
    """Those that were audited."""
    kept: int
    error_before: Estimate
    """The mean distance from a label to the truth."""
    error_now: Estimate
    wrong_before: Estimate
    wrong_left: Estimate


class Totals:
    def __init__(self, learned: Learned, scores: Scores) -> None:
        self._learned, self._scores = learned, scores
        rows, audited = learned.rows, learned.audited
        now = np.where(np.isnan(rows.reviews.value), scores.given[audited], rows.reviews.value)
        p_wrong, error = scores.p_wrong[audited], scores.expected_error[audited]
        if len(rewritten := np.flatnonzero(scores.given[audited] != rows.given)):
            p_wrong[rewritten], error[rewritten] = self._as_first_given(rewritten)
        self._before = self._distance(rows.given, error), Loss.of_wrong_labels(rows.given, p_wrong)
        self._now = (
            self._distance(now, scores.label_error[audited]),
            Loss.of_wrong_labels(now, scores.p_label_wrong[audited]),
        )
        self._take_exact_values()
        self._kinds: dict[int, tuple[Kinds, Floats, Floats]] = {}

    def of_all(self) -> Figures:
        return self._figures(np.ones(len(self._learned.rows.given), bool), self._learned.checks, None)

    def of_part(self, members: Bools) -> Figures:
        """A part may be cleaner or dirtier than the rest, and may have had random checks of its own."""
        learned = self._learned
        part = members[learned.audited]
        checks = Checks.of(learned.fitted, learned.rows, learned.supplied, part)
        return self._figures(
            part, checks, self._own_draws(part, checks) if self._scores.informative else None
        )

    def _figures(self, part: Bools, checks: Checks, own: Draws | None) -> Figures:
        fitted, rows = self._learned.fitted, self._learned.rows
        kept = part & (rows.reviews.verdict != Verdict.EXCLUDE)

        def estimate(loss: Loss, among: Bools) -> Estimate:
            if not self._scores.informative:
                return by_checks_alone(loss, fitted, rows, checks, among)
            total = self._draws.total(loss, among)
            if own is not None:
                draws = own.total(loss, among).draws
                total = Total(total.expected * (draws.mean() + 1e-9) / (total.draws.mean() + 1e-9), draws)
            return with_interval(total, own or self._draws, loss, among)

        error_before, wrong_before = (estimate(loss, part) for loss in self._before)
        error_now, wrong_left = (estimate(loss, kept) for loss in self._now)
        images, n_kept = int(part.sum()), int(kept.sum())
        return Figures(
            images, n_kept, error_before.per(images), error_now.per(n_kept), wrong_before, wrong_left
        )

    @cached_property
    def _draws(self) -> Draws:
        return Draws.of(self._learned.fitted, self._learned.rows, self._learned.checks)

    def _own_draws(self, part: Bools, checks: Checks) -> Draws:
        """Each draw keeps the whole set's noise, or takes a mixture that suits this part better."""
        fitted, rows, rng = self._learned.fitted, self._learned.rows, np.random.default_rng(0)
        model, cells, (shares, log_prior) = fitted.model, fitted.cells, mixtures()
        opinions = rows.reviews.opinions.take((part & rows.fitted)[rows.reviews.opinions.row])
        opinions = opinions.take(np.unique(opinions.row, return_index=True)[1][:MOST_OPINIONS])
        answers = Answers.of(model.grid, opinions, rows.given, rows.centre)
        chances = answer_chances(model, fitted.ways, fitted.kinds, answers)
        judged, own_cell = cells.of_row[opinions.row], model.grid.truth.index(rows.given[opinions.row])
        count = tempered(np.bincount(cells.of_row[part & rows.fitted], minlength=len(cells.count)))

        p_wrong, error = self._draws.p_wrong.copy(), self._draws.error.copy()
        drawn = drawn_fits(fitted)
        for fit, pooled in zip(fitted.fits, fitted.posteriors, strict=True):
            if not len(draws := np.flatnonzero([each is fit for each in drawn])):
                continue
            kinds, p_wrong_by_kind, error_by_kind = self._kinds_under(fit)
            told = kinds.with_opinions(judged, chances, own_cell).likelihood
            own = kinds.log_likelihood(count)
            own += np.log(shares @ told / (shares @ kinds.likelihood[:, judged])).sum(1)
            looks = model.appearance(fit.theta, cells.centres, cells.doubts)
            alike = np.log(chance_of_given(looks, np.add(*model.noise(fit.theta)), cells)) @ count
            alike += np.log((pooled.take(judged).whole(own_cell) * chances).sum(1)).sum()
            odds = np.log(LIKE_THE_REST / (1 - LIKE_THE_REST))
            weights = chances_of(np.append(own + log_prior, alike + odds))
            chosen = rng.choice(len(weights), len(draws), p=weights)
            draws, chosen = draws[chosen < len(shares)], chosen[chosen < len(shares)]
            p_wrong[draws] = kinds.mean(shares[chosen], p_wrong_by_kind)
            error[draws] = kinds.mean(shares[chosen], error_by_kind)
        rate = (p_wrong @ count / max(count.sum(), 1))[:, None]
        return replace(self._draws, checks=checks, p_wrong=p_wrong, error=error, rate=rate)

    def _kinds_under(self, fit: Fit) -> tuple[Kinds, Floats, Floats]:
        if id(fit) not in self._kinds:
            model, cells = self._learned.fitted.model, self._learned.fitted.cells
            kinds, labels = Kinds.of(model, fit.theta, cells), model.grid.given.values[cells.given]
            self._kinds[id(fit)] = (
                kinds,
                np.array([each.p_wrong(model.grid, labels, labels) for each in kinds.posteriors]),
                np.array([each.expected_error(model.grid, labels, labels) for each in kinds.posteriors]),
            )
        return self._kinds[id(fit)]

    def _take_exact_values(self) -> None:
        """The cells blur an exact reviewer's value that lies between them, which adds up over a split."""
        learned, scores, grid = self._learned, self._scores, self._learned.fine_model.grid
        opinions = learned.rows.reviews.opinions
        typed = np.isin(opinions.verdict, (Verdict.SET, Verdict.RATE))
        exact = opinions.take(typed & (scores.reviewers.p_exact[opinions.reviewer] > EXACT_FROM))
        cells, nearest = scores.cell_of_row[learned.audited][exact.row], grid.truth.index(exact.value)
        believed = scores.cell_distributions[cells, nearest] > EXACT_FROM
        exact = exact.take(believed & ~np.isclose(exact.value, grid.truth.values[nearest]))
        for loss in (*self._before, *self._now):
            label = loss.label[exact.row]
            off = grid.scale.differs(label, exact.value) if loss.is_count else np.abs(label - exact.value)
            loss.expected[exact.row], loss.variance[exact.row] = off, 0

    def _distance(self, label: Floats, error: Floats) -> Loss:
        squared = self._scores.mean_square_distance(np.flatnonzero(self._learned.audited), label)
        return Loss(label, error, np.maximum(squared - error**2, 0), is_count=False)

    def _as_first_given(self, rewritten: np.ndarray) -> tuple[Floats, Floats]:
        """Where her file has taken a correction since, the scores are of that and not of the first label."""
        ids, given = np.flatnonzero(self._learned.audited)[rewritten], self._learned.rows.given[rewritten]
        _, first, of_row = np.unique(self._scores.cell_of_row[ids], return_index=True, return_inverse=True)
        values, chances = self._scores.distribution(ids[first])
        wrong = self._learned.fitted.model.grid.scale.differs(values, given[first, None])
        distance = np.abs(values - given[first, None])
        return (chances * wrong).sum(1).clip(0, 1)[of_row], (chances * distance).sum(1)[of_row]
