"""The small values that go into and come out of a workspace."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, get_args

Action = Literal["accept", "reject", "set", "exclude", "unsure", "rate"]
ACTIONS: tuple[Action, ...] = get_args(Action)


@dataclass(frozen=True)
class Decision:
    """What a person decided about one image.

    Labels are text in the user's own words and units, or floats holding a value on the scale.
    """

    audit_id: int
    action: Action
    value: str | float | None = None
    """For set, the new label; for rate, her own estimate. For accept, the suggestion on screen; by
    default the one `queue` last gave."""
    shown: str | float | None = None
    """The suggestion that was on screen, for the record."""
    client_id: str | None = None
    """Unique to this decision. Sending it again changes nothing, so an outbox may resend freely."""
    seen_revision: int | None = None
    """The log's revision when the image was put on screen, to notice what others decided since."""
    given: str | None = None
    """The given label that was on screen. If the file has changed since, the decision is a conflict."""

    confirmed: bool = False
    """She does mean a value that lies further outside the scale than the scale is long."""
    second_opinion: bool = False
    """She was asked about an image that someone else has decided, so her `unsure` leaves that standing."""

    @property
    def needs_offer(self) -> bool:
        """Whether this accepts a suggestion without saying which."""
        return self.action == "accept" and self.value is None and self.shown is None


@dataclass(frozen=True)
class Overwritten:
    """Someone else's decision that was replaced by a person who had not seen it. Undo brings it back."""

    audit_id: int
    who: str
    action: Action
    label: str


@dataclass(frozen=True)
class Receipt:
    """Proof that decisions are on disk."""

    revision: int
    batch: int | None
    """What to undo to take them all back; None if nothing was new."""
    written: int
    overwritten: tuple[Overwritten, ...] = ()
    spared: int = 0
    """Bulk accepts that were left out, because a person had looked at the image and decided."""


@dataclass(frozen=True)
class RoundInfo:
    """A finished round, or the provisional findings of a first round that is still running."""

    number: int
    """From 1. Provisional findings are round 0."""
    finished: datetime
    seconds: float
    revision: int
    """The round learned from the decisions up to this revision of the log."""

    @property
    def provisional(self) -> bool:
        return self.number == 0


JobState = Literal["running", "done", "failed", "cancelled"]


@dataclass(frozen=True)
class Job:
    """The latest run of a round or a self-check, in this process or any other."""

    state: JobState
    started: datetime
    stage: str = "Starting"
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    """None until there is something to estimate from."""
    error: str = ""
    option: str | None = None
    """The option that would settle the error, as in `AuditError`."""
    outcome: str = ""
    """What a finished self-check found."""

    @property
    def running(self) -> bool:
        return self.state == "running"


@dataclass(frozen=True)
class RecentWorkspace:
    folder: Path
    name: str
    opened: datetime


@dataclass(frozen=True)
class Overview:
    """Where the review stands. What is left, and the advice, are in the snapshot's scores."""

    images: int
    set_aside: int
    flagged: int
    """Probably wrong and not yet decided."""
    suspects: int
    """Worth a look and not yet decided; the flagged are among them."""
    reviewed: int
    """RowFeatures at by a person, whatever she decided."""
    verified: int
    rated: int
    """Rated blind, with no decision."""
    changed: int
    """Labels that now differ from the given one, bulk included."""
    bulk: int
    excluded: int
    unsure: int
    conflicts: int
    recent_reviews: int
    recent_hits: int
    """How many of the `recent_reviews` found a wrong label."""
    decisions_since_round: int
