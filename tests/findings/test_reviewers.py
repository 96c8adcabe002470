"""A decision is an opinion: what is learned of reviewers who err, and what that does to the findings."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import logistic

from core.findings import wording
from core.findings.inputs import Given, Verdict
from core.findings.noise.grid import Grid
from core.findings.noise.observations import Rows
from core.findings.noise.reviewers import LAPSES, Answers, OpinionLikelihood, Ways
from core.findings.queue import Purpose
from tests.findings.world import blurred, swapped, world


def test_the_likelihood_of_opinions_is_the_sum_over_kinds_written_out():
    each = world(swapped, n=200, unit=10.0, tolerance=15)
    each.verdict[:3] = Verdict.RATE, Verdict.REJECT, Verdict.SET
    each.value[:3] = 30, each.given[1], 50
    rows = Rows.of(each.evidence, Given(each.given), each.reviews, np.ones(200, bool), each.scale)
    model = rows.model(Grid.of(each.scale, np.zeros(0), 48))
    ways, codes = Ways.of(model, shares_errors=False), np.array(each.scale.codes)
    answers = Answers.of(model.grid, rows.reviews.opinions, rows.given, rows.centre)
    truths = np.random.default_rng(0).dirichlet(np.ones(len(codes)), 3)
    edges = [-np.inf, *(codes[:-1] + 5), np.inf]
    allowed = [codes == 30, np.abs(codes - each.given[1]) < 15, codes == 50]
    total = 0
    for scatter, bias, of_way in zip(ways.scatter, ways.bias, ways.prior, strict=True):
        width = max(scatter, 1e-6) * np.sqrt(3) / np.pi
        sees = np.diff(logistic.cdf(edges, codes[:, None] + bias, width))
        for of_lapse, slips, accepts, keeps in LAPSES:
            chance = of_way * of_lapse
            for place, (truth, cells) in enumerate(zip(truths, allowed, strict=True)):
                habits = (accepts + keeps) * (place > 0)
                honest = (1 - slips - habits) * truth @ sees[:, cells].sum(1)
                chance *= honest + slips * cells.mean() + keeps * (place == 1)
            total += chance
    posterior = OpinionLikelihood(model, ways, answers, 1)(truths)
    assert posterior.log_evidence == pytest.approx(np.log(total), abs=1e-3)


@pytest.mark.parametrize(("how", "bias"), [("types", 0), ("buttons", 0), ("types", 5), ("accepts", 0)])
def test_honest_guesses_leave_right_labels_alone(how, bias):
    each = world()
    scores = each.review(150, each.guesses(bias=bias), how)
    assert each.changed(scores) < 0.01
    assert scores.p_wrong[each.waiting].mean() < 0.03
    assert not scores.left.outranked
    if how == "types":
        assert scores.reviewers.scatter[0] == pytest.approx(5, rel=0.25)
        assert scores.reviewers.bias[0] == pytest.approx(bias, abs=1.5)
        assert (scores.suggested == each.given)[~each.waiting].mean() > 0.9, "her misses are not passed on"


@pytest.mark.parametrize(("how", "bias"), [("buttons", 0), ("types", 5), ("accepts", 0)])
def test_a_fallible_reviewer_still_unlocks_near_misses(how, bias):
    each = world(blurred)
    scores = each.review(150, each.guesses(bias=bias), how)
    assert each.removed(scores) > 0.35
    assert abs((scores.suggested - each.truth).mean()) < 1, "her bias is hers"
    assert 0.85 < each.covered(scores) < 0.98
    assert scores.left.low <= each.wrong[each.waiting].sum() <= scores.left.high


def test_an_exact_reviewer_is_recognised_and_never_overruled():
    each = world(swapped)
    scores = each.review(90)
    decided = each.verdict == Verdict.SET
    assert scores.reviewers.p_exact[0] > 0.95
    assert "look exact" in wording.reviewer_summaries(scores.reviewers, each.scale)[0]
    assert (scores.suggested == each.truth)[decided].all()
    assert (scores.low == scores.high)[decided].mean() > 0.95


def test_slips_are_not_taken_for_wrong_labels():
    each, rng = world(swapped), np.random.default_rng(3)
    scores = each.review(150, np.where(rng.random(2000) < 0.1, rng.permutation(each.truth), each.truth))
    assert 0.6 < scores.p_wrong[each.waiting].sum() / each.wrong[each.waiting].sum() < 1.6
    assert each.removed(scores) > 0.75


def test_records_are_not_rewritten_by_one_who_shares_the_models_error():
    each = world()
    opinion = each.guesses(3) + np.round((each.evidence.centre - each.truth) / 2)
    each.labelled_by = "records"
    scores = each.review(150, opinion)
    assert each.changed(scores) < 0.01 and scores.p_wrong[each.waiting].mean() < 0.03
    each.labelled_by = None
    assert each.scores().noise.near > 0.5, "which only her answer on Start can prevent"


def test_labels_judged_by_eye_need_no_proof_of_near_misses():
    each = world(blurred)
    each.labelled_by = "eye"
    assert each.removed(each.review(30, each.guesses(8), "buttons")) > 0.35


def test_ratings_go_to_moderately_doubtful_images_and_end_once_the_noise_is_known():
    each = world(blurred)
    rows, purposes = each.queue(each.scores(), 40)
    assert (purposes[:4] == Purpose.SUSPECT).all()
    residual = np.abs(each.given - each.evidence.centre)
    assert np.median(residual) < np.median(residual[rows[purposes == Purpose.RATING]])
    assert Purpose.RATING not in each.queue(each.review(150, each.guesses()), 40)[1]


@pytest.mark.parametrize("damage", [swapped, blurred])
def test_random_checks_outrank_embeddings_that_memorised_the_labels(damage):
    each = world(damage, n=400)
    memorised = each.given + np.random.default_rng(1).normal(0, 0.5, 400)
    each.evidence = replace(each.evidence, centre=memorised, supplied=True)
    before = each.scores()
    assert before.left.high > 20 and each.step(before) != "stop"
    checked = np.argsort(each.evidence.lottery)[:40]
    each.verdict[checked], each.value[checked] = Verdict.SET, each.truth[checked]
    scores, wrong_left = each.scores(), each.wrong[each.waiting].sum()
    assert scores.left.outranked and each.step(scores) == "check"
    assert scores.left.low <= wrong_left <= scores.left.high
    assert 0.5 < scores.left.estimate / wrong_left < 2
    assert "follows the checks" in wording.left_summary(scores.left)
    assert (scores.suggested == each.truth)[checked].all()


def test_following_the_advice_leads_to_the_suggestions_and_then_to_a_stop():
    each, steps = world(blurred, n=1000), []
    opinion, scores = each.guesses(), each.scores()
    while each.step(scores) in ("review", "check"):
        steps.append(each.step(scores))
        scores = each.review(40, opinion, "buttons", batches=1)
    assert steps[0] == "review" and len(steps) <= 5
    assert each.step(scores) == "suggest"
    moving = each.waiting & (scores.suggested != each.given)
    each.verdict[moving], each.value[moving] = Verdict.BULK, scores.suggested[moving]
    assert each.scores().left.estimate < scores.left.estimate / 2


def test_grades_whose_errors_follow_the_image_get_no_all_clear():
    each, rng = world(unit=10.0, tolerance=10), np.random.default_rng(5)
    each.truth = np.clip(each.given + rng.choice([-10, 0, 10], 2000, p=[0.13, 0.74, 0.13]), 0, 80)
    scores = each.review(150)
    assert scores.left.high >= 0.8 * each.wrong[each.waiting].sum()
    assert each.covered(scores) > 0.84
    each.labelled_by = "records"
    assert each.scores().left.high < 150


def test_checks_that_gave_no_opinion_are_made_up_for():
    each = world(n=600)
    drawn = np.argsort(each.evidence.lottery)[:140]
    each.verdict[drawn], each.value[drawn] = Verdict.UNSURE, each.truth[drawn]
    each.verdict[drawn[:27]] = Verdict.RATE
    scores = each.scores()
    assert (scores.left.random_checks, each.step(scores)) == (27, "check")
    assert (each.queue(scores, 8)[1] == Purpose.CHECK).sum() >= 3
