import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from PIL import Image

from core.errors import AuditError
from core.features.backbone import Backbone
from core.features.network import load_model
from core.training.finetune import run as finetune
from core.training.finetune.image_encoder import crop_and_flip
from core.training.finetune.run import FineTuning
from core.training.finetune.tuned import FoldFile, Recipe, TunedModel
from core.training.steps import Stepper
from core.training.tuning_settings import PAPER_BACKBONE, TuneSettings
from core.training.weights import read_tensors, write_tensors

CPU = torch.device("cpu")


def tuning(pictures, folder):
    fields = (pictures.paths, pictures.labels, pictures.folds, pictures.backbone)
    return FineTuning(*fields, folder, pictures.settings, device=CPU)


def relabelled(pictures, rows):
    ranks = pictures.labels.ranks.copy()
    ranks[rows] = (ranks[rows] + 2) % 5
    return replace(pictures, labels=replace(pictures.labels, ranks=ranks))


def copied(pictures, folder):
    return replace(pictures, paths=[Path(shutil.copy(path, folder)) for path in pictures.paths])


def continuing(pictures, folder):
    return [job.continues for job in tuning(pictures, folder).jobs]


def brief(pictures):
    return replace(
        pictures, settings=replace(pictures.settings, train=replace(pictures.settings.train, epochs=1))
    )


@pytest.fixture(scope="module")
def first(pictures, tmp_path_factory):
    return tuning(pictures, tmp_path_factory.mktemp("first")).run()


@pytest.fixture
def after_first(first, tmp_path):
    for file in first.model.folder.iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes())
    return tmp_path


def test_it_learns_and_its_saved_weights_predict(pictures, first):
    assert np.abs(first.predicted - pictures.labels.ranks).mean() < 0.5
    predicted = TunedModel(first.model.folder, pictures.backbone).predict(pictures.paths[:10]).predicted
    assert np.abs(predicted - pictures.labels.ranks[:10]).mean() < 0.5
    assert {file.suffix for file in first.model.folder.iterdir()} == {".safetensors"}


def test_a_fold_is_judged_without_its_labels_in_every_round(pictures, first, after_first, tmp_path_factory):
    own = pictures.folds == 0
    other_folder = tmp_path_factory.mktemp("other")
    other = tuning(relabelled(pictures, own), other_folder).run()
    np.testing.assert_array_equal(other.predicted[own], first.predicted[own])
    assert np.abs(other.predicted - first.predicted)[~own].mean() > 0.5

    second = tuning(relabelled(pictures, [1]), after_first).run()
    other = tuning(relabelled(relabelled(pictures, own), [1]), other_folder).run()
    np.testing.assert_array_equal(other.predicted[own], second.predicted[own])


def test_the_next_round_continues_briefly_and_an_unchanged_one_not_at_all(pictures, first, after_first):
    unchanged = tuning(pictures, after_first)
    assert unchanged.seconds == 0
    np.testing.assert_array_equal(unchanged.run().predicted, first.predicted)
    second = tuning(relabelled(pictures, [0]), after_first)
    assert [(job.continues, job.schedule.epochs) for job in second.jobs] == [(True, 2)] * 2
    assert np.abs(second.run().predicted - pictures.labels.ranks).mean() < 0.5


@pytest.mark.parametrize("change", ["re-saved", "resized", "swapped", "new copy", "other fold", "other seed"])
def test_weights_that_may_have_seen_an_image_never_judge_it(pictures, after_first, change):
    folder = after_first
    pictures = copied(pictures, folder)
    paths, folds, settings = list(pictures.paths), pictures.folds.copy(), pictures.settings
    # Fold 0's weights have trained on image 1, and each change brings that picture before them.
    seen = Image.open(paths[1]).convert("RGB")
    match change:
        case "re-saved" | "resized":
            paths[1], folds[1] = folder / "1.jpg", 0
            seen.resize((48, 48) if change == "resized" else seen.size).save(paths[1])
        case "swapped":
            shutil.copy(paths[0], paths[1])
            seen.save(paths[0])
        case "new copy":  # It takes the place of its original, as a new picture of the same person might.
            paths[0], paths[1] = folder / "copy.png", paths[3]
            seen.crop((2, 2, 30, 30)).save(paths[0])
        case "other fold":
            folds[1] = 0
        case "other seed":
            folds, settings = 1 - folds, replace(settings, train=replace(settings.train, seed=1))
    assert continuing(replace(pictures, paths=paths, folds=folds, settings=settings), folder) == [False] * 2


