"""Names, the cards of several tabs, and agreement."""

import numpy as np
import pytest

from core import Decision
from core.review import ReviewService, dealing
from core.review.saving import save


class Tab:
    """Asks for cards as a browser does."""

    def __init__(self, service, audit, name, who):
        self.service, self.audit, self.name, self.who = service, audit, name, who
        self.current, self.ahead = None, []
        self.refresh()

    def refresh(self):
        settled = [{"id": card["id"], "purpose": card["purpose"]} for card in self.ahead[:3]]
        message = {"tab": self.name, "browser": self.name, "who": self.who, "count": 20, "settled": settled}
        self.reply = self.service.answer(
            "cards", message | {"current": self.current["id"] if self.current else -1}
        )
        self.ahead = self.reply["cards"]
        self.current = self.current or (self.ahead.pop(0) if self.ahead else None)
        return self.current

    def answer(self, action, value=None):
        card, self.current = self.current, self.ahead.pop(0)
        operation = {"id": f"{self.name}{self.audit.revision}", "auditId": card["id"], "action": action}
        more = {"value": value, "who": self.who, "secondOpinion": card["purpose"] == "second_opinion"}
        assert not save(self.audit, [operation | more | {"session": self.name}])["refused"]
        self.refresh()
        return card


@pytest.fixture
def tab(audit):
    service = ReviewService(audit)
    return lambda name, who: Tab(service, audit, name, who)


def test_one_person_is_one_reviewer_however_she_types_her_name(audit, cli):
    formula = '=HYPERLINK("x")'
    for audit_id, who in enumerate([" Zoë  Lee ", "ZOE\u0308 LEE", "zoë\tlee\u200b", formula, " \n", None]):
        audit.decide(Decision(audit_id, "reject"), who=who)
    assert audit.snapshot().opinions.names[:2] == ("Zoë Lee", formula)
    assert np.bincount(audit.snapshot().opinions.reviewer).tolist() == [3, 1, 2]
    assert not cli("history -w workspace").table["who"].str.startswith("=").any()


def test_undo_spares_what_a_colleague_decided_in_the_app(audit):
    audit.decide(Decision(1, "reject"), who="Ann", session="hers")
    audit.decide(Decision(2, "reject"), who="a script")
    audit.decide(Decision(3, "reject"), who="Ben", session="his")
    assert [audit.undo(who="ann"), audit.undo(who="Ann"), audit.undo(), audit.undo()] == [[1], [], [2], []]


def test_two_tabs_share_the_best_cards_and_never_show_the_same(audit, tab):
    best = set(audit.queue(6)["audit_id"])
    tabs, seen = [tab("a", "Ann"), tab("b", "ann")], []
    assert tabs[1].reply["namesake"]
    for turn in [0, 1, 1, 1, 0, 0, 1, 0] * 3:
        assert tabs[0].current["id"] != tabs[1].current["id"]
        seen.append(tabs[turn].answer("unsure")["id"])
    assert len(set(seen)) == len(seen) and best <= set(seen)


def test_the_cards_of_a_closed_or_silent_tab_come_back(audit, tab):
    closed = tab("a", "Ann")
    first, now = closed.current["id"], [0]
    closed.service.answer("hold", {"tab": "a", "leaving": True})
    closed.refresh()  # It was on its way.
    closed.service._dealer._clock = lambda: now[0]
    assert tab("b", "Ben").current["id"] == first != tab("c", "Cy").current["id"]
    now[0] += dealing.SILENCE_SECONDS
    assert tab("d", "Di").current["id"] == first


def test_a_third_opinion_goes_to_whoever_has_seen_it_least(audit):
    audit.decide(Decision(3, "set", 5), who="Ann")
    audit.decide(Decision(3, "set", 55), who="Ben")
    for here, gets_it in [(["Ben", "Ann", "Cy"], "Cy"), (["Ben", "Ann"], "Ann"), (["Ben"], "Ben")]:
        dealer = dealing.Dealer()
        tabs = [dealing.Tab(who, who) for who in here]
        none = np.zeros(0, int)
        for each in tabs:
            dealer.seat(each)
        dealt = [
            each.who
            for each in tabs
            if 3 in dealer.deal(audit.snapshot(), each, dealer.seat(each), (none, none), 5, None)[0]
        ]
        assert dealt == [gets_it]


def test_every_tenth_card_is_a_blind_second_opinion_which_overrules_nobody(audit, tab):
    audit.decide([Decision(audit_id, "set", 20) for audit_id in range(1, 6)], who="Ann")
    assert "second_opinion" not in {card["purpose"] for card in tab("a", "Ann").ahead}
    ben = tab("b", "Ben")
    cards = [ben.answer("unsure") for _ in range(21)]
    assert [turn for turn, card in enumerate(cards) if card["id"] in range(1, 6)] == [9, 19]
    assert cards[9]["purpose"] == "second_opinion" and not {"given", "decision"} & set(cards[9])
    assert (audit.snapshot().rows["label"][1:6] == 20).all()


def test_a_curator_who_gives_her_name_late_is_not_asked_about_her_own_work(audit, tab):
    audit.decide([Decision(audit_id, "reject") for audit_id in range(1, 6)])
    assert "second_opinion" not in {card["purpose"] for card in tab("a", "Ann").ahead}


def test_agreement_is_measured_on_the_images_that_both_judged(audit):
    anns, bens = [10, 20, 30, 40, 50, 60, 5], [12, 18, 45, 41, 50, 55]
    for who, values in {"Ann": anns, "Ben": bens}.items():
        audit.decide([Decision(audit_id, "rate", value) for audit_id, value in enumerate(values)], who=who)
    ann = audit.snapshot().agreement.set_index("reviewer").loc["Ann"]
    assert (ann["opinions"], ann["shared"], ann["within"]) == (7, 6, pytest.approx(5 / 6))
    assert ann["agreement"] == pytest.approx(np.corrcoef(anns[:6], bens)[0, 1])


def test_the_given_label_typed_in_another_way_is_recorded_as_given(audit):
    given = audit.dataset().rows["given"][1]
    padded = audit.dataset().table.assign(age=lambda table: table["age"] + ".00")
    padded.to_csv(audit.source.labels, index=False)
    audit.snapshot()
    audit.decide(Decision(1, "set", given))
    assert audit.history()[["given", "label"]].to_numpy().tolist() == [[f"{given}.00"] * 2]
