"""Ordinal Audit as a tool under the protocol."""

import io
import shutil
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from benchmarks.audit.cases import Case
from core import Audit, cli
from core.dataset.scale import Scale
from core.evidence.result import RoundResult
from core.findings.inputs import Evidence, Given, Reviews, Verdict
from core.findings.queue import Purpose, next_reviews
from core.findings.scores import score
from core.support.arrays import Bools, Floats, Ints

COLUMNS = ("label", "p_wrong", "suggested", "flagged", "low", "high")


@dataclass(frozen=True)
class CommandLine:
    """The product through its commands, retrained after each batch."""

    workspace: Path

    @classmethod
    def start(cls, case: Case, folder: Path, effort: str | None) -> Self:
        tool = cls(folder / "workspace")
        if tool.workspace.exists() and Audit.open(tool.workspace).rounds():
            return tool
        folder.mkdir(parents=True, exist_ok=True)
        case.table.to_csv(folder / "labels.csv", index=False)
        options = ["--images", case.folder, "--tolerance", case.tolerance]
        options += ["--group-column", "group"] if "group" in case.table else []
        options += ["--effort", effort] if effort else []
        tool._call("run", folder / "labels.csv", *options)
        return tool

    def copy(self, name: str) -> Self:
        shutil.rmtree(self.workspace.with_name(name), ignore_errors=True)
        return type(self)(shutil.copytree(self.workspace, self.workspace.with_name(name)))

    def findings(self) -> pd.DataFrame:
        out = self.workspace.with_suffix(".csv")
        self._call("export", out)
        return pd.read_csv(out)[[f"audit_{name}" for name in COLUMNS]].set_axis(list(COLUMNS), axis=1)

    def queue(self, n: int) -> tuple[Ints, Bools]:
        queue = pd.read_csv(io.StringIO(self._call("queue", "-n", n)))
        return queue["audit_id"].to_numpy(), queue["audit_blind"].to_numpy()

    def decide(self, rows: Ints, actions: np.ndarray, values: Floats) -> None:
        file = self.workspace.with_suffix(".decisions.csv")
        values = np.where(np.isin(actions, ("set", "rate")), values, np.nan)
        pd.DataFrame({"audit_id": rows, "action": actions, "value": values}).to_csv(file, index=False)
        self._call("decide", file)
        self._call("run")

    def result(self) -> RoundResult:
        return Audit.open(self.workspace).snapshot().result

    def _call(self, *arguments: object) -> str:
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as messages:
            status = cli.main([*map(str, arguments), "-w", str(self.workspace)])
        if status:
            raise RuntimeError(messages.getvalue())
        return out.getvalue()


class Rescoring:
    """The product on fixed evidence: it learns the noise from each batch, but doesn't retrain."""

    def __init__(self, case: Case, evidence: Evidence, labelled_by: str | None = None) -> None:
        self.evidence, self.given = evidence, Given(case.given, labelled_by=labelled_by)
        self.scale = Scale.of_values(case.given, case.tolerance)
        self.verdict, self.value = np.zeros(len(case.given), np.int8), np.full(len(case.given), np.nan)
        self._rescore()

    def findings(self) -> pd.DataFrame:
        label = np.where(self.reviews.verified, self.reviews.value, self.given.value)
        return pd.DataFrame({"label": label} | {name: getattr(self.scores, name) for name in COLUMNS[1:]})

    def queue(self, n: int) -> tuple[Ints, Bools]:
        rows, purposes = next_reviews(self.scores, self.reviews, self.scale, n)
        return rows, purposes != Purpose.SUSPECT

    def decide(self, rows: Ints, actions: np.ndarray, values: Floats) -> None:
        self.verdict[rows], self.value[rows] = [Verdict[action.upper()] for action in actions], values
        self._rescore()

    def _rescore(self) -> None:
        self.reviews = Reviews.by_one_reviewer(self.verdict.copy(), self.value)
        self.scores = score(self.evidence, self.given, self.reviews, self.scale)
