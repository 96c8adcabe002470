import numpy as np
import pandas as pd

from core import Decision


def test_corrected_rows_weigh_most_and_suspects_move(cli, toy, audit):
    audit.decide([Decision(0, "set", float(toy.truth[0])), Decision(1, "exclude")])
    assert cli("export training.csv --kind training -w workspace").code == 0
    table = pd.read_csv(toy.folder / "training.csv").set_index("audit_id")
    assert list(table) == ["path", "age", "site", "audit_target", "audit_spread", "audit_weight"]
    assert table.index.tolist() == [0, *range(2, 200)] and table["audit_weight"].between(0, 1).all()
    assert table.loc[0, ["audit_target", "audit_weight"]].tolist() == [toy.truth[0], 1]
    wrong = table[(table.index % 10 == 0) & (table.index > 0)]
    assert np.abs(wrong["audit_target"] - toy.truth[wrong.index]).max() < 10
    assert table["audit_spread"][0] == 0 and wrong["audit_spread"].between(1, 10).all()


def test_a_short_scale_has_the_probability_of_each_rank(sample_audit, tmp_path):
    sample_audit.decide(Decision(0, "set", 2))
    table = pd.read_parquet(sample_audit.export(tmp_path / "training.parquet", "training"))
    assert table["audit_target"].equals(sample_audit.training()["audit_target"])
    chances = table[[f"audit_p_{rank}" for rank in range(1, 10)]].to_numpy()
    np.testing.assert_allclose(chances.sum(1), 1, atol=1e-3)
    assert chances[0, 1] == 1 and (chances.argmax(1) + 1 == table["audit_target"]).mean() > 0.95
