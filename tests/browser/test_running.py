"""Starting an audit, running rounds, settling and undoing decisions, and taking the labels away."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from core import Audit, Decision
from core.workspace.jobs.slot import JobSlot
from tests.browser.forms import choose, enter, follow, press, settled
from tests.browser.server import PATIENCE_SECONDS
from tests.toy import Toy


def actions(audit: Audit) -> dict[int, str]:
    action = audit.snapshot(wait=False).rows["action"]
    return action[action != ""].to_dict()


def test_a_new_audit_from_browsing_through_questions_to_findings(server, page, tmp_path):
    toy = Toy.write(tmp_path)
    table = toy.table()
    words = np.array(["cub", "bear", "elder"])[(table["age"].astype(int) - 1) // 20]
    toy.save(table[["path"]].assign(stage=np.where(table.index == 7, "", words)))
    page.goto(f"{server.url}/start")

    enter(page, "Labels", tmp_path / "nowhere.csv")
    expect(page.get_by_role("alert")).to_contain_text("nowhere.csv")
    settled(page.get_by_role("button", name="Browse").first).click()
    settled(page.get_by_role("dialog").get_by_role("button", name="labels.csv")).click()
    expect(page.get_by_text("None of the rows names an image")).to_be_visible()
    choose(page, "More options")
    enter(page, "Workspace", tmp_path / "new")
    enter(page, "Embeddings", toy.embeddings)

    expect(page.get_by_text("What is their order")).to_be_visible()
    settled(page.get_by_role("button", name="⇄").first).click()
    expect(page.locator(".st-key-question strong")).to_have_text(["cub", "bear", "elder"])
    press(page, "Use this order")
    expect(page.get_by_text("199 images, labelled from cub to elder")).to_be_visible()
    expect(page.get_by_text("1 row will be set aside")).to_be_visible()

    press(page, "Run the audit")
    expect(page.get_by_text("Round 1 is running")).to_be_visible()
    audit = Audit.open(tmp_path / "new")
    try:
        expect(page.get_by_text("Wrong labels left", exact=True)).to_be_visible(
            timeout=PATIENCE_SECONDS * 2000
        )
    finally:
        audit.cancel()
    assert audit.scale.words == ("cub", "bear", "elder")
    follow(page, "1 row set aside")
    expect(page.get_by_text("the label is blank")).to_be_attached()


def test_a_round_survives_a_reload_can_be_cancelled_and_joins_the_map(toy, audit, visit):
    suspects = np.flatnonzero(audit.snapshot().scores.flagged)[:3].tolist()
    audit.decide([Decision(row, "set", float(toy.truth[row])) for row in suspects])
    page = visit(audit, "rounds")
    expect(page.get_by_text("3 new decisions")).to_be_visible()
    with JobSlot(audit.folder, "round").claim(on_cancel=lambda: None) as runner:
        runner.report("Reading images", 50, 200)
        page.reload()
        expect(page.get_by_text("Reading images: 50 of 200")).to_be_visible()
        press(page, "Cancel")
        expect(page.get_by_text("The round was cancelled")).to_be_visible()

    with JobSlot(audit.folder, "map").claim():  # Keeps UMAP from starting.
        press(page, "Start round 2")
        expect(page.get_by_text("What round 2 changed")).to_be_visible(timeout=PATIENCE_SECONDS * 2000)
        assert audit.rounds()[-1].revision == 3

        follow(page, "Map")
        is_drawn_as = (
            "([id, suspect]) => document.querySelector('.plot')?.points?.byId.get(id).suspect === suspect"
        )
        page.wait_for_function(is_drawn_as, arg=[suspects[0], 0])
        page.get_by_role("slider").press("ArrowLeft")
        page.wait_for_function(is_drawn_as, arg=[suspects[0], 1])


def test_history_undoes_one_decision_or_all_from_a_point(audit, visit):
    for decision in (Decision(1, "reject"), Decision(2, "set", "44"), Decision(3, "exclude")):
        audit.decide(decision, who="ada")
    audit.decide([Decision(row, "accept") for row in (10, 20, 30)], bulk=True, who="bo")
    audit.decide(Decision(4, "unsure"), who="ada")
    page = visit(audit, "history")
    lines = page.locator("ul.panel li")
    expect(lines).to_contain_text(["Marked unsure", "3 images decided at once", "Excluded", "→ 44", "Kept"])
    expect(lines.nth(1)).to_contain_text("bo")

    settled(lines.nth(2).get_by_role("button", name="Undo", exact=True)).click()
    expect(lines.nth(2)).to_contain_text("Undone")
    assert set(actions(audit)) == {1, 2, 4, 10, 20, 30}

    settled(lines.nth(3).get_by_role("button", name="Undo from here")).click()
    expect(page.get_by_role("dialog")).to_contain_text("5 decisions by ada, bo")
    press(page, "Undo them")
    expect(lines.nth(3)).to_contain_text("Undone")
    assert actions(audit) == {1: "reject"}


def test_a_conflict_is_shown_and_settled_on_the_overview(toy, audit, visit):
    audit.decide(Decision(5, "set", "33"))
    table = toy.table()
    table.loc[5, "age"] = "60" if table["age"][5] != "60" else "59"
    toy.save(table)
    page = visit(audit, "overview")
    expect(page.get_by_text("1 conflict.")).to_be_visible()
    press(page, "Use my 33")
    expect(page.get_by_text("1 conflict.")).to_be_hidden()
    assert audit.findings()["audit_label"][5] == 33


def test_exports_hold_the_decisions(toy, audit, visit, tmp_path):
    audit.decide([Decision(0, "set", "44"), Decision(1, "exclude")])
    page = visit(audit, "export")

    def download(name: str):
        with page.expect_download() as started:
            press(page, f"Download {name}")
        assert started.value.suggested_filename == name
        return started.value.path()

    expected = toy.table().drop(index=1).reset_index(drop=True)
    expected.loc[0, "age"] = "44"
    pd.testing.assert_frame_equal(pd.read_csv(download("labels-clean.csv"), dtype=str), expected)
    choose(page, "Changes only")
    expect(page.get_by_role("button", name="labels-changes.csv")).to_be_visible()
    choose(page, "Parquet")
    assert list(pd.read_parquet(download("labels-changes.parquet"))["audit_decision"]) == ["set", "exclude"]
    assert "<html" in download("labels-report.html").read_text(encoding="utf-8")

    enter(page, "Folder to save to", tmp_path)
    for name in ("labels-changes.parquet", "labels-changes-2.parquet"):
        settled(page.get_by_role("button", name="Save to the folder").first).click()
        expect(page.get_by_text(f"Saved as {tmp_path / name}")).to_be_visible()
        assert len(pd.read_parquet(tmp_path / name)) == 2


def test_a_download_that_fails_says_why(toy, audit, visit):
    table = toy.table()
    table.loc[0, "site"] = "x" * 40_000
    toy.save(table)
    page = visit(audit, "export")
    choose(page, "Excel")
    press(page, "Download labels-clean.xlsx")
    expect(page.get_by_text("An Excel cell holds at most")).to_be_visible()
