from dataclasses import fields, replace

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from core.errors import AuditError
from core.evidence.heads import head_settings
from core.methods import sol
from core.settings import Settings
from core.training.heads import HeadModel, head_epochs, train_heads
from core.training.labels import Labels
from core.training.objectives import Objective
from core.training.results import Estimates
from core.training.settings import CassorSettings, SolSettings, TrainSettings

METHODS = pytest.mark.parametrize("method", ["both", "sol", "cassor", "plain"])
BRIEF = TrainSettings(epochs=4)


def train(problem, settings=BRIEF, **labels):
    return train_heads(problem.features, replace(problem.labels, **labels), problem.folds, settings)


def assert_same(first, second, rows=slice(None)):
    for field in fields(Estimates):
        np.testing.assert_array_equal(getattr(first, field.name)[rows], getattr(second, field.name)[rows])


@METHODS
def test_every_method_learns_through_the_noise(make_problem, method):
    problem = make_problem()
    trained = train(problem, TrainSettings(method=method))
    assert np.abs(trained.predicted - problem.truth).mean() < (1.0 if method == "plain" else 0.55)
    assert np.isfinite(trained.sol_rank).all() == (method in ("both", "sol"))
    assert np.isfinite(trained.cassor_mean).all() == (method in ("both", "cassor"))

    planted = problem.planted
    nearness = trained.embedding[planted] @ trained.centroids.T
    to_true, to_given = (
        np.take_along_axis(nearness, ranks[planted, None].astype(int), 1)
        for ranks in (problem.truth, problem.labels.ranks)
    )
    assert (to_true > to_given).mean() > 0.85


@pytest.mark.parametrize(("n", "n_ranks"), [(50, 2), (50, 100), (400, 300)])
def test_any_scale_from_fifty_images(make_problem, n, n_ranks):
    problem = make_problem(n, n_ranks)
    trained = train(problem, TrainSettings(epochs=8))
    assert np.corrcoef(trained.predicted, problem.truth)[0, 1] > 0.85
    assert trained.centroids.shape == (n_ranks, trained.embedding.shape[1])
    np.testing.assert_allclose(np.linalg.norm(trained.centroids, axis=1), 1, atol=1e-5)
    assert trained.selection_ratios.shape == (8, len(trained.band_edges) - 1)
    assert trained.band_edges[[0, -1]].tolist() == [-0.5, n_ranks - 0.5]


@METHODS
@pytest.mark.parametrize("whole_fold", [False, True])
def test_an_images_outputs_do_not_depend_on_its_folds_labels(make_problem, method, whole_fold):
    problem, settings = make_problem(), replace(BRIEF, method=method, epoch_rows=150)
    own = problem.folds == 1
    changed = own if whole_fold else np.arange(300) == 1
    before = train(problem, settings)
    after = train(
        problem,
        settings,
        ranks=np.where(changed, (problem.labels.ranks + 3) % 9, problem.labels.ranks),
        sigma=np.where(changed, 2.0, np.nan),
        verified=changed,
    )
    assert_same(before, after, own)
    assert (before.predicted != after.predicted)[~own].any()
    # The shared space may turn, but nothing moves within a fold.
    shape_before, shape_after = (run.embedding[own] @ run.embedding[own].T for run in (before, after))
    np.testing.assert_allclose(shape_before, shape_after, atol=1e-4)


def test_nested_heads_on_a_shorter_scale_answer_in_the_labels_own(make_problem, tmp_path):
    problem = replace(make_problem(n_ranks=100), folds=np.arange(300) % 4)
    settings, own = TrainSettings(epochs=8, most_ranks=20, nested=True), problem.folds == 1
    trained = train(problem, settings)
    assert np.abs(trained.predicted - problem.truth).mean() < 8
    assert (len(trained.centroids), *trained.band_edges[[0, -1]]) == (100, -0.5, 99.5)
    trained.model.save(tmp_path / "heads")
    predicted = HeadModel.load(tmp_path / "heads").predict(problem.features).predicted
    assert np.abs(predicted - trained.predicted).mean() < 3

    changed = train(problem, settings, ranks=np.where(own, 0, problem.labels.ranks))
    assert_same(trained, changed, own)
    assert_same(trained.inner, changed.inner, 1)
    assert np.isnan(trained.inner.predicted[1]).tolist() == own.tolist()
    np.testing.assert_allclose(np.nanmean(trained.inner.predicted, 0), trained.predicted, atol=1e-3)
    assert train(replace(problem, folds=np.arange(300) % 2), settings).inner is None


@pytest.mark.parametrize("n_ranks", [5, 100])
def test_neither_of_sols_losses_drowns_the_other_in_an_audit(make_problem, n_ranks):
    problem, settings = make_problem(n_ranks=n_ranks), head_settings(Settings(method="sol"), n_ranks, 0.5)
    network = train(problem, replace(settings, epochs=4)).model.network
    ranks = torch.tensor(problem.labels.on_ranks(network.objective.n_ranks).ranks).float()
    outputs = network(torch.tensor(problem.features)[None])[0, 0].detach().requires_grad_()

    def gradient(**switch):
        arguments = normalize(outputs), network.objective.centroids[0], ranks, settings.sol.sigma, 0
        return torch.autograd.grad(sol.sol_loss(*arguments, partners=6, **switch), outputs)[0].norm()

    assert 0.01 < gradient(order=False) / gradient(discriminative=False) < 10


def test_the_seed_decides_everything(make_problem):
    problem = make_problem()
    first = train(problem)
    torch.manual_seed(123)
    second = train(problem)
    assert_same(first, second)
    np.testing.assert_array_equal(first.embedding, second.embedding)
    assert (train(problem, replace(BRIEF, seed=1)).predicted != first.predicted).all()


