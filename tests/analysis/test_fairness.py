"""The comparison of groups: right where there is a difference, quiet where there is none."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from core.analysis import fairness
from core.analysis.group_tests import stratified_p_value
from core.analysis.grouping import BLANK, MAX_GROUPS, OTHERS, split_into_groups
from core.dataset.scale import Scale

AGES = Scale.of_values(np.arange(100), tolerance=10)


def compare_groups(rows, column):
    """Flags and moves alone: nothing is known of how the images look."""
    return fairness.compare_groups(rows, np.full(len(rows), np.nan), AGES, column)


def audited(given, flagged, shift, subjects=""):
    return pd.DataFrame(
        {
            "value": given.astype(float),
            "label": given.astype(float),
            "changed": False,
            "suggested": given + np.where(flagged, shift, 0.0),
            "flagged": flagged,
            "p_wrong": np.where(flagged, 0.9, 0.1),
            "group": subjects,
        }
    )


def draw(seed, n=2000):
    rng = np.random.default_rng(seed)
    return rng, rng.integers(0, 5, n), pd.Series(rng.choice(["a", "b", "c"], n))


@pytest.mark.parametrize(
    ("observed", "size", "hits", "total"), [(7, 20, 12, 100), (0, 40, 9, 90), (3, 5, 50, 99)]
)
def test_one_stratum_is_the_hypergeometric_tail(observed, size, hits, total):
    law = stats.hypergeom(total, hits, size)
    expected = min(1, 2 * min(law.cdf(observed), law.sf(observed - 1)))
    assert stratified_p_value(observed, [size], [hits], [total]) == pytest.approx(expected)


def test_several_strata_agree_with_shuffling():
    rng = np.random.default_rng(0)
    sizes, hits, totals = np.array([10, 30, 4]), np.array([5, 40, 1]), np.array([50, 80, 9])
    shuffled = rng.hypergeometric(hits, totals - hits, sizes, (100_000, 3)).sum(1)
    assert stratified_p_value(20, sizes, hits, totals) == pytest.approx(2 * (shuffled >= 20).mean(), abs=0.01)


def two_sites(seed, n, shift=0, older=0):
    """Ages with gross errors, and evidence that shrinks toward the middle, as a model's does."""
    rng = np.random.default_rng(seed)
    north = rng.random(n) < 0.38
    truth = rng.normal(40 + older * north, 15)
    given = np.where(rng.random(n) < 0.05, rng.permutation(truth), truth) + shift * north
    looks = 40 + 0.8 * (truth - 40) + rng.normal(0, 5, n)
    rows = audited(given, np.zeros(n, bool), 0)
    return fairness.compare_groups(rows, looks, AGES, pd.Series(np.where(north, "north", "south")))


def test_a_shift_that_raises_no_flag_is_named_with_its_size():
    comparison = two_sites(0, 300, shift=5)
    north = comparison.table.iloc[0]
    assert north["shift_low"] < 5 < north["shift_high"]
    assert north["shift"] == pytest.approx(5, abs=1.5)
    (note,) = comparison.notes
    assert note.startswith(f"“north” is labelled about {north['shift']:.2g} higher")


def test_a_site_that_is_merely_older_is_not_called_shifted():
    assert sum(bool(two_sites(seed, 2000, older=20).notes) for seed in range(10)) == 0


def test_a_group_is_cleared_only_with_the_power_to_tell():
    assert (two_sites(0, 2000).notes, two_sites(0, 2000).doubt) == ((), "")
    assert "“north”, “south” are shifted: a shift of up to" in two_sites(0, 40).doubt
    assert "a shift of any size" in two_sites(0, 15).doubt


def test_a_group_flagged_more_often_is_named_and_no_other():
    rng, given, column = draw(0)
    flagged = rng.random(len(given)) < np.where(column == "b", 0.2, 0.05)
    comparison = compare_groups(audited(given, flagged, rng.choice([-1, 1], len(given))), column)
    # The others are flagged less often than the rest only while "b" is counted among the rest.
    assert [note.partition(":")[0] for note in comparison.notes] == ["“b” is flagged more often"]
    assert list(comparison.table["flagged"]) == [flagged[column == name].sum() for name in "abc"]


def test_a_group_pushed_down_is_named():
    rng, given, column = draw(1)
    shift = np.where(rng.random(len(given)) < np.where(column == "c", 0.1, 0.5), 1, -1)
    comparison = compare_groups(audited(given, rng.random(len(given)) < 0.15, shift), column)
    assert any(note.startswith("“c” is moved down more often") for note in comparison.notes)


def test_a_different_mix_of_labels_is_not_called_a_difference():
    alarms = 0
    for seed in range(20):
        rng, given, _ = draw(seed)
        column = pd.Series(np.where(rng.random(len(given)) < 0.1 + 0.2 * given, "old", "young"))
        flagged = rng.random(len(given)) < 0.02 + 0.06 * given
        comparison = compare_groups(audited(given, flagged, np.where(given > 2, -1, 1)), column)
        assert comparison.table["flag_rate"][0] > 1.25 * comparison.table["flag_rate"][1]
        alarms += bool(comparison.notes)
    assert alarms <= 2


def test_images_of_one_subject_count_as_less_evidence():
    alarms = {"known": 0, "unknown": 0}
    for seed in range(20):
        rng, given, column = draw(seed, 200)
        subject = np.repeat(np.arange(200), 10)
        flagged = (rng.random(200) < 0.2)[subject]
        column = column[subject].reset_index(drop=True)
        for name, subjects in (("known", subject.astype(str)), ("unknown", "")):
            alarms[name] += bool(compare_groups(audited(given[subject], flagged, 1, subjects), column).notes)
    assert alarms["known"] <= 2 < 10 <= alarms["unknown"]


def test_correcting_the_flagged_labels_hides_nothing():
    rng, given, column = draw(2)
    before = audited(given, rng.random(len(given)) < np.where(column == "a", 0.2, 0.05), 10)
    after = before.assign(label=before["suggested"], changed=before["flagged"], flagged=False)
    assert compare_groups(after, column).notes == compare_groups(before, column).notes != ()


def test_rows_set_aside_and_a_single_group_are_handled():
    rows = audited(np.arange(60) % 3, np.zeros(60, bool), 0)
    rows.loc[:9, "p_wrong"] = np.nan
    comparison = compare_groups(rows, pd.Series(["x"] * 60))
    assert list(comparison.table["images"]) == [50]
    assert (comparison.membership[:10] == -1).all()
    assert comparison.notes == ()


def test_numbers_are_ordered_or_banded_and_rare_names_pooled():
    member, names = split_into_groups(pd.Series(["10", "9", "", "9 "]))
    assert (names, list(member)) == (["9", "10", BLANK], [1, 0, 2, 0])
    member, names = split_into_groups(pd.Series([*map(str, range(100)), ""]))
    assert names == ["0 to 19", "20 to 39", "40 to 59", "60 to 79", "80 to 99", BLANK]
    assert list(member[[0, 99, 100]]) == [0, 4, 5]
    _, names = split_into_groups(pd.Series(map(str, range(20240101, 20240201))))
    assert names[0] == "20240101 to 20240120"
    member, names = split_into_groups(pd.Series(["z"] * 5 + [f"site {i}" for i in range(40)]))
    assert (len(names), names[-1], names[member[0]]) == (MAX_GROUPS, OTHERS, "z")
