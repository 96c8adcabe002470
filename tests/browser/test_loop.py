"""The whole loop as a newcomer meets it, started as `streamlit run` from some other folder."""

import sys
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect

import audit_app
from core import Audit
from tests.browser.reviewer import Reviewer, wait_until_saved
from tests.browser.server import PATIENCE_SECONDS, Server

MAIN = str(Path(audit_app.__file__).with_name("main.py"))
STREAMLIT_RUN = [sys.executable, "-m", "streamlit", "run", MAIN, "--server.headless=true", "--server.port"]


def test_from_the_sample_to_a_corrected_file(page, tmp_path, monkeypatch):
    monkeypatch.setenv("ORDINAL_AUDIT_HOME", str(tmp_path / "home"))
    server = Server(tmp_path, command=STREAMLIT_RUN)
    menu = page.get_by_test_id("stSidebar")
    reviewer = Reviewer(page)
    try:
        assert "URL: http://127.0.0.1:" in server.log.read_text()
        page.goto(server.address("review"))
        page.get_by_role("button", name="Go to Start").click()
        page.get_by_role("button", name="Open the sample").click()
        page.wait_for_url("**/overview?*")

        menu.get_by_role("link", name="Review").click()
        suggested = page.locator(".label.suggested .label-text").inner_text()
        accepted, excluded = reviewer.decide("a"), reviewer.decide("x")
        typed = reviewer.current
        page.keyboard.type("5\n")  # Enter must not go to the link that was clicked.
        wait_until_saved(page)

        menu.get_by_role("link", name="Rounds").click()
        start = page.get_by_role("button", name="Start round 2")
        start.wait_for()
        page.keyboard.press("k")  # The review has gone, and its keys with it.
        start.click()
        expect(page.get_by_text("What round 2 changed")).to_be_visible(timeout=PATIENCE_SECONDS * 2000)

        menu.get_by_role("link", name="Export").click()
        page.get_by_text("Full audit").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="audit.csv").click()
        exported = pd.read_csv(download.value.path(), dtype=str, keep_default_na=False)
    finally:
        server.kill()
        for recent in Audit.recent():
            Audit.open(recent.folder).cancel()
    decided = exported["audit_decision"][exported["audit_decision"] != ""]
    assert decided.to_dict() == {accepted: "accept", excluded: "exclude", typed: "set"}
    corrected = exported["ripeness"].to_dict() | {accepted: suggested, typed: "5"}
    assert exported["audit_label"].to_dict() == corrected
