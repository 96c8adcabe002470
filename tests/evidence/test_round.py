"""A round on synthetic embeddings: what may reach an image's evidence, and what may not."""

from dataclasses import replace

import numpy as np
import pytest

from core.dataset.scale import Scale
from core.errors import AuditError
from core.evidence import frozen, stages
from core.evidence.folds import assign_folds, linked_units
from core.evidence.kernel import choose_kernel
from core.evidence.predictor import Predictor
from core.evidence.probe import fit_probe
from core.evidence.result import RoundInput, RoundResult
from core.evidence.round import compute_round
from core.findings.inputs import Given, Reviews
from core.findings.scores import score
from core.self_check import self_check
from core.settings import Settings

N = 240


def vectors_of(truth, seed):
    direction = np.random.default_rng(0).normal(size=12)
    return (
        np.outer(truth / 8, direction) + np.random.default_rng(seed).normal(size=(len(truth), 12))
    ).astype("f4")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    truth = np.arange(N) % 40.0
    vectors = vectors_of(truth, 1)
    vectors[41] = vectors[1]
    nobody = np.zeros(N, bool)
    groups = np.array([f"patient {row // 2}" if row >= 200 else "" for row in range(N)], dtype=object)
    folder = tmp_path_factory.mktemp("round")
    settings = Settings(effort="standard")
    return RoundInput(
        truth,
        nobody,
        nobody,
        np.full(N, np.nan),
        groups,
        Scale.of_values(truth),
        settings,
        folder,
        None,
        vectors,
    )


@pytest.fixture(scope="module")
def result(inputs):
    return compute_round(inputs)


def relabelled(inputs, rows, value):
    values = inputs.values.copy()
    values[rows] = value
    return replace(inputs, values=values)


@pytest.mark.parametrize("rows", [[5], [200, 201], [1, 41]], ids=["alone", "group", "copies"])
def test_a_label_never_reaches_its_own_evidence_nor_its_groups_nor_its_copies(inputs, result, rows):
    changed = compute_round(relabelled(inputs, rows, inputs.values[rows] + 4))
    np.testing.assert_allclose(changed.sources[rows], result.sources[rows], atol=2e-3)
    np.testing.assert_allclose(changed.centre[rows], result.centre[rows], atol=2e-3)
    assert np.abs(changed.centre - result.centre).max() > 0.02


def test_an_excluded_image_is_judged_but_teaches_nothing(inputs):
    excluded = replace(inputs, excluded=np.arange(N) % 10 == 3)
    first, second = (compute_round(relabelled(excluded, excluded.excluded, value)) for value in (0, 39))
    assert np.isfinite(first.centre).all()
    np.testing.assert_allclose(first.centre, second.centre, atol=1e-4)


def test_row_order_makes_no_difference(inputs, result):
    order = np.random.default_rng(0).permutation(N)
    shuffled = replace(inputs, values=inputs.values[order], groups=inputs.groups[order], vector_rows=order)
    np.testing.assert_allclose(compute_round(shuffled).centre, result.centre[order], atol=1e-4)


def test_planted_errors_lie_nearer_their_true_centroid(inputs):
    rows = np.arange(0, 200, 9)
    damaged = relabelled(inputs, rows, (inputs.values[rows] + 20) % 40)
    found = compute_round(damaged)
    true, given = (
        np.linalg.norm(found.embedding[rows] - found.centroids[labels.values[rows].astype(int)], axis=1)
        for labels in (inputs, damaged)
    )
    assert (true < given).mean() > 0.9
    assert found.cassor_dropped[rows].mean() > 8 * np.delete(found.cassor_dropped, rows).mean()


def test_a_saved_round_predicts_new_rows_within_its_intervals(inputs, result, tmp_path):
    result.save(tmp_path)
    loaded = RoundResult.load(tmp_path)
    scores = score(loaded.evidence, Given(inputs.values), Reviews.none(N), inputs.scale)
    predictor = Predictor(tmp_path, tmp_path, inputs.settings, inputs.scale, scores)
    vectors = vectors_of(inputs.values, 2)
    vectors[0, 0] = np.nan
    table = predictor.of_vectors(vectors)
    assert table["problem"].astype(bool).tolist() == [True] + [False] * (N - 1)
    assert (table["predicted"] - inputs.values).abs().mean() < 3
    assert 0.82 < ((table["low"] <= inputs.values) & (inputs.values <= table["high"])).mean() < 0.98
    with pytest.raises(AuditError, match="vectors of 12 numbers"):
        predictor.of_vectors(vectors[:, :5])


