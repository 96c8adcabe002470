"""The requests of the review and the gallery, answered in plain JSON values whatever carries them."""

import base64
import uuid
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from core.audit import Audit
from core.dataset.images.decode import thumbnail
from core.errors import AuditError
from core.findings import wording
from core.findings.queue import Purpose
from core.findings.scores import Scores
from core.review.axis import describe_scale
from core.review.bulk import USUAL_CONFIDENCE, BulkPlan, apply_bulk, plan_bulk
from core.review.cards import cards, trusted_examples
from core.review.dealing import Dealer, Tab, held_by
from core.review.ladder import LookAlikes
from core.review.saving import save
from core.review.search import Query, Searcher, undecided, views
from core.review.subsets import Expired, RecentItems, recall
from core.review.tiles import Json, tiles
from core.snapshots.outcome_wording import checks_summary
from core.snapshots.snapshot import Snapshot
from core.support.arrays import Ints
from core.workspace.people import reviewer_name, same_person

MOST_AT_ONCE = 200
LARGEST_IMAGE = 4096
PREVIEWED = 12


class ReviewService:
    """One workspace's side of the conversation. All its tabs and widgets may share it."""

    def __init__(self, audit: Audit) -> None:
        self._audit = audit
        self._examples: tuple[Scores, LookAlikes] | None = None
        self._searcher: Searcher | None = None
        self._results: RecentItems[Ints] = RecentItems(16)
        self._dealer = Dealer()
        self._plans: RecentItems[BulkPlan] = RecentItems(8)

    @staticmethod
    @lru_cache(maxsize=4)
    def of(audit: Audit) -> "ReviewService":
        return ReviewService(audit)

    def answer(self, method: str, message: Json) -> Json:
        """The reply to a request, or `{"error": ...}` in words for the user."""
        handlers: dict[str, Callable[[Json], Json]] = {
            "status": lambda _: self._status(self._snapshot()),
            "cards": self._cards,
            "hold": self._hold,
            "save": self._save,
            "retrain": lambda _: {"training": self._audit.start_round().running},
            "image": self._image_inline,
            "options": self._options,
            "choices": lambda message: {"choices": self._search().column(message["column"]).choices()},
            "search": self._find,
            "tiles": self._tiles,
            "following": self._following,
            "preview": self._preview,
            "apply": self._apply,
            "undo-bulk": self._undo_bulk,
        }
        if method not in handlers:
            return {"error": f"There is no request called {method!r}."}
        try:
            return handlers[method](message)
        except AuditError as error:
            return {"error": str(error), "expired": isinstance(error, Expired)}

    def image(self, audit_id: int, size: int) -> bytes:
        """One of the data set's images as a JPEG whose longer side is at most `size`."""
        path = self._audit.image_path(audit_id)
        if path is None:
            raise AuditError(f"There is no image with audit_id {audit_id}.")
        return thumbnail(path, min(max(size, 1), LARGEST_IMAGE))

    def _image_inline(self, message: Json) -> Json:
        jpeg = self.image(message["auditId"], message["size"])
        return {"url": f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"}

    def _snapshot(self) -> Snapshot:
        return self._audit.snapshot(wait=False)

    def _status(self, snapshot: Snapshot, split: str | None = None) -> Json:
        left, job, advice = snapshot.scores.left, self._audit.job(), snapshot.advice
        return {
            "reviewed": snapshot.overview.reviewed,
            "changed": snapshot.overview.changed,
            "left": {
                "estimate": float(left.estimate),
                "low": float(left.low),
                "high": float(left.high),
                "known": left.known and not snapshot.round.provisional,  # A fast look counts only its part.
                "outranked": bool(left.outranked),
                "text": wording.left_summary(left),
            },
            "advice": {"step": advice.step, "text": advice.text},
            "round": snapshot.round.number,
            "training": bool(job and job.running),
            "split": split and _split_status(snapshot, split),
        }

    def _save(self, message: Json) -> Json:
        return save(self._audit, message["operations"])

    def _cards(self, message: Json) -> Json:
        """`count` cards: `only` these, or the `settled` ones and then the queue without `skip` and `current`.

        A browser that already holds the latest `version` gets no cards. `standing` has the action that
        stands on each of the `watched` images.
        """
        snapshot, split = self._snapshot(), message.get("split")
        current = _known(snapshot, [message.get("current", -1)])
        watched = snapshot.rows[["action", "bulk", "opinions"]].take(
            _known(snapshot, message.get("watched", []))
        )
        # A random check of a label that was moved in bulk leaves that decision standing.
        standing = watched["action"].mask(watched["bulk"] & (watched["opinions"] > 0) & bool(split), "rate")
        told = [] if message.get("rating") else tiles(snapshot, current)
        reply = {
            "status": self._status(snapshot, split),
            "standing": {str(audit_id): action for audit_id, action in standing.items()},
            "currentDecision": told[0]["decision"] if told else None,
        }
        tab, count = _tab(snapshot, message, "only" not in message), min(message["count"], MOST_AT_ONCE)
        with self._dealer.lock:
            if left := message.get("left"):  # The same tab before a reload.
                self._dealer.leave(left)
            others = self._dealer.seat(tab)
            reply |= _company(tab, others)
            if message.get("version") == (version := _version(snapshot, tab, others)):
                return reply
            if tab.in_queue:
                kept = _still_waiting(snapshot, message.get("settled", []), bool(split))
                ids, purposes = self._dealer.deal(snapshot, tab, others, kept, count, split)
                exhausted = len(ids) < count
            else:
                ids = _audited(snapshot, _known(snapshot, message["only"][:count]))
                purposes, exhausted = np.full(len(ids), Purpose.SUSPECT), len(message["only"]) < count
        return reply | {
            "version": version,
            "exhausted": exhausted,
            "scale": describe_scale(snapshot.scale, snapshot.scores),
            "cards": cards(snapshot, self._trusted(snapshot), ids, purposes),
        }

    def _hold(self, message: Json) -> Json:
        """A hidden tab keeps only the card on its screen, and one that is `leaving` keeps none."""
        tab = _tab(self._snapshot(), message, in_queue=False)
        with self._dealer.lock:
            if message.get("leaving"):
                self._dealer.leave(tab.name)
            else:
                self._dealer.seat(tab)
        return {}

    def _trusted(self, snapshot: Snapshot) -> LookAlikes:
        held = self._examples
        if held is None or held[0] is not snapshot.scores:
            held = self._examples = snapshot.scores, trusted_examples(snapshot)
        return held[1]

    def _search(self) -> Searcher:
        snapshot = self._snapshot()
        if self._searcher is None or self._searcher.table is not snapshot.table:
            self._searcher = Searcher(snapshot)
        return self._searcher

    def _options(self, message: Json) -> Json:
        snapshot = self._snapshot()
        return {
            "scale": describe_scale(snapshot.scale, snapshot.scores),
            "columns": list(snapshot.table),
            "views": views(snapshot),
            "confidence": USUAL_CONFIDENCE,
        }

    def _find(self, message: Json) -> Json:
        """Fix the matching images and their order under a name, so that deciding on one moves no other."""
        snapshot = self._snapshot()
        among = recall(self._audit.uid, message["subset"]).audit_ids if message.get("subset") else None
        found = self._search().find(snapshot, Query(**message["query"]), among)
        return {
            "results": self._results.put(uuid.uuid4().hex, found),
            "total": len(found),
            "tiles": tiles(snapshot, found[: min(message["count"], MOST_AT_ONCE)]),
        }

    def _chosen(self, snapshot: Snapshot, message: Json) -> Ints:
        """The images that a request names: `auditIds`, or a search's `results` but for those in `without`."""
        if "auditIds" in message:
            return _known(snapshot, message["auditIds"])
        found = self._results.get(message["results"])
        return found[~np.isin(found, message.get("without", []))]

    def _tiles(self, message: Json) -> Json:
        """A run of the chosen images. With `rescored`, wait until the scores follow the last decision."""
        snapshot = self._audit.snapshot(wait=message.get("rescored", False))
        start = message.get("start", 0)
        return {"tiles": tiles(snapshot, self._chosen(snapshot, message)[start : start + message["count"]])}

    def _following(self, message: Json) -> Json:
        """An image, then the undecided ones after it in a search's `results`, then those before it."""
        snapshot, first = self._snapshot(), message["auditId"]
        found = self._results.get(message["results"])
        others = np.roll(found, -int(np.argmax(found == first)))[1:]
        return {"auditIds": [first, *_audited(snapshot, others[undecided(snapshot.rows)[others]]).tolist()]}

    def _preview(self, message: Json) -> Json:
        snapshot = self._snapshot()
        value = snapshot.scale.parse(message["value"]) if message["action"] == "set" else None
        chosen = self._chosen(snapshot, message)
        plan = plan_bulk(snapshot, chosen, message["action"], value, message.get("confidence", 0))
        return {
            "plan": self._plans.put(uuid.uuid4().hex, plan),
            "count": len(plan.audit_ids),
            "wrongNow": float(plan.p_wrong_before.sum()),
            "expectedMistakes": plan.expected_mistakes,
            "alreadyDecided": plan.already_decided,
            "unchanged": plan.unchanged,
            "heldBack": plan.held_back,
            "surest": plan.surest,
            "tiles": tiles(snapshot, plan.audit_ids[:PREVIEWED]),
        }

    def _apply(self, message: Json) -> Json:
        plan = self._plans.get(message["plan"])
        session, confirmed = message.get("session", ""), message.get("confirmed", False)
        receipt = apply_bulk(self._audit, plan, session, confirmed, message.get("who"))
        return {"batch": receipt.batch, "count": receipt.written}

    def _undo_bulk(self, message: Json) -> Json:
        return {"undone": len(self._audit.undo(batch=int(message["batch"]), who=message.get("who")))}


def _tab(snapshot: Snapshot, message: Json, in_queue: bool) -> Tab:
    showing = _known(snapshot, [message.get("current", -1), *message.get("skip", [])])
    who, browser = reviewer_name(message.get("who")), message.get("browser", "")
    return Tab(message.get("tab", ""), who, browser, tuple(showing.tolist()), in_queue=in_queue)


def _version(snapshot: Snapshot, tab: Tab, others: list[Tab]) -> str:
    """Changes with everything that a tab's cards depend on."""
    findings = (snapshot.table_version, snapshot.round.finished, snapshot.revision, snapshot.scored_revision)
    company = sorted((each.name, each.who, each.in_queue) for each in others)
    return str(hash((findings, tab.who, *company, *held_by(others).tolist())))


def _company(tab: Tab, others: list[Tab]) -> Json:
    """How many cards other tabs hold, and whether another browser is reviewing under this one's name."""
    elsewhere = (each.who for each in others if each.browser != tab.browser)
    return {
        "heldElsewhere": len(held_by(others)),
        "namesake": any(same_person(tab.who, who) for who in elsewhere),
    }


def _split_status(snapshot: Snapshot, split: str) -> Json:
    checks = snapshot.checks_of(split)
    measured = checks.narrow or checks.complete
    return {"checks": checks.made, "measured": measured, "text": checks_summary(checks)}


def _known(snapshot: Snapshot, audit_ids: list[int]) -> Ints:
    ids = np.array(audit_ids, dtype=np.int64)
    return ids[(ids >= 0) & (ids < len(snapshot.table))]


def _still_waiting(snapshot: Snapshot, held: list[Json], of_split: bool) -> tuple[Ints, Ints]:
    """Those of a browser's cards that nobody has answered meanwhile, and their purposes."""
    purpose_of = {card["id"]: Purpose[card["purpose"].upper()] for card in held}
    rows = snapshot.rows.take(_audited(snapshot, _known(snapshot, list(purpose_of))))
    purposes = np.array([purpose_of[audit_id] for audit_id in rows.index], dtype=int)
    unanswered = rows["undecided"] & (rows["action"] != "rate")
    if of_split:  # Its checks reach labels that were moved in bulk, and its ratings come back to be decided.
        unseen = rows["bulk"] & (rows["opinions"] == 0) & (rows["action"] != "exclude")
        unanswered |= np.where(purposes == Purpose.SUSPECT, rows["undecided"], unseen)
    waiting = np.select(
        [purposes == Purpose.THIRD_OPINION, purposes == Purpose.SECOND_OPINION],
        [rows["clash"], rows["opinions"] == 1],
        unanswered,
    )
    return rows.index.to_numpy()[waiting], purposes[waiting]


def _audited(snapshot: Snapshot, audit_ids: Ints) -> Ints:
    return audit_ids[np.isfinite(snapshot.scores.p_wrong[audit_ids])]
