"""Score every row from the evidence and the opinions so far. NumPy alone, so it can follow each decision."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.dataset.scale import Scale
from core.findings.belief import PLAUSIBLE, Belief
from core.findings.inputs import Evidence, Given, Reviews, Verdict
from core.findings.learned import Noise, Reviewers
from core.findings.noise.fit import Fitted, fit_noise
from core.findings.noise.grid import Grid
from core.findings.noise.information import expected_information, value_of_knowing
from core.findings.noise.model import Model
from core.findings.noise.observations import Binned, Rows
from core.findings.noise.posterior import quantile_cell
from core.findings.summary import best_labels
from core.findings.totals.checks import Checks
from core.findings.totals.draws import Loss
from core.findings.totals.left import ErrorsLeft, errors_left
from core.findings.true_labels import TrueLabels
from core.support.arrays import Bools, Floats, Ints

FIT_CELLS = 48
SCORE_CELLS = 128
SCORE_BINS = 160
LEAST_SKILL = 0.2
SUSPECT_FROM = 0.3
LOOKS_LEVELS = (0.05, 0.1, 0.5, 0.9, 0.95)


@dataclass(frozen=True)
class Scores:
    """The findings. Arrays have one entry per row, NaN where a row was not audited."""

    p_wrong: Floats
    """The probability that the given label is wrong."""
    p_label_wrong: Floats
    """The same for the label after the decisions."""
    p_suggested_wrong: Floats
    expected_error: Floats
    """The expected distance from the given label to the truth."""
    label_error: Floats
    """The same for the label after the decisions."""
    remaining_error: Floats
    """The same for the suggested label."""
    suggested: Floats
    low: Floats
    high: Floats
    looks_low: Floats
    """With `looks_high`, an 80% interval from the image alone."""
    looks_high: Floats
    information: Floats
    """How much a blind rating of the image would teach about the noise."""
    unusual: Bools
    given: Floats
    lottery: Floats
    noise: Noise
    reviewers: Reviewers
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

    def mean_square_distance(self, rows: Ints, labels: Floats) -> Floats:
        """From a label of each of these rows to its truth."""
        centred = self.truth_values - self.truth_values.mean()
        mean, square = (
            (self.cell_distributions @ centred**power)[self.cell_of_row[rows]] for power in (1, 2)
        )
        labels = labels - self.truth_values.mean()
        return np.maximum(square - 2 * mean * labels + labels**2, 0)


@dataclass(frozen=True)
class Learned:
    """The fitted noise model, before it is applied to each row."""

    audited: Bools
    rows: Rows
    fitted: Fitted
    fine_model: Model
    """On the grid that rows are scored on."""
    checks: Checks
    supplied: bool

    @classmethod
    def of(cls, evidence: Evidence, given: Given, reviews: Reviews, scale: Scale) -> Self:
        audited = np.isfinite(evidence.centre) & np.isfinite(given.value)
        rows = Rows.of(evidence, given, reviews, audited, scale)
        opinions = rows.reviews.opinions
        typed = opinions.value[np.isin(opinions.verdict, (Verdict.SET, Verdict.RATE))]
        labelled_by = given.labelled_by or ("eye" if rows.label_sd.any() else None)
        fitted = fit_noise(rows.model(Grid.of(scale, typed, FIT_CELLS)), rows, labelled_by)
        fine_model = replace(fitted.model, grid=Grid.of(scale, typed, SCORE_CELLS))
        return cls(
            audited, rows, fitted, fine_model, Checks.of(fitted, rows, evidence.supplied), evidence.supplied
        )


def score(evidence: Evidence, given: Given, reviews: Reviews, scale: Scale) -> Scores:
    """Fit the noise model and summarise each row's posterior."""
    learned = Learned.of(evidence, given, reviews, scale)
    audited, rows, fitted, model = learned.audited, learned.rows, learned.fitted, learned.fine_model
    opinions, today = rows.reviews.opinions, given.value[audited]
    skill, informative = _skill(rows, scale)
    checks, reviewers = learned.checks, Reviewers.of(fitted, opinions)

    cells = Binned.of(rows, model, SCORE_BINS)
    looks = _looks(model, fitted, cells)
    truth = TrueLabels.of(model, fitted, rows, cells, looks, checks, reviewers, informative)
    label = np.where(np.isnan(rows.reviews.value), today, rows.reviews.value)
    suggested, low, high = truth.summary_of(rows, today)
    (p_wrong, error), (p_label_wrong, label_error), (p_suggested_wrong, remaining_error) = (
        truth.against(each, rows.given) for each in (today, label, suggested)
    )
    # The cells end with the scale, so they can't tell a label at its end from a decision beyond.
    beyond = (suggested < scale.low) | (suggested > scale.high)
    p_wrong = np.where(
        beyond & scale.differs(suggested, today), np.maximum(p_wrong, 1 - p_suggested_wrong), p_wrong
    )

    def of_all(values: Floats, missing: float = np.nan) -> Floats:
        every = np.full(len(audited), missing)
        every[audited] = values
        return every

    cumulative = looks.cumsum(1)
    ends = np.array([model.grid.truth.values[quantile_cell(cumulative, level)] for level in LOOKS_LEVELS])
    typical = np.unique(cells.bin[cells.doubts[cells.bin] == 0])
    coarse = Belief.of(fitted.model, fitted, fitted.cells, 0)
    undecided_gain = value_of_knowing(
        fitted, best_labels(fitted.model.grid, coarse, len(opinions), model.is_coarse)
    )
    return Scores(
        p_wrong=of_all(p_wrong),
        p_label_wrong=of_all(p_label_wrong),
        p_suggested_wrong=of_all(p_suggested_wrong),
        expected_error=of_all(error),
        label_error=of_all(label_error),
        remaining_error=of_all(remaining_error),
        suggested=of_all(suggested),
        low=of_all(low),
        high=of_all(high),
        looks_low=of_all(scale.snap(ends[1])[cells.bin][cells.of_row]),
        looks_high=of_all(scale.snap(ends[3])[cells.bin][cells.of_row]),
        information=of_all(expected_information(fitted)[fitted.cells.of_row]),
        unusual=of_all(rows.unusual, 0) > 0,
        given=given.value,
        lottery=evidence.lottery,
        noise=Noise.of(fitted, len(opinions), undecided_gain),
        reviewers=reviewers,
        left=errors_left(fitted, rows, checks, Loss.of_wrong_labels(label, p_label_wrong), informative),
        skill=skill,
        informative=informative,
        truth_values=model.grid.truth.values,
        cell_of_row=of_all(truth.cell_of_row, 0).astype(np.int32),
        cell_distributions=truth.posterior.whole(model.grid.truth.index(truth.given)),
        calibration=np.vstack([scale.at_position(cells.centres), ends[::2]])[:, typical],
    )


def _skill(rows: Rows, scale: Scale) -> tuple[float, bool]:
    labels = np.clip(np.where(rows.reviews.verified, rows.reviews.value, rows.given), scale.low, scale.high)
    labels, centres = scale.position(labels[~rows.stray]), rows.centre[~rows.stray]
    if labels.std() == 0 or centres.std() == 0:
        return 0.0, False
    skill = float(np.corrcoef(labels, centres)[0, 1])
    return skill, bool(skill >= max(LEAST_SKILL, 3 / np.sqrt(len(labels))))


def _looks(model: Model, fitted: Fitted, cells: Binned) -> Floats:
    """The true label from the evidence alone: (evidence bins, truth)."""
    fits = [fit for fit in fitted.fits if fit.weight >= PLAUSIBLE]
    each = [model.appearance(fit.theta, cells.centres, cells.doubts) for fit in fits]
    return np.average(each, 0, [fit.weight for fit in fits])