@pytest.mark.parametrize("file", ["probe.safetensors", "heads.safetensors"])
@pytest.mark.parametrize("kept", [None, 0, 300])
def test_a_damaged_model_is_named_as_such(inputs, result, tmp_path, file, kept):
    result.save(tmp_path)
    whole = (tmp_path / file).read_bytes()
    (tmp_path / file).unlink() if kept is None else (tmp_path / file).write_bytes(whole[:kept])
    with pytest.raises(AuditError, match="damaged or incomplete") as refusal:
        Predictor(tmp_path, tmp_path, inputs.settings, inputs.scale, None).of_vectors(inputs.vectors)
    assert refusal.value.remedy == "run"


def test_a_large_set_gives_first_findings_on_a_part(inputs, monkeypatch):
    monkeypatch.setattr(stages, "WORTH_IT_FROM_VECTORS", 100)
    monkeypatch.setattr(stages, "FAST_VECTORS", 60)
    previews = []
    whole = compute_round(inputs, on_preview=previews.append)
    assert [int(np.isfinite(each.centre).sum()) for each in (*previews, whole)] == [60, N]


def test_the_probe_of_a_large_set_learns_from_a_part_of_every_fold(inputs, monkeypatch):
    monkeypatch.setattr(frozen, "MOST_PROBE_ROWS", 20)
    assert np.corrcoef(compute_round(inputs).sources[:, 0], inputs.values)[0, 1] > 0.8


def test_the_self_check_finds_planted_errors_only_where_images_predict_labels(inputs):
    outcome = self_check(inputs)
    assert outcome.planted == 12
    assert outcome.near_the_top >= 9
    assert outcome.summary().startswith("Without images this check is inconclusive")
    blind = self_check(replace(inputs, vectors=vectors_of(np.zeros(N), 3)))
    assert (blind.informative, blind.flagged) == (False, 0)


@pytest.mark.parametrize("n_groups", [2, 3])
def test_a_few_groups_and_constant_features_still_give_a_round(inputs, n_groups):
    groups = (np.arange(N) % n_groups).astype(str).astype(object)
    vectors = np.column_stack([inputs.vectors, np.ones(N), np.arange(N) == 41])
    assert np.isfinite(compute_round(replace(inputs, groups=groups, vectors=vectors * 1e4)).centre).all()


def test_one_group_and_too_few_rows_are_refused(inputs):
    with pytest.raises(AuditError, match="one group"):
        compute_round(replace(inputs, groups=np.full(N, "all", dtype=object)))
    sites = np.where(inputs.values < 20, "north", "south").astype(object)
    with pytest.raises(AuditError, match="too few groups"):
        compute_round(replace(inputs, groups=sites, excluded=sites == "north"))
    with pytest.raises(AuditError, match="Only 5 images"):
        compute_round(inputs.of_rows(np.arange(5)))


def test_chains_of_groups_and_copies_share_a_fold():
    groups = np.array(["a", "a", "b", "b", "", "", *[""] * 94], dtype=object)
    copies = np.array([-1, 7, 7, 9, 9, -1, *[-1] * 94])
    folds = assign_folds(linked_units(groups, copies), np.random.default_rng(0).random(100))
    assert len(set(folds.units[:5])) == len(set(folds.probe[:5])) == 1
    assert folds.units[5] != folds.units[0]
    assert np.ptp(np.bincount(folds.networks)) <= 5


def test_the_probes_plain_output_is_ridge_regression_without_the_fold():
    rng = np.random.default_rng(0)
    components, ranks, folds = rng.normal(size=(90, 6)).astype("f4"), rng.uniform(0, 9, 90), np.arange(90) % 3
    probe, _ = fit_probe(components, ranks, folds, 3, penalty=2.0)
    outputs = (components @ probe.weights).reshape(90, 3, -1) + probe.offsets
    design = np.column_stack([components, np.ones(90)])
    for fold in range(3):
        x, y = design[folds != fold], ranks[folds != fold]
        weights = np.linalg.solve(x.T @ x + 2 * np.eye(7), x.T @ (y - y.mean()))
        np.testing.assert_allclose(outputs[:, fold, 0], design @ weights + y.mean(), atol=1e-3)


@pytest.mark.parametrize("telling", [0, 1])
def test_the_kernel_leans_on_the_block_that_predicts_the_labels(telling):
    ranks, last_block = np.arange(200) % 20.0, np.arange(24) >= 12
    blocks = [vectors_of(ranks * (block == telling), block + 5) for block in (0, 1)]
    emphasis, _ = choose_kernel(np.hstack(blocks), ranks, last_block)
    assert emphasis[last_block == bool(telling)].sum() > 0.79


def test_sol_and_cassor_are_about_as_good_as_the_probe(inputs):
    rng, truth = np.random.default_rng(0), inputs.values
    result = compute_round(replace(inputs, values=(truth + rng.normal(0, 5, N)).round().clip(0, 39)))
    probe, *heads = np.abs(result.sources - truth[:, None]).mean(0)
    assert result.source_names == ("probe", "sol", "cassor")
    assert max(heads) < 1.15 * probe
    assert np.corrcoef(result.sol_nearest, truth)[0, 1] > 0.9
