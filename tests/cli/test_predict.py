import shutil

import numpy as np
import pandas as pd

import sample_data


def test_a_table_is_answered_in_its_order_and_a_folder_gives_the_same(cli, toy, sample_workspace):
    truth = pd.read_csv(sample_data.TRUTH)[:20][::-1]
    (toy.folder / "new").mkdir()
    names = [path.removeprefix("images/") for path in truth["path"]]
    for name in names:
        shutil.copy(sample_data.FOLDER / "images" / name, toy.folder / "new")
    (toy.folder / "list.csv").write_text("\n".join(["file", "absent.jpg", *names]))

    listed = cli(f"predict list.csv -w {sample_workspace} --images new").table
    assert listed["file"].tolist() == ["absent.jpg", *names]
    assert listed["audit_predicted"][0] == "" != listed["audit_problem"][0]
    low, predicted, high = (listed[f"audit_{name}"][1:].astype(int) for name in ("low", "predicted", "high"))
    assert (low <= predicted).all() and (predicted <= high).all()
    assert np.abs(predicted.to_numpy() - truth["ripeness"].to_numpy()).mean() < 1

    by_name = listed.set_index("file")["audit_predicted"]
    for named, count in (("new", 20), (f"new/{names[3]}", 1)):
        table = cli(f"predict {named} -w {sample_workspace}").table
        assert len(table) == count
        assert table["audit_predicted"].tolist() == by_name[table["path"]].tolist()


def test_an_audit_of_embeddings_predicts_vectors(cli, toy):
    predicted = cli("predict vectors.npy -w workspace").table["audit_predicted"].astype(float)
    assert np.abs(predicted - toy.truth).mean() < 4


def test_the_self_check_reports_and_stores_nothing(cli, audit):
    before = audit.findings()
    assert "Planted 10 wrong labels" in cli("self-check -w workspace").out
    assert (len(audit.rounds()), audit.revision) == (1, 0) and audit.findings().equals(before)
