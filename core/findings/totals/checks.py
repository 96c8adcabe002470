"""People's answers as a test of the model as a whole. Random checks outrank it."""

from dataclasses import dataclass, replace

import numpy as np

from core.findings.inputs import Reviews, Verdict
from core.findings.noise.fit import Fitted
from core.findings.noise.mixtures import chances_of
from core.findings.noise.observations import Rows
from core.findings.noise.posterior import quantile_cell
from core.findings.noise.reviewers import SLIPS, Answers, answer_chances, attentive_chances
from core.support.arrays import Bools, Floats

FEWEST_CHECKS = 5
ENOUGH_CHECKS = 30
LEAST_LOOKED_AT = 0.25
UNSEEN_SHARES = np.append(0, np.geomspace(0.02, 0.6, 24))
"""The shares of labels that may be wrong though the evidence agrees with them."""
BLIND_MODEL = 0.02
"""The prior chance that there are any such labels."""
BLIND_SUPPLIED_MODEL = (0.25, 0.5), (0.6, 0.1)
"""The same with the user's own embeddings, at two residuals in tolerances: closer is more suspect."""
TOO_GOOD = 3.0
"""Supplied embeddings that predict labels this many times better than a person does have memorised them."""
NEEDLESS_SHARES = np.linspace(0, 1, 21)
"""The shares of the labels that the model would move which may have been right as they were."""
NONE_NEEDLESS = 0.6
"""The prior chance that there are none. Any other share is as likely as the next."""
SHOWN_WEIGHT = 0.25
"""Of a button pressed with the suggestion on screen, beside a value of her own."""
MOST_TESTS = 60


@dataclass(frozen=True)
class Checks:
    """The random checks so far, an entry each, beside what the model expected of them."""

    differed: Bools
    distance: Floats
    p_wrong: Floats
    p_differs: Floats
    """Also for a right label, since the reviewer may be the one who is off."""
    unseen: Floats
    """The chance of each of UNSEEN_SHARES."""
    needless: Floats
    """The chance of each of NEEDLESS_SHARES."""
    tests_of_moves: int
    """The answers behind that, about labels that the model would have moved unasked."""

    @classmethod
    def of(cls, fitted: Fitted, rows: Rows, supplied: bool, part: Bools | None = None) -> "Checks":
        """With the checks of the whole set go those that were made of this `part` alone."""
        model, opinions = fitted.model, rows.reviews.opinions
        reached = random_checks(rows.lottery, rows.reviews)
        if part is not None:
            kept = part & (rows.reviews.verdict != Verdict.EXCLUDE)
            reached |= lottery_reached(rows.lottery, kept, kept & ~rows.reviews.looked_at)
        opinions = opinions.take((reached & rows.fitted)[opinions.row])
        opinions = opinions.take(np.unique(opinions.row, return_index=True)[1])
        given, truths = rows.given[opinions.row], fitted.truths(rows, opinions.row)
        far = 1 - model.grid.within_tolerance(given)
        p_wrong = np.einsum("ct,ct->c", truths, far)
        differing = replace(Answers.of(model.grid, opinions, rows.given, rows.centre), allowed=far)
        p_differs = np.einsum(
            "ct,ct->c", truths, attentive_chances(model, fitted.ways, fitted.kinds, differing)
        )
        if supplied:
            too_good = fitted.kinds.sum(1) @ fitted.ways.scatter > TOO_GOOD * model.residual
            p_differs = np.where(too_good[opinions.reviewer], p_wrong, p_differs)
        p_differs = np.clip(p_differs + 2 * SLIPS[0], 0, 0.999)

        differed = model.grid.scale.differs(opinions.value, given)
        agrees = (1 - p_differs) * (1 - UNSEEN_SHARES[:, None])
        log_likelihood = np.log(np.where(differed, 1 - agrees, agrees)).sum(1)
        closeness = model.residual / model.tolerance
        blind = float(np.interp(closeness, *BLIND_SUPPLIED_MODEL)) if supplied else BLIND_MODEL
        sizes = UNSEEN_SHARES[1:] * np.exp(-UNSEEN_SHARES[1:] / 0.2)
        unseen = np.append(1 - blind, blind * sizes / sizes.sum()) * np.exp(
            log_likelihood - log_likelihood.max()
        )
        distance = np.abs(opinions.value - given)
        return cls(differed, distance, p_wrong, p_differs, unseen / unseen.sum(), *_needless(fitted, rows))

    @property
    def told(self) -> float:
        """How far they narrow the doubt about the model: as far as they tell of labels, not of reviewers."""
        return float((self.p_wrong * (1 - self.p_wrong) * np.minimum(self.p_wrong / self.p_differs, 1)).sum())

    @property
    def hers(self) -> Floats:
        """The chance that each differs through the reviewer's own scatter."""
        return np.maximum(self.p_differs - self.p_wrong, 0)

    @property
    def needless_share(self) -> float:
        return float(self.needless @ NEEDLESS_SHARES)

    @property
    def unseen_share(self) -> float:
        return float(self.unseen @ UNSEEN_SHARES)

    @property
    def outranked(self) -> bool:
        return bool(self.unseen[0] < 0.5 and self.differed.sum() >= 2)


