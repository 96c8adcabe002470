"""The tables behind the charts, and the style that they share."""

import numpy as np
import pandas as pd
import pytest

from core.analysis.classes import Classes, class_table, transition_counts
from core.analysis.disputes import disputed_or_wrong, most_in_need, raters_in_words
from core.analysis.fairness import compare_groups
from core.dataset.dataset import Votes
from core.dataset.scale import Scale
from core.evidence.forecast import expected_seconds
from core.figures.classes import class_bars, label_histogram, selection_history, transition_map
from core.figures.groups import group_panels
from core.figures.raters import rater_scatter
from core.figures.style import DARK, LIGHT, fitted

HOSTILE = ['<a href="x">a</a>', "%{x}", "1-2"]
NAN = np.nan
ROWS = pd.DataFrame(
    {
        "value": [0, 0, 1, 2, 2, NAN],
        "label": [0, 2, 1, 2, 2, NAN],
        "changed": [False, True, False, False, False, False],
        "verified": [False, True, False, False, False, False],
        "action": ["", "set", "", "", "exclude", ""],
        "suggested": [0, 1, 1, 0, 2, NAN],
        "p_wrong": [0.2, 1, 0.1, 0.8, 0.4, NAN],
        "flagged": [False, True, False, True, False, False],
        "problem": [""] * 5 + ["the label is blank"],
        "group": "",
        "stray": False,
    }
)
WORDS = Scale.of_words(HOSTILE)
CLASSES = Classes.of(WORDS, np.array([-0.5, 0.5, 1.5, 2.5]))
DROPPED = np.array([False, True, False, True, False, True])
RATIOS = np.array([[1, 1, 1], [0.4, 0.5, 0.6]])


def test_classes_are_counted_by_given_label_and_moves_follow_decisions():
    table = class_table(ROWS, CLASSES, DROPPED)
    assert list(table["images"]) == [2, 1, 2]
    assert list(table["share_wrong"]) == pytest.approx([0.6, 0.1, 0.6])
    assert list(table["dropped"]) == [1, 0, 1]
    assert list(table["dropped_wrong"]) == pytest.approx([1, 0, 0.8])
    assert transition_counts(ROWS, CLASSES).tolist() == [[1, 0, 1], [0, 1, 0], [1, 0, 1]]


@pytest.mark.parametrize("values", [np.arange(1, 111), np.arange(100, 1001) / 100, np.arange(-30, 30) / 2])
@pytest.mark.parametrize("shortened", [False, True])
def test_every_label_lies_within_the_name_of_its_band(values, shortened):
    scale = Scale.of_values(values)
    edges = scale.from_rank(np.ceil(np.arange(11) * scale.n_ranks / 10) - 0.5)
    values = values[len(values) // 4 : -len(values) // 4] if shortened else values
    classes = Classes.of(Scale.of_values(values), edges)
    spans = np.array([[float(end) for end in (name.split(" to ") * 2)[:2]] for name in classes.names])
    low, high = spans[classes.index(values)].T
    assert ((low <= values) & (values <= high)).all()
    assert (spans[:, 0] <= spans[:, 1]).all()
    np.testing.assert_array_equal(
        classes.bands[classes.index(values)], np.searchsorted(edges, values, "right") - 1
    )


def test_users_text_is_never_markup_or_a_template():
    groups = compare_groups(ROWS, ROWS["suggested"].to_numpy(), WORDS, pd.Series(HOSTILE * 2)).table
    raters = pd.DataFrame({"rater": HOSTILE, "votes": 3, "bias": 0.1, "noise": 1.0})
    for figure in (
        class_bars(class_table(ROWS, CLASSES, DROPPED)),
        selection_history(RATIOS, CLASSES.names),
        transition_map(transition_counts(ROWS, CLASSES), CLASSES.names),
        label_histogram(ROWS["value"].to_numpy(), WORDS),
        group_panels(groups),
        rater_scatter(raters),
    ):
        text = repr(figure.to_dict())
        assert "&lt;a href" in text
        assert "%&#123;x}" in text
        assert "<a href" not in text


def luminance(colour: str) -> float:
    channels = np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize(("theme", "heat_brightens"), [(LIGHT, False), (DARK, True)])
def test_ordered_colours_are_ordered_without_their_hue(theme, heat_brightens):
    assert (np.diff([luminance(colour) for colour in theme.ordered]) > 0).all()
    assert ((np.diff([luminance(colour) for colour in theme.heat]) > 0) == heat_brightens).all()


def test_the_harsh_and_the_erratic_rater_are_named_but_not_one_with_few_votes():
    raters = pd.DataFrame(
        {"rater": [*"abcd"], "votes": [99, 99, 99, 3], "bias": [-0.8, 0.1, 0.1, -3], "noise": [1, 1, 2, 1]}
    )
    assert raters_in_words(raters, WORDS) == (
        "“a” is the harshest, and votes 0.8 steps lower than average. "
        "“c” is the most erratic, with 2.0 times the usual scatter."
    )
    assert "No rater stands out" in raters_in_words(raters.assign(bias=0.1, noise=1), WORDS)


def test_long_names_that_differ_at_their_ends_stay_apart():
    assert fitted("Severe osteoarthritis", 14) == "Severe<br>osteoarthritis"
    assert fitted("ward " * 30 + "north") != fitted("ward " * 30 + "south")


def test_disputed_is_not_wrong_and_settled_images_need_no_votes():
    images = pd.DataFrame({"disputed": [True, False, False, True, False, True], "need": [1, 9, 3, 2, 9, 9]})
    votes = Votes(images, pd.DataFrame())
    assert {kind: list(ids) for kind, ids in disputed_or_wrong(ROWS, votes).items()} == {
        "disputed": [0, 3],
        "wrong": [1],
    }
    assert list(most_in_need(ROWS, votes, 2)) == [2, 3]


def test_more_effort_is_expected_to_take_longer():
    quick, standard, thorough = (
        expected_seconds(effort, 3000) for effort in ("quick", "standard", "thorough")
    )
    assert expected_seconds("standard", 3000, cached=True) < quick < standard < thorough
