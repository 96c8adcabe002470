import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.dataset.scale import MAX_RANKS, Scale
from core.dataset.source import OPTIONS, Source, split_list
from core.errors import AuditError

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
label_sets = st.one_of(
    st.lists(st.integers(-300, 3000), min_size=2, max_size=40, unique=True),
    st.lists(st.integers(-999, 999).map(lambda n: n / 100), min_size=2, max_size=40, unique=True),
    st.lists(st.floats(-1e6, 1e6).map(lambda x: round(x, 9)), min_size=2, max_size=40, unique=True),
)


@seeded
@given(label_sets)
def test_ranks_keep_order_and_distance(values):
    scale, values = Scale.of_values(values), np.sort(values)
    assert scale.is_stray(values[(values < scale.low) | (values > scale.high)]).all()
    values = values[~scale.is_stray(values)]
    ranks = scale.to_rank(values)
    assert 2 <= scale.n_ranks <= MAX_RANKS
    assert (ranks[0], ranks[-1]) == pytest.approx((0, scale.n_ranks - 1))
    assert (np.diff(ranks) >= 0).all()
    assert scale.from_rank(ranks) == pytest.approx(values, abs=1e-6)
    assert 0 < scale.tolerance <= (scale.high - scale.low) * (1 + 1e-9)


@seeded
@given(label_sets, st.floats(-1e7, 1e7))
def test_a_snapped_value_is_a_label_that_reads_back(values, anywhere):
    scale = Scale.of_values(values)
    snapped = float(scale.snap(anywhere))
    assert scale.low <= snapped <= scale.high
    assert len(values) > 12 or snapped in values
    assert [scale.parse(text) for text in scale.format_all([snapped, *values])] == [snapped, *values]
    assert Scale.from_dict(json.loads(json.dumps(scale.to_dict()))) == scale


@pytest.mark.parametrize(
    ("values", "n_ranks", "tolerance"),
    [
        ([0, 1], 2, 1),
        ([0, 1, 2, 4], 5, 1),
        ([10, 20, 50], 5, 10),
        ([0, 0.33, 0.67, 1], 4, 0.33),
        ([0.1, 0.2, 0.3], 3, 0.1),
        (range(1, 101), 100, 10),
        (range(1, 229), 64, 20),
        (np.linspace(1, 10, 997), 64, 1),
        (np.linspace(0, 1, 997), 64, 0.1),
    ],
)
def test_gaps_are_kept_and_the_default_tolerance_suits_the_scale(values, n_ranks, tolerance):
    scale = Scale.of_values(list(values))
    assert (scale.n_ranks, scale.tolerance) == (n_ranks, tolerance)


def test_neighbouring_codes_differ_despite_floating_point():
    assert Scale.of_values([0.1, 0.2, 0.3]).differs([0.3, 0.3], [0.2, 0.25]).tolist() == [True, False]


def test_words_are_parsed_loosely_and_written_exactly():
    scale = Scale.of_words(["None", "Very mild", "Severe"])
    assert scale.parse(" very_MILD ") == 1
    assert scale.format_all([0.4, 7, np.nan]).tolist() == ["None", "Severe", ""]
    with pytest.raises(AuditError, match="None, Very mild, Severe"):
        scale.parse("1")


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e999", "abc", "1_0"])
def test_only_finite_numbers_are_labels(text):
    with pytest.raises(AuditError, match="not a number"):
        Scale.of_values([1, 2]).parse(text)


def test_a_single_rank_and_a_bad_tolerance_are_refused():
    with pytest.raises(AuditError, match="Every label is '3'"):
        Scale.of_values([3, 3, np.nan])
    with pytest.raises(AuditError, match="above 0"):
        Scale.of_values([1, 2], tolerance=0)


def test_a_source_takes_every_option_as_text_and_survives_json():
    assert set(OPTIONS) == set(Source().to_dict())
    source = Source().answer("labels", "a.csv").answer("order", "a, b").answer("tolerance", "1,5")
    assert (source.order, source.tolerance) == (("a", "b"), 1.5)
    assert Source.from_dict(json.loads(json.dumps(source.to_dict()))) == source
    assert split_list('(0, 2),"a, b", c') == ("(0, 2)", "a, b", "c")


@pytest.mark.parametrize(
    ("codes", "shown"), [((0.5, 1.5, 2.5), "0.5 1.5 2.5"), ((2.5, 7.5), "2.5 7.5"), ((1, 2, 3), "1 2 3")]
)
def test_codes_are_shown_as_they_are_written(codes, shown):
    assert " ".join(map(Scale.of_values(codes).show, codes)) == shown
