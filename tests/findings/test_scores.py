"""The posterior on simulated evidence, where the truth and the noise are known."""

from dataclasses import replace

import numpy as np
import pytest

from core.dataset.scale import Scale
from core.findings import wording
from core.findings.advice import advice
from core.findings.inputs import Evidence, Given, Reviews, Verdict
from core.findings.noise.grid import Grid
from core.findings.noise.model import APPEARANCE, N_PARAMETERS, SOME_NEAR
from core.findings.noise.observations import Binned, Rows
from core.findings.noise.posterior import Posterior
from core.findings.queue import BAND_EVERY, CHECK_EVERY, Purpose, next_reviews
from core.findings.scores import score
from core.lab.metrics import error_removed
from tests.findings.world import blurred, swapped, world


def test_the_posterior_is_bayes_rule_written_out():
    each = world(swapped, n=200)
    rows = Rows.of(each.evidence, Given(each.given), each.reviews, np.ones(200, bool), each.scale)
    model = rows.model(Grid.of(each.scale, np.zeros(0), 128))
    theta = model.prior(SOME_NEAR, False)[0] + np.random.default_rng(0).normal(0, 0.2, N_PARAMETERS)
    cells = Binned.of(rows, model, 16)
    posterior = Posterior.of(model, theta, cells)
    looks, (exact, rest) = model.appearance(theta, cells.centres, cells.doubts), model.noise(theta)
    hidden_error, truths = model.hidden_error(theta), model.grid.truth.values
    assert (exact + rest).sum(-1) == pytest.approx(1)
    for cell in (0, 40, 90):
        prior, given = looks[cells.bin[cell]], cells.given[cell]
        joint = np.zeros(len(truths))
        for truth in range(len(truths)):
            joint[truth] += prior[truth] * exact[0, truth, given]
            joint += prior[truth] * rest[0, truth, given] * hidden_error[truth]
        wrong = sum(p for p, truth in zip(joint, truths, strict=True) if abs(truth - truths[given]) >= 8)
        assert posterior.p_wrong(model.grid, truths[cells.given], truths[cells.given])[cell] == pytest.approx(
            wrong / joint.sum(), abs=1e-5
        )


def test_the_slopes_of_the_appearance_are_its_derivatives():
    each = world(swapped, n=200)
    rows = Rows.of(each.evidence, Given(each.given), each.reviews, np.ones(200, bool), each.scale)
    model, at = (
        rows.model(Grid.of(each.scale, np.zeros(0), 48)),
        (np.array([15.0, 40, 66]), np.array([-1, 0, 1])),
    )
    theta = np.random.default_rng(0).normal(0, 0.3, N_PARAMETERS)
    density, slopes = model.appearance_slopes(theta, *at)
    for nudge, slope in zip(1e-6 * np.eye(N_PARAMETERS)[APPEARANCE], slopes, strict=True):
        assert (model.appearance(theta + nudge, *at) - density) / 1e-6 == pytest.approx(slope, abs=1e-5)


def test_swapped_labels_are_found_and_their_share_is_learned():
    each = world(swapped)
    scores = each.scores()
    assert each.wrong[scores.flagged].mean() > 0.85
    assert scores.flagged[each.wrong].mean() > 0.75
    assert scores.noise.unrelated == pytest.approx(0.15, abs=0.03)
    assert error_removed(each.given, scores.suggested, each.truth) > 0.7


@pytest.mark.parametrize("damage", [swapped, blurred])
def test_probabilities_are_calibrated_after_review(damage):
    each = world(damage, n=6000)
    scores = each.review(240)
    waiting = each.verdict == Verdict.NONE
    for low, high in ((0, 0.1), (0.1, 0.5), (0.5, 1.01)):
        rows = waiting & (low <= scores.p_wrong) & (scores.p_wrong < high)
        assert each.wrong[rows].mean() == pytest.approx(scores.p_wrong[rows].mean(), abs=0.08)


@pytest.mark.parametrize("unit", [1.0, 0.001, 10.0])
def test_clean_labels_are_left_alone(unit):
    each = world(unit=unit, tolerance=10)
    scores = each.scores()
    assert scores.flagged.mean() < 0.01
    assert (scores.suggested == each.given).mean() > 0.995


