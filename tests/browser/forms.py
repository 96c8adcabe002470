"""Filling in a page, and clicking on it."""

from playwright.sync_api import Locator, Page, expect


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name).click()


def enter(page: Page, field: str, text: object) -> None:
    box = page.get_by_role("textbox", name=field, exact=True)
    box.fill(str(text))
    box.press("Enter")


def pick(page: Page, field: str, option: str) -> None:
    page.get_by_role("combobox", name=field).click()
    page.get_by_role("option", name=option, exact=True).click()


def click_middle(page: Page, shape: Locator) -> None:
    """Plotly takes clicks on a sheet that lies over its shapes."""
    box = shape.bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(*middle)
    expect(page.locator(".plot.pointing")).to_be_visible()
    page.mouse.click(*middle)


def open_page(page: Page, title: str) -> None:
    page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
    page.get_by_role("heading", name=title, exact=True).wait_for()
