"""The label that a reviewer is offered for each image.

A suggestion must be safe to take unseen, so many doubtful labels have none. A person who is looking can
judge a bolder offer: the best guess at the truth, supposing that the given label is wrong.
"""

from weakref import WeakKeyDictionary

import numpy as np

from core.snapshots.snapshot import Snapshot
from core.support.arrays import Floats

_known: WeakKeyDictionary[Snapshot, Floats] = WeakKeyDictionary()


def offered_labels(snapshot: Snapshot) -> Floats:
    """The suggestion, or the best guess where a doubtful label has none. NaN for images set aside.

    No label can be read from an unusual image, so it is offered none but its own.
    """
    if snapshot not in _known:
        _known[snapshot] = _with_guesses(snapshot)
    return _known[snapshot]


def _with_guesses(snapshot: Snapshot) -> Floats:
    scores, scale = snapshot.scores, snapshot.scale
    doubtful = (scores.suggested == scores.given) & scores.suspect
    ids = np.flatnonzero(doubtful)
    # Rows of one cell share their distribution, so one row stands for each.
    _, first, cell = np.unique(scores.cell_of_row[ids], return_index=True, return_inverse=True)
    values, probabilities = scores.distribution(ids[first])
    if_wrong = probabilities * scale.differs(values, scores.given[ids[first], None])
    cumulative = if_wrong.cumsum(1)
    best = if_wrong.argmax(1) if scale.codes else (cumulative < cumulative[:, -1:] / 2).sum(1)
    offered = scores.suggested.copy()
    offered[ids] = scale.snap(values[best])[cell]
    unusual = (snapshot.result.unusual_codes >= 0) & np.isfinite(offered)
    return np.where(unusual, scores.given, offered)
