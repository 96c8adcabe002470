"""The order in which images are reviewed."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from core.dataset.scale import Scale
from core.findings.inputs import FirstLooks, Reviews, Verdict
from core.findings.noise.observations import second_draw
from core.findings.scores import Scores
from core.findings.totals.checks import random_checks
from core.support.arrays import Bools, Floats, Ints

CHECK_EVERY = 15
CHECK_EVERY_AT_THE_END = 2
"""Once reviewing no longer pays, random checks are what stands between the curator and stopping."""
BANDS = 8
BAND_EVERY = 60
"""Each band of given labels gets at least one review in this many, so rare ranks are not starved."""
UNUSUAL_EVERY = 4
HAND_WEIGHT = 0.55
LOOK_AHEAD = 20
WORTH_A_LOOK = 0.2
"""Reviewing stops paying when fewer of the likeliest suspects than this are expected to be wrong."""
PLAIN_ERRORS_FIRST = 4
MOST_RATINGS = 0.6
"""Their largest share of the queue. One who may be exact gets fewer: her every decision teaches much."""
FEWEST_RATINGS = 0.2
WORTH_RATINGS = (0.02, 0.1)
"""The undecided gain at which ratings start, and at which they take their full share."""
RATINGS_END = 240
"""What this many reviews have not settled, more will not."""
TEACHING_SHARE = 0.12
"""Ratings are drawn from this share of the images, so that no one corner of the scale decides."""


class Purpose(IntEnum):
    """Why an image is in the queue. All but a suspect must be rated blind."""

    SUSPECT = 0
    CHECK = 1
    RATING = 2
    THIRD_OPINION = 3
    SECOND_OPINION = 4


class SplitTurn(NamedTuple):
    """Where the review of one split stands."""

    offered: Bools
    """Its rows, but for those on screen."""
    done: int
    measured: bool
    blind: bool
    """Its suspects too are rated before any suggestion is shown, as those of a test split are."""


def best_hit_rate(p_wrong: Floats) -> float:
    """The expected share of wrong labels among the LOOK_AHEAD likeliest."""
    likeliest = min(LOOK_AHEAD, len(p_wrong))
    return float(np.partition(p_wrong, -likeliest)[-likeliest:].mean())


def first_pass(scores: Scores) -> int:
    """How many reviews it takes to know a set's noise well enough to take suggestions."""
    return int(np.clip(0.05 * np.isfinite(scores.p_wrong).sum(), 50, 150))


def rating_share(scores: Scores, done: int) -> float:
    """The share of the queue that goes to blind ratings, while they could unlock better suggestions."""
    if done >= RATINGS_END:
        return 0
    p_exact = scores.reviewers.p_exact.max() if scores.noise.opinions >= LOOK_AHEAD // 2 else 1
    full = FEWEST_RATINGS + (MOST_RATINGS - FEWEST_RATINGS) * max(1 - 2 * p_exact, 0)
    return float(np.interp(scores.noise.undecided_gain, WORTH_RATINGS, (0, full)))


def reviewing_pays(scores: Scores, reviews: Reviews) -> bool:
    """False once few suspects are left, or the suggestions would do far more than another pass by hand."""
    audited = np.isfinite(scores.p_wrong)
    waiting, done = audited & (reviews.verdict == Verdict.NONE), int((audited & reviews.looked_at).sum())
    if rating_share(scores, done) >= FEWEST_RATINGS and done < 2 * first_pass(scores):
        return bool(waiting.any())
    if not waiting.any() or best_hit_rate(scores.p_wrong[waiting]) < WORTH_A_LOOK:
        return False
    if done < first_pass(scores):
        return True
    unseen = audited & ~reviews.looked_at
    by_suggestions = (scores.expected_error - scores.remaining_error)[unseen].sum()
    by_hand = np.sort(scores.remaining_error[waiting])[-first_pass(scores) :].sum()
    return bool(by_suggestions < by_hand)


def review_value(scores: Scores, scale: Scale) -> Floats:
    """The error that a review should remove, in tolerances: all of it, and what the suggestion would leave.

    The first reviews go to the plainest errors, since nobody trusts suggestions before seeing some.
    """
    by_hand = HAND_WEIGHT + (1 - HAND_WEIGHT) * np.exp(-scores.noise.opinions / 15)
    error = by_hand * scores.expected_error + (1 - by_hand) * scores.remaining_error
    return error / scale.tolerance_between(scores.given, (scores.looks_low + scores.looks_high) / 2)


