"""What a picture's pixels say of it, whatever it shows: how much contrast, grain and sharpness it has."""

import numpy as np
from PIL import Image

from core.support.arrays import Floats

MEASURES = ("contrast", "fine_contrast", "smoothness", "sharpness")
_SIDE = 64
_WINDOW = np.outer(np.hanning(_SIDE), np.hanning(_SIDE))
_CYCLES = np.hypot(np.fft.fftfreq(_SIDE)[:, None], np.fft.rfftfreq(_SIDE)) * _SIDE
_OUTLINE, _DETAIL = ((low <= _CYCLES) & (high > _CYCLES) for low, high in ((3, 7), (14, 28)))


def measure_quality(image: Image.Image) -> Floats:
    """The MEASURES of an RGB picture.

    Contrast is in grey levels, at 16 pixels a side and as decoded. Smoothness is the correlation of
    neighbouring pixels, across or down. Sharpness is the log amplitude of detail over that of the outline.
    """
    contrast = np.asarray(image.resize((16, 16), Image.Resampling.BOX)).std(axis=(0, 1)).max()
    grey = image.convert("L").convert("F")
    pixels = np.asarray(grey)
    steps = min(np.square(np.diff(pixels, axis=axis)).sum() for axis in (0, 1)) / pixels.size
    small = np.asarray(grey.resize((_SIDE, _SIDE), Image.Resampling.LANCZOS))
    power = np.abs(np.fft.rfft2((small - small.mean()) * _WINDOW)) ** 2 + 1e-3
    sharpness = np.log(power[_DETAIL].mean() / power[_OUTLINE].mean()) / 2
    return np.array([contrast, pixels.std(), 1 - steps / (2 * pixels.var() + 1e-3), sharpness], np.float32)