def test_an_image_is_remembered_after_it_stops_being_trained_on(pictures, after_first):
    without = replace(pictures, labels=replace(pictures.labels, excluded=np.arange(80) == 1))
    assert continuing(without, after_first) == [True] * 2
    tuning(without, after_first).run()
    moved = replace(without, folds=np.where(np.arange(80) == 1, 0, pictures.folds))
    assert continuing(moved, after_first) == [False] * 2


def test_images_and_weights_count_by_their_content_wherever_they_lie(pictures, after_first, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    weights = Path(shutil.copy(pictures.backbone.weights, elsewhere))
    moved = replace(copied(pictures, elsewhere), backbone=replace(pictures.backbone, weights=weights))
    assert continuing(moved, after_first) == []
    write_tensors(weights, {name: 2 * part for name, part in read_tensors(weights).items()}, {})
    assert continuing(moved, after_first) == [False] * 2


def test_weights_of_format_1_predict_but_are_never_continued(pictures, first, after_first):
    expected = first.model.predict(pictures.paths[:4]).predicted
    for file in (FoldFile.at(after_first, fold) for fold in range(2)):
        notes = {name: file.notes[name] for name in ("settings", "folds", "ranks")}
        lineage = json.dumps([pictures.backbone.name, str(pictures.backbone.weights), "both", 0])
        tensors = read_tensors(file.path) | {"seen.identities": torch.arange(40)}
        write_tensors(file.path, tensors, notes | {"job": "0" * 64, "lineage": lineage})
    predicted = TunedModel(after_first, pictures.backbone).predict(pictures.paths[:4]).predicted
    np.testing.assert_array_equal(predicted, expected)
    assert continuing(pictures, after_first) == [False] * 2


def test_networks_of_two_runs_never_predict_together(pictures, after_first):
    def interrupt(stage, done, total):
        if total == 1000 and done > 500:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tuning(brief(replace(pictures, folds=1 - pictures.folds)), after_first).run(interrupt)
    with pytest.raises(AuditError, match="interrupted"):
        TunedModel(after_first, pictures.backbone).predict(pictures.paths)


def test_an_interrupted_run_resumes_to_the_same_result(pictures, first, tmp_path, monkeypatch):
    def interrupt(stage, done, total):
        if total == 1000 and done > 800:
            raise KeyboardInterrupt

    monkeypatch.setattr(finetune, "CHECKPOINT_EVERY_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        tuning(pictures, tmp_path).run(interrupt)
    reports = []
    resumed = tuning(pictures, tmp_path).run(lambda *report: reports.append(report))
    np.testing.assert_array_equal(resumed.predicted, first.predicted)
    assert reports[0][0].startswith("Fine-tuning will take")
    assert min(done for _, done, total in reports if total == 1000) > 500
    assert not list(tmp_path.glob("checkpoint*"))


def test_the_batch_halves_until_it_fits(pictures, tmp_path, monkeypatch):
    step, largest = Stepper.step, 4

    def cramped(stepper, inputs, *rest):
        if inputs.shape[1] > largest:
            raise torch.OutOfMemoryError("CUDA out of memory")
        step(stepper, inputs, *rest)

    monkeypatch.setattr(Stepper, "step", cramped)
    tuning(brief(pictures), tmp_path / "fits").run()
    assert TuneSettings.from_json(FoldFile.at(tmp_path / "fits", 1).notes["settings"]).train.batch_size == 4
    largest = 1
    with pytest.raises(AuditError, match="too little free memory"):
        tuning(brief(pictures), tmp_path / "never").run()


def test_only_the_last_blocks_change_when_asked(pictures, tmp_path):
    tuning(brief(replace(pictures, settings=replace(pictures.settings, tuned_share=1 / 3))), tmp_path).run()
    before = load_model(pictures.backbone).state_dict()
    after = read_tensors(FoldFile.at(tmp_path, 0).path, "network.encoder.model.")
    assert torch.equal(after["blocks.0.mlp.fc1.bias"], before["blocks.0.mlp.fc1.bias"])
    assert not torch.equal(after["blocks.5.mlp.fc1.bias"], before["blocks.5.mlp.fc1.bias"])


@pytest.mark.parametrize("name", ["test_resnet.r160_in1k", "test_convnext.r160_in1k"])
def test_other_backbones_train_with_the_papers_settings(pictures, make_backbone, tmp_path, name):
    settings = replace(TuneSettings.paper(), pixels=32)
    pictures = brief(replace(pictures, backbone=make_backbone(name), settings=settings))
    trained = tuning(pictures, tmp_path).run()
    assert np.corrcoef(trained.sol_rank, pictures.labels.ranks)[0, 1] > 0.7
    assert (trained.predicted == trained.predicted.round()).all()
    assert not read_tensors(FoldFile.at(tmp_path, 0).path, "network.heads.")
    shutil.copy(FoldFile.at(tmp_path, 0).path, FoldFile.at(tmp_path, 1).path)
    np.testing.assert_allclose(
        trained.model.predict(pictures.paths[::2]).predicted, trained.predicted[::2], 1e-3
    )
    assert continuing(relabelled(pictures, [0]), tmp_path) == [False] * 2


def test_the_papers_network_is_vgg16_alone_under_one_adam():
    settings = TuneSettings.paper()
    with torch.device("meta"):
        vgg = timm.create_model(PAPER_BACKBONE, num_classes=0)
        network = Recipe(Backbone(PAPER_BACKBONE), settings, 60).build(vgg, torch.device("meta"))
    assert network.objective.centroids.shape == (1, 60, 512)
    groups = network.encoder.parameter_groups()
    assert {(group["lr"], group["weight_decay"]) for group in groups} == {(1e-4, 5e-4)}
    assert sum(len(group["params"]) for group in groups) == len([*network.parameters()])
    assert len([*network.parameters()]) == len([*vgg.parameters()])


def test_crops_and_flips():
    image, settings = torch.arange(64.0).view(1, 1, 8, 8), TuneSettings(pixels=8, smallest_crop=0.5)
    torch.testing.assert_close(crop_and_flip(image, torch.tensor([[1.0, 0.3, 0.9, 0.9]]), settings), image)
    torch.testing.assert_close(
        crop_and_flip(image, torch.tensor([[1.0, 0.3, 0.9, 0.1]]), settings), image.flip(-1)
    )
    corner = crop_and_flip(image, torch.tensor([[0.0, 0.0, 0.0, 0.9]]), settings)
    torch.testing.assert_close(
        corner[..., 1:-1, 1:-1],
        torch.nn.functional.interpolate(image[..., :4, :4], 8, mode="bilinear")[..., 1:-1, 1:-1],
    )
    paper = replace(TuneSettings.paper(), pixels=7)
    assert paper.decoded_pixels == 8
    corner = crop_and_flip(image, torch.tensor([[0.3, 0.0, 0.0, 0.9]]), paper)
    torch.testing.assert_close(corner, image[..., :7, :7])


def test_missing_or_damaged_weights_are_named(pictures, tmp_path):
    with pytest.raises(AuditError, match="no fine-tuned weights"):
        TunedModel(tmp_path, pictures.backbone).predict(pictures.paths)
    FoldFile.at(tmp_path, 0).path.write_bytes(b"not weights")
    with pytest.raises(AuditError, match="fold-0"):
        tuning(pictures, tmp_path)


WORKER = """
import os, sys
from pathlib import Path
import numpy as np, torch
from core.features.backbone import Backbone
from core.training.finetune.run import FineTuning
from core.training.labels import Labels
from core.training.tuning_settings import TuneSettings

images, name, weights, settings, out = sys.argv[1:]
paths, rows = [Path(images) / f"{row}.png" for row in range(80)], np.arange(80)
tuning = FineTuning(paths, Labels.of_ranks(rows % 5, 5), rows % 2, Backbone(name, Path(weights)),
                    Path(out) / "tuned", TuneSettings.from_json(settings), device=torch.device("cpu"))
folds = [job.fold for job in tuning.jobs]
np.savez(Path(out) / os.environ["RANK"], folds=folds, predicted=tuning.run().predicted)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="torchrun is for Linux servers")
def test_two_processes_under_torchrun_match_one(pictures, first, tmp_path, monkeypatch):
    (tmp_path / "worker.py").write_text(WORKER)
    monkeypatch.setenv("PYTHONPATH", str(Path(finetune.__file__).parents[3]))
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    torchrun += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    backbone, settings = pictures.backbone, pictures.settings.to_json()
    arguments = [tmp_path / "worker.py", pictures.paths[0].parent, backbone.name, backbone.weights, settings]
    subprocess.run([*torchrun, *arguments, tmp_path], check=True, timeout=600)
    for rank in (0, 1):
        result = np.load(tmp_path / f"{rank}.npz")
        assert result["folds"].tolist() == [rank]
        np.testing.assert_allclose(result["predicted"], first.predicted, atol=0.02)
