"""The whole loop as a newcomer meets it, started as `streamlit run` from some other folder."""

import sys
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect

import audit_app
from core import Audit
from tests.browser.forms import choose, follow, open_page, press, settled
from tests.browser.reviewer import Reviewer, wait_until_saved
from tests.browser.server import PATIENCE_SECONDS, Server

MAIN = str(Path(audit_app.__file__).with_name("main.py"))
STREAMLIT_RUN = [sys.executable, "-m", "streamlit", "run", MAIN, "--server.headless=true", "--server.port"]


def test_from_the_sample_to_a_corrected_file(page, tmp_path, monkeypatch):
    monkeypatch.setenv("ORDINAL_AUDIT_HOME", str(tmp_path / "home"))
    server = Server(tmp_path, command=STREAMLIT_RUN)
    reviewer = Reviewer(page)
    try:
        assert "URL: http://127.0.0.1:" in server.log.read_text()
        page.goto(server.address("review"))
        press(page, "Go to Start")
        press(page, "Open the sample")
        page.wait_for_url("**/overview?*")

        follow(page, "Review")
        suggested = page.locator(".label.suggested .label-text").inner_text()
        accepted, excluded = reviewer.decide("a"), reviewer.decide("x")
        typed = reviewer.current
        page.keyboard.type("5\n")  # Enter must not go to the link that was clicked.
        wait_until_saved(page)

        open_page(page, "Rounds")
        start = settled(page.get_by_role("button", name="Start round 2"))
        page.keyboard.press("k")  # The review has gone, and its keys with it.
        start.click()
        expect(page.get_by_text("What round 2 changed")).to_be_visible(timeout=PATIENCE_SECONDS * 2000)

        open_page(page, "Export")
        choose(page, "Full audit")
        with page.expect_download() as download:
            press(page, "audit.csv")
        exported = pd.read_csv(download.value.path(), dtype=str, keep_default_na=False)
    finally:
        server.kill()
        for recent in Audit.recent():
            Audit.open(recent.folder).cancel()
    decided = exported["audit_decision"][exported["audit_decision"] != ""]
    assert decided.to_dict() == {accepted: "accept", excluded: "exclude", typed: "set"}
    corrected = exported["ripeness"].to_dict() | {accepted: suggested, typed: "5"}
    assert exported["audit_label"].to_dict() == corrected
