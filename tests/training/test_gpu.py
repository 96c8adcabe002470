"""The CUDA path gives the CPU's results, within what rounding allows."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from core.training.finetune import image_encoder
from core.training.finetune import run as finetune
from core.training.finetune.run import FineTuning
from core.training.heads import train_heads
from core.training.settings import TrainSettings
from core.training.steps import Stepper
from core.training.tuning_settings import TuneSettings

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")]


def tune(pictures, folder, device="cuda", settings=None, backbone=None):
    backbone, settings = backbone or pictures.backbone, settings or pictures.settings
    labels, folds = pictures.labels, pictures.folds
    return FineTuning(pictures.paths, labels, folds, backbone, folder, settings, device=torch.device(device))


@pytest.mark.parametrize("method", ["both", "sol", "cassor", "plain"])
def test_heads_match_the_cpu(make_problem, method):
    problem, settings = make_problem(n_ranks=40), TrainSettings(method=method, epochs=5)
    cpu, gpu = (
        train_heads(problem.features, problem.labels, problem.folds, settings, device=device)
        for device in ("cpu", "cuda")
    )
    assert np.abs(cpu.predicted - gpu.predicted).mean() < 0.2
    assert np.abs(cpu.selection_ratios - gpu.selection_ratios).max() < 0.1


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16, torch.float16])
def test_fine_tuning_matches_the_cpu(pictures, tmp_path, monkeypatch, precision):
    cpu = tune(pictures, tmp_path / "cpu", "cpu").run()
    monkeypatch.setattr(image_encoder, "fast_dtype", lambda device: precision)
    gpu = tune(pictures, tmp_path / "gpu", settings=replace(pictures.settings, mixed_precision=True)).run()
    assert np.abs(cpu.predicted - gpu.predicted).mean() < (0.03 if precision == torch.float32 else 0.2)
    assert np.abs(gpu.model.predict(pictures.paths).predicted - pictures.labels.ranks).mean() < 0.5


def test_a_step_never_waits_for_the_card(pictures, tmp_path, monkeypatch):
    step, replayed = Stepper.step, []

    def watched(stepper, *arguments):
        replayed.append(stepper.graph is not None)
        torch.cuda.set_sync_debug_mode("error" if replayed[-1] else "default")
        try:
            step(stepper, *arguments)
        finally:
            torch.cuda.set_sync_debug_mode("default")

    monkeypatch.setattr(Stepper, "step", watched)
    tune(pictures, tmp_path).run()
    assert np.mean(replayed) > 0.8


def test_a_checkpoint_resumes(pictures, tmp_path, monkeypatch):
    def interrupt(stage, done, total):
        if total == 1000 and done > 300:
            raise KeyboardInterrupt

    monkeypatch.setattr(finetune, "CHECKPOINT_EVERY_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        tune(pictures, tmp_path / "broken").run(interrupt)
    resumed, whole = (tune(pictures, tmp_path / name).run() for name in ("broken", "whole"))
    assert np.abs(resumed.predicted - whole.predicted).mean() < 0.02


def test_the_batch_shrinks_when_the_card_is_really_full(pictures, make_backbone, tmp_path):
    settings = replace(pictures.settings, pixels=1024, train=replace(pictures.settings.train, epochs=1))
    tuning = tune(pictures, tmp_path, settings=settings, backbone=make_backbone("test_resnet.r160_in1k"))
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + 2 * 2**30
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        trained = tuning.run()
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    used = TuneSettings.from_json(finetune.FoldFile.at(tmp_path, 0).notes["settings"])
    assert used.train.batch_size < settings.train.batch_size
    assert np.isfinite(trained.predicted).all()


def test_a_backbone_that_cannot_be_recorded_trains_all_the_same(pictures, tmp_path, monkeypatch):
    recorded, pooled = tune(pictures, tmp_path / "recorded").run(), image_encoder.pooled_blocks

    def reading_back(model, inputs, backbone):
        inputs.sum().item()
        return pooled(model, inputs, backbone)

    monkeypatch.setattr(image_encoder, "pooled_blocks", reading_back)
    assert np.abs(tune(pictures, tmp_path / "plain").run().predicted - recorded.predicted).mean() < 0.02
