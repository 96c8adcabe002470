import numpy as np
import pandas as pd
import pytest
from PIL import Image

import sample_data
from core.features.encode import encode_images, open_cache
from core.lab.sample.catalogue import GENEROUS_FARM, catalogue, draw
from core.settings import Settings

ROWS = catalogue()


def test_the_shipped_tables_are_the_generators():
    labels, truth = pd.read_csv(sample_data.LABELS), pd.read_csv(sample_data.TRUTH)
    assert list(labels) == ["path", "ripeness", "farm", "lighting"]  # The truth is kept apart.
    assert labels.to_numpy().tolist() == ROWS[["path", "given", "farm", "lighting"]].to_numpy().tolist()
    assert truth.to_numpy().tolist() == ROWS[["path", "stage", "day"]].to_numpy().tolist()
    assert {path.name for path in (sample_data.FOLDER / "images").iterdir()} == {
        path.removeprefix("images/") for path in ROWS["path"]
    }


@pytest.mark.parametrize("number", [0, 211, 599])
def test_a_shipped_image_is_the_generators(number):
    row = ROWS.iloc[number]
    with Image.open(sample_data.FOLDER / row["path"]) as shipped:
        difference = np.asarray(shipped, float) - np.asarray(draw(row["photo"], row["day"], row["lighting"]))
    assert np.abs(difference).mean() < 4  # JPEG's own loss; another banana differs by 20 or more.


def test_errors_are_planted_and_one_farm_reads_high():
    error = ROWS["given"] - ROWS["stage"]
    assert 0.1 < (error != 0).mean() < 0.16
    assert error.groupby(ROWS["farm"]).mean().idxmax() == GENEROUS_FARM
    assert (ROWS.groupby("photo")["given"].nunique() > 1).sum() == 3


def test_the_shipped_features_are_what_the_default_backbone_gives(tmp_path):
    paths, backbone = [sample_data.FOLDER / path for path in ROWS["path"]], Settings().frozen_backbone()
    cache = open_cache(tmp_path / "shipped", backbone)
    cache.import_from(sample_data.FEATURES)
    remedy = "Run: python -m core.lab.sample --features-only"
    assert all(digest in cache for digest in cache.digests(paths)), remedy

    chosen = slice(None, None, 25)
    every = encode_images(paths, backbone, tmp_path / "shipped").features.astype(float)
    fresh = encode_images(paths[chosen], backbone, tmp_path / "fresh").features.astype(float)
    # Processors round differently, so the bar is how much one banana differs from the average one.
    drift = np.linalg.norm(fresh - every[chosen], axis=1)
    assert (drift < 0.35 * np.linalg.norm(every[chosen] - every.mean(axis=0), axis=1)).all(), remedy


def test_the_sample_audit_finds_the_planted_errors(sample_audit):
    flagged = sample_audit.findings()["audit_flagged"].to_numpy()
    wrong = (ROWS["given"] != ROWS["stage"]).to_numpy()
    assert wrong[flagged].mean() > 0.65
    assert flagged[wrong].mean() > 0.65
