"""Review's keys and its unsaved decisions in the Firefox on PATH, which Playwright can't drive."""

import os
import shutil
from collections.abc import Iterator

import pytest
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.browser.reviewer import CARD, standing
from tests.browser.server import Server, wait_until

_FIND = """
const roots = [...document.querySelectorAll("*")].map((node) => node.shadowRoot).filter(Boolean);
const found = roots.map((root) => root.querySelector(arguments[0])).find(Boolean);
return found ? { ...found.dataset, text: found.textContent } : {};
"""
_IMAGES_AHEAD = (
    "return performance.getEntriesByType('resource').filter(({ name }) => name.endsWith('=768')).length"
)


@pytest.fixture
def firefox(tmp_path) -> Iterator[Marionette]:
    binary = shutil.which("firefox-esr") or shutil.which("firefox")
    assert binary, "This test needs Firefox on the PATH."
    folders = {"workspace": str(tmp_path), "gecko_log": str(tmp_path)}
    browser = Marionette(bin=os.path.realpath(binary), port=0, headless=True, **folders)
    browser.start_session()
    yield browser
    browser.cleanup()


def answer(firefox: Marionette, keys: str) -> int:
    """Wait for a card, press the keys, and say which card it was."""
    wait_until(lambda: firefox.execute_script(_FIND, [CARD]), "a card")
    audit_id = int(firefox.execute_script(_FIND, [CARD])["currentAuditId"])
    firefox.actions.sequence("key", "keyboard").send_keys(keys).perform()
    return audit_id


def wait_for_save_state(firefox: Marionette, text: str) -> None:
    wait_until(lambda: firefox.execute_script(_FIND, ["header .save-state"]).get("text") == text, text)


def test_keys_decide_and_unsaved_decisions_outlast_the_tab_and_the_server(firefox, sample_audit, tmp_path):
    server = Server(tmp_path, ["-w", str(sample_audit.folder)])
    try:
        firefox.navigate(server.address("review"))
        keys = {"accept": "a", "reject": "K", "set": f"4{Keys.ARROW_RIGHT}{Keys.ENTER}"}
        meant = [(answer(firefox, pressed), action) for action, pressed in keys.items()]
        undone = answer(firefox, "xz")
        assert answer(firefox, "u") == undone
        meant.append((undone, "unsure"))
        wait_for_save_state(firefox, "Saved")
        assert standing(sample_audit) == meant
        assert sample_audit.findings()["audit_label"][meant[2][0]] == 5

        wait_until(lambda: firefox.execute_script(_IMAGES_AHEAD) > 40, "the next images")
        server.kill()
        meant += [(answer(firefox, "x"), "exclude"), (answer(firefox, "u"), "unsure")]
        wait_for_save_state(firefox, "2 unsaved, retrying")
        new_tab = firefox.open(type="tab")["handle"]
        firefox.close()
        firefox.switch_to_window(new_tab)
        server.start()
        firefox.navigate(server.address("review"))
        meant.append((answer(firefox, "u"), "unsure"))
        wait_for_save_state(firefox, "Saved")
    finally:
        server.kill()
    assert standing(sample_audit) == meant and len(dict(meant)) == len(meant)
