"""Score every row from the evidence and the decisions so far. NumPy alone, so it can follow each decision."""

from dataclasses import dataclass

import numpy as np

from core.dataset.scale import Scale
from core.findings.estimate import ErrorsLeft, errors_left
from core.findings.fit import Fit, fit_hypotheses
from core.findings.grid import Grid
from core.findings.inputs import Evidence, Floats, Given, Ints, Reviews, Verdict
from core.findings.model import BIAS, Model, shares
from core.findings.observations import Binned, Rows
from core.findings.posterior import Posterior, quantile_cell, shortest_interval

FIT_CELLS = 48
SCORE_CELLS = 128
SCORE_BINS = 256
LOOKS_COVERAGE = 0.8
LEAST_SKILL = 0.25
PLAUSIBLE = 0.03
"""A change is suggested only if it helps under every hypothesis with at least this weight."""
CLEAR_GAIN = 0.1
"""...and there removes at least this share of the label's expected error; less, as labels are verified."""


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
    def flagged(self) -> np.ndarray:
        return (self.p_wrong > 0.5) & self.informative

    def from_evidence(self, centres: Floats) -> Floats:
        """The low end, median and high end of a 90% interval for images with no label: (images, 3)."""
        return np.column_stack([np.interp(centres, self.calibration[0], end) for end in self.calibration[1:]])

    def distribution(self, rows: Ints) -> tuple[Floats, Floats]:
        """The values of the scale, and the model's probabilities over them for audited rows: (rows, values)."""
        return self.truth_values, self.cell_distributions[self.cell_of_row[rows]]


def score(evidence: Evidence, given: Given, reviews: Reviews, scale: Scale) -> Scores:
    """Fit the noise model and summarise each row's posterior."""
    audited = np.isfinite(evidence.centre) & np.isfinite(given.value)
    label_sd = np.zeros(len(audited)) if given.label_sd is None else np.nan_to_num(given.label_sd)
    columns = (evidence.centre, given.value, label_sd, reviews.verdict, reviews.value, evidence.lottery)
    rows = Rows(*(column[audited] for column in columns))
    set_values = rows.decided[rows.verdict == Verdict.SET]
    coarse = rows.model(Grid.of(scale, set_values, FIT_CELLS))
    fits = fit_hypotheses(coarse, rows)
    model = coarse.on(Grid.of(scale, set_values, SCORE_CELLS))
    verified = reviews.verified[audited]
    skill, informative = _skill(np.where(verified, rows.decided, rows.given), rows.centre)

    grid, cells = model.grid, Binned.of(rows, model, SCORE_BINS)
    plausible = [fit for fit in fits if fit.weight >= PLAUSIBLE]
    posteriors = [Posterior.of(model, fit.theta, cells) for fit in plausible]
    total = sum(fit.weight for fit in plausible)
    posterior = Posterior.average(posteriors, [fit.weight / total for fit in plausible])

    label = grid.given.values[cells.given]
    own_cell = grid.truth.index(label)
    whole = posterior.whole(own_cell)
    cumulative = whole.cumsum(1)
    median = quantile_cell(cumulative, 0.5)
    candidate = scale.snap(grid.truth.values[median])
    helps = (median != own_cell) & informative
    clear_gain = CLEAR_GAIN / (1 + verified.sum() / 20)
    for each in posteriors:
        before = each.expected_error(grid, label, label)
        helps &= each.expected_error(grid, label, candidate) < (1 - clear_gain) * before
    best = np.where(helps, candidate, label)
    right = np.einsum("ct,ct->c", whole, grid.within_tolerance(grid.truth.values)[grid.truth.index(best)])
    p_wrong = posterior.p_wrong(grid, cells.given)[cells.of_row].astype(float)

    def value_of(truth_cell: Ints) -> Floats:
        # In its own cell the exact outcome is the given label itself, not the cell's middle.
        at_given = (truth_cell == own_cell)[cells.of_row]
        return np.where(at_given, rows.given, _rounded(grid, scale, truth_cell)[cells.of_row])

    def spread(values: Floats) -> Floats:
        every = np.full(len(audited), np.nan)
        every[audited] = values
        return every

    suggested = np.where(helps[cells.of_row], candidate[cells.of_row], rows.given)
    suggested[verified] = rows.decided[verified]
    low, high = (value_of(end) for end in shortest_interval(cumulative))
    low, high = _after_review(low, high, rows, verified, scale)
    looks = [scale.snap(grid.truth.values[end]) for end in _central(posterior.looks, LOOKS_COVERAGE)]
    in_bulk = rows.verdict == Verdict.BULK
    right_in_bulk = (whole[cells.of_row[in_bulk]] * grid.within_tolerance(rows.decided[in_bulk])).sum()
    was_wrong = np.abs(rows.decided - rows.given) >= scale.tolerance * (1 - 1e-6)
    cell_of_row = np.zeros(len(audited), np.int32)
    cell_of_row[audited] = cells.of_row
    return Scores(
        p_wrong=spread(np.where(verified, was_wrong, np.clip(p_wrong, 0, 1))),
        low=spread(np.minimum(low, suggested)),
        high=spread(np.maximum(high, suggested)),
        suggested=spread(suggested),
        p_suggested_wrong=spread(np.where(verified, 0, np.clip(1 - right, 0, 1)[cells.of_row])),
        looks_low=spread(looks[0][cells.bin][cells.of_row]),
        looks_high=spread(looks[1][cells.bin][cells.of_row]),
        expected_error=spread(posterior.expected_error(grid, label, label)[cells.of_row]),
        remaining_error=spread(posterior.expected_error(grid, label, best)[cells.of_row]),
        given=given.value,
        lottery=evidence.lottery,
        noise=_noise(model, fits, int(verified.sum())),
        left=errors_left(coarse, rows, fits, p_wrong, max(float(in_bulk.sum() - right_in_bulk), 0)),
        skill=skill,
        informative=informative,
        truth_values=grid.truth.values,
        cell_of_row=cell_of_row,
        cell_distributions=whole,
        calibration=_calibration(grid, cells, posterior.looks),
    )


