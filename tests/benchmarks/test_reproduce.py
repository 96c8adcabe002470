from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from benchmarks.reproduce.data import Faces, Protocol, Trial
from benchmarks.reproduce.methods import METHODS
from benchmarks.reproduce.network import SmallMapConvolution
from benchmarks.reproduce.report import CLAIMS, tables
from benchmarks.reproduce.results import Results
from benchmarks.reproduce.runs import Store
from benchmarks.reproduce.verdicts import Difference

PROTOCOL = Protocol(train=64, validation=16, epochs=10, batch_size=16, learning_rate=0.03)


@pytest.mark.parametrize(
    ("by_seed", "by_image", "verdict"),
    [
        ([-1.0, -1.1, -0.9], 0.1, "holds"),
        ([1.0, 1.1, 0.9], 0.1, "does not hold"),
        ([-0.1, -2.0, -0.9], 0.1, "can't tell"),
        ([-1.0, -1.0, -1.0], 10.0, "can't tell"),
        ([0.0, 0.0, 0.0], 0.0, "can't tell"),
    ],
)
def test_a_verdict_needs_both_the_seeds_and_the_images_to_agree(by_seed, by_image, verdict):
    paired = np.array(by_seed)[:, None] + by_image * np.tile([-1, 1], 50)
    assert Difference.between(paired, np.zeros_like(paired)).verdict == verdict


@pytest.mark.parametrize(("seeds", "images"), [(0, 0), (0.3, 0), (0, 2), (0.05, 1)])
def test_equal_methods_seldom_get_a_verdict(seeds, images):
    random, zeros = np.random.default_rng(0), np.zeros((3, 200))
    draws = (
        random.normal(0, seeds, (3, 1)) + random.normal(0, images, 200) + random.normal(size=(3, 200))
        for _ in range(400)
    )
    assert np.mean([Difference.between(paired, zeros).verdict != "can't tell" for paired in draws]) < 0.08


@pytest.mark.parametrize("side", [1, 2, 3])
def test_the_faster_convolution_is_the_same_function(side):
    torch.manual_seed(0)
    convolution, maps = nn.Conv2d(4, 4, 3, padding=1, bias=False), torch.randn(5, 4, side, side)
    torch.testing.assert_close(SmallMapConvolution(convolution.weight)(maps), convolution(maps))


@pytest.fixture(scope="module")
def backbone():
    torch.manual_seed(0)
    return nn.Sequential(nn.Flatten(), nn.Linear(3, 32), nn.Tanh())


@pytest.fixture(scope="module")
def experiments(backbone, tmp_path_factory):
    """Images of one pixel, whose colour gives the age away."""
    ages = np.linspace(10, 40, 120)
    colours = np.column_stack([(ages - 10) * 8, (40 - ages) * 8, np.abs(ages - 25) * 16])
    faces = Faces(torch.tensor(colours).to(torch.uint8)[:, None, None], ages)
    store, results = Store(tmp_path_factory.mktemp("runs")), {}
    for experiment, methods in METHODS.items():
        trials = [Trial.draw(faces, experiment, PROTOCOL, seed) for seed in range(2)]
        runs = {
            method: [store.run(experiment, method, trial, backbone) for trial in trials] for method in methods
        }
        results[experiment] = Results(trials, runs)
    return results


def test_the_loops_learn_and_every_claim_is_reported(experiments):
    report = "\n".join(tables(experiments))
    for experiment, results in experiments.items():
        truth = results.trials[0].test.truth
        guess = (truth - truth.median()).abs().mean()
        for method in results.runs.keys() - {"SOL I"}:
            assert results.test(method)[:, -1].mean() < 0.6 * guess, method
        assert all(f"| {claim} | **" in report for claim in CLAIMS[experiment])


def test_selection_starts_after_a_shared_warm_up_and_prefers_right_labels(experiments):
    results = experiments["flips"]
    for method in ("CASSOR A", "CASSOR B", "CASSOR C"):
        assert (results.test(method)[:, :2] == results.test("UNIORD")[:, :2]).all()
        selected = np.stack([run.selected[-1, 0] for run in results.runs[method]])
        assert 0.4 < selected.mean() < 0.6
        assert results.noise()[selected].mean() < results.noise().mean() / 2


def test_no_true_label_has_a_part_in_training_or_in_choosing_the_epoch(experiments, backbone, tmp_path):
    for experiment, method in ("gaussian", "SOL"), ("flips", "CASSOR"):
        results = experiments[experiment]
        trial = results.trials[0]
        parts = {name: getattr(trial, name) for name in ("train", "validation", "test")}
        blind = replace(trial, **{name: replace(part, truth=part.truth * 0) for name, part in parts.items()})
        run = Store(tmp_path).run(experiment, method, blind, backbone)
        assert torch.equal(run.test, results.runs[method][0].test)
        assert Results([blind], {method: [run]}).chosen(method)[0] == results.chosen(method)[0]
