import numpy as np
import pandas as pd
import pytest
from PIL import Image

import sample_data
from core.lab.sample.catalogue import GENEROUS_FARM, catalogue, draw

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