def _skill(labels: Floats, centres: Floats) -> tuple[float, bool]:
    if labels.std() == 0 or centres.std() == 0:
        return 0.0, False
    skill = float(np.corrcoef(labels, centres)[0, 1])
    return skill, bool(skill >= max(LEAST_SKILL, 3 / np.sqrt(len(labels))))


def _rounded(grid: Grid, scale: Scale, truth_cell: Ints) -> Floats:
    values = grid.truth.values[truth_cell]
    between_codes = scale.codes and grid.resolution
    return (
        np.round(values, 2 - int(np.log10(scale.high - scale.low) // 1))
        if between_codes
        else scale.snap(values)
    )


def _calibration(grid: Grid, cells: Binned, looks: Floats) -> Floats:
    used = np.unique(cells.bin)
    cumulative = looks[used].cumsum(1)
    ends = [grid.truth.values[quantile_cell(cumulative, level)] for level in (0.05, 0.5, 0.95)]
    return np.array([cells.centres[used], *ends])


def _central(distributions: Floats, coverage: float) -> tuple[Ints, Ints]:
    cumulative = distributions.cumsum(1)
    return quantile_cell(cumulative, (1 - coverage) / 2), quantile_cell(cumulative, (1 + coverage) / 2)


def _after_review(
    low: Floats, high: Floats, rows: Rows, verified: np.ndarray, scale: Scale
) -> tuple[Floats, Floats]:
    """A set label is the truth; an accepted or kept one holds it to within the tolerance."""
    reach = np.where(rows.verdict == Verdict.SET, 0, max(scale.tolerance - scale.step, 0))
    nearest, farthest = rows.decided - reach, rows.decided + reach
    return (
        np.where(verified, np.clip(low, nearest, rows.decided), low),
        np.where(verified, np.clip(high, rows.decided, farthest), high),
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
