"""Changing an audit's settings, telling audits apart, and what the address keeps."""

import re
import shutil

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from audit_app import workspaces
from core import Audit, AuditError, Decision
from core.workspace.jobs.slot import JobSlot
from tests.browser.forms import choose, click_middle, enter, follow, open_page, pick, press, settled
from tests.toy import Toy


def test_settings_say_what_a_change_does_and_keep_the_decisions(audit, visit):
    audit.decide(Decision(0, "set", "44"))
    page = visit(audit, "settings")
    change = page.locator(".st-key-change")
    pick(page, "Group column", "site")
    expect(change).to_contain_text("Other images are judged together. Every decision is kept (1). A new")
    press(page, "Discard")
    expect(change).to_be_hidden()

    choose(page, "Ages: a tolerance that grows with age")
    expect(change).to_contain_text("off by at least 3 plus 15%")
    choose(page, "Taken from records")
    enter(page, "Tolerance", "2")
    expect(change).to_contain_text("off by at least 2 plus 15%")
    expect(change).to_contain_text("without a new round")
    assert audit.scale.describe_tolerance() == "10"
    press(page, "Apply")
    page.wait_for_url("**/overview?*")
    assert (audit.scale.describe_tolerance(), audit.source.labelled_by) == (
        "2 plus 15% of the value",
        "records",
    )
    assert audit.findings()["audit_label"][0] == 44


def test_a_renamed_column_is_settled_in_settings(toy, audit, visit):
    toy.save(toy.table().rename(columns={"age": "years"}))
    page = visit(audit, "overview")
    follow(page, "Settle it in Settings")
    press(page, "years")
    press(page, "Apply")
    page.wait_for_url("**/overview?*")
    assert (audit.source.label_column, audit.warnings()) == ("years", [])


def test_a_new_grade_word_is_placed_in_settings(toy, visit):
    words = ["cub", "bear", "elder"]
    table = toy.table()[["path"]].assign(stage=np.resize(words, 200))
    toy.save(table)
    graded = Audit.create(toy.labels, toy.folder / "graded", order=words, embeddings=toy.embeddings)
    toy.save(table.assign(stage=np.resize([*words, "fossil"], 200)))
    page = visit(graded, "settings")
    expect(page.locator(".st-key-question")).to_contain_text("fossil")
    press(page, "Use this order")
    expect(page.get_by_text("200 images, labelled")).to_be_visible()
    press(page, "Apply")
    page.wait_for_url("**/rounds?*")
    graded.cancel()
    assert (set(graded.scale.words), graded.warnings()) == ({*words, "fossil"}, [])


def test_start_knows_a_files_audit_and_renames_and_removes_it(toy, audit, visit):
    page = visit(audit, "start")
    line = page.locator("ul.panel li", has_text=str(audit.folder))
    settled(line.get_by_role("button", name="Rename")).click()
    enter(page, "Name", "Faces, second pass")
    expect(line).to_contain_text("Faces, second pass")

    enter(page, "Labels", toy.labels)
    expect(page.get_by_text("already has an audit, Faces, second pass")).to_be_visible()
    press(page, "Start over")
    settled(line.get_by_role("button", name="Remove")).click()
    press(page, "Remove it")
    expect(line).to_have_count(0)
    assert audit.folder not in [each.folder for each in Audit.recent()]
    assert len(Audit.open(audit.folder).rounds()) == 1


def test_a_tab_keeps_its_audit_and_never_takes_another(server, audit, visit, context, tmp_path):
    (tmp_path / "other").mkdir()
    other = Toy.write(tmp_path / "other").create()
    page = visit(audit, "overview")
    open_page(page, "Export")
    second = context.new_page()
    second.goto(f"{server.url}/start")
    settled(second.locator("li", has_text=str(other.folder)).get_by_role("button", name="Open")).click()
    second.wait_for_url(f"**/rounds?workspace={workspaces.token(other)}")
    expect(second.get_by_test_id("stSidebar").get_by_role("link")).to_have_count(4)

    page.reload()
    expect(page.get_by_text(f"images of {audit.name}")).to_be_visible()
    menu = page.get_by_test_id("stSidebar")
    expect(menu.get_by_role("link", name="Groups compared")).to_be_visible()
    expect(menu.get_by_role("link", name=re.compile("Raters|Duplicates|Set aside"))).to_have_count(0)

    second.close()
    shutil.rmtree(audit.folder)
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("moved, deleted or removed")


def test_the_compared_column_and_an_unfinished_preview_outlast_back_and_reload(toy, audit, visit):
    toy.save(toy.table().assign(camera=np.arange(200) % 3))
    page = visit(audit, "compare")
    pick(page, "Compare by", "camera")
    expect(page).to_have_url(re.compile("column=camera"))
    open_page(page, "Start")
    page.go_back()
    expect(page.locator(".plot .ytick")).to_have_text(["0", "1", "2"])
    click_middle(page, page.locator(".plot[data-drawn] .scatterlayer .point").first)
    expect(page.get_by_text("camera: 0")).to_be_visible()
    page.go_back()
    page.reload()
    expect(page.locator(".plot .ytick")).to_have_text(["0", "1", "2"])

    open_page(page, "Start")
    enter(page, "Labels", toy.labels)
    choose(page, "More options")
    enter(page, "Embeddings", toy.embeddings)
    expect(page.get_by_text("200 images, labelled")).to_be_visible()
    enter(page, "Tolerance", "7")
    expect(page.get_by_text("off by at least 7")).to_be_visible()
    assert "labels.csv" not in page.url
    page.reload()
    expect(page.get_by_text("off by at least 7")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("textbox", name="Tolerance", exact=True)).to_have_value("")


def test_pages_say_what_is_true_now(toy, audit, visit):
    with JobSlot(audit.folder, "round").claim() as runner:
        page = visit(audit, "rounds")
        expect(page.get_by_text("Round 2 is running")).to_be_visible()
        runner.end("failed", AuditError("The disk is full."))
        expect(page.get_by_role("alert")).to_contain_text("The round failed. The disk is full.")
        open_page(page, "Overview")
        expect(page.get_by_text("At the time: The disk is full.")).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)

    table = toy.table()
    toy.save(pd.concat([table, table.head(2).assign(path=["new.jpg", "newer.jpg"])]))
    vectors = np.load(toy.embeddings)
    np.save(toy.embeddings, np.vstack([vectors, vectors[:2] + 0.1]))
    page.reload()
    expect(page.get_by_text("The next round will audit 2 new rows.")).to_be_visible()
