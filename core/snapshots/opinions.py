"""Everyone's latest opinion of each image, whoever's decision stands."""

import numpy as np
import pandas as pd

from core.dataset.scale import Scale
from core.findings.inputs import OPINING, Opinions, Verdict
from core.support.arrays import Bools


def opinions_of(looks: pd.DataFrame, n_rows: int, scale: Scale) -> tuple[Opinions, Bools]:
    """The opinions, and the rows on which two clash with no third look yet.

    `looks` has a line for each time that a person answered while looking, oldest first: `audit_id`, `who`,
    `verdict` and `value`. A person's later answer replaces her earlier one.
    """
    passed = (looks["verdict"] == Verdict.RATE) & looks["value"].isna()
    latest = looks[~passed].drop_duplicates(["audit_id", "who"], keep="last")
    latest = latest[latest["verdict"].isin(OPINING) & latest["value"].notna()]
    reviewer, names = pd.factorize(latest["who"])
    rows, values = latest["audit_id"].to_numpy(), latest["value"].to_numpy(float)
    opinions = Opinions(rows, reviewer, latest["verdict"].to_numpy(), values, tuple(names))

    lowest, highest = np.full((2, n_rows), np.nan)
    np.fmin.at(lowest, rows, values)
    np.fmax.at(highest, rows, values)
    is_new_voice = ~looks.duplicated(["audit_id", "who"])
    ends_on_new_voice = np.zeros(n_rows, bool)
    ends_on_new_voice[looks["audit_id"][is_new_voice & ~looks.duplicated("audit_id", keep="last")]] = True
    two_voices = np.bincount(looks["audit_id"][is_new_voice], minlength=n_rows) == 2
    return opinions, two_voices & ends_on_new_voice & scale.differs(lowest, highest)
