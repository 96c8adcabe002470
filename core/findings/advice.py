"""The one next step."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.findings.inputs import Reviews, Verdict
from core.findings.queue import FEWEST_RATINGS, WORTH_A_LOOK, best_hit_rate, rating_share, reviewing_pays
from core.findings.scores import Scores
from core.findings.totals.checks import ENOUGH_CHECKS
from core.findings.wording import counted
from core.support.arrays import Bools

WORTH_TAKING = 0.01
"""The share of the expected label error that suggestions must remove to be worth a step of their own."""


@dataclass(frozen=True)
class Advice:
    step: Literal["review", "check", "retrain", "suggest", "stop"]
    text: str


@dataclass(frozen=True)
class Moves:
    """The labels that taking the suggestions would move, and the model's word on what would come of it."""

    moving: Bools
    error_before: float
    """The expected mean distance from a label to the truth, over all images that are kept."""
    error_after: float
    wrong_before: float
    """The expected number of wrong labels."""
    wrong_after: float

    @property
    def gain(self) -> float:
        """The share of the expected error that would go."""
        return 1 - self.error_after / self.error_before if self.error_before else 0.0

    @property
    def worth_taking(self) -> bool:
        return self.gain >= WORTH_TAKING


def suggested_moves(scores: Scores, reviews: Reviews, spared: Bools | None = None) -> Moves:
    """Labels that were decided in bulk stay, and so do the `spared`."""
    kept = np.isfinite(scores.p_wrong) & (reviews.verdict != Verdict.EXCLUDE)
    labels = np.where(np.isnan(reviews.value), scores.given, reviews.value)
    moving = kept & (reviews.verdict != Verdict.BULK) & (scores.suggested != labels)
    moving &= True if spared is None else ~spared
    n_kept = max(int(kept.sum()), 1)
    return Moves(
        moving,
        error_before=float(scores.label_error[kept].sum() / n_kept),
        error_after=float(np.where(moving, scores.remaining_error, scores.label_error)[kept].sum() / n_kept),
        wrong_before=float(scores.p_label_wrong[kept].sum()),
        wrong_after=float(np.where(moving, scores.p_suggested_wrong, scores.p_label_wrong)[kept].sum()),
    )


def advice(scores: Scores, reviews: Reviews, reviews_since_round: int, spared: Bools | None = None) -> Advice:
    """The suggestions of the `spared` rows are not to be taken."""
    audited, left = np.isfinite(scores.p_wrong), scores.left
    waiting = scores.p_wrong[audited & (reviews.verdict == Verdict.NONE)]
    if not scores.informative and len(waiting):
        return Advice(
            "check",
            "These images hardly predict their labels, so nothing is flagged. Check that the right columns "
            "were read, or try a higher effort. Random checks can still measure the share of wrong labels.",
        )
    if left.outranked and len(waiting):
        return Advice(
            "check",
            f"Don't stop yet: {left.wrong_in_checks} of {left.random_checks} random checks differed "
            "from their label, far more than the model expects. It misses errors here.",
        )
    if clashes := int((audited & reviews.clash).sum()):
        return Advice("review", f"Reviewers disagree on {clashes:,} of the images. Give a third opinion.")
    if len(waiting):
        if reviews_since_round >= max(50, 0.02 * len(waiting)):
            text = f"Start the next round, so that it learns from your {reviews_since_round:,} new answers."
            return Advice("retrain", text)
        if reviewing_pays(scores, reviews):
            return Advice("review", _why_review(scores, reviews, best_hit_rate(waiting)))
        if not left.settled:
            missing = counted(ENOUGH_CHECKS - left.random_checks, "more random check")
            text = f"Make {missing}, which the queue mixes in, to test what the model has found."
            return Advice("check", text)
    return _last_step(suggested_moves(scores, reviews, spared))


def _why_review(scores: Scores, reviews: Reviews, hit_rate: float) -> str:
    done = int(reviews.looked_at.sum())
    if hit_rate < WORTH_A_LOOK or (done >= ENOUGH_CHECKS and rating_share(scores, done) > FEWEST_RATINGS):
        return (
            "A few more blind ratings will show whether most labels are a little off, or only a few far off."
        )
    share = "nearly all" if hit_rate >= 0.95 else f"about {round(hit_rate, 1):.0%}"
    return f"{'Go on' if done else 'Start'} reviewing: {share} of the likeliest suspects should be wrong."


def _last_step(moves: Moves) -> Advice:
    if moves.worth_taking:
        count = counted(int(moves.moving.sum()), "label")
        text = (
            f"Take the suggestions: moving {count} should remove about {moves.gain:.0%} "
            "of the error that is left."
        )
        return Advice("suggest", text)
    return Advice(
        "stop", "You can stop: more reviews would each remove little. Export your corrected labels."
    )
