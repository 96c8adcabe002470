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
from core.findings.queue import next_reviews
from core.findings.scores import score
from core.support.arrays import Floats, Ints

COLUMNS = ("p_wrong", "suggested", "flagged", "low", "high")


@dataclass(frozen=True)
class CommandLine:
    """The product through its commands, retrained after each batch."""

    workspace: Path

    @classmethod
    def start(cls, case: Case, folder: Path, effort: str | None) -> Self:
        folder.mkdir(parents=True)
        case.table.to_csv(folder / "labels.csv", index=False)
        options = ["--images", case.folder, "--tolerance", case.tolerance]
        options += ["--group-column", "group"] if "group" in case.table else []
        options += ["--effort", effort] if effort else []
        tool = cls(folder / "workspace")
        tool._call("run", folder / "labels.csv", *options)
        return tool

    def copy(self, name: str) -> Self:
        return type(self)(shutil.copytree(self.workspace, self.workspace.with_name(name)))

    def findings(self) -> pd.DataFrame:
        out = self.workspace.with_suffix(".csv")
        self._call("export", out)
        return pd.read_csv(out).rename(columns={f"audit_{name}": name for name in COLUMNS})[list(COLUMNS)]

    def queue(self, n: int) -> Ints:
        return pd.read_csv(io.StringIO(self._call("queue", "-n", n)))["audit_id"].to_numpy()

    def decide(self, rows: Ints, actions: np.ndarray, values: Floats) -> None:
        file = self.workspace.with_suffix(".decisions.csv")
        values = np.where(actions == "set", values, np.nan)
        pd.DataFrame({"audit_id": rows, "action": actions, "value": values}).to_csv(file, index=False)
        self._call("decide", file)
        self._call("run")

    def round(self) -> tuple[RoundResult, Scale]:
        snapshot = Audit.open(self.workspace).snapshot()
        return snapshot.result, snapshot.scale

    def _call(self, *arguments: object) -> str:
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as messages:
            status = cli.main([*map(str, arguments), "-w", str(self.workspace)])
        if status:
            raise RuntimeError(messages.getvalue())
        return out.getvalue()


class Rescoring:
    """The product on fixed evidence: it learns the noise from each batch, but doesn't retrain."""

    def __init__(self, case: Case, evidence: Evidence, scale: Scale) -> None:
        self.evidence, self.given, self.scale = evidence, Given(case.given), scale
        self.reviews = Reviews.none(len(case.given))
        self.scores = score(evidence, self.given, self.reviews, scale)

    def findings(self) -> pd.DataFrame:
        return pd.DataFrame({name: getattr(self.scores, name) for name in COLUMNS})

    def queue(self, n: int) -> Ints:
        return next_reviews(self.scores, self.reviews, self.scale, n)[0]

    def decide(self, rows: Ints, actions: np.ndarray, values: Floats) -> None:
        self.reviews.verdict[rows] = [Verdict[action.upper()] for action in actions]
        self.reviews.value[rows] = values
        self.scores = score(self.evidence, self.given, self.reviews, self.scale)
