import io
import json
import os
import subprocess
import sys

import pandas as pd
import pytest

from core import Audit, Decision
from tests.toy import Toy

AUDIT_COLUMNS = [
    f"audit_{name}"
    for name in (
        "id",
        "label",
        "suggested",
        "low",
        "high",
        "p_wrong",
        "flagged",
        "decision",
        "unusual",
        "problem",
    )
]


def test_the_whole_loop(cli, toy):
    before = toy.labels.read_bytes()
    first = cli("run labels.csv -w new --label-column age --embeddings vectors.npy --tolerance 10 --seed 1")
    assert (first.code, first.out) == (0, "") and "Training" in first.err

    queue = cli("queue -w new -n 8").table
    assert list(queue.columns) == ["path", "age", "site", *AUDIT_COLUMNS, "audit_blind"] and len(queue) == 8
    assert (queue["audit_id"].astype(int) % 10 == 0).sum() >= 6, "the planted errors come first"
    a, b, c, d, e = queue["audit_id"][:5]
    lines = f"audit_id,action,value\n{a},accept,\n{b},set,12\n{c},reject,\n{d},exclude,\n{e},unsure,\n"
    (toy.folder / "decisions.csv").write_text(lines, encoding="utf-8-sig")
    assert "Saved 5 decisions" in cli("decide decisions.csv -w new --who ann").err
    assert "Round 2" in cli("run -w new").err
    assert not {a, b, c, d, e} & set(cli("queue -w new -n 500").table["audit_id"])

    assert cli("export out.csv -w new").code == 0
    export = pd.read_csv("out.csv", dtype=str, keep_default_na=False)
    assert export[["path", "age", "site"]].equals(toy.table())
    assert export["audit_id"].tolist() == [str(row) for row in range(200)]
    decided = export.set_index("audit_id").loc[[a, b, c, d, e]]
    assert decided["audit_decision"].tolist() == ["accept", "set", "reject", "exclude", "unsure"]
    assert decided["audit_label"].tolist() == [queue["audit_suggested"][0], "12", *queue["age"][2:5]]
    assert (export["audit_label"] != export["age"]).sum() == 2
    assert set(export["audit_flagged"]) == {"True", "False"}
    assert toy.labels.read_bytes() == before
    assert Audit.open("new").settings.seed == 1

    assert "5 reviewed, 2 changed, 1 excluded" in cli("status -w new").out
    assert cli("history -w new").table["who"].tolist() == ["ann"] * 5
    assert "5 images" in cli("undo -w new").err
    assert "0 reviewed, 0 changed" in cli("status -w new").out


def test_bulk_decisions_from_standard_input(cli, audit, monkeypatch):
    queue = cli("queue -w workspace -n 3").table.assign(action=["accept", "", "Accept"])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(queue.to_csv(index=False).encode())))
    assert "Saved 2 decisions in bulk" in cli("decide - -w workspace --bulk").err
    assert (audit.snapshot().overview.bulk, audit.snapshot().overview.verified) == (2, 0)


def test_a_sheet_from_the_queue_accepts_its_own_suggestions_and_a_bulk_accept_todays(cli, audit, toy):
    sheet = cli("queue -w workspace -n 4").table.assign(action="accept")
    sheet.to_csv("sheet.csv", index=False)
    ids = sheet["audit_id"].astype(int).tolist()
    audit.decide((Decision(row, "rate", float(toy.truth[row] + 3)) for row in ids), who="another")
    today = audit.findings()["audit_suggested"][ids]
    audit._workspace.log.offer(dict.fromkeys(ids, "1"))  # As a later queue would.
    assert (today != sheet["audit_suggested"].astype(float).to_numpy()).any()
    assert cli("decide sheet.csv -w workspace").code == 0
    assert audit.findings()["audit_label"][ids].tolist() == sheet["audit_suggested"].astype(float).tolist()
    audit.undo()
    assert cli("decide sheet.csv -w workspace --bulk").code == 0
    assert audit.findings()["audit_label"][ids].equals(today.rename("audit_label"))


@pytest.mark.parametrize("flags", ["", "--bulk"])
def test_a_value_far_outside_the_scale_needs_confirming(cli, audit, toy, flags):
    (toy.folder / "typed.csv").write_text("audit_id,action,value\n1,set,75\n2,set,440\n")
    refused = cli(f"decide typed.csv -w workspace {flags}")
    assert refused.code == 1 and "440" in refused.err and "--confirm" in refused.err and audit.revision == 0
    assert cli(f"decide typed.csv -w workspace {flags} --confirm").code == 0
    assert audit.findings()["audit_label"][1:3].tolist() == [75, 440]


def test_suggestions_are_shown_before_they_are_taken_and_status_counts_what_is_left(cli, audit):
    before = json.loads(cli("status -w workspace --json").out)["wrong_left"]
    assert before["low"] <= 20 <= before["high"] and before["estimate"] == pytest.approx(20, abs=6)
    assert "would move" in cli("suggestions -w workspace").out and audit.revision == 0
    assert "batch 1" in cli("suggestions -w workspace --take").err
    assert json.loads(cli("status -w workspace --json").out)["wrong_left"]["estimate"] < 10
    assert "no suggestion" in cli("suggestions -w workspace --take").out


def test_a_sheet_of_decisions_may_be_saved_as_a_spreadsheet_saves_it(cli, audit, toy):
    (toy.folder / "sheet.csv").write_bytes(
        "Audit_ID;action;value;note\r\n1;set;33,5;âgé\r\n".encode("cp1252")
    )
    pd.DataFrame({"audit_id": [2], "action": ["set"], "value": [12]}).to_excel("sheet.xlsx", index=False)
    assert [cli(f"decide sheet.{kind} -w workspace").code for kind in ("csv", "xlsx")] == [0, 0]
    assert audit.findings()["audit_label"][1:3].tolist() == [33.5, 12]