def random_checks(lottery: Floats, reviews: Reviews) -> Bools:
    """The rows that the lottery has reached: up to its first that still waits, a fair sample of all rows."""
    reached = np.flatnonzero(lottery_reached(lottery, np.isfinite(lottery), reviews.verdict == Verdict.NONE))
    reached = reached[np.argsort(lottery[reached])]
    # Where bulk decisions cleared nearly all of the way, the few reviewed rows were picked as suspects.
    looked_at = reviews.looked_at
    fair = np.flatnonzero(np.cumsum(looked_at[reached]) >= LEAST_LOOKED_AT * np.arange(1, len(reached) + 1))
    checks = np.zeros(len(lottery), bool)
    checks[reached[: fair.max(initial=-1) + 1]] = True
    return checks & looked_at


def lottery_reached(lottery: Floats, among: Bools, waiting: Bools) -> Bools:
    """A fair sample of the rows `among`: those drawn before the first that is still `waiting`."""
    return among & (lottery < lottery[waiting].min(initial=np.inf))


def _needless(fitted: Fitted, rows: Rows) -> tuple[Floats, int]:
    """Where the model would move a label and a person has answered: did she side with the given label?"""
    model, opinions = fitted.model, rows.reviews.opinions
    opinions = opinions.take(rows.fitted[opinions.row])
    opinions = opinions.take(np.unique(opinions.row, return_index=True)[1])
    truths, own_cell = fitted.truths(rows, opinions.row), model.grid.truth.index(rows.given[opinions.row])
    moves = quantile_cell(truths.cumsum(1), 0.5) != own_cell
    opinions, truths, own_cell = opinions.take(moves), truths[moves], own_cell[moves]
    answers = Answers.of(model.grid, opinions, rows.given, rows.centre)
    chances = answer_chances(model, fitted.ways, fitted.kinds, answers)
    by_model, by_label = (chances * truths).sum(1), chances[np.arange(len(chances)), own_cell]
    weights = np.where(np.isin(opinions.verdict, (Verdict.RATE, Verdict.SET)), 1, SHOWN_WEIGHT)
    weights *= min(MOST_TESTS / max(weights.sum(), 1), 1)
    log_likelihood = np.log(by_model + NEEDLESS_SHARES[:, None] * (by_label - by_model) + 1e-12) @ weights
    others = len(NEEDLESS_SHARES) - 1
    prior = np.append(NONE_NEEDLESS, np.full(others, (1 - NONE_NEEDLESS) / others))
    return chances_of(np.log(prior) + log_likelihood), len(opinions)
