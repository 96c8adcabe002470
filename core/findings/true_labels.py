"""Every row's true label, with its own opinions. Rows without any share a cell; the others have one each."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.findings.belief import Belief
from core.findings.inputs import DECIDING, Verdict
from core.findings.learned import Reviewers
from core.findings.noise.fit import Fitted
from core.findings.noise.grid import Grid
from core.findings.noise.model import Model
from core.findings.noise.observations import Binned, Rows
from core.findings.noise.posterior import Posterior
from core.findings.noise.reviewers import Answers, answer_chances
from core.findings.summary import Summary, best_after_decisions, best_labels, summarise
from core.findings.totals.checks import Checks
from core.support.arrays import Floats, Ints


@dataclass(frozen=True)
class TrueLabels:
    """Arrays have an entry per cell."""

    grid: Grid
    cell_of_row: Ints
    given: Floats
    posterior: Posterior
    summary: Summary

    @classmethod
    def of(
        cls,
        model: Model,
        fitted: Fitted,
        rows: Rows,
        cells: Binned,
        looks: Floats,
        checks: Checks,
        reviewers: Reviewers,
        informative: bool,
    ) -> Self:
        grid, reviews, opinions = model.grid, rows.reviews, rows.reviews.opinions
        shared = Belief.of(model, fitted, cells, checks.unseen_share)
        own = np.flatnonzero(reviews.judged | rows.stray)
        place, stray = np.searchsorted(own, opinions.row), rows.stray[own]
        log_chances = np.zeros((len(own), len(grid.truth)), np.float32)
        answers = Answers.of(grid, opinions, rows.given, rows.centre)
        np.add.at(log_chances, place, np.log(answer_chances(model, fitted.ways, fitted.kinds, answers)))
        single = shared.of_rows(
            cells.of_row[own], rows.given[own], stray, looks[cells.bin[cells.of_row[own[stray]]]]
        ).times(np.exp(log_chances - log_chances.max(1, keepdims=True)), grid.truth.index(rows.given[own]))

        best = [
            best_labels(grid, each, len(opinions), model.is_coarse) if informative else each.given
            for each in (shared, single)
        ]
        fallible = np.bincount(place, reviewers.fallible[opinions.reviewer], len(own)) > 0
        open_ = (fallible | (np.bincount(place, minlength=len(own)) > 1)) & (
            informative and not checks.outranked
        )
        best[1] = best_after_decisions(grid, single, best[1], _decided(rows, own, place), open_)
        between = _lies_between_codes(grid, fitted, reviewers)
        first, second = (
            summarise(grid, each, labels, between)
            for each, labels in zip((shared, single), best, strict=True)
        )

        cell_of_row = cells.of_row.copy()
        cell_of_row[own] = len(shared.given) + np.arange(len(own))
        return cls(
            grid,
            cell_of_row,
            np.append(shared.given, single.given),
            Posterior(
                np.vstack([shared.likely.rest, single.likely.rest]),
                np.append(shared.likely.exact, single.likely.exact),
            ),
            Summary(*(np.append(*both) for both in zip(first, second, strict=True))),
        )

    def summary_of(self, rows: Rows, today: Floats) -> Summary:
        """For each row. `today` is its label in the file now, which may have been corrected since."""
        reviews, of_cell = rows.reviews, self.given[self.cell_of_row]
        suggested, low, high = (
            np.where(part[self.cell_of_row] == of_cell, rows.given, part[self.cell_of_row])
            for part in self.summary
        )
        suggested = np.where(rows.unusual, np.where(reviews.verified, reviews.value, rows.given), suggested)
        rewritten = (reviews.verdict == Verdict.BULK) & (today != rows.given)
        suggested = np.where(rewritten, reviews.value, suggested)
        # Until a third opinion, neither of two that clash is ruled out.
        clashing = reviews.opinions.take(reviews.clash[reviews.opinions.row])
        np.minimum.at(low, clashing.row, clashing.value)
        np.maximum.at(high, clashing.row, clashing.value)
        return Summary(suggested, np.minimum(low, suggested), np.maximum(high, suggested))

    def against(self, labels: Floats, given: Floats) -> tuple[Floats, Floats]:
        """For a label of each row: the chance that it is wrong, and its expected distance from the truth."""
        scale, cells = self.grid.scale, self.cell_of_row
        # A row's own given label is its cell's, and a decision beyond the scale is at its end.
        labels = np.where(labels == given, self.given[cells], np.clip(labels, scale.low, scale.high))
        pairs, of_row = np.unique(cells + 1j * labels, return_inverse=True)
        cells, labels = pairs.real.astype(int), pairs.imag
        posterior = self.posterior.take(cells)
        return (
            posterior.p_wrong(self.grid, self.given[cells], labels)[of_row].astype(float),
            posterior.expected_error(self.grid, self.given[cells], labels)[of_row].astype(float),
        )


def _decided(rows: Rows, own: Ints, place: Ints) -> Floats:
    """The label that a person last chose while looking, even if a bulk decision has replaced it since."""
    reviews, decided = rows.reviews, np.full(len(own), np.nan)
    chose = np.isin(reviews.opinions.verdict, DECIDING)
    decided[place[chose]] = reviews.opinions.value[chose]
    return np.where(reviews.verified[own], reviews.value[own], decided)


def _lies_between_codes(grid: Grid, fitted: Fitted, reviewers: Reviewers) -> bool:
    """Where all labels are judgements and nobody knows better, the truth is the mean judgement."""
    scale = grid.scale
    known = (reviewers.p_exact > 0.5).any()
    return bool(
        scale.codes and not scale.words and not grid.resolution and fitted.p_widespread > 0.5 and not known
    )
