import json

import numpy as np
import pytest

from core.evidence.blend import Blend, Source, cross_blend

N = 2000
TRUTH, FOLDS, ROWS = np.arange(N) % 40.0, np.arange(N) // 200, np.arange(N)


def noisy(sd, seed):
    return np.random.default_rng(seed).normal(TRUTH, sd)


def blended(labels, **sources):
    nested = {name: Source.unnested(ranks, FOLDS, ROWS) for name, ranks in sources.items()}
    return cross_blend(nested, labels, FOLDS, ROWS)


def test_a_stretched_and_bent_source_is_put_back_on_the_scale():
    _, calibrated, _ = blended(noisy(4, 0), sol=TRUTH**2 / 20 + TRUTH - 30)
    assert np.abs(calibrated["sol"] - TRUTH).mean() < 0.5


@pytest.mark.parametrize(("sd", "least", "most"), [(0.5, 0.85, 1), (3, 0.4, 0.6), (40, 0, 0.1)])
def test_a_source_weighs_as_much_as_it_helps(sd, least, most):
    centres, calibrated, blend = blended(noisy(4, 0), probe=noisy(3, 1), tuned=noisy(sd, 2))
    assert least <= blend.weights["tuned"] <= most
    assert sum(blend.weights.values()) == pytest.approx(1)
    assert np.std(centres - TRUTH) < 1.15 * min(np.std(each - TRUTH) for each in calibrated.values())


def test_a_folds_labels_reach_neither_its_calibration_nor_its_weights():
    sources, own = {"probe": noisy(3, 1), "sol": 2 * noisy(3, 2)}, FOLDS == 3
    before, after = (blended(labels, **sources)[0] for labels in (TRUTH, np.where(own, 0, TRUTH)))
    np.testing.assert_array_equal(before[own], after[own])
    assert (before != after)[~own].all()


def test_a_stored_blend_gives_the_same_centres():
    read_outs = {"probe": noisy(3, 1)[:, None], "sol": np.column_stack([noisy(3, 2), noisy(9, 3)])}
    blend = Blend.fit(read_outs, TRUTH)
    loaded = Blend.from_dict(json.loads(json.dumps(blend.to_dict())))
    np.testing.assert_array_equal(*(each.weighed(each.calibrated(read_outs)) for each in (blend, loaded)))
