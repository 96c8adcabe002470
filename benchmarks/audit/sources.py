"""How good each source of evidence is, and whether CASSOR leaves out the wrong labels."""

import numpy as np

from benchmarks.audit.cases import Case
from core.evidence.result import RoundResult


def evidence_figures(case: Case, result: RoundResult) -> dict[str, float]:
    judged = np.isfinite(result.centre)
    reference, wrong = case.reference[judged], case.is_wrong(case.given)[judged]
    dropped = result.cassor_dropped[judged]
    sources = dict(zip(result.source_names, result.sources.T, strict=True))
    figures = {"dropped": dropped.mean()}
    for name, values in (sources | {"nearest centroid": result.sol_nearest, "blend": result.centre}).items():
        fitted = np.polyval(np.polyfit(values[judged], reference, 1), values[judged])
        figures[f"error of {name}"] = np.abs(fitted - reference).mean()
    if wrong.any():
        figures["wrong if dropped"], figures["wrong if kept"] = wrong[dropped].mean(), wrong[~dropped].mean()
        figures["dropped if wrong"] = dropped[wrong].mean()
    return figures
