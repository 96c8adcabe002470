"""The outcome's intervals against the answer key, on the evidence of round 1."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.audit.cases import Case
from benchmarks.audit.product import Rescoring
from benchmarks.audit.protocol import review
from core.findings.advice import suggested_moves
from core.findings.inputs import Evidence, Reviews, Verdict
from core.findings.scores import Learned, Scores, score
from core.findings.totals.outcome import Totals
from core.support.arrays import Bools

FIGURES = ("error_before", "error_now", "wrong_before", "wrong_left")


def held_out(case: Case, seed: int) -> Bools:
    """A fifth of the groups."""
    group, names = pd.factorize(case.table.get("group", case.table["path"]), sort=True)
    return np.random.default_rng(seed).permutation(len(names))[group] < len(names) // 5


def lines_of(case: Case, evidence: Evidence) -> Iterator[dict[str, object]]:
    """A line for each stage, part and figure. A noisy case is also run with a clean test split."""
    test = held_out(case, seed=0)
    yield from _stages(case, evidence, {"all": None, "train": ~test, "test": test})
    if case.is_wrong(case.given).any():
        labels = np.where(test, case.reference, case.given)
        yield from _stages(
            replace(case, table=case.table.assign(label=labels)), evidence, {"clean test": test}
        )


def _stages(case: Case, evidence: Evidence, parts: dict[str, Bools | None]) -> Iterator[dict[str, object]]:
    for habit in (None, "oracle", "person"):
        tool = Rescoring(case, evidence)
        if habit:
            review(case, tool, habit)
        about = {"case": case.name, "reviewer": habit or "nobody"}
        for line in _figures(case, tool, tool.reviews, tool.scores, parts):
            yield about | {"taken": False} | line
        if "all" in parts:
            moving = suggested_moves(tool.scores, tool.reviews).moving
            taken = replace(
                tool.reviews,
                verdict=np.where(moving, Verdict.BULK, tool.reviews.verdict),
                value=np.where(moving, tool.scores.suggested, tool.reviews.value),
            )
            for line in _figures(case, tool, taken, score(evidence, tool.given, taken, tool.scale), parts):
                yield about | {"taken": True} | line


def _figures(
    case: Case, tool: Rescoring, reviews: Reviews, scores: Scores, parts: dict[str, Bools | None]
) -> Iterator[dict[str, object]]:
    totals = Totals(Learned.of(tool.evidence, tool.given, reviews, tool.scale), scores)
    both = case.given, np.where(np.isnan(reviews.value), case.given, reviews.value)
    for name, part in parts.items():
        found = totals.of_all() if part is None else totals.of_part(part)
        rows = slice(None) if part is None else part
        truths = [np.abs(labels - case.reference)[rows].mean() for labels in both]
        truths += [case.is_wrong(labels)[rows].sum() for labels in both]
        for figure, truth in zip(FIGURES, truths, strict=True):
            yield {"part": name, "figure": figure, "truth": truth, **vars(getattr(found, figure))}
