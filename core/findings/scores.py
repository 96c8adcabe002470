"""Score every row from the evidence and the decisions so far. NumPy alone, so it can follow each decision."""

from dataclasses import dataclass, replace

import numpy as np

from core.dataset.scale import Scale
from core.findings.estimate import ErrorsLeft, errors_left
from core.findings.fit import Fit, fit_hypotheses
from core.findings.grid import Grid
from core.findings.inputs import Evidence, Given, Reviews, Verdict
from core.findings.model import BIAS, Model, shares
from core.findings.observations import Binned, Rows
from core.findings.summary import Summary, summarise
from core.support.arrays import Bools, Floats, Ints

FIT_CELLS = 48
SCORE_CELLS = 128
SCORE_BINS = 160
LEAST_SKILL = 0.2
SUSPECT_FROM = 0.3


@dataclass(frozen=True)
class Noise:
    """What the noise model learned: three shares that sum to 1, and sizes in the scale's units."""

    exact: float
    near: float
    unrelated: float
    miss_size: float
    bias: float
    """How far near misses lie above the truth on average."""
    verified: int


@dataclass(frozen=True)
class Scores:
    """The findings. Arrays have one entry per row, NaN where a row was not audited."""

    p_wrong: Floats
    """The probability that the given label is wrong; 0 or 1 once verified."""
    low: Floats
    high: Floats
    suggested: Floats
    p_suggested_wrong: Floats
    looks_low: Floats
    """With `looks_high`, an 80% interval from the image alone."""
    looks_high: Floats
    expected_error: Floats
    """The expected distance from the given label to the truth."""
    remaining_error: Floats
    """The same for the suggested label."""
    given: Floats
    lottery: Floats
    noise: Noise
    left: ErrorsLeft
    skill: float
    """The correlation between out-of-fold evidence and labels."""
    informative: bool
    """False when the images hardly predict the labels: then nothing is flagged or suggested."""
    truth_values: Floats
    cell_of_row: Ints
    cell_distributions: Floats
    calibration: Floats
    """(4, bins): rising evidence, then the 5th, 50th and 95th percentiles of the true label there."""

    @property
    def flagged(self) -> Bools:
        return (self.p_wrong > 0.5) & self.informative

    @property
    def suspect(self) -> Bools:
        """Worth a look. Before any review few labels may be *probably* wrong, though many are doubtful."""
        return (self.p_wrong >= SUSPECT_FROM) & self.informative

    def from_evidence(self, centres: Floats) -> Floats:
        """The low end, median and high end of a 90% interval for images with no label: (images, 3)."""
        return np.column_stack([np.interp(centres, self.calibration[0], end) for end in self.calibration[1:]])

    def distribution(self, rows: Ints) -> tuple[Floats, Floats]:
        """The scale's values, and the model's probabilities over them for audited rows: (rows, values)."""
        return self.truth_values, self.cell_distributions[self.cell_of_row[rows]]


