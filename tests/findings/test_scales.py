"""Findings on scales with stray values, long tails, and a tolerance that grows."""

from dataclasses import replace

import numpy as np
import pytest

from core.dataset.scale import Scale
from tests.findings.world import swapped, world


@pytest.mark.parametrize("strays", [[850], range(1985, 1995), [-999, 9999]])
def test_strays_come_first_and_change_neither_the_scale_nor_other_findings(strays):
    each, count = world(swapped, n=300), len(strays)
    each.given[:count] = each.given[-1]
    usual = Scale.of_values(each.given)
    each.scale, before = usual, replace(each, scale=usual).scores()
    each.given[:count] = strays
    assert Scale.of_values(each.given) == usual
    scores = each.scores()
    assert sorted(each.queue(scores, count)[0]) == list(range(count))
    assert (scores.p_wrong[:count] > 0.99).all()
    assert np.abs(scores.suggested - each.truth)[:count].max() < 20
    assert (scores.flagged != before.flagged)[count:].sum() <= 3


@pytest.mark.parametrize(
    ("counts", "codes"),
    [
        ({0: 50, 1: 30, 2: 19, 44: 1}, (0, 1, 2)),
        ({0: 70, 1: 27, 3: 3}, (0, 1, 3)),
        ({0: 95, 1: 3, 2: 2}, (0, 1, 2)),
        ({1: 20, 2: 20, 5: 20, 10: 20, 50: 20}, (1, 2, 5, 10, 50)),
    ],
)
def test_a_rare_grade_is_no_stray(counts, codes):
    assert Scale.of_values(np.repeat(list(counts), list(counts.values()))).codes == codes


def test_a_long_tail_is_audited_by_ratios():
    each, rng = world(), np.random.default_rng(0)
    looks = rng.normal(5, 1.5, 2000)
    each.truth = np.maximum(np.round(np.exp(looks + rng.normal(0, 0.2, 2000))), 1)
    each.given, each.evidence = swapped(each.truth, rng), replace(each.evidence, centre=np.exp(looks))
    each.scale = scale = Scale.of_values(each.given)
    assert scale.tolerance_growth and scale.high == each.given.max()
    assert scale.from_rank(scale.to_rank(each.given)) == pytest.approx(each.given)
    scores = each.scores()
    for half in (looks < 5, looks >= 5):
        assert each.wrong[scores.flagged & half].mean() > 0.8
        assert scores.flagged[each.wrong & half].mean() > 0.7
    assert each.covered(scores) > 0.85
    assert (scores.suggested != each.given)[scores.p_wrong > 0.98].mean() > 0.97


def test_ages_have_no_long_tail():
    ages = np.round(np.random.default_rng(0).gamma(3, 11, 3000))
    assert Scale.of_values(ages).tail_from == 0


def test_a_growing_tolerance_counts_ten_years_at_two_and_not_at_seventy():
    each = world(swapped)
    each.scale = Scale.of_values(each.given, 2).with_growth(0.2)
    assert each.scale.differs([2, 70], [12, 80]).tolist() == [True, False]
    each.given[:2], each.evidence.centre[:2] = (25, 75), (11, 61)
    young, old = each.scores().p_wrong[:2]
    assert young > 1.5 * old
