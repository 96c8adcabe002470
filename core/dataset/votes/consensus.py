"""The consensus of votes, allowing for each rater's bias and care.

The model: a vote is the image's true value, plus its rater's bias, plus noise of that rater's own size.
Biases and noise sizes are fitted by expectation-maximisation with priors, so that a rater with three votes
is taken to be typical, and one who happened to see only high images is not taken to be generous.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from core.dataset.dataset import Votes
from core.support.arrays import Floats

Indices = NDArray[np.intp]

_ITERATIONS = 40
_RATER_PRIOR_VOTES = 12.0
_IMAGE_PRIOR_VOTES = 4.0
_DISPUTE_Z = 1.96
_DISPUTE_RATIO = 1.25


@dataclass(frozen=True)
class Ballots:
    """`count` votes for `value` on `image`, by `rater` (an index into `rater_names`) if raters are known."""

    n_images: int
    image: Indices
    value: Floats
    count: Floats
    rater: Indices | None = None
    rater_names: tuple[str, ...] = ()

    def tallies(self) -> pd.Series:
        """Each image's votes as text: `value:count`, in rising order."""
        counts = pd.Series(self.count).groupby([self.image, self.value]).sum()
        image, value = (counts.index.get_level_values(level).to_numpy() for level in (0, 1))
        entries = (_as_text(value) + ":" + _as_text(counts.to_numpy().round(2))).tolist()
        ends = np.searchsorted(image, np.arange(self.n_images + 1)).tolist()
        return pd.Series([" ".join(entries[start:end]) for start, end in pairwise(ends)], dtype="str")

    def per_image(self, amounts: Floats) -> Floats:
        return np.bincount(self.image, amounts, self.n_images).astype(float)


@dataclass(frozen=True)
class Consensus:
    """Each image's label and its standard error (NaN without votes), and what else the votes say."""

    value: Floats
    standard_error: Floats
    votes: Votes


def find_consensus(ballots: Ballots, tolerance: float) -> Consensus:
    n = ballots.per_image(ballots.count)
    corrected, weight = ballots.value, ballots.count
    has_raters = ballots.rater is not None and len(ballots.rater_names) > 1 and n.max() > 1
    if has_raters and ballots.rater is not None:
        bias, rater_weight = _fit_raters(ballots, ballots.rater)
        corrected, weight = corrected - bias[ballots.rater], rater_weight[ballots.rater]
    total = ballots.per_image(weight)
    value = _ratio(ballots.per_image(weight * corrected), total)
    residual = corrected - value[ballots.image]
    squares, freedom = ballots.per_image(weight * residual**2), np.maximum(n - 1, 0)
    usual = _ratio(squares.sum(), freedom.sum())
    # Two or three votes say little about an image's own spread, so it leans on the usual one.
    variance = (squares + _IMAGE_PRIOR_VOTES * usual) / (freedom + _IMAGE_PRIOR_VOTES)
    standard_error = np.sqrt(_ratio(variance, total))
    spread = np.sqrt(_ratio(ballots.per_image(ballots.count * residual**2), freedom))
    images = pd.DataFrame(
        {
            "votes": np.round(n).astype(int),
            "mean": _ratio(ballots.per_image(ballots.count * ballots.value), n),
            "spread": spread,
            "disputed": _beyond_chance(_ratio(squares, freedom * usual), freedom) & (2 * spread >= tolerance),
            "need": standard_error - np.sqrt(variance / (total + 1)),
            "tally": ballots.tallies(),
        }
    )
    raters = pd.DataFrame(columns=["rater", "votes", "bias", "noise", "weight", "agreement"])
    if has_raters:
        raters = _describe_raters(ballots, corrected, bias, rater_weight, usual)
    return Consensus(
        np.clip(value, ballots.value.min(), ballots.value.max()), standard_error, Votes(images, raters)
    )


def _fit_raters(ballots: Ballots, rater: Indices) -> tuple[Floats, Floats]:
    """Each rater's bias (0 on average) and weight (1 on average)."""
    votes = (ballots.value - ballots.value.mean()) / (ballots.value.std() or 1.0)
    cast = np.bincount(rater).astype(float)
    voted = ballots.per_image(ballots.count) > 0
    bias, noise = np.zeros(len(cast)), np.full(len(cast), 0.4)
    truth_variance, bias_variance = 0.5, 0.1
    for _ in range(_ITERATIONS):
        precision = 1 / noise[rater]
        doubt = 1 / (ballots.per_image(precision) + 1 / truth_variance)
        truth = doubt * ballots.per_image(precision * (votes - bias[rater]))
        residual = votes - truth[ballots.image]
        bias_doubt = 1 / (cast / noise + 1 / bias_variance)
        bias = bias_doubt * np.bincount(rater, residual) / noise
        squares = np.bincount(rater, (residual - bias[rater]) ** 2 + doubt[ballots.image]) + cast * bias_doubt
        usual = max(squares.sum() / cast.sum(), 1e-6)
        noise = (squares + _RATER_PRIOR_VOTES * usual) / (cast + _RATER_PRIOR_VOTES)
        # Where few raters overlap, the data can't tell who is careless, and one would take all the weight.
        noise = np.maximum(noise, usual / 4)
        truth_variance = max(float(np.mean((truth**2 + doubt)[voted])), 1e-6)
        bias_variance = max(float(np.mean(bias**2 + bias_doubt)), 1e-9)
    bias -= np.average(bias, weights=cast)
    return bias * ballots.value.std(), (1 / noise) / np.average(1 / noise, weights=cast)


def _beyond_chance(variance_ratio: Floats, freedom: Floats) -> NDArray[np.bool_]:
    """Whether a spread is clearly larger than usual, and passes a chi-squared test (Wilson-Hilferty)."""
    width = _ratio(2.0, 9 * freedom)
    return (np.cbrt(variance_ratio) > 1 - width + _DISPUTE_Z * np.sqrt(width)) & (
        variance_ratio > _DISPUTE_RATIO**2
    )


def _describe_raters(
    ballots: Ballots, corrected: Floats, bias: Floats, weight: Floats, usual: float
) -> pd.DataFrame:
    others = _ratio(
        ballots.per_image(corrected)[ballots.image] - corrected,
        ballots.per_image(ballots.count)[ballots.image] - 1,
    )
    pairs = pd.DataFrame({"own": corrected, "others": others, "rater": ballots.rater}).dropna()
    centred = pairs[["own", "others"]] - pairs.groupby("rater").transform("mean")
    sums = (centred**2).assign(both=centred["own"] * centred["others"], n=1).groupby(pairs["rater"]).sum()
    sums = sums[sums["n"] > 2].reindex(range(len(bias)))
    return pd.DataFrame(
        {
            "rater": ballots.rater_names,
            "votes": np.bincount(np.asarray(ballots.rater)),
            "bias": bias,
            "noise": np.sqrt(usual / weight),
            "weight": weight,
            "agreement": _ratio(
                sums["both"].to_numpy(), np.sqrt(sums["own"] * sums["others"]).round(12).to_numpy()
            ),
        }
    )


def _as_text(numbers: Floats) -> NDArray[np.object_]:
    which, distinct = pd.factorize(numbers)
    return np.array([f"{number:.6g}" for number in distinct], dtype=object)[which]


def _ratio(top: ArrayLike, bottom: ArrayLike) -> Any:
    """NaN where there is nothing to divide by."""
    return np.divide(top, np.where(np.greater(bottom, 0), bottom, np.nan))
