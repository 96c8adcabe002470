import shutil
from dataclasses import replace

import numpy as np
import pytest

from core import Audit, AuditError, Decision, Settings, maps
from core.analysis.layout import Layout
from core.evidence import round as pipeline
from core.snapshots.training import training_labels
from core.support.progress import silent
from core.workspace.workspace import Workspace


def test_verified_labels_drive_the_next_round(audit, toy):
    before = audit.snapshot()
    # No model could have guessed this reversal from the given labels.
    audit.decide(Decision(row, "set", float(61 - toy.truth[row])) for row in range(170))
    learned = training_labels(Workspace(audit.folder), audit.revision)
    audit.run()
    after = audit.snapshot()
    assert np.corrcoef(before.result.centre[170:], toy.truth[170:])[0, 1] > 0.8
    assert np.corrcoef(after.result.centre[170:], toy.truth[170:])[0, 1] < -0.8
    sure = learned.verified
    assert sure[:170].mean() > 0.5 and not sure[170:].any()
    np.testing.assert_allclose(after.result.sol_refined[sure], learned.values[sure], atol=1e-3)
    assert not after.result.sol_outlier[sure].any()

    assert [(each.number, each.revision) for each in audit.rounds()] == [(1, 0), (2, 170)]
    assert audit.snapshot(1).rows.equals(before.rows), "a round stays as it appeared"
    changes = audit.changes().set_index("audit_id")
    newly = np.flatnonzero(after.scores.flagged & ~before.scores.flagged)
    assert set(changes.index[changes["change"] == "newly flagged"]) == set(newly[newly >= 170]) != set()


def test_what_an_excluded_image_is_labelled_makes_no_difference(audit, toy):
    audit.decide(Decision(row, "exclude") for row in range(40))
    audit.run()
    first = audit.snapshot().result.centre
    table = toy.table()
    table.loc[:39, "age"] = "60"
    toy.save(table)
    audit.run()
    assert audit.scale == audit.rounds()[0].scale
    np.testing.assert_allclose(audit.snapshot().result.centre[40:], first[40:], atol=1e-3)


def test_first_findings_can_be_reviewed_while_the_first_round_goes_on(toy, monkeypatch):
    whole = Audit.open(toy.workspace.rename(toy.folder / "finished")).snapshot().result
    audit = toy.create()
    with pytest.raises(AuditError, match="no findings yet"):
        audit.findings()

    def compute_round(inputs, progress, on_preview):
        on_preview(whole.take(np.where(np.arange(200) < 100, np.arange(200), -1)))
        reviewer = Audit.open(toy.workspace)
        assert reviewer.job().running and reviewer.snapshot().round.provisional
        assert reviewer.queue(200)["audit_id"].max() == 99
        assert reviewer.findings()["audit_problem"][100].startswith("not audited yet")
        assert reviewer.snapshot().overview.set_aside == 0
        reviewer.decide(Decision(0, "set", 3))
        return whole

    monkeypatch.setattr(pipeline, "compute_round", compute_round)
    audit.run(settings=Settings(seed=4))
    assert [each.number for each in audit.rounds()] == [1]
    assert audit.findings()["audit_label"][0] == 3
    assert (audit.findings()["audit_problem"] == "").all()
    assert Audit.open(toy.workspace).settings.seed == 4


def test_settings_that_fail_are_not_kept(audit, monkeypatch):
    def compute_round(inputs, *unused):
        raise AuditError(f"No good with seed {inputs.settings.seed}.")

    monkeypatch.setattr(pipeline, "compute_round", compute_round)
    with pytest.raises(AuditError, match="seed 7"):
        audit.run(settings=Settings(seed=7, preset="paper"))
    assert Audit.open(audit.folder).settings == Settings()


def test_a_damaged_round_is_named_and_the_next_one_mends_it(audit):
    audit.decide(Decision(0, "set", 3))
    shutil.rmtree(audit.rounds()[0].folder)
    with pytest.raises(AuditError, match="Round 1 can't be read"):
        audit.findings()
    audit.run()
    assert audit.findings()["audit_label"][0] == 3


def test_each_map_is_drawn_once_from_the_one_before(audit, monkeypatch):
    result, starts = audit.snapshot().result, []

    def umap_layout(embedding, centroids, previous, seed):
        starts.append(previous)
        return Layout(np.full((len(embedding), 2), len(starts), "f4"), centroids[:, :2])

    monkeypatch.setattr(pipeline, "compute_round", lambda *unused: replace(result))
    monkeypatch.setattr(maps, "umap_layout", umap_layout)
    monkeypatch.setattr(maps, "start_maps", lambda slot: None)
    audit.run()
    assert audit.layout().provisional and not starts
    for _ in range(2):
        maps.draw_missing_maps(Workspace(audit.folder), silent)
    assert len(starts) == 2 and starts[0] is None and (starts[1] == 1).all()
    assert (audit.layout(1).points == 1).all() and (audit.layout().points == 2).all()