def score(evidence: Evidence, given: Given, reviews: Reviews, scale: Scale) -> Scores:
    """Fit the noise model and summarise each row's posterior."""
    audited = np.isfinite(evidence.centre) & np.isfinite(given.value)
    rows = Rows.of(evidence, given, reviews, audited)
    verified, set_values = rows.reviews.verified, rows.reviews.value[rows.reviews.verdict == Verdict.SET]
    coarse = rows.model(Grid.of(scale, set_values, FIT_CELLS))
    fits = fit_hypotheses(coarse, rows)
    labels = np.clip(np.where(verified, rows.reviews.value, rows.given), scale.low, scale.high)
    skill, informative = _skill(labels, rows.centre)
    model = replace(coarse, grid=Grid.of(scale, set_values, SCORE_CELLS))
    cells = Binned.of(rows, model, SCORE_BINS)
    summary = summarise(model, fits, cells, scale, int(verified.sum()), informative)

    def of_rows(by_cell: Floats) -> Floats:
        values = by_cell[cells.of_row].astype(float)
        return np.where(np.isnan(values), rows.given, values)

    def of_all(values: Floats) -> Floats:
        every = np.full(len(audited), np.nan)
        every[audited] = values
        return every

    p_wrong = of_rows(summary.p_wrong)
    today, in_bulk = given.value[audited], rows.reviews.verdict == Verdict.BULK
    decision_wrong = _decision_wrong(model.grid, summary, cells, rows, in_bulk)
    rewritten = in_bulk & (today != rows.given)
    today_wrong = np.where(rewritten, decision_wrong, p_wrong)
    suggested = np.where(verified | rewritten, rows.reviews.value, of_rows(summary.suggested))
    left = errors_left(coarse, rows, fits, p_wrong, float(decision_wrong.sum()), informative)
    low, high = _after_review(of_rows(summary.low), of_rows(summary.high), rows.reviews, scale)
    lowest, looks_low, median, looks_high, highest = summary.looks
    typical = np.unique(cells.bin[cells.doubts[cells.bin] == 0])
    cell_of_row = np.zeros(len(audited), np.int32)
    cell_of_row[audited] = cells.of_row
    return Scores(
        p_wrong=of_all(np.where(verified, scale.differs(rows.reviews.value, today), today_wrong)),
        low=of_all(np.minimum(low, suggested)),
        high=of_all(np.maximum(high, suggested)),
        suggested=of_all(suggested),
        p_suggested_wrong=of_all(np.where(verified, 0, of_rows(summary.p_suggested_wrong))),
        looks_low=of_all(of_rows(scale.snap(looks_low)[cells.bin])),
        looks_high=of_all(of_rows(scale.snap(looks_high)[cells.bin])),
        expected_error=of_all(of_rows(summary.expected_error)),
        remaining_error=of_all(of_rows(summary.remaining_error)),
        given=given.value,
        lottery=evidence.lottery,
        noise=_noise(model, fits, int(verified.sum())),
        left=left,
        skill=skill,
        informative=informative,
        truth_values=model.grid.truth.values,
        cell_of_row=cell_of_row,
        cell_distributions=summary.distributions,
        calibration=np.array([cells.centres, lowest, median, highest])[:, typical],
    )


def _skill(labels: Floats, centres: Floats) -> tuple[float, bool]:
    if labels.std() == 0 or centres.std() == 0:
        return 0.0, False
    skill = float(np.corrcoef(labels, centres)[0, 1])
    return skill, bool(skill >= max(LEAST_SKILL, 3 / np.sqrt(len(labels))))


def _decision_wrong(grid: Grid, summary: Summary, cells: Binned, rows: Rows, which: Bools) -> Floats:
    """The probability that each of these rows' decided label is wrong; 0 for the other rows."""
    shape = (len(cells.count), len(grid.truth))
    pairs = np.ravel_multi_index((cells.of_row[which], grid.truth.index(rows.reviews.value[which])), shape)
    pairs, pair_of_row = np.unique(pairs, return_inverse=True)
    cell, label = np.unravel_index(pairs, shape)
    wrong, chances = 1 - grid.within_tolerance(grid.truth.values), np.zeros(len(which))
    chances[which] = np.einsum("ct,ct->c", summary.distributions[cell], wrong[label])[pair_of_row]
    return np.clip(chances, 0, 1)


def _after_review(low: Floats, high: Floats, reviews: Reviews, scale: Scale) -> tuple[Floats, Floats]:
    """A set label is the truth; an accepted or kept one holds it to within the tolerance."""
    reach = np.where(reviews.verdict == Verdict.SET, 0, max(scale.tolerance - scale.step, 0))
    lowest, highest = np.round(reviews.value - reach, 10), np.round(reviews.value + reach, 10)
    lowest, highest = np.where(reach, [lowest, highest], reviews.value)
    return (
        np.where(reviews.verified, np.clip(low, lowest, reviews.value), low),
        np.where(reviews.verified, np.clip(high, reviews.value, highest), high),
    )


def _noise(model: Model, fits: list[Fit], verified: int) -> Noise:
    weights = np.array([fit.weight for fit in fits])
    thetas = np.array([fit.theta for fit in fits])
    exact, near, unrelated = shares(thetas)
    of_misses = weights * near / (weights @ near)
    return Noise(
        exact=float(weights @ exact),
        near=float(weights @ near),
        unrelated=float(weights @ unrelated),
        miss_size=float(of_misses @ [model.miss_size(theta) for theta in thetas]),
        bias=float(of_misses @ thetas[:, BIAS] * model.residual),
        verified=verified,
    )
