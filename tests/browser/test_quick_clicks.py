"""A click that comes before the answer to the last one has been drawn undoes nothing, and is not lost."""

import re

import numpy as np
from playwright.sync_api import Page, expect

from tests.browser.forms import choose, press, settled
from tests.browser.server import wait_until


class Lag:
    """Holds the server's messages back from the page, as a slow computer does. Make one before it loads."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._last: bytes | None = None
        self._held: list[bytes] | None = None
        page.route_web_socket("**/_stcore/stream", self._connect)

    def hold(self) -> None:
        self._held = []

    def hold_after(self, text: str) -> None:
        self._last = text.encode()

    def wait_for(self, text: str) -> None:
        """Until the server has sent a message with this text, which the page has not seen."""

        def sent() -> bool:
            self._page.title()  # Playwright only calls its handlers while it is being called.
            return any(text.encode() in message for message in self._held or ())

        wait_until(sent, text)

    def release(self) -> None:
        while self._held:
            self._socket.send(self._held.pop(0))
        self._last = self._held = None

    def _connect(self, socket) -> None:
        self._socket = socket
        socket.connect_to_server().on_message(self._pass_on)

    def _pass_on(self, message: bytes) -> None:
        if self._held is not None:
            self._held.append(message)
            return
        if self._last and self._last in message:
            self.hold()
        self._socket.send(message)


def test_a_view_chosen_straight_after_a_preset_keeps_the_preset(server, page):
    lag = Lag(page)
    page.goto(f"{server.url}/lab?view=noise&rho=0.1&epochs=10")
    weights = settled(page.get_by_text("SOL's weights", exact=True))
    lag.hold()
    page.get_by_text("Noise", exact=True).click()
    lag.wait_for("A row of the matrix")
    weights.click()
    lag.wait_for("the wider and gentler its pull")
    lag.release()
    expect(page).to_have_url(re.compile(r"view=weights&kappa=0.2&gross=0.15$"))
    expect(page.get_by_role("slider", name="Gross swaps")).to_have_value("0.15")
    expect(page.get_by_role("radio", name="SOL's weights")).to_be_checked()


def test_the_address_follows_a_click_that_undoes_the_one_before(server, page):
    lag, views = Lag(page), []
    page.goto(f"{server.url}/lab?view=noise&epochs=10")
    weights = settled(page.get_by_text("SOL's weights", exact=True))
    page.on("framenavigated", lambda frame: views.extend(re.findall(r"view=(\w+)", frame.url)))
    lag.hold()
    weights.click()
    lag.wait_for("the wider and gentler its pull")
    page.get_by_text("Damage", exact=True).click()
    lag.wait_for("A row of the matrix")
    lag.release()
    wait_until(lambda: page.title() and views[-2:] == ["weights", "noise"], "the address to come back")


def test_apply_works_the_moment_that_it_appears(toy, audit, visit, page):
    toy.save(toy.table().rename(columns={"age": "years"}))
    lag = Lag(page)
    visit(audit, "settings")
    choose(page, "More options")
    expect(page.get_by_role("textbox", name="Label column")).to_have_value("age")
    lag.hold_after("Apply")
    press(page, "years")
    lag.wait_for("Decisions are kept in")
    page.get_by_role("button", name="Apply").press("Enter")
    lag.release()
    page.wait_for_url("**/overview?*")
    assert audit.source.label_column == "years"


def test_a_click_straight_after_back_stands(toy, visit, page):
    vectors = np.load(toy.embeddings)
    vectors[150] = vectors[0]
    np.save(toy.embeddings, vectors)
    toy.save(toy.table().assign(split=np.where(np.arange(200) < 150, "train", "test")))
    lag, audit = Lag(page), toy.create()
    audit.run()
    visit(audit, "duplicates")
    choose(page, "All copies")
    page.wait_for_url("**view=all")
    across = settled(page.get_by_role("radio", name="Across the split"))
    lag.hold()
    page.go_back()
    lag.wait_for("to settle")
    across.click()
    lag.wait_for("view=crosses")
    lag.release()
    page.wait_for_url("**view=crosses")
    expect(settled(across)).to_be_checked()
