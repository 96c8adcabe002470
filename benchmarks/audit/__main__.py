"""Run the audit protocol for Ordinal Audit and for cleanlab, and print the tables of docs/benchmarks.md.

python -m benchmarks.audit DATA [--stress] [--effort thorough] [--only gross]
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.audit import tables
from benchmarks.audit.cases import Case, fresh_cases, published_cases, small
from benchmarks.audit.product import CommandLine, Rescoring
from benchmarks.audit.protocol import Reviewer, first_round, review
from benchmarks.common import DEFAULT_CACHE
from core.evidence.blend import blend
from core.features.encode import SHARED_CACHE_VARIABLE

STRESS_SEED = 2027
LOTTERIES = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds utkface, mebeauty and knee_kl")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    parser.add_argument("--effort", choices=("quick", "standard", "thorough"))
    parser.add_argument("--only", default="", help="run the cases whose name contains this")
    parser.add_argument("--no-buttons", action="store_true", help="skip the reviewer who uses the buttons")
    parser.add_argument(
        "--stress", action="store_true", help="fresh noise, small sets and a fallible reviewer"
    )
    options = parser.parse_args()
    cases = [case for case in published_cases(options.data) if options.only in case.name]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {SHARED_CACHE_VARIABLE: str(options.cache), "ORDINAL_AUDIT_HOME": scratch}
        run = stress if options.stress else compare
        print(*run(cases, Path(scratch), options), sep="\n\n")


def compare(cases: list[Case], scratch: Path, options: argparse.Namespace) -> Iterator[str]:
    ours: dict[str, dict[str, float]] = {}
    by_source: list[dict[str, Any]] = []
    for case in cases:
        tool = CommandLine.start(case, scratch / case.name, options.effort)
        figures = ours[case.name] = first_round(case, tool)
        if case.kind != "clean":
            by_source += _by_source(case, tool)
            if not options.no_buttons:
                pressed = review(case, tool.copy("buttons"), "buttons")
                figures |= {f"buttons {name}": figure for name, figure in pressed.items()}
            figures |= review(case, tool)
        print(case.name, {name: round(float(figure), 3) for name, figure in figures.items()}, file=sys.stderr)
    peer = {case.name: _peer(case, options.cache) for case in cases}
    yield from tables.main_tables(pd.DataFrame(ours).T, pd.DataFrame(peer).T)
    yield tables.source_table(pd.DataFrame(by_source))


def stress(cases: list[Case], scratch: Path, options: argparse.Namespace) -> Iterator[str]:
    runs: list[dict[str, Any]] = []
    for published in cases:
        is_clean = published.kind == "clean"
        for case in (
            fresh_cases(published, STRESS_SEED) if is_clean else (published, small(published, STRESS_SEED))
        ):
            result, scale = CommandLine.start(case, scratch / case.name, options.effort).round()
            reviewer: Reviewer = "slips" if case is published else "sets"
            name = f"{case.name}, reviewer wrong 1 in 10" if case is published else case.name
            for seed in range(LOTTERIES):
                lottery = np.random.default_rng(seed).random(len(case.given))
                tool = Rescoring(case, replace(result.evidence, lottery=lottery), scale)
                before, figures = (
                    tool.scores.left,
                    first_round(case, tool) | review(case, tool, reviewer, seed),
                )
                after, wrong = tool.scores.left, case.is_wrong(case.given).sum()
                figures["held before"] = before.low <= wrong <= before.high
                figures["held after"] = after.low <= figures["wrong left"] <= after.high
                runs.append({"case": name, **figures})
            print(name, file=sys.stderr)
    yield tables.stress_table(pd.DataFrame(runs))


def _by_source(case: Case, tool: CommandLine) -> Iterator[dict[str, Any]]:
    """Each source of the first round's evidence alone, the blend without it, and the whole blend."""
    result, scale = tool.round()
    sources = dict(zip(result.source_names, result.sources.T.astype(float), strict=True))
    mixes = {f"{name} alone": [name] for name in sources}
    mixes |= {f"all but {name}": [other for other in sources if other != name] for name in sources}
    for title, names in (mixes | {"all": list(sources)}).items():
        evidence = replace(result.evidence, centre=blend({name: sources[name] for name in names}))
        rescoring = Rescoring(case, evidence, scale)
        yield {"evidence": title, **first_round(case, rescoring), **review(case, rescoring)}


def _peer(case: Case, cache: Path) -> dict[str, float]:
    """cleanlab's figures, which take long and don't depend on the product, so they are kept in the cache."""
    saved = cache / "cleanlab" / f"{case.name}.json"
    if not saved.exists():
        from benchmarks.audit.cleanlab_variants import cleanlab_best
        from benchmarks.peer import cached_class_tokens

        figures = cleanlab_best(case, cached_class_tokens(case.paths, cache))
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_text(json.dumps(figures))
    return json.loads(saved.read_text())


if __name__ == "__main__":
    main()
