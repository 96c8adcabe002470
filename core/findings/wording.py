"""The findings in plain words, and the advice that follows from them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.dataset.scale import Scale
from core.findings.estimate import ENOUGH_CHECKS, ErrorsLeft
from core.findings.inputs import Reviews, Verdict
from core.findings.queue import WORTH_A_LOOK, best_hit_rate
from core.findings.scores import Noise, Scores


@dataclass(frozen=True)
class Advice:
    step: Literal["review", "check", "retrain", "stop"]
    text: str


def reason(scores: Scores, row: int, scale: Scale) -> str:
    """Why a row is or isn't suspect: "looks 20 to 29; labelled 62"."""
    low, high = scale.show(scores.looks_low[row]), scale.show(scores.looks_high[row])
    return f"looks {low if low == high else f'{low} to {high}'}; labelled {scale.show(scores.given[row])}"


def noise_summary(noise: Noise, scale: Scale) -> str:
    """What the noise model learned, in a sentence or two."""
    unit = " steps" if scale.words else ""
    text = (
        f"About {noise.exact:.0%} of labels look exact, {noise.near:.0%} are near misses of about "
        f"±{_short(noise.miss_size)}{unit}, and {noise.unrelated:.0%} seem unrelated to their image."
    )
    if noise.near > 0.1:
        text += " A near miss counts as wrong only if it reaches the tolerance."
    if noise.near > 0.1 and abs(noise.bias) > scale.tolerance / 4:
        direction = "high" if noise.bias > 0 else "low"
        text += f" Near misses run about {_short(abs(noise.bias))}{unit} too {direction}."
    if noise.verified < ENOUGH_CHECKS:
        text += " This is a first guess: a few dozen reviews will settle it."
    return text


def left_summary(left: ErrorsLeft) -> str:
    """The estimate of wrong labels left, and how far to trust it."""
    if not left.known:
        return "How many labels are wrong is unknown until you have made some random checks."
    interval = f"90% interval {left.low:,.0f} to {left.high:,.0f}"
    labels = "label is" if round(left.estimate) == 1 else "labels are"
    text = f"About {left.estimate:,.0f} wrong {labels} left ({interval})."
    if left.settled:
        return f"{text} Of {left.random_checks} random checks, {left.wrong_in_checks} found a wrong label."
    return (
        f"{text} The interval is wide because it rests on {left.random_checks} of the {ENOUGH_CHECKS} "
        "random checks that it needs."
    )


def advice(scores: Scores, reviews: Reviews, verified_since_round: int) -> Advice:
    """The one next step."""
    undecided = (reviews.verdict == Verdict.NONE) & np.isfinite(scores.p_wrong)
    waiting = scores.p_wrong[undecided]
    if not len(waiting):
        return Advice("stop", "Every image has a decision. Export your corrected labels.")
    if not scores.informative:
        return Advice(
            "check",
            "These images hardly predict their labels, so nothing is flagged. Check that the right columns "
            "were read, or try a higher effort. Random checks can still measure the share of wrong labels.",
        )
    hit_rate = best_hit_rate(waiting)
    if verified_since_round >= max(50, 0.02 * len(waiting)):
        return Advice(
            "retrain",
            f"Start the next round, so that it learns from your {verified_since_round:,} new decisions.",
        )
    if hit_rate >= WORTH_A_LOOK:
        text = f"Go on reviewing: about {hit_rate:.0%} of the likeliest suspects left should be wrong."
        return Advice("review", text)
    if not scores.left.settled:
        missing = ENOUGH_CHECKS - scores.left.random_checks
        return Advice(
            "check",
            f"Few clear suspects remain. Go on for {missing} more random checks, which the queue mixes in, "
            "to learn how many wrong labels the model can't see.",
        )
    text = f"You can stop: only about {hit_rate:.0%} of the likeliest suspects left should be wrong."
    return Advice("stop", text)


def _short(size: float) -> str:
    return np.format_float_positional(size, precision=2, fractional=False, trim="-")