@pytest.mark.parametrize("how", ["types", "buttons"])
def test_near_misses_are_corrected_only_once_reviews_have_shown_them(how):
    each = world(blurred)
    assert (each.scores().suggested == each.given).mean() > 0.98
    scores = each.review(120, how=how)
    assert scores.noise.near > 0.8
    assert scores.noise.miss_size == pytest.approx(6, rel=0.2)
    assert error_removed(each.given, scores.suggested, each.truth) > 0.4
    assert 0.85 < each.covered(scores) < 0.96


def test_a_constant_bias_is_learned_from_set_labels():
    each = world(lambda truth, rng: np.round(truth + 5 + rng.normal(0, 2, len(truth))))
    scores = each.review(90)
    assert scores.noise.bias == pytest.approx(5, abs=1)
    assert "too high" in wording.noise_summary(scores.noise, each.scale)


def test_labels_heaped_on_round_numbers_are_not_taken_for_unrelated():
    def heaped(truth, rng):
        vote = blurred(truth, rng)
        return np.where(rng.random(len(truth)) < 0.97, np.round(vote / 8) * 8, vote + 0.25)

    assert world(heaped).scores().noise.unrelated < 0.1


def test_suggestions_stay_on_the_codes_and_intervals_leave_them_when_the_truth_does():
    each = world(lambda truth, rng: np.clip(np.round(blurred(truth, rng) / 10) * 10, 0, 80))
    scores = each.review(90)
    waiting = each.verdict == Verdict.NONE
    assert set(scores.suggested[waiting]) <= set(each.scale.codes)
    assert each.covered(scores) > 0.85


def test_a_label_with_few_votes_is_trusted_less():
    each = world()
    each.label_sd = np.where(np.arange(2000) % 2, 6.0, 1.0)
    each.given = np.round(each.truth + np.random.default_rng(1).normal(0, each.label_sd), 2)
    each.scale = Scale.of_values(each.given, 8)
    scores = each.review(90)
    width = scores.high - scores.low
    assert np.median(width[1::2]) > 2 * np.median(width[::2])


def test_images_that_say_nothing_flag_nothing():
    each = world(swapped)
    each.evidence = replace(each.evidence, centre=np.random.default_rng(1).normal(40, 1, 2000))
    scores = each.scores()
    assert not scores.informative
    assert not scores.flagged.any()
    assert (scores.suggested == each.given).all()
    assert "hardly predict" in advice(scores, each.reviews, 0).text
    assert "unknown" in wording.left_summary(scores.left)
    left = each.review(90).left
    assert left.random_checks == 90
    assert left.low <= each.wrong[each.verdict == 0].sum() <= left.high < 450


def test_suspects_left_standing_by_a_bulk_decision_are_not_random_checks():
    each = world(swapped)
    top = np.argsort(-each.scores().p_wrong)[:40]
    each.verdict[:], each.value[:] = Verdict.BULK, each.given
    each.verdict[top], each.value[top] = Verdict.SET, each.truth[top]
    assert each.scores().left.random_checks < 3


def test_one_value_between_the_grades_leaves_the_intervals_on_them():
    each = world(swapped, unit=20.0, tolerance=20)
    each.review(18)
    each.verdict[0], each.value[0] = Verdict.SET, 30
    assert set(each.scores().low[1:]) <= set(each.scale.codes)


def test_a_first_decision_is_the_suggestion_and_a_bulk_one_teaches_nothing():
    each = world(swapped)
    before = each.scores()
    rows = np.flatnonzero(before.suggested != each.given)
    each.verdict[rows], each.value[rows] = Verdict.BULK, before.suggested[rows]
    after = each.scores()
    assert after.noise == before.noise
    assert 0 < after.left.estimate < before.left.estimate * 0.6  # Nobody has tested the moves.
    each.verdict[rows[:2]] = Verdict.REJECT, Verdict.SET
    each.value[rows[:2]] = each.given[rows[0]], 500
    after = each.scores()
    assert after.suggested[rows[:2]].tolist() == [each.given[rows[0]], 500]
    assert after.high[rows[1]] == 500


