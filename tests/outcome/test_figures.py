"""The error before and now, against simulated truth."""

from dataclasses import replace

import numpy as np

from core import Decision
from core.findings.advice import suggested_moves
from core.findings.inputs import Given, Verdict
from core.findings.scores import Learned, score
from core.findings.totals.outcome import Totals
from tests.findings.world import swapped, world


def totals_of(each, reviews):
    inputs = each.evidence, Given(each.given), reviews, each.scale
    return Totals(Learned.of(*inputs), score(*inputs))


def covers(figure, truth):
    return figure.low <= truth <= figure.high


def moved_in_bulk(each, moving, values):
    verdict, value = (
        np.where(moving, Verdict.BULK, each.verdict),
        np.where(moving, values, each.reviews.value),
    )
    return replace(each.reviews, verdict=verdict, value=value), np.where(np.isnan(value), each.given, value)


def test_a_clean_split_is_not_given_the_errors_of_the_rest():
    each, test = world(swapped), np.arange(2000) % 4 == 0
    each.given[test] = each.truth[test]
    each.review(60, batches=2)
    totals, error = totals_of(each, each.reviews), np.abs(each.given - each.truth)
    clean, dirty = totals.of_part(test), totals.of_part(~test)
    assert covers(clean.error_before, 0) and covers(dirty.error_before, error[~test].mean())
    assert clean.error_before.high < dirty.error_before.low
    assert dirty.error_now.estimate < dirty.error_before.estimate


def test_a_split_that_an_exact_reviewer_has_set_has_no_error_between_the_cells():
    each, test = world(swapped, n=600, unit=0.01), np.arange(600) < 100
    each.verdict[test], each.value[test] = Verdict.SET, each.truth[test]
    found = totals_of(each, each.reviews).of_part(test)
    assert found.error_now.high < 0.02 and covers(found.wrong_before, each.wrong[test].sum())


def test_the_gain_of_untested_suggestions_is_in_doubt_until_someone_has_looked():
    each = world(swapped)

    def figures(scores):
        moves = suggested_moves(scores, each.reviews)
        reviews, labels = moved_in_bulk(each, moves.moving, scores.suggested)
        found = totals_of(each, reviews).of_all()
        assert covers(found.error_now, np.abs(labels - each.truth).mean())
        return found, (moves.error_before - found.error_now.estimate) / (
            moves.error_before - moves.error_after
        )

    untested, credited = figures(each.scores())
    assert credited < 0.85 and untested.error_now.high > untested.error_before.estimate
    tested, credited = figures(each.review(60, batches=2))
    assert credited > 0.9 and tested.error_now.high < tested.error_before.estimate


def test_moving_right_labels_shows_as_harm():
    each = world()
    each.review(40, batches=1)
    reviews, labels = moved_in_bulk(each, each.waiting, each.evidence.centre.round())
    found = totals_of(each, reviews).of_all()
    assert covers(found.error_before, 0) and covers(found.error_now, np.abs(labels - each.truth).mean())
    assert found.error_now.low > found.error_before.high


def test_taking_the_suggestions_leaves_the_hit_rate_as_it_was(toy, audit):
    audit.decide([Decision(0, "set", float(toy.truth[0])), Decision(1, "reject"), Decision(2, "reject")])
    audit.decide([Decision(3, "unsure"), Decision(4, "exclude"), Decision(10, "rate", float(toy.truth[10]))])
    audit.decide([Decision(row, "set", float(toy.truth[row] + 1)) for row in (1, 20)], bulk=True)
    overview = audit.snapshot().overview
    assert (overview.recent_hits, overview.recent_reviews) == (1, 3)
