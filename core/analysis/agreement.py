"""How reviewers' opinions compare with one another's, on the images that several have judged."""

import numpy as np
import pandas as pd

from core.dataset.scale import Scale
from core.findings.inputs import Opinions
from core.findings.learned import Reviewers
from core.findings.wording import counted
from core.support.arrays import Floats, Ints

FEWEST_TO_CORRELATE = 5


def reviewer_agreement(
    opinions: Opinions, learned: Reviewers, scale: Scale, consensus: Floats | None
) -> pd.DataFrame:
    """A line for each `reviewer`: her `opinions`, and the `bias` and `noise` that the findings learned.

    On the `shared` images, which others have judged too, `within` is the share on which she is within the
    tolerance of their mean, and `agreement` her correlation with it, as for a voter. `with_voters` is her
    correlation with the votes' `consensus`. What too few images can't tell is NaN.
    """
    voices, total = np.bincount(opinions.row), np.bincount(opinions.row, opinions.value)
    others = voices[opinions.row] - 1
    theirs = (total[opinions.row] - opinions.value) / np.where(others > 0, others, np.nan)
    voted = np.nan if consensus is None else consensus[opinions.row]
    within = np.where(others > 0, ~scale.differs(opinions.value, theirs), np.nan)
    looks = pd.DataFrame({"own": opinions.value, "theirs": theirs, "voted": voted, "within": within})
    lines = [
        (
            name,
            len(hers),
            hers["theirs"].count(),
            hers["within"].mean(),
            *(_correlation(hers["own"], hers[other]) for other in ("theirs", "voted")),
        )
        for name, hers in looks.groupby(np.array(opinions.names, dtype=object)[opinions.reviewer], sort=False)
    ]
    table = pd.DataFrame(
        lines, columns=["reviewer", "opinions", "shared", "within", "agreement", "with_voters"]
    )
    return table.assign(
        bias=table["reviewer"].map(dict(zip(learned.names.tolist(), learned.bias, strict=True))),
        noise=table["reviewer"].map(dict(zip(learned.names.tolist(), learned.scatter, strict=True))),
    )


def disagreements(opinions: Opinions, scale: Scale) -> Ints:
    """The images on which two opinions are a tolerance or more apart."""
    ends = pd.Series(opinions.value).groupby(opinions.row).agg(["min", "max"])
    return ends.index.to_numpy()[scale.differs(ends["min"], ends["max"])]


def agreement_in_words(opinions: Opinions, scale: Scale) -> str:
    if not (shared := int((np.bincount(opinions.row) > 1).sum())):
        return "No image has been judged by two reviewers yet, so their agreement is unknown."
    agreed = shared - len(disagreements(opinions, scale))
    return (
        f"Of {counted(shared, 'image')} that several reviewers have judged, they agree on {agreed:,} "
        f"({agreed / shared:.0%}): their opinions are less than {scale.describe_tolerance()} apart."
    )


def _correlation(first: pd.Series, second: pd.Series) -> float:
    pairs = pd.concat([first, second], axis=1).dropna()
    if len(pairs) < FEWEST_TO_CORRELATE or pairs.nunique().min() < 2:
        return np.nan
    return float(first.corr(second))