def next_reviews(scores: Scores, reviews: Reviews, scale: Scale, n: int) -> tuple[Ints, Ints]:
    """The next `n` rows, and the `Purpose` of each.

    Labels far off the scale and clashes come first. Then lists are merged by the turn at which each entry
    falls due: the most valuable reviews, each band's best, unusual images, ratings and the lottery.
    """
    audited = np.isfinite(scores.p_wrong)
    waiting = np.flatnonzero(audited & (reviews.verdict == Verdict.NONE))
    done, lottery = int((audited & reviews.looked_at).sum()), scores.lottery
    n = max(min(n, len(audited)), 0)
    lists: list[tuple[Ints, Floats, Purpose]] = []

    def add(rows: Ints, turns: Floats | float, purpose: Purpose = Purpose.SUSPECT) -> None:
        lists.append((rows, np.resize(turns, len(rows)) if len(rows) else np.zeros(0), purpose))

    def every(spacing: float, start: float) -> Floats:
        """The coming turns of a list whose entries fall due so far apart, in step from call to call."""
        passed = max(np.ceil((done - start) / spacing), 0)
        return np.floor(start + (passed + np.arange(n + 1)) * spacing)

    add(_smallest(waiting[scale.is_stray(scores.given[waiting])], lottery, n), -2)
    add(_smallest(np.flatnonzero(audited & reviews.clash), lottery, n), -1, Purpose.THIRD_OPINION)
    if (unusual := scores.unusual).any():
        add(_smallest(waiting[unusual[waiting]], lottery, n), every(UNUSUAL_EVERY, 1) - 0.03)
    if not scores.informative:  # Nothing singles out a suspect, so every review is a check.
        add(_smallest(waiting, lottery, n), every(1, 0), Purpose.CHECK)
    elif len(waiting):
        checks = int(random_checks(np.where(audited, lottery, np.inf), reviews).sum())
        closing = (not scores.left.settled or scores.left.outranked) and not reviewing_pays(scores, reviews)
        due = every(CHECK_EVERY_AT_THE_END, 1)
        if not closing:
            due = np.maximum(due, (checks + np.arange(len(due)) + 1) * CHECK_EVERY - 1)
        add(_smallest(waiting, lottery, n), due - 0.01, Purpose.CHECK)
        if share := rating_share(scores, done):
            due = every(1 / share, PLAIN_ERRORS_FIRST)
            telling = _smallest(
                waiting, -scores.information * (1 - 1e-9 * lottery), int(TEACHING_SHARE * len(waiting))
            )
            add(
                _smallest(telling, second_draw(lottery), int((due < RATINGS_END).sum())),
                due - 0.02,
                Purpose.RATING,
            )

        cost = -review_value(scores, scale) * (1 - 1e-9 * lottery)  # ties fall the same way in any row order
        taken = np.ceil(np.concatenate([turns for _, turns, _ in lists]))
        add(_smallest(waiting, cost, n), np.setdiff1d(done + np.arange(n + len(taken)), taken))
        band = np.digitize(scores.given, scale.from_rank(np.linspace(0, scale.n_ranks - 1, BANDS + 1)[1:-1]))
        reviewed = np.bincount(band[audited & reviews.looked_at], minlength=BANDS)
        for each in range(BANDS):
            best = _smallest(waiting[band[waiting] == each], cost, n // BAND_EVERY + 1)
            due = (reviewed[each] + np.arange(len(best)) + 0.5 + each / (2 * BANDS)) * BAND_EVERY
            add(best, np.maximum(due, done + np.arange(len(due)) * BAND_EVERY) - 0.005)

    return _merged(lists, n)


def next_in_split(
    scores: Scores, reviews: Reviews, first: FirstLooks, scale: Scale, n: int, split: SplitTurn
) -> tuple[Ints, Ints]:
    """The same for one split. Until it is measured, every other turn is a random check of it.

    A rating changes no label, so a suspect whose rating differs from its label comes back to be decided.
    """
    offered = split.offered & np.isfinite(scores.p_wrong) & (reviews.verdict != Verdict.EXCLUDE)
    lottery, n = scores.lottery, max(min(n, len(offered)), 0)
    unseen, cost = offered & ~reviews.looked_at, -review_value(scores, scale) * (1 - 1e-9 * lottery)
    # Not where the rating is the likelier to be off: deciding on those would only spoil right labels.
    doubtful = scores.suspect | (not scores.informative)
    to_decide = offered & (reviews.verdict == Verdict.RATE) & first.differs(scale) & doubtful
    suspects = unseen & (reviews.verdict == Verdict.NONE) & (scores.suspect | scale.is_stray(scores.given))
    turns, lead = np.arange(n, dtype=float), n if split.measured else 0.5 - split.done % 2
    lists = [
        (offered & reviews.clash, lottery, turns - 3 * n, Purpose.THIRD_OPINION),
        (to_decide, lottery, turns - 2 * n, Purpose.SUSPECT),
        (suspects, cost, turns, Purpose.RATING if split.blind else Purpose.SUSPECT),
        (unseen, lottery, turns + lead, Purpose.CHECK),
    ]
    chosen = [(_smallest(np.flatnonzero(rows), keys, n), due, why) for rows, keys, due, why in lists]
    return _merged([(rows, due[: len(rows)], why) for rows, due, why in chosen], n)


def _merged(lists: list[tuple[Ints, Floats, Purpose]], n: int) -> tuple[Ints, Ints]:
    """The first `n` rows by the turn at which each falls due."""
    order = np.argsort(np.concatenate([turns for _, turns, _ in lists]), kind="stable")
    merged = np.concatenate([rows for rows, _, _ in lists])[order]
    purposes = np.concatenate([np.full(len(rows), purpose) for rows, _, purpose in lists])[order]
    first = np.sort(np.unique(merged, return_index=True)[1])[:n]
    return merged[first], purposes[first]


def _smallest(rows: Ints, keys: Floats, n: int) -> Ints:
    """The `n` of `rows` with the smallest keys, in order."""
    if len(rows) > n:
        rows = rows[np.argpartition(keys[rows], n)[:n]]
    return rows[np.argsort(keys[rows])]
