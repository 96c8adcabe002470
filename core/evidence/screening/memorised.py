"""Whether the user's own model has memorised her labels.

Where the images dispute a label most, it is often the label that is wrong. A model that never saw it then
sides with the images about as often as not. One that was trained on it sides with the label throughout.
"""

import numpy as np

from core.support.arrays import Floats

DISPUTED_SHARE, LEAST_DISPUTED = 0.03, 10
MOST_FOLLOWING = 0.7
"""How far a source may go from what the images say toward a disputed label, as a share of the way."""
MOST_CORRELATION = 0.85
"""Between its departures from the images and the labels' own: a model may memorise each label by half."""


def has_memorised(source: Floats, images: Floats, given: Floats) -> bool:
    """`images` is their out-of-fold evidence, and `given` the labels as that model would have seen them."""
    known = np.isfinite(source + images + given)
    if known.sum() < LEAST_DISPUTED:
        return False
    of_source, of_labels = (source - images)[known], (given - images)[known]
    disputed = np.argsort(-np.abs(of_labels))[: max(round(DISPUTED_SHARE * known.sum()), LEAST_DISPUTED)]
    disputed = disputed[of_labels[disputed] != 0]
    if not len(disputed) or not of_source.any():
        return False
    following = np.clip(of_source[disputed] / of_labels[disputed], 0, 1).mean()
    return bool(following > MOST_FOLLOWING or np.corrcoef(of_source, of_labels)[0, 1] > MOST_CORRELATION)


def memorised_note(what: str, instead: str = "They were left out.") -> str:
    return (
        f"Your {what} repeat the labels even where the images contradict them, as those of a model "
        f"trained on these labels do, and would hide the errors. {instead}"
    )
