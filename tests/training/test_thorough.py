"""Whole rounds at `thorough`, through the public API, on a tiny backbone."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from core import Audit, AuditError, Decision, Settings
from core.evidence import tuning
from core.evidence.forecast import expected_stages
from core.features.backbone import DEFAULT_MODEL, SIGLIP
from core.training.finetune.run import FineTuning

SWAPPED = [0, 4, 25, 39]


@pytest.fixture
def continued(pictures, monkeypatch):
    """Shortens fine-tuning, and lists whether each round's folds continued from their last weights."""
    rounds, run = [], FineTuning.run

    def watched(job, progress):
        rounds.append([fold.continues for fold in job.jobs])
        return run(job, progress)

    short = replace(pictures.settings, train=replace(pictures.settings.train, epochs=3))
    monkeypatch.setattr(tuning.TuneSettings, "for_device", lambda kind: short)
    monkeypatch.setattr(FineTuning, "run", watched)
    return rounds


def test_a_round_finds_errors_predicts_goes_on_and_starts_afresh_after_resizing(
    pictures, continued, tmp_path
):
    paths = [Path(shutil.copy(path, tmp_path)) for path in pictures.paths[:40]]
    truth = pictures.labels.ranks[:40]
    given = np.where(np.isin(np.arange(40), SWAPPED), 4 - truth, truth)
    pd.DataFrame({"path": paths, "grade": given}).to_csv(tmp_path / "labels.csv", index=False)
    settings = Settings("thorough", backbone=pictures.backbone.name, weights=str(pictures.backbone.weights))
    audit = Audit.create(tmp_path / "labels.csv", tmp_path / "workspace", settings=settings)

    audit.run()
    result = audit.snapshot().result
    assert result.effort == "thorough"
    assert np.corrcoef(result.sources[:, result.source_names.index("tuned")], truth)[0, 1] > 0.8
    assert set(audit.findings()["audit_p_wrong"].nlargest(4).index) == set(SWAPPED)
    predicted = audit.predict(pd.DataFrame({"path": pictures.paths[70:]}))["audit_predicted"]
    assert np.abs(predicted - pictures.labels.ranks[70:]).mean() < 0.5

    audit.decide([Decision(row, "set", truth[row]) for row in SWAPPED])
    assert audit.run().number == 2
    assert (audit.findings()["audit_suggested"] == truth).mean() > 0.9

    def stop_at_fine_tuning(stage, done, total):
        if stage.startswith("Fine-tuning"):
            raise KeyboardInterrupt

    for path in paths:
        Image.open(path).resize((40, 40)).save(path)
    with pytest.raises(KeyboardInterrupt):
        audit.run(stop_at_fine_tuning)
    assert continued == [[False] * 5, [True] * 5, [False] * 5]


def test_a_round_does_not_predict_through_other_weights_at_the_same_path(pictures, tmp_path):
    weights = Path(shutil.copy(pictures.backbone.weights, tmp_path))
    table = pd.DataFrame({"path": pictures.paths[:40], "grade": pictures.labels.ranks[:40]})
    settings = Settings(backbone=pictures.backbone.name, weights=str(weights))
    audit = Audit.create(table, tmp_path / "workspace", settings=settings)
    audit.run()
    weights.write_bytes(weights.read_bytes()[:-4] + b"new!")
    with pytest.raises(AuditError, match="has changed"):
        audit.predict(table[["path"]])


def test_only_a_preset_fine_tunes_unasked_and_its_forecast_says_so():
    plain, paper = Settings(), Settings(preset="paper")
    assert (plain.chosen_effort, paper.chosen_effort) == ("standard", "thorough")
    assert replace(paper, effort="quick").chosen_effort == "quick"
    assert (
        expected_stages(paper, 3000)["Training"]
        > 100 * expected_stages(Settings("thorough"), 3000)["Training"]
    )


def test_the_forecast_counts_the_recipe_of_the_device():
    cpu, mps, cuda = (
        expected_stages(Settings("thorough"), 30_000, device=kind)["Training"]
        for kind in ("cpu", "mps", "cuda")
    )
    assert 10 * cpu < mps < cuda / 2


@pytest.mark.parametrize(
    ("settings", "fine_detail", "device", "name"),
    [
        (Settings(), False, "cuda", SIGLIP),
        (Settings(), True, "cuda", DEFAULT_MODEL),
        (Settings(), False, "cpu", DEFAULT_MODEL),
        (Settings(backbone="resnet18"), False, "cuda", "resnet18"),
    ],
)
def test_a_card_tunes_the_backbone_that_the_labels_favour(settings, fine_detail, device, name):
    seen_by = settings.backbones(fine_detail)
    assert settings.backbone_to_tune(seen_by, device).name == name
