"""Review 5% of a set in three batches, with any tool, and measure what it leaves."""

from typing import Literal, Protocol

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks.audit.cases import Case
from core.lab.metrics import error_removed
from core.support.arrays import Floats, Ints

REVIEWED_SHARE = 0.05
BATCHES = 3
Reviewer = Literal["sets", "buttons", "slips"]
"""She sets the reference; or rejects and accepts what is within the tolerance; or errs one time in ten."""


class Tool(Protocol):
    def findings(self) -> pd.DataFrame:
        """A row per image: p_wrong, suggested, flagged, and low and high if the tool has intervals."""

    def queue(self, n: int) -> Ints: ...

    def decide(self, rows: Ints, actions: np.ndarray, values: Floats) -> None:
        """Record the decisions and run the next round."""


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


def review(case: Case, tool: Tool, reviewer: Reviewer = "sets", seed: int = 0) -> dict[str, float]:
    rng, given, reference = np.random.default_rng(seed), case.given, case.reference
    wrong, decided = case.is_wrong(given), np.full(len(given), np.nan)
    for batch in np.array_split(np.arange(round(REVIEWED_SHARE * len(given))), BATCHES):
        rows = tool.queue(len(batch))
        actions, values = np.full(len(rows), "set", dtype=object), reference[rows]
        if reviewer == "buttons":
            suggested = tool.findings()["suggested"].to_numpy(float)
            choices = [~wrong[rows], ~case.is_wrong(suggested)[rows]]
            actions = np.select(choices, ["reject", "accept"], "set")
            values = np.select(choices, [given[rows], suggested[rows]], values)
        elif reviewer == "slips":
            values = np.where(rng.random(len(rows)) < 0.1, rng.choice(given, len(rows)), values)
        decided[rows] = values
        tool.decide(rows, actions, values)
    found, rest = tool.findings(), np.isnan(decided)
    figures = {
        "reviewed": error_removed(given, np.where(rest, found["suggested"], decided), reference),
        "by hand": error_removed(given, np.where(rest, given, decided), reference),
        "hit rate": wrong[~rest].mean(),
        "wrong left": wrong[rest].sum(),
    }
    if "low" in found:
        inside = (found["low"] <= reference + 1e-9) & (reference - 1e-9 <= found["high"])
        figures |= {
            "left": found["p_wrong"][rest].sum() / max(wrong[rest].sum(), 1),
            "covered": inside[rest].mean(),
            "width": (found["high"] - found["low"])[rest].mean(),
        }
    return figures