@pytest.mark.parametrize("method", ["both", "sol", "cassor"])
def test_verified_labels_are_always_selected_and_never_relabelled(make_problem, method):
    problem, settings = make_problem(), TrainSettings(method=method, epochs=6, epoch_rows=200)
    odd, everything = problem.planted, np.full(300, -1)
    *_, unverified = head_epochs(problem.features, problem.labels, everything, settings)
    assert method == "sol" or unverified.selected[odd].mean() < 0.3
    assert method == "cassor" or (unverified.refined != problem.labels.ranks)[odd].any()

    for epoch in head_epochs(problem.features, replace(problem.labels, verified=odd), everything, settings):
        assert epoch.selected[odd].all()
        np.testing.assert_array_equal(epoch.refined[odd], problem.labels.ranks[odd])
    trained = train(problem, settings, verified=odd)
    assert not trained.sol_outlier[odd].any()
    np.testing.assert_array_equal(trained.sol_refined[odd], problem.labels.ranks[odd])


def test_verified_labels_have_no_noise(make_problem):
    problem = make_problem()
    verified, wide = np.arange(300) < 100, np.where(np.arange(300) < 100, 3.0, np.nan)
    assert_same(train(problem, verified=verified), train(problem, verified=verified, sigma=wide))
    settings = replace(BRIEF, method="sol", sol=SolSettings(refine=False))
    exact = train(problem, settings, sigma=np.zeros(300))
    assert_same(exact, train(problem, settings, verified=np.ones(300, bool)))
    assert (exact.sol_rank != train(problem, settings).sol_rank).any()


def test_excluded_images_are_judged_but_teach_nothing(make_problem):
    problem = make_problem()
    excluded = np.arange(300) < 40
    first = train(problem, excluded=excluded)
    assert_same(first, train(problem, excluded=excluded, ranks=np.where(excluded, 0, problem.labels.ranks)))
    assert np.isfinite(first.predicted[excluded]).all()


def test_sols_rule_moves_planted_errors_toward_the_truth(make_problem):
    problem = make_problem()
    trained = train(problem, TrainSettings())
    moved = trained.sol_outlier & problem.planted
    assert moved.sum() >= 9
    assert (abs(trained.sol_refined - problem.truth) < abs(problem.labels.ranks - problem.truth))[moved].all()


@pytest.mark.parametrize(
    "switch",
    [
        *(SolSettings(**{name: False}) for name in ("discriminative", "order", "refine")),
        SolSettings(sigma=0.0),
        SolSettings(tau=2),
        CassorSettings(class_aware=False),
        CassorSettings(dual=False),
        CassorSettings(ranking_weight=0.0),
        CassorSettings(score="diagonal"),
    ],
)
def test_each_ablation_switch_changes_the_model(make_problem, switch):
    problem = make_problem(100)
    switched = train(
        problem, replace(BRIEF, **{"sol" if isinstance(switch, SolSettings) else "cassor": switch})
    )
    assert np.isfinite(switched.predicted).all()
    assert (switched.predicted != train(problem).predicted).any()


def test_selection_starts_after_the_warm_up_and_averages_its_share(make_problem):
    ratios = train(make_problem(900), replace(BRIEF, method="cassor")).selection_ratios
    assert (ratios[:2] == 1).all()
    np.testing.assert_allclose(ratios[2:].mean(1), 0.5, atol=0.02)


def test_saved_heads_predict_as_before(make_problem, tmp_path):
    problem = make_problem()
    model = train(problem).model
    model.save(tmp_path / "heads.safetensors")
    predicted = HeadModel.load(tmp_path / "heads.safetensors").predict(problem.features)
    assert_same(predicted, model.predict(problem.features))
    assert np.corrcoef(predicted.predicted, problem.truth)[0, 1] > 0.9


def test_watching_the_epochs_changes_nothing(make_problem):
    problem = make_problem()
    epochs = list(head_epochs(problem.features, problem.labels, problem.folds, BRIEF))
    assert [(epoch.number, epoch.total) for epoch in epochs] == [(number, 4) for number in (1, 2, 3, 4)]
    assert_same(epochs[-1], train(problem))


def test_an_objective_of_your_own_runs_in_the_loop(make_problem):
    class Backwards(Objective):
        def loss(self, outputs, batch):
            return super().loss(-outputs, batch)

    problem = make_problem()
    *_, last = head_epochs(problem.features, problem.labels, problem.folds, BRIEF, Backwards)
    assert np.corrcoef(last.predicted, problem.truth)[0, 1] < -0.9


def test_memory_mapped_half_precision_features(make_problem, tmp_path):
    problem = make_problem()
    half = problem.features.astype(np.float16)
    np.save(tmp_path / "features.npy", half)
    mapped = np.load(tmp_path / "features.npy", mmap_mode="r")
    assert_same(
        train(replace(problem, features=mapped)), train(replace(problem, features=half.astype(float)))
    )


def test_bad_input_is_explained(make_problem):
    problem = make_problem()
    with pytest.raises(AuditError, match="nothing to learn from"):
        train(replace(problem, folds=np.zeros(300, int)))
    with pytest.raises(AuditError, match="differ in length"):
        train(replace(problem, features=problem.features[1:]))
    with pytest.raises(AuditError, match="two ranks"):
        Labels.of_ranks([0, 0], 1)
    with pytest.raises(AuditError, match="missing"):
        Labels.of_ranks([0, np.nan], 2)
