"""A first round at `thorough` beside one at `standard`, on the same images and folds."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.audit.cases import Case, published_cases
from benchmarks.audit.product import CommandLine
from benchmarks.audit.protocol import first_round
from benchmarks.common import DEFAULT_CACHE, markdown
from core import Audit
from core.features.encode import SHARED_CACHE_VARIABLE
from core.support.arrays import Floats

COMPARED = ("utkface gross", "mebeauty gross", "knee_kl flip", "knee_kl gross")
LEGEND = (
    "Pairs are `standard` → `thorough`, after round 1. An error is the mean distance to the reference, "
    "out of fold and after a straight-line fit. Its change has a paired 95% interval over images, or over "
    "groups where there are some, and is negative where `thorough` is better."
)


def compare_efforts(data: Path, names: Sequence[str], images: int | None) -> str:
    """A Markdown table with a line for each case."""
    lines = {}
    os.environ.setdefault(SHARED_CACHE_VARIABLE, str(DEFAULT_CACHE))
    for case in published_cases(data):
        if case.name in names:
            with TemporaryDirectory() as scratch:
                os.environ["ORDINAL_AUDIT_HOME"] = scratch
                lines[case.name] = _compared(_thinned(case, images) if images else case, Path(scratch))
    return f"{markdown(pd.DataFrame(lines).T, 'Case')}\n\n{LEGEND}"


def _compared(case: Case, folder: Path) -> dict[str, str]:
    tools = [CommandLine.start(case, folder / effort, effort) for effort in ("standard", "thorough")]
    standard, thorough = (first_round(case, tool) for tool in tools)
    results = [Audit.open(tool.workspace).snapshot().result for tool in tools]
    before, after = (_errors(result.centre, case.reference) for result in results)
    tuned = dict(zip(results[1].source_names, results[1].sources.T, strict=True)).get("tuned")
    change = (after - before) / before.mean()
    units = pd.Series(change - change.mean()).groupby(case.table.get("group", case.table["path"])).sum()
    margin = stats.t.ppf(0.975, len(units) - 1) * units.std() * np.sqrt(len(units)) / len(change)
    return {
        "Images": f"{len(change):,}",
        "Evidence's error": f"{before.mean():.3g} → {after.mean():.3g}",
        "Its change": f"{change.mean():+.1%} ± {margin:.1%}",
        "`tuned` alone": "not used" if tuned is None else f"{_errors(tuned, case.reference).mean():.3g}",
        "Precision": f"{standard['precision']:.2f} → {thorough['precision']:.2f}",
        "Error removed, unattended": f"{standard['unattended']:.1%} → {thorough['unattended']:.1%}",
    }


def _errors(evidence: Floats, reference: Floats) -> Floats:
    return np.abs(np.polyval(np.polyfit(evidence, reference, 1), evidence) - reference)


def _thinned(case: Case, images: int) -> Case:
    rows = np.unique(np.linspace(0, len(case.table) - 1, images).astype(int))
    table = case.table.iloc[rows].reset_index(drop=True)
    return replace(case, table=table, reference=case.reference[rows], opinion=case.opinion[rows])
