"""What was asked of a file that came back, and what became of it."""

from dataclasses import dataclass

from core.findings.wording import counted
from core.workspace.records import Receipt

MOST_PEOPLE_NAMED = 5


@dataclass(frozen=True)
class Taking:
    """The options of `Audit.take_back`."""

    who: str
    annotator: str | None
    unnamed: str | None
    rate: bool
    bulk: bool
    confirm: bool


@dataclass(frozen=True)
class TakenBack:
    """`receipts` has one for each person, by name. `notes` say how the file was read, and what to check."""

    receipts: dict[str, Receipt]
    taking: Taking
    blank: int = 0
    """Rows and tasks that were skipped or have no label."""
    repeated: int = 0
    """Answers that had been taken before."""
    excluded: int = 0
    """Answers about images that are excluded, and stay so."""
    notes: tuple[str, ...] = ()

    @property
    def written(self) -> int:
        return sum(receipt.written for receipt in self.receipts.values())

    @property
    def batches(self) -> list[int]:
        """What to undo to take the file back."""
        return [receipt.batch for receipt in self.receipts.values() if receipt.batch is not None]

    def summary(self) -> str:
        noun, how = "rating" if self.taking.rate else "decision", " in bulk" * self.taking.bulk
        said = [
            f"Saved {counted(receipt.written, noun)}{how} by {who} as batch {receipt.batch}."
            for who, receipt in self.receipts.items()
            if receipt.written
        ] or [f"Saved 0 {noun}s{how}."]
        if len(batches := self.batches) > MOST_PEOPLE_NAMED:
            said = [
                f"Saved {counted(self.written, noun)}{how} by {len(batches):,} people, "
                f"as batches {batches[0]} to {batches[-1]}."
            ]
        passed_over = {
            f"{counted(self.repeated, 'answer')} already taken": self.repeated,
            counted(self.excluded, "excluded image"): self.excluded,
            counted(self.blank, "skipped or blank row"): self.blank,
        }
        return " ".join([*said, *(f"Passed over {what}." for what, count in passed_over.items() if count)])
