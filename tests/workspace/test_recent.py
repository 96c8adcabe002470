"""The list of recent workspaces."""

import json

import pytest

from core import Audit
from core.workspace import recent


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("ORDINAL_AUDIT_HOME", str(tmp_path / "home"))


def test_a_folder_that_cannot_be_looked_into_is_passed_over(toy):
    Audit.open(toy.workspace)
    file = recent.home() / "recent.json"
    (known,) = json.loads(file.read_text())
    # Even an administrator, whom no permission stops, gets an error for so long a name.
    file.write_text(json.dumps([[str(toy.folder / ("x" * 300)), *known[1:]], known]))
    assert [each.folder for each in Audit.recent()] == [toy.workspace]


def test_audits_of_one_file_are_found_told_apart_and_forgotten(toy, tmp_path):
    for name in ("first", "second"):
        Audit.create(toy.labels, tmp_path / name, embeddings=toy.embeddings)
    assert [each.name for each in recent.workspaces_of(toy.labels)] == [
        "toy/labels.csv (2)",
        "toy/labels.csv",
    ]
    assert recent.workspaces_of(toy.embeddings) == []
    recent.forget(tmp_path / "first")
    assert [each.folder.name for each in Audit.recent()] == ["second"]
    assert Audit.open(tmp_path / "first").name == "toy/labels.csv"
