"""Plant errors in a copy of the labels, audit the copy, and count how many are found."""

from dataclasses import dataclass, replace

import numpy as np

from core.errors import AuditError
from core.evidence.result import RoundInput
from core.evidence.round import compute_round
from core.findings.inputs import Given, Reviews
from core.findings.scores import score
from core.support.progress import Progress, silent

PLANTED_SHARE = 0.05
LEAST_PLANTED = 10
REVIEWED_SHARE = 0.15
_UNCHECKED = (
    "Without images this check is inconclusive: embeddings from a model that was trained on your labels "
    "find planted errors too, but hide the real ones. Only random checks can rule that out."
)


@dataclass(frozen=True)
class SelfCheck:
    planted: int
    flagged: int
    """Planted errors that the audit called probably wrong."""
    near_the_top: int
    """Planted errors among the likeliest suspects, REVIEWED_SHARE of all images."""
    informative: bool
    notes: tuple[str, ...] = ()
    """What the round had to do without, and what the check can't show."""

    def summary(self) -> str:
        return " ".join([*self.notes, self._counts()])

    def _counts(self) -> str:
        planted = f"Planted {self.planted:,} wrong labels in a copy of yours."
        if not self.informative:
            return f"{planted} None was flagged: these images hardly predict their labels."
        return (
            f"{planted} Reviewing the top {REVIEWED_SHARE:.0%} of suspects would find {self.near_the_top:,} "
            f"of them ({self.near_the_top / self.planted:.0%}), where a random {REVIEWED_SHARE:.0%} would "
            f"find {self.planted * REVIEWED_SHARE:,.0f}. {self.flagged:,} were flagged outright."
        )


def self_check(inputs: RoundInput, progress: Progress = silent) -> SelfCheck:
    """Each planted error is another image's label, at least the tolerance away. Nothing is stored."""
    rng, scale = np.random.default_rng(inputs.settings.seed), inputs.scale
    labelled = np.flatnonzero(np.isfinite(inputs.values) & ~inputs.excluded)
    rows = rng.permutation(labelled[~inputs.verified[labelled]])
    others = inputs.values[rng.choice(labelled, len(rows))]
    wanted = max(round(PLANTED_SHARE * len(labelled)), min(LEAST_PLANTED, len(labelled) // 10))
    chosen = np.flatnonzero(scale.differs(others, inputs.values[rows]))[:wanted]
    values = inputs.values.copy()
    values[rows[chosen]] = others[chosen]
    # Fine-tuning would continue the real audit's weights, so the copy stays on frozen features.
    settings = replace(inputs.settings, effort=inputs.settings.frozen_effort)
    result = compute_round(
        replace(inputs, values=values, given=inputs.given_values, settings=settings), progress
    )
    scores = score(result.evidence, Given(values, inputs.label_sd), Reviews.none(len(values)), scale)
    planted = rows[chosen][np.isfinite(scores.p_wrong[rows[chosen]])]
    if not len(planted):
        raise AuditError(
            "No error could be planted: every label is verified, or within the tolerance of the rest."
        )
    top = np.argsort(-scores.p_wrong)[: round(REVIEWED_SHARE * np.isfinite(scores.p_wrong).sum())]
    notes = (*result.notes, _UNCHECKED) if inputs.paths is None else result.notes
    flagged, near_the_top = int(scores.flagged[planted].sum()), int(np.isin(planted, top).sum())
    return SelfCheck(len(planted), flagged, near_the_top, scores.informative, notes)
