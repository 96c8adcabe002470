"""Every page in the states that a workspace passes through, without a browser."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import sample_data
from audit_app import navigation, workspaces
from audit_app.parts.file_picker import contents_of, typed_path
from audit_app.parts.new_audit import usual_workspace
from audit_app.wording import explained
from core import Audit, Decision, Settings, Snapshot
from core.dataset.source import Source
from core.errors import AuditError
from core.findings.advice import Advice
from core.views import SourceView
from core.workspace.jobs.slot import JobSlot
from tests.toy import Toy

WITH_FINDINGS = ["overview", "map", "classes", "duplicates", "raters", "compare", "suggestions", "export"]
PAGES = [*WITH_FINDINGS, "rounds", "history", "set_aside", "settings"]


def run_page(name: str, audit: Audit | None) -> AppTest:
    app = AppTest.from_file(str(navigation.PAGES_FOLDER / f"{name}.py"), default_timeout=60)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workspaces, "current", lambda: audit)
        app.run()
    assert not app.exception
    return app


def shown(name: str, audit: Audit | None) -> str:
    """The text of a page, which must not fail."""
    app = run_page(name, audit)
    kinds = (app.subheader, app.markdown, app.caption, app.info, app.warning, app.error, app.success)
    return " ".join(each.value for kind in kinds for each in kind).replace("\\", "")


@pytest.fixture(scope="module")
def unpredictable_votes(tmp_path_factory) -> Iterator[Audit]:
    """Votes of four raters on items whose embeddings say nothing, after a round of SOL alone."""
    folder, rng = tmp_path_factory.mktemp("votes"), np.random.default_rng(0)
    item, rater = np.divmod(np.arange(480), 4)
    votes = (rng.integers(2, 8, 120)[item] + rng.integers(-1, 2, 480) + (rater == 0)).astype(str)
    pd.DataFrame({"path": item, "rater": rater, "vote": votes}).to_csv(folder / "votes.csv", index=False)
    np.save(folder / "vectors.npy", rng.normal(size=(120, 8)))
    audit = Audit.create(
        folder / "votes.csv", folder / "workspace", path_column="path", embeddings=folder / "vectors.npy"
    )
    audit.run(settings=Settings(method="sol"))
    with JobSlot(audit.folder, "map").claim():  # Keeps UMAP from starting.
        yield audit


@pytest.mark.parametrize("name", PAGES)
def test_without_a_workspace_a_page_says_so(name):
    assert "No data set is open" in shown(name, None)


def test_before_the_first_round_pages_wait_and_rounds_offers_it(tmp_path):
    audit = Toy.write(tmp_path).create()
    for name in WITH_FINDINGS:
        assert "No findings yet" in shown(name, audit)
    assert "Round 1" in shown("rounds", audit)
    assert "No decisions yet" in shown("history", audit)
    assert "Nothing is set aside" in shown("set_aside", audit)


@pytest.mark.parametrize("name", ["overview", "gallery", "map", "classes", "export"])
def test_images_that_hardly_predict_their_labels_are_said_to(name, unpredictable_votes):
    assert "hardly predict" in shown(name, unpredictable_votes)


def test_first_findings_are_shown_as_such_while_the_round_runs(tmp_path, monkeypatch):
    monkeypatch.setattr("core.evidence.stages.WORTH_IT_FROM_VECTORS", 200)
    monkeypatch.setattr("core.evidence.stages.FAST_VECTORS", 100)
    audit, texts = Toy.write(tmp_path).create(), {}

    def look_at_the_pages(stage: str, done: int, total: int) -> None:
        if audit.rounds():
            texts.update({name: shown(name, audit) for name in PAGES})
            raise AuditError("Seen enough.")

    with JobSlot(audit.folder, "map").claim(), pytest.raises(AuditError, match="Seen enough"):
        audit.run(look_at_the_pages)
    for name in ("overview", "rounds", "map", "classes", "compare", "export"):
        assert "first findings" in texts[name].lower()
    assert "Nothing is set aside" in texts["set_aside"]


def test_the_size_of_a_download_is_said_before_it_starts(tmp_path, monkeypatch):
    monkeypatch.setattr("audit_app.parts.effort.download_megabytes", lambda effort: 460 * (effort != "quick"))
    audit = Audit.create(sample_data.LABELS, tmp_path / "new", label_column="ripeness")
    captions = run_page("rounds", audit).radio[0].proto.captions
    assert ["Downloads 460 MB" in caption for caption in captions] == [False, True, True]


@pytest.mark.parametrize("name", ["overview", "rounds"])
def test_a_rounds_notes_are_shown(toy, name):
    file = next(toy.workspace.glob("rounds/*/round.json"))
    file.write_text(json.dumps(json.loads(file.read_text()) | {"notes": ["It did without a network."]}))
    assert "It did without a network." in shown(name, Audit.open(toy.workspace))


def test_raters_are_shown_for_votes_alone(unpredictable_votes, audit):
    assert "4 raters" in shown("raters", unpredictable_votes)
    assert "“0” is the most generous" in shown("raters", unpredictable_votes)
    assert "No votes or reviews yet" in shown("raters", audit)


def test_a_damaged_round_leaves_the_way_to_the_next(toy):
    next(toy.workspace.glob("rounds/*/centre.npy")).unlink()
    text = shown("rounds", Audit.open(toy.workspace))
    assert "can't be read" in text
    assert "Round 2" in text


def test_a_moved_label_file_is_asked_for_without_the_command_line(tmp_path):
    toy = Toy.write(tmp_path)
    audit = toy.create()
    toy.labels.rename(toy.folder / "moved.csv")
    text = shown("rounds", audit)
    assert "labels.csv is gone" in text
    assert "ordinal-audit run" not in text


def test_an_error_names_the_field_or_the_page_that_settles_it():
    error = AuditError("Which?", "path_pattern")
    assert explained(error) == "Which? Set “Path pattern” on the Settings page."
    assert explained(error, at_hand=["path_pattern"]) == "Which?"
    assert explained(AuditError("None yet.", remedy="run")) == "None yet. Start one on the Rounds page."


def test_the_picker_counts_images_and_hides_dot_files(tmp_path):
    for name in ("b.csv", "A.xlsx", "one.JPG", ".hidden"):
        (tmp_path / name).touch()
    (tmp_path / "images").mkdir()
    contents = contents_of(tmp_path)
    assert (contents.files, contents.folders, contents.images) == (["A.xlsx", "b.csv"], ["images"], 1)
    assert typed_path(f' "{tmp_path}" ') == tmp_path
    assert typed_path("~/labels.csv") == Path.home() / "labels.csv"
    assert typed_path(" ") is None


def test_label_files_of_one_name_get_workspaces_that_can_be_told_apart():
    names = [
        usual_workspace(Source(Path("/data", folder, "labels.csv"))).name for folder in ("knees", "faces")
    ]
    assert names == ["knees-labels", "faces-labels"]


def test_labels_kept_in_bulk_are_not_worded_as_changes(audit):
    audit.decide([Decision(row, "reject") for row in (1, 2)], bulk=True)
    assert "2 decided in bulk" in shown("overview", audit)


def metrics(audit: Audit) -> dict[str, str]:
    return {each.label: each.value for each in run_page("overview", audit).metric}


def test_the_outcome_has_one_figure_until_a_label_changes(toy, audit):
    assert "→" not in metrics(audit)["Mean label error, before any change"]
    audit.decide(Decision(0, "set", float(toy.truth[0])))
    audit.snapshot()
    assert "→" in metrics(audit)["Mean label error, before and now"]


def test_an_interval_whose_ends_are_the_same_is_left_out(toy, audit):
    audit.decide([Decision(row, "set", float(truth)) for row, truth in enumerate(toy.truth)])
    assert audit.snapshot().scores.left.high < 0.5
    captions = [each.value for each in run_page("overview", audit).caption]
    assert not [
        text for text in captions if text.startswith("90%") and re.search(r"\b(\S+) to \1\b| 0 now", text)
    ]


def test_a_measured_split_is_seen_first_whatever_the_next_step(toy):
    toy.save(toy.table().assign(split=np.where(np.arange(200) < 140, "test", "train")))
    audit = toy.create()
    audit.decide([Decision(row, "rate", float(toy.truth[row])) for row in range(140, 200)])
    assert audit.snapshot().advice.step == "retrain"
    assert next(iter(metrics(audit))).startswith("Mean label error")
    assert "“train”: By 60 random blind checks, 10.0% of its labels differ" in shown("overview", audit)


def test_the_preview_names_the_split(toy):
    toy.save(toy.table().assign(part=np.where(np.arange(200) < 140, "train", "test")))
    summary = SourceView(toy.create().dataset()).splits_summary()
    assert summary == "Split by “part”: 140 in “train”, 60 in “test”."


def test_rounds_leads_to_the_overviews_next_step_and_names_the_effort(audit, monkeypatch):
    advice = Advice("suggest", "Take the suggestions: moving 9 labels should help.")
    monkeypatch.setattr(Snapshot, "advice", advice)
    rounds = run_page("rounds", audit)
    assert rounds.button[0].label == "Next: Take the suggestions"
    assert rounds.table[0].value["Effort"].tolist() == ["Standard"]
    assert shown("overview", audit).count("Take the suggestions") == 1


def test_a_long_export_name_keeps_its_end_on_the_button(toy):
    labels = toy.labels.rename(toy.folder / f"{'a long name ' * 8}.csv")
    audit = Audit.open(toy.workspace)
    audit.reconfigure(replace(audit.source, labels=labels))
    label = run_page("export", audit).get("download_button")[0].proto.label.replace("\\", "")
    assert label == "Download a long …long name -clean.csv"