@pytest.mark.parametrize("seed", range(12))
def test_scores_are_sound_and_independent_of_row_order_on_odd_sets(seed):
    rng = np.random.default_rng(seed)
    n, unit = int(rng.choice([16, 50, 400])), float(rng.choice([1e-4, 0.5, 7, 40]))
    each = world(swapped, n, seed, unit, tolerance=float(rng.choice([0.01, 5, 500])))
    each.verdict[: n // 3] = rng.integers(0, 8, n // 3)
    each.value[:] = each.truth
    each.evidence.centre[-1] = np.nan
    scores = each.scores()
    assert np.isnan(scores.p_wrong[-1])
    assert ((scores.p_wrong[:-1] >= 0) & (scores.p_wrong[:-1] <= 1)).all()
    assert ((scores.low <= scores.suggested) & (scores.suggested <= scores.high))[:-1].all()
    assert scores.left.low <= scores.left.estimate <= scores.left.high
    order = rng.permutation(n)
    reviews = Reviews.by_one_reviewer(each.verdict[order], each.value[order])
    evidence = Evidence(each.evidence.centre[order], each.evidence.lottery[order])
    shuffled = score(evidence, Given(each.given[order]), reviews, each.scale)
    np.testing.assert_allclose(shuffled.p_wrong, scores.p_wrong[order], atol=1e-4)
    queue = each.queue(scores, n)[0]
    assert order[next_reviews(shuffled, reviews, each.scale, n)[0]].tolist() == queue.tolist()
    assert sorted(queue) == np.flatnonzero(each.verdict[:-1] == Verdict.NONE).tolist()


def test_the_interval_of_wrong_labels_left_holds_and_narrows():
    held, narrowed = [], []
    for seed in range(6):
        each = world((swapped, blurred)[seed % 2], n=1000, seed=seed)
        first, last = each.scores().left, each.review(90).left
        held += [first.low <= each.wrong.sum() <= first.high]
        held += [last.low <= each.wrong[each.verdict == 0].sum() <= last.high]
        narrowed.append(last.high - last.low < first.high - first.low)
    assert np.mean(held) >= 0.8
    assert np.mean(narrowed) >= 0.8


def test_the_queue_leads_with_errors_and_mixes_in_a_fair_sample():
    each = world(swapped)
    rows, purposes = each.queue(each.scores(), 120)
    checks = purposes == Purpose.CHECK
    assert each.wrong[rows[purposes == Purpose.SUSPECT]].mean() > 0.8
    assert checks.sum() == pytest.approx(120 / CHECK_EVERY, abs=1)
    assert set(rows[checks]) <= set(np.argsort(each.evidence.lottery)[:14])


def test_reviewing_one_at_a_time_still_brings_checks_and_rare_ranks():
    each = world(swapped)
    each.given[:3] = each.evidence.centre[:3] = 140  # A rare rank whose labels look right.
    each.scale = Scale.of_values(each.given, 8)
    scores, checks = each.scores(), 0
    for _ in range(BAND_EVERY + 10):
        rows, purposes = each.queue(scores, 1)
        each.verdict[rows], each.value[rows] = Verdict.SET, each.truth[rows]
        checks += purposes[0] == Purpose.CHECK
    assert each.reviews.verified[:3].any()
    assert 4 <= checks <= 7


def test_stopping_is_advised_only_after_enough_random_checks():
    each = world(n=600)
    scores = each.scores()
    assert advice(scores, each.reviews, 0).step in ("review", "check")
    assert "0 of the 30 random checks" in wording.left_summary(scores.left)
    scores = each.review(120)
    assert scores.left.settled
    assert advice(scores, each.reviews, 0).step == "stop"


def test_the_reason_speaks_the_users_words():
    each = world(swapped, unit=40.0)
    each.scale = Scale.of_words(["low", "mid", "high"], codes=[0, 40, 80])
    row = int(np.flatnonzero((each.given == 80) & (each.evidence.centre < 13))[0])
    assert wording.reason(each.scores(), row, each.scale) == "looks low; labelled high"


def test_flips_between_two_well_separated_ranks_are_flagged():
    rng, truth = np.random.default_rng(0), np.arange(50) % 2.0
    given = np.where(np.arange(50) < 3, 1 - truth, truth)
    evidence = Evidence(0.05 + 0.9 * truth + rng.normal(0, 0.08, 50), rng.random(50))
    scores = score(evidence, Given(given), Reviews.none(50), Scale.of_values(given))
    assert np.flatnonzero(scores.flagged).tolist() == [0, 1, 2]
