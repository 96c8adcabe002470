import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from audit_app import notebook

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
STATIC = {"text/plain", "text/html", "image/png", "image/jpeg"}
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(document):
    return [cell for cell in document.cells if cell.cell_type == "code"]


@every_notebook
def test_a_notebook_runs_and_each_cell_that_shows_something_has_it_stored(path, tmp_path):
    stored, fresh = nbformat.read(path, 4), nbformat.read(path, 4)
    NotebookClient(fresh, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    for kept, run in zip(code_cells(stored), code_cells(fresh), strict=True):
        assert bool(kept.outputs) == any(output.get("name") != "stderr" for output in run.outputs), (
            kept.source
        )


@every_notebook
def test_stored_outputs_are_small_static_and_name_no_machine(path):
    outputs = [output for cell in code_cells(nbformat.read(path, 4)) for output in cell.outputs]
    assert {kind for output in outputs for kind in output.get("data", ())} <= STATIC
    assert not re.search(r"<script|[\s\"'](/tmp/|/home/|/Users/|/root/|/work/)", str(outputs))
    assert path.stat().st_size < 600_000


def test_the_widget_carries_a_decision_to_the_workspace(audit):
    widget, replies = notebook.gallery(audit, [3, 4]), []
    widget.send = replies.append
    operation = {"id": "one", "session": "tab", "auditId": 3, "action": "set", "value": "7"}
    operation |= {"shown": None, "seenRevision": 0}
    widget._handle_custom_msg({"id": "a", "method": "save", "message": {"operations": [operation]}}, [])
    assert (replies[0]["id"], replies[0]["reply"]["done"]) == ("a", ["one"])
    assert audit.findings().loc[3, ["audit_decision", "audit_label"]].tolist() == ["set", 7]
