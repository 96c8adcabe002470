"""One server and one Chromium for all browser tests; each test has its own browser profile and workspace."""

import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, BrowserContext, Page, expect, sync_playwright

from audit_app import secret, workspaces
from core import Audit
from tests.browser.server import PATIENCE_SECONDS, Server

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
TOKEN = "for-the-tests"
OUTSIDE = re.compile(r"^https?://(?!127\.0\.0\.1:)")


def pytest_collection_modifyitems(items) -> None:
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.browser)


# Playwright keeps an event loop running on the main thread, which other tests' asyncio can't share.
@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    """The Chromium on PATH, or else the one that `playwright install chromium` fetched."""
    expect.set_options(timeout=PATIENCE_SECONDS * 500)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=next(filter(None, map(shutil.which, BROWSERS)), None)
        )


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
def context(browser) -> Iterator[BrowserContext]:
    """A fresh profile at 1280 by 720, with the token. A script error or an outside request fails the test.

    The app's content security policy is off, so that it can't hide a request that a page tried to make.
    """
    faults: list[str] = []
    profile = browser.new_context(viewport={"width": 1280, "height": 720}, bypass_csp=True)
    profile.set_extra_http_headers({"Authorization": f"token {TOKEN}"})
    profile.set_default_timeout(PATIENCE_SECONDS * 1000)
    profile.on("weberror", lambda event: faults.append(f"script error: {event.error}"))
    profile.route(OUTSIDE, lambda route: (faults.append(f"outside: {route.request.url}"), route.abort()))
    yield profile
    profile.close()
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
