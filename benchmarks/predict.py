"""The test error of `predict` after training on noisy labels, beside ridge regression on class tokens.

python -m benchmarks.predict DATA [--case "utkface gross"] [--effort thorough]
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

from benchmarks.audit.cases import Case, published_cases
from benchmarks.audit.cleanlab_variants import pooled_features
from benchmarks.common import DEFAULT_CACHE, markdown
from benchmarks.outcome.intervals import held_out
from benchmarks.recording import record
from core import Audit, Settings
from core.features.encode import SHARED_CACHE_VARIABLE
from core.lab.metrics import mae

SEEDS = 3


def one_split(case: Case, settings: Settings, cache: Path, workspace: Path) -> dict[str, float]:
    """Train on four fifths of the groups' given labels, and test on the rest's reference labels."""
    test = held_out(case, settings.seed)
    audit = Audit.create(case.table[~test], workspace, images=case.folder, settings=settings)
    audit.run()
    found, truth = audit.predict(case.table.loc[test, ["path"]], case.folder), case.reference[test]
    predicted, low, high = (found[f"audit_{name}"].to_numpy(float) for name in ("predicted", "low", "high"))
    tokens = pooled_features(case, "DINOv2-S", cache).astype(float)
    ridge = RidgeCV(np.logspace(0, 5, 21)).fit(tokens[~test], case.given[~test])
    errors = mae(predicted, truth), mae(ridge.predict(tokens[test]), truth)
    return {
        "MAE": errors[0],
        "MAE: ridge": errors[1],
        "Below ridge, %": 100 * (1 - errors[0] / errors[1]),
        "Inside the interval, %": 100 * ((low <= truth) & (truth <= high)).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--case", default="utkface gross")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    parser.add_argument("--effort", choices=("quick", "standard", "thorough"))
    options = parser.parse_args()
    case = next(case for case in published_cases(options.data) if case.name == options.case)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {SHARED_CACHE_VARIABLE: str(options.cache), "ORDINAL_AUDIT_HOME": scratch}
        splits = [
            one_split(case, Settings(options.effort, seed), options.cache, Path(scratch) / str(seed))
            for seed in range(SEEDS)
        ]
    print(table := markdown(pd.DataFrame(splits).mean().to_frame(case.name).T.round(2), "Case"))
    if options.case == parser.get_default("case") and not options.effort:
        record("audit/predict", "Predicting new images", "python -m benchmarks.predict DATA", table)


if __name__ == "__main__":
    main()
