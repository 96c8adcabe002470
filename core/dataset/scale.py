"""The scale: what a label means as a value, where it lies on the training grid, and how it is written."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from core.dataset.labels.extent import STRAY_IN_A_TAIL, start_of_tail, without_strays
from core.dataset.labels.spelling import as_number, word_key
from core.errors import AuditError
from core.support.arrays import Floats

MAX_CODES = 12
MAX_RANKS = 128
CONTINUOUS_RANKS = 64


@dataclass(frozen=True)
class Scale:
    """Maps labels to values and ranks, and back.

    A *value* is a label as a number: itself on a numeric scale, and `codes[i]` for `words[i]`.
    A *position* is the value, but on a long-tailed scale much like its logarithm. A *rank* is a place,
    perhaps fractional, among `n_ranks` even positions from `low` to `high`.
    `step` is the finest difference worth suggesting. A label is wrong when it is `tolerance` or more off,
    plus `tolerance_growth` times the smaller of it and the truth.
    """

    low: float
    high: float
    step: float
    tolerance: float
    n_ranks: int
    codes: tuple[float, ...] = ()
    words: tuple[str, ...] = ()
    tolerance_growth: float = 0.0
    tail_from: float = 0.0
    """On a long-tailed scale, the value past which ratios count rather than differences; otherwise 0."""

    @classmethod
    def of_values(cls, values: ArrayLike, tolerance: float | None = None, continuous: bool = False) -> Self:
        """The scale of numbers, but for NaN and strays. Up to a dozen are codes, unless `continuous`."""
        numbers = np.asarray(values, dtype=float)
        numbers = numbers[np.isfinite(numbers)]
        _require_two([_plain(value) for value in np.unique(numbers)[:2]])
        numbers = without_strays(numbers, STRAY_IN_A_TAIL)
        tail_from = start_of_tail(numbers) if len(np.unique(numbers)) > MAX_CODES else 0.0
        numbers = numbers if tail_from else without_strays(numbers, 1)
        distinct = np.unique(numbers)
        low, high = float(distinct[0]), float(distinct[-1])
        usual_range = np.quantile(numbers, [0.005, 0.995])
        if tail_from:
            step = _resolution(distinct, span=20 * tail_from)
            growth = min(_round_figure(math.expm1(np.ptp(np.arcsinh(usual_range / tail_from)) / 8)), 1)
            usual = max(step, _round_figure(growth * tail_from))
            growth = growth if tolerance is None else 0.0
            return cls(
                low, high, step, _checked(tolerance, usual), CONTINUOUS_RANKS, (), (), growth, tail_from
            )
        if len(distinct) <= MAX_CODES and not continuous:
            step, usual, codes = _code_step(distinct), _tidy(np.diff(distinct).min()), distinct.tolist()
        else:
            step, codes = _resolution(distinct, high - low), []
            usual = max(step, _round_figure(float(np.ptp(usual_range)) / 8))
        return cls(low, high, step, _checked(tolerance, usual), _grid_size(high - low, step), tuple(codes))

    @classmethod
    def of_words(
        cls, words: Sequence[str], tolerance: float | None = None, codes: Sequence[float] = ()
    ) -> Self:
        """The scale of words from lowest to highest, one step apart unless rising `codes` place them."""
        _require_two(words)
        values = np.array(codes or range(len(words)), dtype=float)
        low, high = float(values[0]), float(values[-1])
        grid = _grid_size(high - low, 1.0)
        return cls(low, high, 1.0, _checked(tolerance, 1.0), grid, tuple(values.tolist()), tuple(words))

    def with_growth(self, share: float) -> Self:
        if share and self.words:
            raise AuditError(
                "Only the tolerance of numbers can grow, and these are words.", "tolerance_growth"
            )
        return replace(self, tolerance_growth=share) if share else self

    def position(self, values: ArrayLike) -> Floats:
        """Values as the models see them: themselves, but with a long tail drawn in like a logarithm."""
        numbers = np.asarray(values, dtype=float)
        return self.tail_from * np.arcsinh(numbers / self.tail_from) if self.tail_from else numbers

    def at_position(self, positions: ArrayLike) -> Floats:
        numbers = np.asarray(positions, dtype=float)
        return self.tail_from * np.sinh(numbers / self.tail_from) if self.tail_from else numbers

    def slope(self, values: ArrayLike) -> Floats:
        """How far the position moves for a unit of value."""
        numbers = np.asarray(values, dtype=float)
        return 1 / np.hypot(1, numbers / self.tail_from) if self.tail_from else np.ones_like(numbers)

    def is_stray(self, values: ArrayLike) -> NDArray[np.bool_]:
        """Whether values lie further outside the scale than it is long, as a birth year does among ages."""
        numbers, span = np.asarray(values, dtype=float), self.high - self.low
        return (numbers < self.low - span) | (
            numbers > self.high + span * (STRAY_IN_A_TAIL if self.tail_from else 1)
        )

    @property
    def rank_width(self) -> float:
        """The distance between neighbouring ranks, in positions."""
        return float(self.position(self.high) - self.position(self.low)) / (self.n_ranks - 1)

    def to_rank(self, values: ArrayLike) -> Floats:
        """Values as fractional ranks. One beyond an end of the scale takes that end's rank."""
        return np.clip(
            (self.position(values) - self.position(self.low)) / self.rank_width, 0, self.n_ranks - 1
        )

    def from_rank(self, ranks: ArrayLike) -> Floats:
        return self.at_position(self.position(self.low) + np.asarray(ranks, dtype=float) * self.rank_width)

    def snap(self, values: ArrayLike) -> Floats:
        """The nearest code, or the nearest whole step within the scale. NaN stays NaN."""
        numbers = np.asarray(values, dtype=float)
        if self.codes:
            return np.where(np.isnan(numbers), np.nan, np.array(self.codes)[self._nearest_code(numbers)])
        return np.clip(self._to_step(numbers), self.low, self.high)

    def tolerance_between(self, first: ArrayLike, second: ArrayLike) -> Floats:
        return self.tolerance + self.tolerance_growth * np.minimum(np.abs(first), np.abs(second))

    def differs(self, first: ArrayLike, second: ArrayLike) -> NDArray[np.bool_]:
        """Whether two values are a tolerance or more apart, although 0.3 - 0.2 < 0.1 in floating point."""
        return np.abs(np.subtract(first, second)) >= self.tolerance_between(first, second) * (1 - 1e-9)

    def parse(self, text: str) -> float:
        """The value of a label as a person types it: one of the words, or any number on a numeric scale."""
        if not self.words:
            number = as_number(text)
            if math.isnan(number):
                raise AuditError(f"{text!r} is not a number. The labels run {self.describe()}.")
            return number
        for word, code in zip(self.words, self.codes, strict=True):
            if word_key(word) == word_key(text):
                return code
        raise AuditError(f"{text!r} is not on the scale. Use one of: {', '.join(self.words)}.")

    def format(self, value: float) -> str:
        """The nearest word, or the number in full, so that `parse` gives it back. NaN is empty."""
        return str(self.format_all([value])[0])

    def format_all(self, values: ArrayLike) -> NDArray[np.object_]:
        distinct, inverse = np.unique(np.asarray(values, dtype=float), return_inverse=True)
        if self.words:
            texts = np.array(self.words, dtype=object)[self._nearest_code(distinct)]
        else:
            texts = np.array([_plain(value) for value in distinct.tolist()], dtype=object)
        texts[np.isnan(distinct)] = ""
        return texts[inverse]

    def show(self, value: float) -> str:
        """A value rounded for a sentence or an axis: 5.93 rather than 5.925925925925926."""
        return self.format(value if self.words else round(float(value), self._shown_decimals))

    def describe(self) -> str:
        return f"from {self.show(self.low)} to {self.show(self.high)}"

    def describe_tolerance(self) -> str:
        """To follow "wrong when it is off by at least": "10", "1 step", or "2 plus 15% of the value"."""
        steps = "" if not self.words else " step" if self.tolerance == 1 else " steps"
        growth = f" plus {100 * self.tolerance_growth:g}% of the value" if self.tolerance_growth else ""
        return f"{self.tolerance:g}{steps}{growth}"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        return cls(**{**saved, "codes": tuple(saved["codes"]), "words": tuple(saved["words"])})

    @property
    def _shown_decimals(self) -> int:
        """Those of the step, or of a code that needs more, as 0.5 and 1.5 do."""
        of_codes = (len(_plain(float(f"{code:.3g}")).partition(".")[2]) for code in self.codes)
        return max(self._decimals(most_digits=2), min(max(of_codes, default=0), 2))

    def _nearest_code(self, values: Floats) -> NDArray[np.intp]:
        codes = np.array(self.codes)
        return np.searchsorted((codes[:-1] + codes[1:]) / 2, values)

    def _to_step(self, values: Floats) -> Floats:
        return np.round(np.round(values / self.step) * self.step, self._decimals(most_digits=12)) + 0.0

    def _decimals(self, most_digits: int) -> int:
        """The decimals that a step takes to write, counting at most so many significant digits."""
        return len(_plain(float(f"{self.step:.{most_digits}g}")).partition(".")[2])


