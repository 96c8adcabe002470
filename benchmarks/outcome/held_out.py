"""An audit of four fifths of a case, and what it is worth for the fifth that it never saw."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import StandardScaler

from benchmarks.audit.cases import Case
from benchmarks.audit.cleanlab_variants import pooled_features
from benchmarks.audit.product import CommandLine
from benchmarks.audit.protocol import Habit, answers_of, review
from benchmarks.outcome.intervals import held_out
from core import Audit
from core.lab import noise
from core.lab.metrics import mae
from core.support.arrays import Bools, Floats, Ints

SIGN_OFF_BATCH = 60
Line = dict[str, object]


@dataclass(frozen=True)
class Reviewing:
    """An audit as a tool under the protocol. It learns the noise from each batch, but doesn't retrain."""

    audit: Audit

    def findings(self) -> pd.DataFrame:
        return (
            self.audit.findings()
            .filter(like="audit_")
            .rename(columns=lambda name: name.removeprefix("audit_"))
        )

    def queue(self, n: int, split: str | None = None) -> tuple[Ints, Bools]:
        queue = self.audit.queue(n, split)
        return queue["audit_id"].to_numpy(), queue["audit_blind"].to_numpy()

    def decide(self, rows: Ints, actions: np.ndarray, values: Floats) -> None:
        self.audit.decide(pd.DataFrame({"audit_id": rows, "action": actions, "value": values}))


def part_of(case: Case, rows: Bools) -> Case:
    table = case.table[rows].reset_index(drop=True)
    return replace(case, table=table, reference=case.reference[rows], opinion=case.opinion[rows])


def lines_of(case: Case, folder: Path, cache: Path) -> Iterator[tuple[str, Line]]:
    """Each line with the name of its table."""
    unseen = held_out(case, seed=0)
    audited, new = part_of(case, ~unseen), part_of(case, unseen)
    first_round = CommandLine.start(audited, folder, None)
    features = pooled_features(case, "SigLIP 2", cache).astype(float)
    features = StandardScaler().fit(features[~unseen]).transform(features)

    def error_after_training(targets: Floats, weights: Floats | None = None) -> float:
        ridge = RidgeCV(np.logspace(1, 5, 17)).fit(features[~unseen], targets, weights)
        return mae(ridge.predict(features[unseen]), new.reference)

    tool, errors = Reviewing(Audit.open(first_round.copy("reviewed").workspace)), {}
    for stage in ("unreviewed", "reviewed"):
        if stage == "reviewed":
            review(audited, tool, "person")
        targets = tool.audit.training()
        errors[stage] = error_after_training(*targets[["audit_target", "audit_weight"]].to_numpy().T)
        for line in _checks(tool.audit, new):
            yield "check", {"case": case.name, "audit": stage} | line
    given, true = (error_after_training(each) for each in (audited.given, audited.reference))
    yield "training", {"case": case.name, "given": given, **errors, "true": true}


def sign_offs(case: Case, folder: Path) -> Iterator[tuple[str, Line]]:
    audited = part_of(case, ~held_out(case, seed=0))
    for habit in ("oracle", "person"):
        workspace = CommandLine.start(audited, folder, None).copy(habit).workspace
        yield "sign-off", {"case": case.name, "reviewer": habit} | _sign_off(audited, workspace, habit)


def _checks(audit: Audit, new: Case) -> Iterator[Line]:
    swapped = noise.gross_swaps(new.reference, 0.15, np.random.default_rng(0))
    batches = {"clean": new.reference, "swapped": swapped}
    for name, labels in (batches | {"as the audit": new.given} if new.kind != "clean" else batches).items():
        found = audit.check(new.table.assign(label=labels), new.folder)
        truth = new.is_wrong(labels).mean()
        yield {
            "batch": name,
            "truth": truth,
            "passed": found.passed,
            "unlike": found.unlike,
            **vars(found.wrong_share),
        }


def _sign_off(case: Case, workspace: Path, habit: Habit) -> Line:
    """Review a test split until it is measured."""
    test = held_out(case, seed=1)
    table = case.table.assign(split=np.where(test, "test", "train"))
    tool = Reviewing(Audit.create(table, workspace, images=case.folder, tolerance=case.tolerance))
    while not ((checks := tool.audit.snapshot().checks_of("test")).narrow or checks.complete):
        rows, blind = tool.queue(SIGN_OFF_BATCH, "test")
        tool.decide(
            rows, *answers_of(case, rows, blind, tool.findings()["suggested"].to_numpy()[rows], habit)
        )
    found = tool.audit.outcome().splits["test"]
    left, truth = found.figures.wrong_left, case.is_wrong(tool.findings()["label"].to_numpy())[test]
    return {
        "trust": found.trust,
        "looked at": tool.audit.snapshot().overview.reviewed / test.sum(),
        "wrong before": case.is_wrong(case.given)[test].mean(),
        "wrong now": truth.mean(),
        "checks' high": checks.high,
        "covered": bool(left.low <= truth.sum() <= left.high),
    }