def test_an_empty_queue_still_has_its_header(cli):
    assert cli("queue -w workspace -n 0").out.strip().split(",") == [
        "path",
        "age",
        "site",
        *AUDIT_COLUMNS,
        "audit_blind",
    ]


NEW = "-w new --embeddings vectors.npy"


@pytest.mark.parametrize(
    ("line", "content", "complaint"),
    [
        ("run absent.csv -w new", "", "absent.csv"),
        (f"run labels.csv {NEW} --label-column weight", "", "weight"),
        (f"run labels.csv {NEW} --label-column site", "", "--order"),
        (f"run labels.csv {NEW} --label-column age --tolerance -3", "", "tolerance"),
        (f"run labels.csv {NEW} --effort huge", "", "--effort"),
        (f"run file {NEW}", "path,age\n" + "".join(f"{n}.jpg,4\n" for n in range(200)), "two different"),
        ("run labels.csv -w . --label-column age --embeddings vectors.npy", "", "not a workspace"),
        (
            "run labels.csv -w labels.csv/new --label-column age --embeddings vectors.npy",
            "",
            "Could not write",
        ),
        ("run -w new", "", "no workspace"),
        ("queue -w new", "", "no workspace"),
        ("app -w new", "", "no workspace"),
        ("app --port 70000", "", "not a port"),
        ("queue -w workspace -n -1", "", "-n"),
        ("queue", "", "--workspace"),
        ("decide absent.csv -w workspace", "", "absent.csv"),
        ("decide file -w workspace", "", "audit_id,action,value"),
        ("decide file -w workspace", "id,verdict\n1,reject\n", "audit_id,action,value"),
        ("decide file -w workspace", "audit_id,action,value\n1,set,2,5\n", "audit_id"),
        ("decide file -w workspace", "audit_id,action,value\n0,reject,\n1,set,2,5\n", "line 3"),
        ("decide file -w workspace", "audit_id,action,value\n0,reject,\n1,set,old\n", "audit_id 1"),
        ("undo -w workspace", "", "nothing to undo"),
        ("export labels.csv -w workspace", "", "never overwritten"),
        ("export workspace/workspace.sqlite -w workspace", "", "own files"),
        ("predict absent -w workspace", "", "absent"),
        ("predict labels.csv -w workspace", "", ".npy"),
        ("report labels.csv -w workspace", "", "labels.csv"),
        ("report out.html -w workspace --compare-column colour", "", "colour"),
    ],
)
def test_an_error_is_a_line_or_two_and_changes_nothing(cli, toy, line, content, complaint):
    (toy.folder / "file").write_text(content)
    before = toy.labels.read_bytes()
    outcome = cli(line)
    assert outcome.code != 0 and outcome.out == ""
    assert complaint in outcome.err and "a fault in" not in outcome.err
    assert len(outcome.err.splitlines()) <= 2
    assert not (toy.folder / "new").exists() and toy.labels.read_bytes() == before
    assert Audit.open(toy.workspace).revision == 0


def test_a_list_may_start_with_a_minus_sign(cli, toy):
    toy.save(toy.table().assign(age=lambda table: table["age"].mask(table.index < 3, "-1")))
    assert "3 rows set aside" in cli("run -w workspace --missing -1,999").err


def test_the_quick_commands_import_nothing_heavy(audit, tmp_path):
    audit.decide(Decision(0, "set", 5))  # So that the queue must rescore.
    (tmp_path / "decisions.csv").write_text("audit_id,action\n1,reject\n")
    script = """
import sys
from core.cli import build_parser, main

build_parser().format_help()
assert "pandas" not in sys.modules
assert main(["queue", "-w", sys.argv[1]]) == main(["decide", "decisions.csv", "-w", sys.argv[1]]) == 0
heavy = {"torch", "scipy", "PIL", "plotly", "streamlit", "sklearn", "umap", "openpyxl"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, audit.folder], cwd=tmp_path, check=True)


@pytest.mark.skipif(sys.platform == "win32", reason="torchrun is for Linux servers")
def test_under_torchrun_one_round_is_written_and_it_matches_one_process(audit, tmp_path):
    (tmp_path / "again").mkdir()
    again = Toy.write(tmp_path / "again")
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launcher += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = f"-m core.cli run {again.labels} -w {again.workspace} --embeddings {again.embeddings}"
    finished = subprocess.run(
        [*launcher, *command.split(), "--label-column", "age", "--tolerance", "10"],
        capture_output=True,
        text=True,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
    )
    assert finished.returncode == 0, finished.stderr
    assert finished.stderr.count("Round 1 took") == 1
    together = Audit.open(again.workspace)
    assert len(together.rounds()) == 1
    pd.testing.assert_frame_equal(together.findings(), audit.findings(), atol=0.02)


def test_a_bulk_accept_leaves_what_a_person_settled(cli, toy, audit):
    audit.decide([Decision(0, "set", "44"), Decision(10, "exclude"), Decision(20, "reject")])
    audit.decide([Decision(30, "unsure"), Decision(40, "reject")])
    audit.undo(entries=[5])
    lines = "".join(f"{row},accept,33\n" for row in range(0, 60, 10))
    (toy.folder / "all.csv").write_text(f"audit_id,action,value\n{lines}")
    said = cli(f"decide all.csv -w {toy.workspace.name} --bulk").err
    assert "Saved 3 decisions" in said and "Left 3 images" in said
    found = audit.findings().loc[range(0, 60, 10)]
    assert found["audit_decision"].tolist() == ["set", "exclude", "reject", "accept", "accept", "accept"]
    assert found["audit_label"][0] == 44
