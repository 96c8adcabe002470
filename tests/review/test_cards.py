"""Cards, their ladders and the labels on offer."""

import json

import numpy as np
import pytest

from core import Decision
from core.dataset.scale import Scale
from core.review.cards import cards, trusted_examples
from core.review.ladder import RUNGS, LookAlikes, rungs_between
from core.review.offers import offered_labels
from core.review.service import ReviewService

SCALES = [
    Scale.of_values([0, 1]),
    Scale.of_values([0, 1, 2, 5, 9]),
    Scale.of_words(list("abcdefghijklmno")),
    Scale.of_values(np.arange(1, 101)),
    Scale.of_values(np.linspace(-1, 1, 777), tolerance=0.3),
]


@pytest.mark.parametrize("scale", SCALES)
def test_rungs_rise_and_take_in_both_labels(scale):
    for given, other in scale.snap(np.random.default_rng(0).uniform(scale.low, scale.high, (200, 2))):
        rungs = rungs_between(scale, given, other)
        assert (np.diff(rungs) > 0).all() and scale.low <= rungs[0] and rungs[-1] <= scale.high
        assert np.isclose(rungs, given).any() and np.isclose(rungs, other).any()
        assert len(rungs) == min(RUNGS, len(scale.codes) or RUNGS)
        assert not scale.codes or set(rungs) <= set(scale.codes)


def test_examples_are_trusted_typical_and_alike():
    rng = np.random.default_rng(0)
    labels, kind = rng.integers(0, 5, 400).astype(float), rng.integers(0, 2, 400)
    p_wrong = np.where(np.arange(400) % 4 == 0, 0.9, 0.05)
    unusual = np.arange(400) % 4 == 1
    appearance = np.column_stack([2 * kind - 1, 3 * labels]) + rng.normal(0, 0.05, (400, 2))
    looks = labels + 0.9 * unusual
    examples = LookAlikes.of(Scale.of_values(labels), labels, p_wrong, np.zeros(400, bool), looks, appearance)
    for suspect in range(0, 40, 4):
        barred = np.concatenate(examples.like(suspect, np.arange(5.0), np.zeros(0, int)))
        for rung, chosen in enumerate(examples.like(suspect, np.arange(5.0), barred)):
            assert len(chosen) == 2 and not set(chosen) & set(barred)
            assert (labels[chosen] == rung).all() and (kind[chosen] == kind[suspect]).all()
            assert (p_wrong[chosen] < 0.5).all() and not unusual[chosen].any()


def test_ladders_use_no_label_that_is_in_doubt(sample_audit):
    def on_ladders() -> set[int]:
        dealt = ReviewService(sample_audit).answer("cards", {"count": 20})["cards"]
        return {example["id"] for card in dealt for example in card["ladder"] + card["blindLadder"]}

    used = sorted(on_ladders())
    assert not sample_audit.snapshot().scores.flagged[used].any()
    sample_audit.decide([Decision(used[0], "exclude"), Decision(used[1], "unsure")])
    sample_audit.decide(Decision(used[2], "set", "5"), bulk=True)
    assert not on_ladders() & set(used[:3])


def test_a_card_lists_its_copies_and_its_group(toy):
    table = toy.table().assign(patient=np.arange(200) // 10)
    toy.save(table)
    vectors = np.load(toy.embeddings)
    vectors[55] = vectors[3]
    np.save(toy.embeddings, vectors)
    audit = toy.create()
    audit.run()
    snapshot = audit.snapshot()
    (card,) = cards(snapshot, trusted_examples(snapshot), np.array([3]), np.array([False]))
    listed = [(other["id"], other["role"], other["text"]) for other in card["relatives"]]
    roles = {55: "copy"} | dict.fromkeys([0, 1, 2, 4, 5], "group")
    assert listed == [(other, role, table["age"][other]) for other, role in roles.items()]
    assert card["moreRelatives"] == 4


def test_a_guess_is_offered_only_for_a_doubtful_label_without_a_suggestion(sample_audit):
    snapshot = sample_audit.snapshot()
    scores, offered = snapshot.scores, offered_labels(snapshot)
    guessed = (scores.suggested == scores.given) & scores.suspect
    assert guessed.any() and (offered[~guessed] == scores.suggested[~guessed]).all()
    for row in np.flatnonzero(guessed):
        values, (chances,) = scores.distribution(np.array([row]))
        others = [
            (chance, value)
            for value, chance in zip(values, chances, strict=True)
            if value != scores.given[row]
        ]
        assert offered[row] == max(others)[1]


def test_cards_follow_the_queue_past_what_the_browser_holds(audit):
    service = ReviewService(audit)
    reply = service.answer("cards", {"count": 30})
    queued, checks = audit.snapshot().next_reviews(30)
    assert [(card["id"], card["check"]) for card in reply["cards"]] == list(zip(queued, checks, strict=True))
    assert all(abs(sum(card["bars"]) - 1) < 0.01 for card in reply["cards"])
    json.dumps(reply, allow_nan=False)
    assert "cards" not in service.answer("cards", {"count": 30, "version": reply["version"]})

    unsaved, current, decided, settled = queued[:4].tolist()
    audit.decide(Decision(decided, "exclude"))
    held = [{"id": decided, "check": False}, {"id": settled, "check": True}]
    message = {
        "count": 200,
        "skip": [unsaved],
        "current": current,
        "settled": held,
        "version": reply["version"],
    }
    reply = service.answer("cards", message)
    dealt = [card["id"] for card in reply["cards"]]
    assert (dealt[0], reply["cards"][0]["check"], reply["exhausted"]) == (settled, True, True)
    assert sorted([*dealt, unsaved, current, decided]) == list(range(200))