def _plain(value: float) -> str:
    text = repr(float(value) + 0.0)
    return np.format_float_positional(value, trim="-") if "e" in text else text.removesuffix(".0")


def _tidy(value: float) -> float:
    """Without the dust that subtraction leaves."""
    return float(f"{value:.10g}")


def _require_two(labels: Sequence[str]) -> None:
    if len(labels) < 2:
        found = f"Every label is {labels[0]!r}" if len(labels) else "No row has a usable label"
        raise AuditError(f"{found}, and an audit needs at least two different ranks. Check the label column.")


def _checked(tolerance: float | None, usual: float) -> float:
    if tolerance is None:
        return usual
    if not 0 < tolerance < math.inf:
        raise AuditError(f"The tolerance must be a number above 0, not {tolerance:g}. Try {usual:g}.")
    return float(tolerance)


def _resolution(distinct: Floats, span: float) -> float:
    """The coarsest usual step that all labels are on, down to about a thousandth of `span`."""
    finest = 10.0 ** math.floor(math.log10(span / 200))
    for step in (1.0, 0.5, 0.25, 0.2, 0.1, 0.05, 0.01, 0.001):
        if step >= finest and np.allclose(distinct / step, np.round(distinct / step), rtol=0, atol=1e-6):
            return step
    return finest


def _code_step(codes: Floats) -> float:
    """The smallest gap, if the others are multiples of it (0, 0.33, 0.67, 1 are)."""
    gaps = np.diff(codes)
    multiples = gaps / gaps.min()
    even = np.allclose(multiples, np.round(multiples), rtol=0, atol=0.05)
    return _tidy(gaps.min()) if even and multiples.sum() < MAX_RANKS else _resolution(codes, np.ptp(codes))


def _grid_size(span: float, step: float) -> int:
    steps = max(1, round(span / step))
    return steps + 1 if steps < MAX_RANKS else CONTINUOUS_RANKS


def _round_figure(value: float) -> float:
    """The nearest of 1, 2, 5, 10, 20..."""
    if value <= 0:
        return 0.0
    power = 10.0 ** math.floor(math.log10(value))
    return _tidy(power * min((1, 2, 5, 10), key=lambda figure: abs(math.log(figure * power / value))))
