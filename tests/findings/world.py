"""Simulated evidence, labels and reviewers, where the truth and the noise are known."""

from dataclasses import dataclass

import numpy as np

from core.dataset.scale import Scale
from core.findings.advice import advice
from core.findings.inputs import Evidence, Given, Reviews, Verdict
from core.findings.queue import next_reviews
from core.findings.scores import score
from core.lab import noise
from core.lab.metrics import error_removed


@dataclass
class World:
    truth: np.ndarray
    given: np.ndarray
    evidence: Evidence
    scale: Scale
    verdict: np.ndarray
    value: np.ndarray
    label_sd: np.ndarray | None = None
    labelled_by: str | None = None

    @property
    def reviews(self):
        return Reviews.by_one_reviewer(self.verdict, self.value)

    @property
    def wrong(self):
        return self.scale.differs(self.given, self.truth)

    @property
    def waiting(self):
        return self.verdict == Verdict.NONE

    def scores(self):
        given = Given(self.given, self.label_sd, labelled_by=self.labelled_by)
        return score(self.evidence, given, self.reviews, self.scale)

    def queue(self, scores, n):
        return next_reviews(scores, self.reviews, self.scale, n)

    def step(self, scores):
        return advice(scores, self.reviews, 0).step

    def guesses(self, scatter=5, bias=0, seed=7):
        return np.round(self.truth + np.random.default_rng(seed).normal(bias, scatter, len(self.truth)))

    def review(self, n, opinion=None, how="types", batches=3):
        """She `types` her opinion, uses the `buttons` where it is near, or `accepts` whatever is shown."""
        opinion = self.truth if opinion is None else opinion
        for _ in range(batches):
            scores = self.scores()
            rows, blind = self.queue(scores, n // batches)
            hers, offers = opinion[rows], (self.given[rows], scores.suggested[rows])
            presses = [(how == "buttons") & ~self.scale.differs(offer, hers) for offer in offers]
            choices = [blind > 0, presses[0], presses[1] | (how == "accepts")]
            self.verdict[rows] = np.select(
                choices, [Verdict.RATE, Verdict.REJECT, Verdict.ACCEPT], Verdict.SET
            )
            self.value[rows] = np.select(choices, [hers, *offers], hers)
        return self.scores()

    def covered(self, scores):
        return ((scores.low <= self.truth) & (self.truth <= scores.high))[self.waiting].mean()

    def removed(self, scores):
        return error_removed(self.given, scores.suggested, self.truth)

    def changed(self, scores):
        return (scores.suggested != self.given)[self.waiting].mean()


def world(damage=None, n=2000, seed=0, unit=1.0, tolerance=8.0):
    rng = np.random.default_rng(seed)
    centre = rng.uniform(10, 70, n)
    truth = np.round((centre + rng.normal(0, 4, n)) / unit) * unit
    given = truth.copy() if damage is None else damage(truth, rng)
    evidence, scale = Evidence(centre, rng.random(n)), Scale.of_values(given, tolerance)
    return World(truth, given, evidence, scale, np.zeros(n, np.int8), np.full(n, np.nan))


def swapped(truth, rng):
    return noise.gross_swaps(truth, 0.15, rng)


def blurred(truth, rng):
    return np.round(truth + rng.normal(0, 6, len(truth)))
