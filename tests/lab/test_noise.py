import numpy as np
import pytest

from core.lab import metrics, noise

GRADES = np.repeat(np.arange(5.0), 8000)
AGES = np.tile(np.arange(1.0, 81.0), 250)
INJECTORS = {
    "gaussian": noise.gaussian,
    "flips": noise.flips,
    "gross": noise.gross_swaps,
    "biased": lambda values, share, rng: noise.biased_rater(values, 7.0, share, rng),
    "rounding": noise.rounding,
}


def rng(seed=0):
    return np.random.default_rng(seed)


@pytest.mark.parametrize("inject", INJECTORS.values(), ids=INJECTORS)
def test_injectors_are_seeded_stay_on_the_scale_and_leave_their_input_alone(inject):
    values = AGES.copy()
    noisy = inject(values, 0.3, rng())
    assert np.array_equal(values, AGES)
    assert np.array_equal(noisy, inject(values, 0.3, rng()))
    assert not np.array_equal(noisy, inject(values, 0.3, rng(1)))
    assert np.isin(noisy, AGES).all()
    assert np.array_equal(inject(values, 0.0, rng()), AGES)


def test_gaussian_noise_is_kappa_standard_deviations_wide():
    errors = noise.gaussian(AGES, 0.2, rng()) - AGES
    assert errors[(AGES > 20) & (AGES < 60)].std() == pytest.approx(0.2 * AGES.std(), rel=0.03)


def test_flips_follow_the_literal_transition_matrix():
    expected = np.zeros((5, 5))
    for true in range(5):
        weights = [0 if given == true else np.exp(-((given - true) ** 2) / 8) for given in range(5)]
        expected[true] = 0.4 * np.array(weights) / sum(weights)
        expected[true, true] = 0.6
    measured = noise.transition_matrix(GRADES, noise.flips(GRADES, 0.4, rng()))
    np.testing.assert_allclose(measured, expected, atol=0.02)


def test_a_single_level_has_nowhere_to_flip_to():
    assert np.array_equal(noise.flips(np.ones(9), 0.5, rng()), np.ones(9))


def test_gross_swaps_keep_the_distribution_of_labels():
    values = np.arange(1000.0)
    noisy = noise.gross_swaps(values, 0.15, rng())
    assert (noisy != values).sum() == 150
    assert np.array_equal(np.sort(noisy), values)


def test_a_biased_rater_errs_in_one_direction():
    errors = (noise.biased_rater(AGES, -4.0, 0.5, rng()) - AGES)[AGES > 4]
    assert set(errors) == {0.0, -4.0}
    assert (errors < 0).mean() == pytest.approx(0.5, abs=0.02)


def test_rounding_lands_on_fives_or_the_end_of_the_scale():
    values = np.array([1.0, 2.0, 3.0, 12.0, 13.0, 18.0])
    assert noise.rounding(values, 1.0, rng(), levels=np.arange(1.0, 19.0)).tolist() == [1, 1, 5, 10, 15, 18]


def test_metrics_against_figures_worked_by_hand():
    truth, given = np.array([1.0, 2.0, 3.0, 4.0]), np.array([1.0, 5.0, 2.0, 4.0])
    assert metrics.mae(given, truth) == 1
    assert metrics.error_removed(given, np.array([1.0, 2.0, 2.0, 4.0]), truth) == 0.75
    assert metrics.error_removed(given, given + 1, truth) == -0.5
    assert np.isnan(metrics.error_removed(truth, given, truth))
