"""Cards, their ladders and the labels on offer."""

import json
from dataclasses import replace

import numpy as np
import pytest

from core import Audit, Decision, Source
from core.dataset.scale import Scale
from core.findings.queue import Purpose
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
    Scale.of_values(np.arange(1, 101), tolerance=2).with_growth(0.15),
    Scale.of_values(np.random.default_rng(0).lognormal(4, 1.5, 500).round() + 1),
]


@pytest.mark.parametrize("scale", SCALES)
def test_rungs_rise_and_take_in_both_labels(scale):
    for given, other in scale.snap(np.random.default_rng(0).uniform(scale.low, scale.high, (200, 2))):
        rungs = rungs_between(scale, given, other)
        assert (np.diff(rungs) > 0).all() and scale.low - 1e-9 <= rungs[0] and rungs[-1] <= scale.high + 1e-9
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
        sent = ReviewService(sample_audit).answer("cards", {"count": 20})["cards"]
        return {example["id"] for card in sent for example in card["ladder"] + card.get("blindLadder", [])}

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
    (card,) = cards(snapshot, trusted_examples(snapshot), np.array([3]), np.array([Purpose.SUSPECT]))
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
    queued, purposes = audit.snapshot().next_reviews(30)
    assert [card["id"] for card in reply["cards"]] == queued.tolist()
    assert ["rating" in card for card in reply["cards"]] == (purposes != Purpose.SUSPECT).tolist()
    assert all(abs(sum(card["bars"]) - 1) < 0.01 for card in reply["cards"] if "rating" not in card)
    json.dumps(reply, allow_nan=False)
    assert "cards" not in service.answer("cards", {"count": 30, "version": reply["version"]})

    unsaved, current, decided, settled = queued[:4].tolist()
    audit.decide(Decision(decided, "exclude"))
    held = [{"id": decided, "purpose": "suspect"}, {"id": settled, "purpose": "check"}]
    message = {
        "count": 200,
        "skip": [unsaved],
        "current": current,
        "settled": held,
        "version": reply["version"],
    }
    reply = service.answer("cards", message)
    sent = [card["id"] for card in reply["cards"]]
    assert (sent[0], reply["cards"][0]["purpose"], reply["exhausted"]) == (settled, "check", True)
    assert sorted([*sent, unsaved, current, decided]) == list(range(200))


def card_of(audit, audit_id: int, purpose: Purpose = Purpose.SUSPECT) -> dict:
    snapshot = audit.snapshot()
    return cards(snapshot, trusted_examples(snapshot), np.array([audit_id]), np.array([purpose]))[0]


def test_a_rating_card_is_the_same_whatever_the_label(sample_audit):
    snapshot = sample_audit.snapshot()
    examples, suspect = trusted_examples(snapshot), np.array([snapshot.scores.p_wrong.argmax()])
    rows = snapshot.dataset.rows.copy()
    rows.loc[suspect, ["given", "value", "path"]] = "5.5", 5.5, "another name.jpg"
    scores = replace(
        snapshot.scores, suggested=snapshot.scores.suggested[::-1], p_wrong=1 - snapshot.scores.p_wrong
    )
    altered = replace(snapshot, dataset=replace(snapshot.dataset, rows=rows), scores=scores)
    for purpose in Purpose:
        pair = [cards(each, examples, suspect, np.array([purpose])) for each in (snapshot, altered)]
        assert (pair[0] == pair[1]) == (purpose != Purpose.SUSPECT)
    assert {rung["value"] for rung in pair[0][0]["ladder"]} == {1, 3, 5, 7, 9}


def test_a_rating_card_without_an_image_hides_cells_that_hold_the_label(toy):
    table = toy.table()
    toy.save(table.assign(folder="age_" + table["age"].str.zfill(3), audit_suggested="7"))
    assert dict(card_of(toy.create(), 100, Purpose.CHECK)["cells"]).keys() == {"path", "site"}


def test_a_clash_comes_back_once_and_shows_neither_opinion(audit):
    audit.decide(Decision(3, "set", "5"), who="first")
    audit.decide(Decision(3, "set", "55"), who="second")
    service = ReviewService(audit)
    held = {"count": 1, "settled": [{"id": 3, "purpose": "third_opinion"}]}
    for message in ({"count": 1}, held):
        card = service.answer("cards", message)["cards"][0]
        assert (card["id"], card["purpose"], "decision" in card) == (3, "third_opinion", False)
    assert service.answer("cards", {"count": 1, "current": 3, "rating": True})["currentDecision"] is None
    audit.decide(Decision(3, "rate", "6"), who="first")
    assert service.answer("cards", held)["cards"][0]["id"] != 3


def test_an_unusual_image_is_offered_no_label_and_is_no_look_alike(sample_audit):
    snapshot = sample_audit.snapshot()
    suspect, example = snapshot.scores.p_wrong.argmax(), trusted_examples(snapshot).audit_ids[0]
    codes = np.where(np.isin(np.arange(600), [suspect, example]), 0, -1)
    marked = replace(snapshot, result=replace(snapshot.result, unusual_codes=codes))
    examples = trusted_examples(marked)
    (card,) = cards(marked, examples, np.array([suspect]), np.array([Purpose.SUSPECT]))
    assert (card["unusual"], card["reason"], card["changes"]) == ("blank", "It seems to be blank.", False)
    assert example not in examples.audit_ids


def test_a_label_far_off_the_scale_comes_first_with_a_label_to_take(toy):
    toy.save(toy.table().assign(age=lambda table: table["age"].mask(table.index == 7, "400")))
    (card,) = ReviewService(toy.create()).answer("cards", {"count": 1})["cards"]
    assert card["id"] == 7 and "far off the scale, which runs from 1 to 60" in card["reason"]
    assert abs(card["suggested"]["value"] - toy.truth[7]) < 10


def test_a_card_lists_its_votes(toy):
    table = toy.table()
    ages = table.pop("age").astype(int)
    toy.save(table.assign(rater1=ages, rater2=ages, rater3=ages + 2))
    source = Source(toy.labels, path_column="path", label_column="rater1..rater3", embeddings=toy.embeddings)
    audit = Audit.from_source(source, toy.folder / "voted")
    audit.run()
    votes = card_of(audit, 1)["votes"]
    assert [(vote["value"], vote["count"]) for vote in votes["tally"]] == [(ages[1], 2), (ages[1] + 2, 1)]
