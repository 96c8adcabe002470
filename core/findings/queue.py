"""The order in which images are reviewed."""

import numpy as np

from core.findings.estimate import ENOUGH_CHECKS
from core.findings.inputs import Reviews, Verdict
from core.findings.scores import Scores
from core.support.arrays import Bools, Floats, Ints

CHECK_EVERY = 15
CHECK_EVERY_WHEN_DRY = 3
"""With no suspects left to show, random checks are what stands between the curator and stopping."""
BANDS = 8
BAND_EVERY = 60
"""Each band of given labels gets at least one review in this many, so rare ranks are not starved."""
HAND_WEIGHT = 0.35
LOOK_AHEAD = 20
WORTH_A_LOOK = 0.2
"""Reviewing stops paying when fewer of the likeliest suspects than this are expected to be wrong."""


def best_hit_rate(p_wrong: Floats) -> float:
    """The expected share of wrong labels among the LOOK_AHEAD likeliest."""
    likeliest = min(LOOK_AHEAD, len(p_wrong))
    return float(np.partition(p_wrong, -likeliest)[-likeliest:].mean())


def review_value(scores: Scores) -> Floats:
    """The error that a review should remove: partly all of it, mostly what the suggestion would leave.

    The first reviews go to the plainest errors, since nobody trusts suggestions before seeing some.
    """
    by_hand = HAND_WEIGHT + (1 - HAND_WEIGHT) * np.exp(-scores.noise.verified / 15)
    return by_hand * scores.expected_error + (1 - by_hand) * scores.remaining_error


def next_reviews(scores: Scores, reviews: Reviews, n: int) -> tuple[Ints, Bools]:
    """The next `n` undecided rows, and which of them are random checks.

    Three lists are merged by the turn at which each entry falls due: the most valuable reviews, each band's
    most valuable, and the lottery.
    """
    audited = np.isfinite(scores.p_wrong)
    waiting = np.flatnonzero(audited & (reviews.verdict == Verdict.NONE))
    looked_at = audited & (reviews.verdict != Verdict.NONE) & (reviews.verdict != Verdict.BULK)
    done = int(looked_at.sum())
    if not len(waiting) or n <= 0:
        return np.zeros(0, int), np.zeros(0, bool)
    lottery = scores.lottery
    if not scores.informative:  # Nothing singles out a suspect, so every review is a check.
        drawn = _smallest(waiting, lottery, n)
        return drawn, np.ones(len(drawn), bool)
    cost = -review_value(scores) * (1 - 1e-9 * lottery)  # ties fall the same way in any row order

    lists = [_smallest(waiting, cost, n)]
    turns = [done + np.arange(len(lists[0]), dtype=float)]
    low, high = scores.given[audited].min(), scores.given[audited].max()
    band = np.digitize(scores.given, np.linspace(low, high, BANDS + 1)[1:-1])
    reviewed = np.bincount(band[looked_at], minlength=BANDS)
    for each in range(BANDS):
        lists.append(_smallest(waiting[band[waiting] == each], cost, n // BAND_EVERY + 1))
        due = (reviewed[each] + np.arange(len(lists[-1])) + 0.5 + each / (2 * BANDS)) * BAND_EVERY
        turns.append(np.maximum(due, done + np.arange(len(due)) * BAND_EVERY) - 0.005)

    drawn = _smallest(waiting, lottery, n // CHECK_EVERY_WHEN_DRY + 1)
    checks = int((lottery[looked_at] < lottery[drawn[0]]).sum())
    dry = checks < ENOUGH_CHECKS and best_hit_rate(scores.p_wrong[waiting]) < WORTH_A_LOOK
    every = CHECK_EVERY_WHEN_DRY if dry else CHECK_EVERY
    ahead = np.arange(len(drawn))
    # Suspects' turns leave room for the checks. Overdue checks take at most every third turn.
    turns[0] = done + (turns[0] - done) * every / (every - 1)
    lists.append(drawn)
    soonest = done + (-done - 1) % CHECK_EVERY_WHEN_DRY + ahead * CHECK_EVERY_WHEN_DRY
    turns.append(np.maximum((checks + ahead + 1) * every - 1, soonest) - 0.01)

    order = np.argsort(np.concatenate(turns), kind="stable")
    merged = np.concatenate(lists)[order]
    first = np.sort(np.unique(merged, return_index=True)[1])[:n]
    return merged[first], order[first] >= len(order) - len(drawn)


def _smallest(rows: Ints, keys: Floats, n: int) -> Ints:
    """The `n` of `rows` with the smallest keys, in order."""
    if len(rows) > n:
        rows = rows[np.argpartition(keys[rows], n)[:n]]
    return rows[np.argsort(keys[rows])]
