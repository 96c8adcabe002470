"""The outcome in plain words, for the command line, the app and the report alike."""

import math

import pandas as pd

from core.dataset.names import listing
from core.findings.totals.checks import ENOUGH_CHECKS
from core.findings.totals.draws import Estimate
from core.findings.totals.sign_off import MOST_WRONG, NARROW, SplitChecks
from core.findings.wording import counted
from core.snapshots.outcome import SplitOutcome
from core.snapshots.snapshot import Snapshot

GROUPS_NAMED = 5
ENOUGH_TESTS = 10
_LIMIT = f"{MOST_WRONG:.0%}"


class OutcomeWording:
    """Sentences are plain text, and may hold the user's own."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.outcome, self._snapshot = snapshot.outcome, snapshot
        self.tests = {name: split for name, split in self.outcome.splits.items() if split.is_test}
        self.unit = " steps" if snapshot.scale.words else ""
        whole = self.outcome.whole
        self.known = whole.error_now.known
        self._untouched = not (snapshot.overview.changed or snapshot.overview.excluded)
        size = max(whole.error_before.estimate, snapshot.scale.tolerance / 50)
        self._decimals = max(1 - math.floor(math.log10(size)), 0)

    def error(self, figure: Estimate) -> tuple[str, str]:
        """The estimate, and its interval."""
        return written(figure, self._decimals)

    def count(self, figure: Estimate) -> tuple[str, str]:
        return written(figure, 0)

    def summary(self) -> list[str]:
        if not self.known:
            return ["How far off the labels are is unknown until you have made some random checks."]
        whole = self.table().iloc[0].tolist()
        if self._untouched:
            return [f"Mean label error: {whole[2]}{self.unit}. No label has been changed yet."]
        return [
            f"Mean label error: {whole[1]}{self.unit} before, {whole[2]}{self.unit} now.",
            f"Wrong labels: {whole[3]} before, {whole[4]} now.",
        ]

    def headlines(self) -> list[tuple[str, str, str]]:
        """The error and the wrong labels, each with a title, a value and a note."""
        whole, lines = self.outcome.whole, []
        for title, (before, was), (now, interval), unit in (
            ("Mean label error", self.error(whole.error_before), self.error(whole.error_now), self.unit),
            ("Wrong labels", self.count(whole.wrong_before), self.count(whole.wrong_left), ""),
        ):
            if self._untouched:
                lines.append((f"{title}, before any change", f"{now}{unit}", interval_note(interval)))
            else:
                ranges = [f"{text} {when}" for text, when in ((was, "before"), (interval, "now")) if text]
                note = interval_note(", ".join(ranges))
                lines.append((f"{title}, before and now", f"{before} → {now}{unit}", note))
        return lines

    def table(self) -> pd.DataFrame:
        """A line for the whole set and for each split, with 90% intervals in brackets."""
        parts = [
            ("All", self.outcome.whole),
            *((name, each.figures) for name, each in self.outcome.splits.items()),
        ]
        lines = [
            [
                f"{figures.images:,}",
                *(_bracketed(*self.error(each)) for each in (figures.error_before, figures.error_now)),
                *(_bracketed(*self.count(each)) for each in (figures.wrong_before, figures.wrong_left)),
            ]
            for _, figures in parts
        ]
        titles = ["Images", "Mean error before", "Mean error now", "Wrong before", "Wrong now"]
        return pd.DataFrame(lines, pd.Index([name for name, _ in parts], name="Split"), titles)

    def caveats(self) -> list[str]:
        outcome, said = self.outcome, []
        if outcome.moved:
            moved = f"{counted(outcome.moved, 'label')} moved in bulk, unseen"
            said.append(
                f"{moved}. The gain is weighed by {outcome.tests_of_moves:,} answers about such labels."
                if outcome.tests_of_moves >= ENOUGH_TESTS
                else f"{moved}. Too few answers have tested such moves, so only a part of the gain that the "
                "model expects is counted, and there may be none."
            )
        if self.known and not self._snapshot.scores.left.settled:
            said.append(
                f"These figures rest largely on the model until the whole set has had {ENOUGH_CHECKS} "
                "random checks."
            )
        if self._snapshot.round.provisional:
            said.append("They are of the images that the fast look has seen.")
        return said

    def verdict(self, name: str) -> str:
        split = self.outcome.splits[name]
        checks = checks_summary(split.checks)
        return {
            "unchecked": f"“{name}” is not signed off yet. {checks}",
            "wrong labels": f"“{name}” can't be signed off. {checks}",
            "in doubt": f"“{name}” can't be signed off. Its checks pass, but about "
            f"{split.figures.wrong_left.estimate:,.0f} labels should still be wrong, which is over {_LIMIT}.",
            "leaks": f"“{name}” can't be signed off while it shares groups or copies with "
            f"another split. {checks}",
            "moved": f"“{name}” can't be signed off while it holds labels moved in bulk. {checks}",
            "signed off": f"“{name}” is signed off. {checks}",
        }[split.trust]

    def other_splits(self) -> list[str]:
        """What the checks say of each measured split that is not a test."""
        return [
            f"“{name}”: {checks_summary(split.checks)}"
            for name, split in self.outcome.splits.items()
            if not split.is_test and split.checks.measured
        ]

    def leaks(self) -> list[str]:
        outcome, found = self.outcome, []
        if groups := outcome.groups_across_splits:
            found.append(f"{counted(len(groups), 'group')} ({listing(groups, GROUPS_NAMED)})")
        if outcome.copies_across_splits:
            found.append(f"{counted(outcome.copies_across_splits, 'set')} of copies")
        said = [
            f"On both sides of a split: {' and '.join(found)}. A model that has seen them scores too well."
            if found
            else f"No {'group or ' * outcome.has_groups}copy lies in two splits."
        ]
        if not outcome.has_groups:
            said.append("Without a group column, the same person on both sides would go unnoticed.")
        return said

    def model_score(self, name: str) -> str:
        split = self.outcome.splits[name]
        if math.isnan(split.model.on_corrected):
            return ""
        given, corrected = (
            f"{each:#.3g}".rstrip(".") for each in (split.model.on_given, split.model.on_corrected)
        )
        after = f", and the corrected ones by {corrected}" * (corrected != given)
        return (
            f"On “{name}”, the audit's model misses the given labels by {given}{self.unit} on "
            f"average{after}. It never trained on the image that it predicts.{_not_scored(split)}"
        )


def checks_summary(checks: SplitChecks) -> str:
    """Where the random checks of one split stand, and what they still need."""
    if not checks.enough:
        text = f"It needs at least {counted(checks.needed, 'random blind check')}, and has had {checks.made}."
        return text + " Its other images were judged with their labels in view." * checks.complete
    share = " to ".join(dict.fromkeys(f"{end:.1%}" for end in (checks.low, checks.high)))
    text = f"By {counted(checks.made, 'random blind check')}, {share} of its labels differ from a blind look"
    if checks.high <= MOST_WRONG:
        return f"{text}, which is within {_LIMIT}."
    if checks.narrow or checks.complete:
        return f"{text}, over the limit of {_LIMIT}. Either the labels or the reviewer are that far off."
    return f"{text}. Go on until that is at most {100 * NARROW:.0f} points wide, and on one side of {_LIMIT}."


def _not_scored(split: SplitOutcome) -> str:
    left_out, moved = split.model.left_out, split.moved
    said = [f"{counted(left_out, 'accepted suggestion')} left out"] * bool(left_out)
    said += [f"{counted(moved, 'label')} moved in bulk taken as given"] * bool(moved)
    return f" Its own guesses don't count: {', and '.join(said)}." if said else ""


def written(figure: Estimate, decimals: int) -> tuple[str, str]:
    """The estimate and its interval, which is empty if both ends read the same."""
    if not figure.known:
        return "–", ""
    estimate, low, high = (f"{each:,.{decimals}f}" for each in (figure.estimate, figure.low, figure.high))
    return estimate, "" if low == high else f"{low} to {high}"


def interval_note(interval: str) -> str:
    return f"90% interval {interval}" if interval else ""


def _bracketed(estimate: str, interval: str) -> str:
    return f"{estimate} ({interval})" if interval else estimate
