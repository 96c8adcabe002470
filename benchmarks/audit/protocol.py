"""Review 5% of a set in three batches, with any tool and any reviewer, and measure what it leaves."""

from typing import Literal, Protocol

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks.audit.cases import Case
from core.lab.metrics import error_removed
from core.support.arrays import Bools, Floats, Ints

REVIEWED_SHARE = 0.05
BATCHES = 3
Habit = Literal["oracle", "person", "types", "accepts"]
"""The oracle sets the reference. The others have only the case's opinion, and rate blind rows with it. On the
rest a person keeps or accepts what is near it; or she always types it; or she always accepts."""


class Tool(Protocol):
    def findings(self) -> pd.DataFrame:
        """A row per image: label, suggested, p_wrong, flagged, and low and high if the tool has intervals."""

    def queue(self, n: int) -> tuple[Ints, Bools]:
        """The rows to review, and which of them are blind."""

    def decide(self, rows: Ints, actions: np.ndarray, values: Floats) -> None:
        """Record the answers and run the next round."""


def first_round(case: Case, tool: Tool) -> dict[str, float]:
    found, wrong = tool.findings(), case.is_wrong(case.given)
    flagged = found["flagged"].to_numpy(bool)
    if not wrong.any():
        return {"flagged": flagged.mean()}
    return {
        "flagged": flagged.mean(),
        "precision": average_precision_score(wrong, found["p_wrong"]),
        "flags right": wrong[flagged].mean() if flagged.any() else np.nan,
        "flags catch": flagged[wrong].mean(),
        "unattended": error_removed(case.given, found["suggested"].to_numpy(float), case.reference),
    }


def review(case: Case, tool: Tool, habit: Habit) -> dict[str, float]:
    rest = np.ones(len(case.given), bool)
    for batch in np.array_split(np.arange(round(REVIEWED_SHARE * len(rest))), BATCHES):
        rows, blind = tool.queue(len(batch))
        tool.decide(
            rows, *answers_of(case, rows, blind, tool.findings()["suggested"].to_numpy(float)[rows], habit)
        )
        rest[rows] = False
    return _figures(case, tool.findings(), rest)


def answers_of(
    case: Case, rows: Ints, blind: Bools, suggested: Floats, habit: Habit
) -> tuple[np.ndarray, Floats]:
    if habit == "oracle":
        return np.full(len(rows), "set"), case.reference[rows]
    given, opinion = case.given[rows], case.opinion[rows]
    keeps, accepts = ((habit == "person") & ~case.differs(each, opinion) for each in (given, suggested))
    choices = [blind, keeps, accepts | (habit == "accepts")]
    return np.select(choices, ["rate", "reject", "accept"], "set"), np.select(
        choices, [opinion, given, suggested], opinion
    )


def _figures(case: Case, found: pd.DataFrame, rest: Bools) -> dict[str, float]:
    given, reference, wrong = case.given, case.reference, case.is_wrong(case.given)
    label, suggested = (found[name].to_numpy(float) for name in ("label", "suggested"))
    if not wrong.any():
        return {"changed": (suggested != given)[rest].mean(), "called wrong": found["p_wrong"][rest].mean()}
    ends = reference <= np.quantile(reference, 0.1), reference >= np.quantile(reference, 0.9)
    figures = {
        "removed": error_removed(given, suggested, reference),
        "by hand": error_removed(given, label, reference),
        "worse end": min(error_removed(given[end], suggested[end], reference[end]) for end in ends),
        "wrong left": case.is_wrong(label).sum(),
    }
    if "low" in found:
        inside = (found["low"] <= reference + 1e-9) & (reference - 1e-9 <= found["high"])
        figures |= {
            "left": found["p_wrong"][rest].sum() / max(wrong[rest].sum(), 1),
            "covered": inside[rest].mean(),
        }
    return figures
