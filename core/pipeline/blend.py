"""How the sources of evidence become one. The weights are fixed, so that no label has a say in them."""

from collections.abc import Mapping

import numpy as np

from core.findings.inputs import Floats

TUNED = "tuned"
WEIGHTS = {"probe": 0.7, "sol": 0.15, "cassor": 0.15, TUNED: 0.6}


def blend(sources: Mapping[str, Floats]) -> Floats:
    return np.average(list(sources.values()), axis=0, weights=[WEIGHTS[name] for name in sources])
