"""An audit of what a program holds in memory, and of images inside a table."""

import shutil

import numpy as np
import pandas as pd
import pytest

import sample_data
from core import Audit, AuditError, Decision


def test_a_dataframe_and_an_array_go_in_and_a_dataframe_comes_out(toy, tmp_path):
    frame = (
        pd.read_csv(toy.labels).astype({"age": "Int64", "site": "category"}).sample(frac=1, random_state=0)
    )
    vectors = np.load(toy.embeddings)[frame.index]
    Audit.create(frame, tmp_path / "first", embeddings=vectors).run()
    audit = Audit.open(shutil.move(tmp_path / "first", tmp_path / "moved"))
    audit.decide([Decision(0, "set", 7), Decision(1, "exclude")])
    pd.testing.assert_frame_equal(audit.findings()[frame.columns], frame)
    assert audit.queue(5).index.tolist() == audit.queue(5)["audit_id"].tolist()
    frame.iloc[0, 1] = 7
    pd.testing.assert_frame_equal(audit.clean(), frame.drop(frame.index[1]))
    assert audit.source.embeddings.is_file()


def test_labels_may_be_a_dict_or_an_array(toy, tmp_path):
    vectors, by_name = np.load(toy.embeddings), dict(zip(toy.table()["path"], toy.truth, strict=True))
    for name, labels in (("dict", by_name), ("array", toy.truth)):
        audit = Audit.create(labels, tmp_path / name, embeddings=vectors)
        assert audit.dataset().rows["value"].tolist() == toy.truth.tolist()
    with pytest.raises(AuditError, match="rows, dimensions"):
        Audit.create(by_name, tmp_path / "flat", embeddings=vectors[:, 0])


def test_images_inside_a_table_are_known_by_content_and_outlive_the_cache(sample_audit, tmp_path):
    sample_audit.decide(Decision(7, "exclude"))
    source, table = sample_audit.source, pd.read_csv(sample_data.LABELS)[:40]
    images = [(sample_data.FOLDER / path).read_bytes() for path in table[source.path_column]]
    table[source.path_column] = [{"bytes": data, "path": None} for data in images]
    table.to_parquet(tmp_path / "train.parquet", row_group_size=16)
    sample_audit.relink(labels=tmp_path / "train.parquet")
    assert sample_audit.findings()["audit_id"].tolist() == list(range(40))
    shutil.rmtree(sample_audit.folder / "cache" / "images")
    assert sample_audit.image_path(33).read_bytes() == images[33]
    clean = pd.read_parquet(sample_audit.export(tmp_path / "clean.parquet", "clean"))
    assert [image["bytes"] for image in clean[source.path_column]] == images[:7] + images[8:]
