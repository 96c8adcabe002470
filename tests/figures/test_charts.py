"""The tables behind the charts, and the style that they share."""

import numpy as np
import pandas as pd
import pytest

from core.analysis.classes import Classes, class_table, transition_counts
from core.analysis.copy_sets import copy_sets
from core.analysis.disputes import disputed_or_wrong, most_in_need
from core.analysis.fairness import compare_groups
from core.dataset.dataset import Votes
from core.dataset.scale import Scale
from core.evidence.forecast import expected_seconds
from core.figures.classes import class_bars, label_histogram, selection_history, transition_map
from core.figures.groups import flag_rates, suggestion_directions
from core.figures.raters import rater_scatter
from core.figures.style import DARK, LIGHT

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
    }
)
WORDS = Scale.of_words(HOSTILE)
CLASSES = Classes.of(WORDS, np.array([-0.5, 0.5, 1.5, 2.5]))
RATIOS = np.array([[1, 1, 1], [0.4, 0.5, 0.6]])


def test_classes_are_counted_by_given_label_and_moves_follow_decisions():
    table = class_table(ROWS, CLASSES, RATIOS)
    assert list(table["images"]) == [2, 1, 2]
    assert list(table["share_wrong"]) == pytest.approx([0.6, 0.1, 0.6])
    assert list(table["selection_ratio"]) == [0.4, 0.5, 0.6]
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
    groups = compare_groups(ROWS, pd.Series(HOSTILE * 2)).table
    raters = pd.DataFrame({"rater": HOSTILE, "votes": 3, "bias": 0.1, "noise": 1.0})
    for figure in (
        class_bars(class_table(ROWS, CLASSES, RATIOS)),
        selection_history(RATIOS, CLASSES.names),
        transition_map(transition_counts(ROWS, CLASSES), CLASSES.names),
        label_histogram(ROWS["value"].to_numpy(), WORDS),
        flag_rates(groups),
        suggestion_directions(groups),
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


def test_a_set_of_copies_is_settled_by_a_decision_or_an_exclusion():
    splits = pd.Series(["train", "train", "", "train", "test", ""])
    sets = copy_sets(
        ROWS.assign(value=[2, 0, 1, 2, 1, NAN], label=[2, 2, 1, 2, 1, NAN]),
        np.array([7, 7, -1, 3, 3, -1]),
        splits,
    )
    assert sets[["gap", "disagree", "still_disagree", "crosses", "still_crosses"]].to_dict("split") == {
        "index": [7, 3],
        "columns": ["gap", "disagree", "still_disagree", "crosses", "still_crosses"],
        "data": [[2, True, False, False, False], [1, True, False, True, False]],
    }
    assert copy_sets(ROWS, np.full(6, -1)).empty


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
