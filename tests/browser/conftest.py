"""One server and one Chromium for all browser tests; each test has its own tabs, storage and workspace."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from playwright.sync_api import BrowserContext, Page, Request, WebError, expect, sync_playwright

from audit_app import secret, workspaces
from core import Audit
from tests.browser.server import PATIENCE_SECONDS, Server, find_chromium

TOKEN = "for-the-tests"
OUTSIDE = re.compile(r"^https?://(?!127\.0\.0\.1:)")


def pytest_collection_modifyitems(items) -> None:
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.browser)


# Playwright keeps an event loop running on the main thread, which other tests' asyncio can't share.
@pytest.fixture(scope="module")
def chromium(tmp_path_factory) -> Iterator[BrowserContext]:
    """The Chromium on PATH, or else the one that `playwright install chromium` fetched.

    Its profile is on disk, as a user's is, so that it compiles Streamlit's scripts only once.
    The app's content security policy is off, so that it can't hide a request that a page tried to make.
    """
    expect.set_options(timeout=PATIENCE_SECONDS * 500)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch_persistent_context(
            tmp_path_factory.getbasetemp() / "chromium",
            executable_path=find_chromium(),
            args=[
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--font-render-hinting=none",  # Or the headless shell's text is wider than a user's.
            ],
            viewport={"width": 1280, "height": 720},
            bypass_csp=True,
        ) as profile,
    ):
        profile.set_default_timeout(PATIENCE_SECONDS * 1000)
        yield profile


@pytest.fixture(scope="session", autouse=True)
def _fixed_token() -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(secret.TOKEN_VARIABLE, TOKEN)
        yield


@pytest.fixture(scope="session")
def server(tmp_path_factory, _away_from_the_users_folders, _fixed_token) -> Iterator[Server]:
    running = Server(tmp_path_factory.mktemp("server"))
    yield running
    running.kill()


@pytest.fixture
def context(chromium, server) -> Iterator[BrowserContext]:
    """The browser with the token, and nothing stored. A script error or an outside request fails the test."""
    faults: list[str] = []

    def note_error(event: WebError) -> None:
        faults.append(f"script error: {event.error}")

    def note_request(request: Request) -> None:
        if OUTSIDE.match(request.url):
            faults.append(f"outside: {request.url}")

    blank = chromium.pages[0]
    chromium.set_extra_http_headers({"Authorization": f"token {TOKEN}"})
    chromium.on("weberror", note_error)
    chromium.on("request", note_request)
    yield chromium
    for tab in chromium.pages[1:]:
        tab.close()
    chromium.remove_listener("weberror", note_error)
    chromium.remove_listener("request", note_request)
    chromium.clear_cookies()
    chromium.new_cdp_session(blank).send(
        "Storage.clearDataForOrigin", {"origin": server.url, "storageTypes": "local_storage"}
    )
    assert not faults


@pytest.fixture
def page(context) -> Page:
    return context.new_page()


@pytest.fixture
def visit(server, page) -> Callable[[Audit, str], Page]:
    """`visit(audit, "map")` shows that page of that workspace."""

    def go(audit: Audit, path: str) -> Page:
        page.goto(f"{server.url}/{path}?workspace={workspaces.token(audit)}")
        return page

    return go
