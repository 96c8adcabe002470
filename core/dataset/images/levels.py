"""Which values are black and white in images of more than 8 bits. Their files rarely say."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_WHOLE = [(0, 255), (0, 1023), (0, 4095), (0, 16383), (0, 65535), (-128, 127), (-1024, 3071), (-32768, 32767)]
_REAL = [(0, 1), (-1, 1), *_WHOLE]
_OVERSHOOT = 0.05  # Of the span. Resampling and rounding leave a few values past either end.
_LEAST_FILL = 0.2
_OTHER_DEVICE = 15  # So much narrower a span would be black throughout.


class Span(NamedTuple):
    """From black to white, or from an image's darkest value to its brightest."""

    low: float
    high: float
    is_float: bool

    @property
    def width(self) -> float:
        return self.high - self.low

    def holds(self, other: "Span") -> bool:
        slack = _OVERSHOOT * self.width
        within = self.low - slack <= other.low and other.high <= self.high + slack
        return within and self.is_float == other.is_float


Levels = tuple[Span, ...]
"""The spans that a set's images use, narrowest first. An image is scaled by the first that holds it."""


def levels_of(extents: Sequence[Span]) -> Levels:
    """One span for all of these images, so that a dark one stays darker than the rest.

    A much narrower span that many of them fill is another device's, as 12-bit images among 16-bit ones are.
    """
    levels = []
    for is_float in (False, True):
        if not (alike := [extent for extent in extents if extent.is_float == is_float]):
            continue
        widest = _usual_span(
            Span(min(each.low for each in alike), max(each.high for each in alike), is_float)
        )
        filled = [span for each in alike if each.high >= 0.85 * (span := _usual_span(each)).high]
        common = {span for span in filled if filled.count(span) >= max(2, 0.1 * len(alike))}
        levels += [widest, *(span for span in common if _OTHER_DEVICE * span.width < widest.width)]
    return tuple(sorted(levels, key=lambda span: span.width))


def extent_of(pixels: np.ndarray) -> Span:
    """The darkest and brightest values, but for hot and dead pixels and lines."""
    is_float = pixels.dtype.kind == "f"
    if is_float:
        pixels = np.nan_to_num(pixels, posinf=0, neginf=0)
    step = max(1, min(pixels.shape[:2]) // 256)
    low = float(np.quantile(pixels[::step, ::step], 0.05, method="higher"))
    high = float(np.quantile(pixels[::step, ::step], 0.95, method="lower"))
    if min(pixels.shape[:2]) >= 3:  # A small bright object counts once it covers three pixels by three.
        low = min(low, float(_over_three_by_three(np.maximum, pixels).min()))
        high = max(high, float(_over_three_by_three(np.minimum, pixels).max()))
    return Span(low, high, is_float)


def to_eight_bits(pixels: NDArray[np.generic], levels: Levels) -> NDArray[np.uint8]:
    """An image that none of the `levels` holds takes the usual span that it fills."""
    extent = Span(float(pixels.min()), float(pixels.max()), pixels.dtype.kind == "f")
    if not (levels and levels[0].holds(extent)):
        extent = extent_of(pixels)
    span = next((span for span in levels if span.holds(extent)), None) or _usual_span(extent)
    scaled = (pixels.astype(np.float32).clip(span.low, span.high) - span.low) * (255 / span.width)
    return np.nan_to_num(scaled, copy=False).round().astype(np.uint8)


def _usual_span(extent: Span) -> Span:
    """Values that fit no convention, such as z-scores, are spread over their own extent."""
    spans = [Span(*ends, extent.is_float) for ends in (_REAL if extent.is_float else _WHOLE)]
    used = extent.high - min(extent.low, 0)
    if spans[0].holds(extent) and (used > spans[0].width / 100 or not extent.is_float):
        return spans[0]
    for span in spans:
        if span.holds(extent) and used >= _LEAST_FILL * span.width:
            return span
    return extent._replace(low=min(extent.low, 0.0)) if used else spans[0]


def _over_three_by_three(extreme: np.ufunc, pixels: NDArray[np.generic]) -> NDArray[np.generic]:
    rows = extreme(extreme(pixels[:-2], pixels[1:-1]), pixels[2:])
    return extreme(extreme(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])
