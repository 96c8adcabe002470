"""Dealing the queue to the tabs that are reviewing, so that no two show the same card.

A tab holds the card on its screen and the next few. The rest of its cards are a reserve against an outage,
drawn from its own share of the images, and are dealt anew at each request.
"""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from core.findings.queue import Purpose
from core.snapshots.snapshot import Snapshot
from core.support.arrays import Bools, Ints
from core.workspace.people import person_key, same_person

HELD_AHEAD = 6
SILENCE_SECONDS = 20
SILENCE_SECONDS_WHILE_HIDDEN = 150
"""A browser wakes a hidden tab only once a minute."""
SECOND_OPINION_EVERY = 10
ENOUGH_SECOND_OPINIONS = 30
FORGETS_AFTER = 10
"""So many answers later, one who has rated an image may be asked about it again."""


@dataclass(frozen=True)
class Tab:
    name: str
    who: str
    browser: str = ""
    showing: tuple[int, ...] = ()
    """The card on screen, and those whose answers are on their way."""
    ahead: tuple[int, ...] = ()
    in_queue: bool = True
    """False while it is hidden, or goes through images of its own choice."""
    heard: float = 0


class Dealer:
    """Hold `lock` from `seat` until the tab's cards are dealt."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.lock = threading.Lock()
        self._clock = clock
        self._tabs: dict[str, Tab] = {}
        self._left: set[str] = set()

    def seat(self, tab: Tab) -> list[Tab]:
        """Note what a tab is showing, and return the other tabs."""
        now = self._clock()
        self._tabs = {name: each for name, each in self._tabs.items() if now < _expiry(each)}
        if tab.name and tab.name not in self._left:  # A request may arrive after its tab's farewell.
            ahead = self._tabs[tab.name].ahead if tab.name in self._tabs and tab.in_queue else ()
            self._tabs[tab.name] = replace(tab, ahead=ahead, heard=now)
        return [each for name, each in self._tabs.items() if name != tab.name]

    def leave(self, name: str) -> None:
        self._left.add(name)
        self._tabs.pop(name, None)

    def deal(
        self,
        snapshot: Snapshot,
        tab: Tab,
        others: list[Tab],
        kept: tuple[Ints, Ints],
        n: int,
        split: str | None,
    ) -> tuple[Ints, Ints]:
        """Up to `n` cards to follow those that the tab has `kept`, after them, with their purposes."""
        theirs, present = held_by(others), [each for each in others if each.in_queue]
        for_others = _third_opinions_for_others(snapshot, tab.who, [each.who for each in present])
        free = ~np.isin(kept[0], np.append(theirs, for_others))
        ids, purposes = kept[0][free], kept[1][free]
        taken = np.concatenate([ids, np.array(tab.showing, dtype=int), theirs])
        queued, why = snapshot.next_reviews(n * (len(present) + 1) + len(for_others), taken, split)
        wanted = ~np.isin(queued, for_others)
        queued, why = queued[wanted], why[wanted]
        place = sum(each.name < tab.name for each in present)
        hers = (np.arange(len(queued)) < HELD_AHEAD) | (queued % (len(present) + 1) == place)
        chosen = np.argsort(~hers, kind="stable")[:n]
        dealt = np.append(ids, queued[chosen]), np.append(purposes, why[chosen])
        may_ask = split is None and tab.name and Purpose.SECOND_OPINION not in purposes
        if may_ask and (second := _second_opinion(snapshot, tab, not present, np.append(taken, dealt[0]))):
            audit_id, turn = second[0], max(second[1], len(ids))
            if turn < len(dealt[0]):
                dealt = np.insert(dealt[0], turn, audit_id), np.insert(dealt[1], turn, Purpose.SECOND_OPINION)
        if tab.name in self._tabs:
            # A tab with nothing on screen is about to show the first.
            ahead = tuple(dealt[0][: HELD_AHEAD + (not tab.showing)].tolist())
            self._tabs[tab.name] = replace(self._tabs[tab.name], ahead=ahead)
        return dealt


def held_by(tabs: Iterable[Tab]) -> Ints:
    return np.unique(np.array([card for tab in tabs for card in (*tab.showing, *tab.ahead)], dtype=int))


def _expiry(tab: Tab) -> float:
    return tab.heard + (SILENCE_SECONDS if tab.in_queue else SILENCE_SECONDS_WHILE_HIDDEN)


def _third_opinions_for_others(snapshot: Snapshot, who: str, present: list[str]) -> Ints:
    """A clash goes to someone who has not seen the image, or else to the one who saw it first."""
    clashes, looks, me = np.flatnonzero(snapshot.rows["clash"]), snapshot.looks, person_key(who)
    if not len(clashes):
        return clashes
    keys = looks["who"].map({name: person_key(name) for name in looks["who"].unique()})
    of_clashes = looks.assign(key=keys)[looks["audit_id"].isin(clashes)]
    last_look = of_clashes.groupby(["audit_id", "key"])["entry"].max()

    def seen_at(key: str) -> np.ndarray:
        hers = last_look[last_look.index.get_level_values("key") == key].droplevel("key")
        return hers.reindex(clashes, fill_value=0).to_numpy()

    mine = seen_at(me)
    freshest = np.min([mine, *map(seen_at, set(map(person_key, present)))], axis=0)
    latest = looks[keys == me].tail(FORGETS_AFTER)
    just_rated = np.isin(clashes, latest["audit_id"][latest["action"] == "rate"])
    return clashes[(freshest < mine) | just_rated]


def _second_opinion(snapshot: Snapshot, tab: Tab, alone: bool, taken: Ints) -> tuple[int, int] | None:
    """An image that one other person has judged, and how many cards come before it."""
    looks, n_rows = snapshot.looks, len(snapshot.rows)

    def looks_by(who: str | None) -> Bools:
        return (
            looks["who"].isin([each for each in looks["who"].unique() if same_person(each, who)]).to_numpy()
        )

    # What was decided without a name may be her own work, from before she gave one.
    hers = looks_by(tab.who)
    by_others, looked = ~hers & ~(looks_by(None) & alone), looks["audit_id"].to_numpy()
    if not by_others.any():
        return None
    seen_by_others = np.bincount(looked[by_others], minlength=n_rows) > 0
    shared = seen_by_others[np.append(looked[hers], np.array(tab.showing, dtype=int))]
    waiting = seen_by_others & (np.bincount(looked, minlength=n_rows) == 1)
    waiting &= (snapshot.rows["opinions"].to_numpy() == 1) & np.isfinite(snapshot.scores.p_wrong)
    waiting[taken] = False
    if shared.sum() >= ENOUGH_SECOND_OPINIONS or not waiting.any():
        return None
    since_the_last = int(np.argmax(np.append(shared[::-1], True)))
    drawn = int(np.argmin(np.where(waiting, snapshot.scores.lottery, np.inf)))
    return drawn, SECOND_OPINION_EVERY - 1 - since_the_last
