"""Run the audit protocol, and write its tables under benchmarks/results.

python -m benchmarks.audit DATA [--stress] [--effort thorough] [--only gross]
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.audit import tables
from benchmarks.audit.cases import Case, fresh_cases, other_reviewers, published_cases, small
from benchmarks.audit.product import CommandLine, Rescoring
from benchmarks.audit.protocol import Habit, first_round, review
from benchmarks.audit.sources import evidence_figures
from benchmarks.common import DEFAULT_CACHE
from benchmarks.recording import record
from core.features.encode import SHARED_CACHE_VARIABLE
from core.findings.inputs import Evidence
from core.lab.metrics import error_removed

STRESS_SEED = 2027
LOTTERIES = 2
HABITS: tuple[Habit, ...] = ("person", "oracle")
Figures = dict[str, float]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the image sets")
    parser.add_argument(
        "--cache", type=Path, default=DEFAULT_CACHE, help="keeps features and cleanlab's figures"
    )
    parser.add_argument("--keep", type=Path, help="keeps the product's runs, to resume or share out the work")
    parser.add_argument("--effort", choices=("quick", "standard", "thorough"))
    parser.add_argument(
        "--only", default="", help="print the cases whose name contains this, and write nothing"
    )
    parser.add_argument("--stress", action="store_true", help="other reviewers, small sets and fresh noise")
    options = parser.parse_args()
    cases = [case for case in published_cases(options.data) if options.only in case.name]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {SHARED_CACHE_VARIABLE: str(options.cache), "ORDINAL_AUDIT_HOME": scratch}
        options.keep = options.keep or Path(scratch)
        sections = list((stress if options.stress else compare)(cases, options))
    print(*sections, sep="\n\n")
    if not options.only and not options.effort:
        name, title, flag = (
            ("stress", "Other reviewers and noise", " --stress")
            if options.stress
            else ("protocol", "The audit protocol", "")
        )
        record(f"audit/{name}", title, f"python -m benchmarks.audit DATA{flag}", "\n\n".join(sections))


def compare(cases: list[Case], options: argparse.Namespace) -> Iterator[str]:
    ours = {
        case.name: _kept(options.keep / f"{case.name}.json", partial(_ours, case, options)) for case in cases
    }
    peers = {
        backbone: pd.DataFrame({case.name: _peer(case, backbone, options.cache) for case in cases}).T
        for backbone in tables.PEER_BACKBONES
    }
    yield from tables.main_tables(pd.DataFrame(ours).T, peers)


def _ours(case: Case, options: argparse.Namespace) -> Figures:
    tool = _started(case, options)
    figures = first_round(case, tool) | evidence_figures(case, tool.result())
    for habit in ("person",) if case.kind == "clean" else HABITS:
        figures |= {f"{habit} {name}": each for name, each in review(case, tool.copy(habit), habit).items()}
    return figures


def _peer(case: Case, backbone: str, cache: Path) -> Figures:
    def measure() -> Figures:
        from benchmarks.audit.cleanlab_variants import cleanlab_best, pooled_features

        habits = HABITS if backbone == tables.PEER_BACKBONES[0] else ("oracle",)
        return cleanlab_best(case, pooled_features(case, backbone, cache), habits)

    return _kept(cache / "cleanlab" / f"{backbone} {case.name}.json", measure)


def stress(cases: list[Case], options: argparse.Namespace) -> Iterator[str]:
    runs: list[dict[str, Any]] = []

    def add(
        trial: str, case: Case, evidence: Evidence, habit: Habit = "person", by: str | None = None
    ) -> None:
        for seed in range(LOTTERIES):
            tool = Rescoring(
                case, replace(evidence, lottery=np.random.default_rng(seed).random(len(case.given))), by
            )
            figures = first_round(case, tool) | review(case, tool, habit)
            if case.kind != "clean":
                figures["held"] = tool.scores.left.low <= figures["wrong left"] <= tool.scores.left.high
                figures["best blend"] = max(
                    error_removed(
                        case.given, share * case.given + (1 - share) * evidence.centre, case.reference
                    )
                    for share in np.linspace(0, 1, 21)
                )
            runs.append({"trial": trial, "case": case.name, **figures})
        print(trial, case.name, file=sys.stderr)

    for case in cases:
        evidence = _started(case, options).result().evidence
        add("person", case, evidence)
        add("accepts whatever is shown", case, evidence, "accepts")
        for trial, other in other_reviewers(case, STRESS_SEED):
            add(trial, other, evidence)
        if case.kind.startswith("vote"):
            add("labelled by eye", case, evidence, by="eye")
        if case.kind in ("clean", "gross"):
            sharing = replace(case, opinion=case.opinion + (evidence.centre - case.reference) / 2)
            add("from records, shares half the model's error", sharing, evidence, by="records")
        if case.kind == "clean":
            add("types every answer", case, evidence, "types")
            for fresh in fresh_cases(case, STRESS_SEED):
                add("other noise", fresh, _started(fresh, options).result().evidence)
        few = small(case, STRESS_SEED)
        add("300 images", replace(few, kind=case.kind), _started(few, options).result().evidence)
    yield from tables.stress_tables(pd.DataFrame(runs))


def _started(case: Case, options: argparse.Namespace) -> CommandLine:
    return CommandLine.start(case, options.keep / case.name, options.effort)


def _kept(file: Path, measure: Callable[[], Figures]) -> Figures:
    if not file.exists():
        figures = {name: float(figure) for name, figure in measure().items()}
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(figures))
        print(file.stem, {name: round(figure, 3) for name, figure in figures.items()}, file=sys.stderr)
    return json.loads(file.read_text())


if __name__ == "__main__":
    main()
