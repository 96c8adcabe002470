"""Estimated distances along the scale, as a sentence gives them."""

import numpy as np

from core.dataset.scale import Scale


def rounded(size: float) -> str:
    return np.format_float_positional(size, precision=2, fractional=False, trim="-")


def distance_in_words(size: float, scale: Scale) -> str:
    """As in "4.8", or "0.6 steps" between words."""
    text = rounded(size)
    return f"{text} step{'' if text == '1' else 's'}" if scale.words else text
