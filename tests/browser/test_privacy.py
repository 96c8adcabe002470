"""The server answers only its own user's pages on this machine, and serves only the data set's images."""

import io
import json
import shutil
import sys
from http.client import HTTPConnection

import pytest
from PIL import Image
from playwright.sync_api import expect

from audit_app import secret, workspaces
from core import Audit
from tests.browser.reviewer import CARD, standing, wait_until_saved
from tests.browser.server import Server

DECISION = json.dumps({"operations": [{"id": "1", "auditId": 0, "action": "exclude", "session": ""}]})
SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture
def ask(server):
    def request(path, headers=None, body=None, token=server.token):
        connection = HTTPConnection("127.0.0.1", server.port)
        connection.request(
            "POST" if body else "GET", path, body, {"Authorization": f"token {token}"} | (headers or {})
        )
        response = connection.getresponse()
        content = response.read()
        connection.close()
        return response.status, content

    return request


def test_it_listens_on_loopback_and_sends_no_statistics(server, visit, audit):
    assert "URL: http://127.0.0.1:" in server.log.read_text()
    assert "Network URL" not in server.log.read_text()
    visit(audit, "review").get_by_role("button", name="Keep").wait_for()  # `context` watches for requests.


def test_foreign_hosts_and_other_sites_are_refused(ask, server, sample_audit):
    api = f"/api/{workspaces.token(sample_audit)}"
    strangers = [
        {"Host": f"rebound.invalid:{server.port}"},
        {"Host": "localhost.rebound.invalid"},
        {"Origin": "http://other.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
    ]
    for headers in strangers:
        assert ask("/", headers)[0] == 403
        assert ask(f"{api}/image/0", headers)[0] == 403
        assert ask(f"{api}/save", headers, DECISION)[0] == 403
        assert ask("/_stcore/stream", headers | SOCKET)[0] == 403
    assert sample_audit.revision == 0

    assert ask("/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"})[0] == 200
    assert ask("/_stcore/stream", {"Origin": server.url} | SOCKET)[0] == 101
    assert ask(f"{api}/save", {"Origin": server.url}, DECISION)[0] == 200
    assert sample_audit.revision == 1


def test_nothing_but_the_health_check_is_served_without_the_token(ask, server, sample_audit):
    api = f"/api/{workspaces.token(sample_audit)}"
    forged = {"Cookie": f"ordinal-audit-{server.port}=0"}
    for token, headers in (("", {}), ("wrong", {}), ("", forged)):
        for path in ("/", "/review?token=%C3%A9", f"{api}/image/0", "/plotly.min.js"):
            assert ask(path, headers, token=token)[0] == 403
        assert ask(f"{api}/save", headers, DECISION, token)[0] == 403
        assert ask("/_stcore/stream", headers | SOCKET, token=token)[0] == 403
    assert sample_audit.revision == 0
    assert b"?token=" in ask("/", token="")[1]
    assert ask("/_stcore/health", token="")[0] == 200


def test_the_printed_address_lets_a_tab_in_and_its_decisions_outlast_a_restart(
    context, sample_audit, tmp_path, monkeypatch
):
    monkeypatch.delenv(secret.TOKEN_VARIABLE)
    monkeypatch.setenv("ORDINAL_AUDIT_HOME", str(tmp_path / "home"))
    context.set_extra_http_headers({})
    page, server = context.new_page(), Server(tmp_path, ["-w", str(sample_audit.folder)])
    try:
        assert page.goto(f"{server.url}/review").status == 403
        page.goto(server.address("review"))
        audit_id, first_token = int(page.locator(CARD).get_attribute("data-current-audit-id")), server.token
        expect(page).to_have_url(f"{server.url}/review?workspace={workspaces.token(sample_audit)}")
        server.kill()
        page.keyboard.press("x")
        expect(page.locator("header .save-state")).to_contain_text("unsaved")
        server.start()
        wait_until_saved(page)
    finally:
        server.kill()
    assert server.token != first_token
    assert standing(sample_audit) == [(audit_id, "exclude")]
    assert sys.platform == "win32" or (tmp_path / "home" / "cookie-key").stat().st_mode & 0o077 == 0


def test_only_the_data_sets_images_are_served(ask, sample_audit):
    api = f"/api/{workspaces.token(sample_audit)}"
    status, jpeg = ask(f"{api}/image/599?size=40")
    assert status == 200 and max(Image.open(io.BytesIO(jpeg)).size) == 40
    for path in (f"{api}/image/600", f"{api}/image/{10**30}", f"{api}0/image/0", "/api/nothing/image/0"):
        assert ask(path)[0] == 404
    assert ask(f"{api}/image/0?size=large")[0] == 400
    for path in (f"{api}/image/-1", f"{api}/image/..%2Fworkspace.sqlite", "/app/static/workspace.sqlite"):
        assert not ask(path)[1].startswith((b"\xff\xd8", b"SQLite"))


def test_an_old_tab_cannot_write_to_a_new_workspace_in_the_same_folder(ask, toy):
    old = f"/api/{workspaces.token(Audit.open(toy.workspace))}"
    assert ask(f"{old}/status", body="{}")[0] == 200
    shutil.rmtree(toy.workspace)
    new = toy.create()
    assert ask(f"{old}/save", body=DECISION)[0] == 404
    assert new.revision == 0
    assert ask(f"/api/{workspaces.token(new)}/save", body=DECISION)[0] == 200
    assert new.revision == 1
