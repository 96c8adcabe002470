"""Filling in a page, and clicking on it."""

from playwright.sync_api import Locator, Page, expect

_SETTLED = """() => document.querySelector("[data-testid=stApp]")?.dataset.testScriptState === "notRunning"
  && !document.querySelector("[data-stale=true], [data-testid=stSkeleton], .plot:not([data-drawn])")
  && [...document.querySelectorAll("[data-testid^=stBidiComponent]")].every(
    (host) => (host.shadowRoot ?? host).querySelector(".panel, .plot"))"""
_SCROLLED_TO = """async (node) => {
  node.scrollIntoView({ block: "center", behavior: "instant" });
  for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
}"""


def settle(page: Page) -> None:
    """Wait until the run that is being drawn has ended, and its components have taken their places.

    A run that a click has only just asked for can't be seen yet, so first wait for something that it shows.
    """
    page.wait_for_function(_SETTLED)


def settled(target: Locator) -> Locator:
    """The target, once no drawing is about to move or replace it."""
    target.filter(visible=True).first.wait_for()  # Until a run ends, a replaced widget stays, hidden.
    settle(target.page)
    return target


def press(page: Page, name: str) -> None:
    settled(page.get_by_role("button", name=name)).click()


def choose(page: Page, text: str) -> None:
    """Click on a pill, a switch, a radio button or an expander."""
    settled(page.get_by_text(text, exact=True)).click()


def enter(page: Page, field: str, text: object) -> None:
    box = settled(page.get_by_role("textbox", name=field, exact=True))
    box.fill(str(text))
    box.press("Enter")


def pick(page: Page, field: str, option: str) -> None:
    box = settled(page.get_by_role("combobox", name=field))
    box.evaluate(_SCROLLED_TO)  # Any scrolling closes the list, even the last of that which led to it.
    box.click()
    page.get_by_role("option", name=option, exact=True).click()


def click_middle(page: Page, shape: Locator) -> None:
    """Plotly takes clicks on a sheet that lies over its shapes."""
    box = settled(shape).bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(*middle)
    expect(page.locator(".plot.pointing")).to_be_visible()
    page.mouse.click(*middle)


def follow(page: Page, link: str) -> None:
    settled(page.get_by_role("link", name=link).first).click()


def open_page(page: Page, title: str) -> None:
    settled(page.get_by_test_id("stSidebar").get_by_role("link", name=title)).click()
    page.get_by_role("heading", name=title, exact=True).wait_for()
