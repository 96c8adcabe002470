"""How far labels or predictions are from a known truth, in the labels' own units."""

import numpy as np

from core.lab.noise import Values


def mae(estimate: Values, truth: Values) -> float:
    """Mean absolute error."""
    return float(np.abs(estimate - truth).mean())


def error_removed(before: Values, after: Values, truth: Values) -> float:
    """One minus the summed distance to the truth, after over before; negative when labels got worse.

    NaN when there was no error to remove.
    """
    error_before = mae(before, truth)
    return 1 - mae(after, truth) / error_before if error_before else float("nan")
