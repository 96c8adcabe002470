"""The outcome's intervals, sign-off, the check of a batch and the training export, against answer keys.

python -m benchmarks.outcome DATA [--case "utkface gross"] [--keep FOLDER]
"""

import argparse
import json
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

from benchmarks.audit.cases import Case, published_cases
from benchmarks.audit.product import CommandLine
from benchmarks.common import DEFAULT_CACHE, markdown
from benchmarks.outcome import held_out, intervals
from benchmarks.recording import record
from core.features.encode import SHARED_CACHE_VARIABLE


def measured(case: Case, keep: Path, cache: Path) -> list[tuple[str, held_out.Line]]:
    def of_intervals() -> Iterable[tuple[str, held_out.Line]]:
        evidence = CommandLine.start(case, keep / case.name, None).result().evidence
        return (("intervals", line) for line in intervals.lines_of(case, evidence))

    def kept(name: str, measure: Callable[[], Iterable[tuple[str, held_out.Line]]]) -> list:
        file = keep / f"{case.name}, {name}.json"
        if not file.exists():
            file.write_text(json.dumps(list(measure()), default=lambda number: number.item()))
        return json.loads(file.read_text())

    folder = keep / f"{case.name}, four fifths"
    return [
        *kept("intervals", of_intervals),
        *kept("held out", lambda: held_out.lines_of(case, folder, cache)),
        *kept("sign-off", lambda: held_out.sign_offs(case, folder)),
    ]


def sections(found: dict[str, pd.DataFrame]) -> dict[str, str]:
    figures, checks, training = found["intervals"], found["check"], found["training"].set_index("case")
    for each in (figures, checks):
        each["covered"] = (each["low"] <= each["truth"] + 1e-6) & (each["truth"] <= each["high"] + 1e-6)
    taken = figures["taken"].map({True: ", suggestions taken", False: ""})
    figures["stage"] = "by " + figures["reviewer"] + taken
    held = figures.groupby(["stage", "part"], sort=False)["covered"].agg(lambda each: f"{each.mean():.0%}")
    whole = figures.query("part == 'all' and figure == 'error_now'")
    whole = whole.assign(
        cell=[f"{e.truth:.2f}: {e.estimate:.2f} ({e.low:.2f} to {e.high:.2f})" for e in whole.itertuples()]
    )
    checks["cell"] = [
        f"{e.truth:.0%}: {e.estimate:.1%} ({e.low:.0%} to {e.high:.0%}){'' if e.passed else ', fails'}"
        f"{', unlike' if e.unlike else ''}"
        for e in checks.itertuples()
    ]
    checks["column"] = checks["batch"] + ", " + checks["audit"]
    gains = 1 - training[["unreviewed", "reviewed"]].div(training["given"], axis=0)
    gains = gains.map("{:.1%}".format).add_prefix("less error, ")
    sign_off = found["sign-off"].set_index("case")
    shares = sign_off[["looked at", "wrong before", "wrong now", "checks' high"]].map("{:.1%}".format)
    return {
        f"Intervals that hold the truth: {figures['covered'].sum():,} of {len(figures):,}": markdown(
            held.unstack(), "Reviewed"
        ),
        "Mean error now: the truth, then the estimate": markdown(
            whole.pivot(index="case", columns="stage", values="cell"), "Case"
        ),
        "Signing off a test split": markdown(sign_off.assign(**shares), "Case"),
        f"A batch's share of wrong labels, held by {checks['covered'].mean():.0%} of the intervals": markdown(
            checks.pivot(index="case", columns="column", values="cell"), "Case"
        ),
        "Test error of ridge regression, by what it was trained on": markdown(
            training.round(3).join(gains), "Case"
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--case", action="append", help="only this one; may be repeated")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    parser.add_argument("--keep", type=Path, help="keeps the rounds and each case's figures, to resume")
    options = parser.parse_args()
    cases = [case for case in published_cases(options.data) if case.name in (options.case or [case.name])]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {SHARED_CACHE_VARIABLE: str(options.cache), "ORDINAL_AUDIT_HOME": scratch}
        lines = [
            line for case in cases for line in measured(case, options.keep or Path(scratch), options.cache)
        ]
    found = {name: pd.DataFrame([line for of, line in lines if of == name]) for name, _ in lines}
    print(body := "\n\n".join(f"## {title}\n\n{table}" for title, table in sections(found).items()))
    if not options.case:
        record("outcome", "After an audit", "python -m benchmarks.outcome DATA", body)


if __name__ == "__main__":
    main()
