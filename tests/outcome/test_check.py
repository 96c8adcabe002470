import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sample_data
from core import Audit, AuditError
from core.dataset.batch import read_batch
from core.dataset.source import Source
from core.predict.check import share_of


@pytest.fixture
def batch(toy):
    """Writes 300 new rows, of which every `wrong`-th is 30 years off."""

    def write(wrong=0, rows=300, shift=0):
        rng, old = np.random.default_rng(1), np.load(toy.embeddings)
        truth, direction = rng.integers(1, 61, rows), toy.truth @ old / (toy.truth @ toy.truth)
        off = np.arange(rows) % wrong == 0 if wrong else False
        np.save(toy.folder / "new.npy", np.outer(truth, direction) + rng.normal(shift, 0.6, (rows, 16)))
        table = pd.DataFrame({"path": np.arange(rows), "age": np.where(off, (truth + 29) % 60 + 1, truth)})
        table.to_csv(toy.folder / "new.csv", index=False)
        return "check new.csv --embeddings new.npy -w workspace"

    return write


def test_a_batch_is_judged_by_its_own_share_of_wrong_labels(cli, audit, batch):
    clean = cli(batch())
    assert clean.code == 0 and len(clean.table) == 300 and "look like" not in clean.err
    dirty = cli(batch(wrong=4))
    assert dirty.code == 3 and "over the limit of 3%" in dirty.err
    assert ((dirty.table["audit_flagged"] == "True") == (np.arange(300) % 4 == 0)).mean() > 0.98
    assert cli(batch(wrong=4) + " --max-wrong 0.4").code == 0
    assert "doesn't look like" in cli(batch(shift=3)).err
    assert (cli(batch(rows=1)).code, cli(batch(rows=1, wrong=1)).code) == (0, 3)
    assert "--embeddings" in cli("check new.csv -w workspace").err
    assert audit.revision == 0 and len(audit.rounds()) == 1


def test_images_that_were_trained_on_and_rows_that_cannot_be_judged(sample_workspace, tmp_path):
    audit, labels = Audit.open(sample_workspace), pd.read_csv(sample_data.LABELS, dtype=str)[:30]
    for path in labels["path"][:-1]:
        shutil.copy(sample_data.FOLDER / path, tmp_path)
    labels["path"], labels.loc[28, "ripeness"] = labels["path"].str.removeprefix("images/"), "ripe"
    found = audit.check(labels.set_axis(range(100, 130)), tmp_path)
    assert found.judged == 28 and (found.rows["audit_problem"] != "").tolist() == [False] * 28 + [True] * 2
    assert "2 of 30 rows" in found.notes[-2] and "28 of the images are in the audit" in found.notes[-1]
    assert np.corrcoef(found.rows["audit_p_wrong"][:28], audit.findings()["audit_p_wrong"][:28])[0, 1] > 0.8
    assert found.rows.index[0] == 100


@pytest.mark.parametrize(
    ("audited", "new", "values"),
    [
        (["low", "medium", "high"], ["High", "awful"], [2, np.nan]),
        (["0-9", "10-19", "20-29"], ["10 - 19", "10 - 19"], [1, 1]),
        ([f"{age} years" for age in range(1, 40)], ["18 years", "18"], [18, 18]),
        (["1", "2", "3"], ["2", "2"], [2, 2]),
        (["1", "2", "3"], ["2a", "2b", "3"], [np.nan, np.nan, 3]),
        (["1", "2", "3"], ["1-2", "x"], [1.5, np.nan]),
    ],
)
def test_a_few_new_labels_are_read_on_the_scale_of_the_audit(tmp_path, audited, new, values):
    def source(name, labels):
        np.save(tmp_path / f"{name}.npy", np.eye(len(labels)))
        pd.DataFrame({"id": range(len(labels)), "label": labels}).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
        return Source(tmp_path / f"{name}.csv", embeddings=tmp_path / f"{name}.npy")

    dataset = Audit.preview(replace(source("old", audited * 5), order=audited * (audited[0] == "low")))
    read = read_batch(source("new", new), None, dataset)
    np.testing.assert_allclose(read.rows["value"], values)
    assert read.scale == dataset.scale


def test_the_limit_is_a_percentage_or_a_share():
    assert share_of("3%") == share_of("0.03") == share_of(0.03) == share_of("0,03") == share_of("3 %")
    for unclear, cause in (("3", "ambiguous"), (1, "ambiguous"), ("few", "such as"), ("120%", "such as")):
        with pytest.raises(AuditError, match=cause):
            share_of(unclear)
