"""The findings in plain words."""

import numpy as np

from core.dataset.scale import Scale
from core.findings.learned import Noise, Reviewers
from core.findings.noise.fit import FEWEST_OPINIONS
from core.findings.scores import Scores
from core.findings.totals.checks import ENOUGH_CHECKS
from core.findings.totals.left import ErrorsLeft


def reason(scores: Scores, row: int, scale: Scale) -> str:
    """Why a row is or isn't suspect: "looks 20 to 29; labelled 62"."""
    low, high = scale.show(scores.looks_low[row]), scale.show(scores.looks_high[row])
    return f"looks {low if low == high else f'{low} to {high}'}; labelled {scale.show(scores.given[row])}"


def noise_summary(noise: Noise, scale: Scale) -> str:
    """What the noise model learned, in a sentence or two."""
    text = (
        f"About {noise.exact:.0%} of labels look exact, {noise.near:.0%} are near misses of about "
        f"±{distance_in_words(noise.miss_size, scale)}, "
        f"and {noise.unrelated:.0%} seem unrelated to their image."
    )
    if scale.tail_from:
        text += " That size is for a typical label, and grows with the label."
    if noise.near > 0.1:
        text += " A near miss counts as wrong only if it reaches the tolerance."
    if noise.near > 0.1 and abs(noise.bias) > scale.tolerance / 4:
        direction = "high" if noise.bias > 0 else "low"
        text += f" Near misses run about {distance_in_words(abs(noise.bias), scale)} too {direction}."
    if noise.opinions < ENOUGH_CHECKS:
        text += " This is a first guess: a few dozen reviews will settle it."
    return text


def reviewer_summaries(reviewers: Reviewers, scale: Scale) -> list[str]:
    """A sentence on each person who has given enough opinions to tell."""
    sentences = []
    for each in np.flatnonzero(reviewers.opinions >= FEWEST_OPINIONS):
        scatter, bias = reviewers.scatter[each], reviewers.bias[each]
        if reviewers.p_exact[each] > 0.9:
            how = "look exact"
        elif not reviewers.fallible[each]:
            how = "may be exact, so they stand as given"
        else:
            how = f"scatter by about ±{distance_in_words(scatter, scale)}"
            if abs(bias) > scatter / 3:
                how += f" and run about {distance_in_words(abs(bias), scale)} {'high' if bias > 0 else 'low'}"
            how += ", so each is weighed with the label and the image"
        sentences.append(f"The {reviewers.opinions[each]:,} answers by {reviewers.names[each]} {how}.")
        if reviewers.p_careful[each] < 0.2:
            sentences[-1] += " Some seem to have been given without a close look."
    return sentences


def left_summary(left: ErrorsLeft) -> str:
    """The estimate of wrong labels left, and how far to trust it."""
    if not left.known:
        return "How many labels are wrong is unknown until you have made some random checks."
    interval = f"90% interval {left.low:,.0f} to {left.high:,.0f}"
    labels = "label is" if round(left.estimate) == 1 else "labels are"
    text = f"About {left.estimate:,.0f} wrong {labels} left ({interval})."
    if not (left.settled or left.outranked):
        return f"{text} This has had {left.random_checks} of the {ENOUGH_CHECKS} random checks that it needs."
    text += f" Of {left.random_checks} random checks, {left.wrong_in_checks} differed from the given label"
    if left.outranked:
        return f"{text}. The model can't explain so many, so this count follows the checks."
    if left.wrong_in_checks and (own := min(round(left.by_reviewer_in_checks), left.wrong_in_checks)):
        if left.unattributed:
            return (
                f"{text}. This count takes about {own} of those for the reviewer's own scatter; its upper "
                "end takes them for wrong labels. A second reviewer of the same images would settle it."
            )
        return f"{text}; the reviewer's own scatter explains about {own}."
    return f"{text}."


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def distance_in_words(size: float, scale: Scale) -> str:
    """As in "4.8", or "0.6 steps" between words."""
    text = rounded(size)
    return f"{text} step{'' if text == '1' else 's'}" if scale.words else text


def rounded(size: float) -> str:
    return np.format_float_positional(size, precision=2, fractional=False, trim="-")
