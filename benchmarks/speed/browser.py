"""The app in Chromium: its launch, the sample, and each page and click."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks.speed.bench import Bench, Row, duration, timing
from core.audit import Audit
from tests.browser.server import Server, find_chromium

PASSES = 3
KEYS = 30
READING_MS = 400
CARD, TILE, PLOT, TITLE = "[data-current-audit-id]", ".tile", ".plot[data-drawn]", "h1"
PAGES = {
    "Overview": TITLE,
    "Review": CARD,
    "Gallery": TILE,
    "Duplicates": TITLE,
    "Rounds": TITLE,
    "History": TITLE,
    "Suggestions": TITLE,
    "Map": TILE,
    "Classes": PLOT,
    "Groups compared": TITLE,
    "Set aside": TITLE,
    "Export": TITLE,
    "Settings": TITLE,
    "Start": TITLE,
}
"""Each page's link, and what must be showing before it counts as open."""


class Visitor:
    """Does things in a page, and notes how long each took to be answered."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def time(self, what: str, act: Callable[[], object], changes: str, shows: str = TITLE) -> None:
        """`changes` and `shows` are selectors; see stopwatch.js."""
        self.page.wait_for_timeout(READING_MS)
        self.page.evaluate(
            "options => watchFor(options)", {"changes": changes, "shows": shows, "server": True}
        )
        act()
        self.seconds[what].append(self.page.evaluate("window.answered"))

    def open(self, name: str) -> bool:
        """False for a page that this data set doesn't have."""
        link = self.page.get_by_test_id("stSidebar").get_by_role("link", name=name)
        if link.count():
            self.time(f"Page: {name}", link.click, TITLE, PAGES[name])
        return bool(link.count())

    def button(self, name: str) -> Callable[[], None]:
        return self.page.get_by_role("button", name=name).first.click


@contextmanager
def _chromium() -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(30_000)
        page.add_init_script(path=Path(__file__).with_name("stopwatch.js"))
        yield page


@contextmanager
def _app(page: Page, bench: Bench, *arguments: str) -> Iterator[Visitor]:
    server = Server(bench.scratch, arguments)
    try:
        page.goto(server.address("start"))
        page.wait_for_function("document.querySelector('.stButton') !== null")
        yield Visitor(page)
    finally:
        server.kill()
        for recent in Audit.recent():
            Audit.open(recent.folder).cancel()


def launch(bench: Bench) -> Iterator[Row]:
    with _chromium() as page:
        start = time.perf_counter()
        with _app(page, bench) as visitor:
            yield timing("Launch to the first page", time.perf_counter() - start)
            visitor.time("sample", visitor.button("Open the sample"), TITLE)
            yield timing("Click to the sample's findings", visitor.seconds["sample"][0])


def on_images(bench: Bench) -> Iterator[Row]:
    return _tour(bench, bench.on_images.audit, f"{bench.images:,} images")


def on_embeddings(bench: Bench) -> Iterator[Row]:
    return _tour(bench, bench.on_all_rows.audit, f"{bench.rows:,} rows")


def _tour(bench: Bench, audit: Audit, size: str) -> Iterator[Row]:
    audit.layout(wait=True)
    clicks = {"Review": _review, "Gallery": _gallery, "Map": _map, "Classes": _classes, "Export": _export}
    with _chromium() as page, _app(page, bench, "-w", str(audit.folder)) as visitor:
        for _ in range(PASSES):
            for name in PAGES:
                if visitor.open(name) and name in clicks:
                    clicks[name](visitor)
    keys = visitor.seconds.pop("key")
    measured = f"{duration(median(keys))} (slowest {duration(max(keys))})"
    yield Row(f"The next card at ten keys a second, {size}", measured)
    for what, seconds in visitor.seconds.items():
        measured = f"{duration(median(seconds))} (first {duration(seconds[0])})"
        yield Row(what, measured)


def _review(visitor: Visitor) -> None:
    page = visitor.page
    page.wait_for_timeout(READING_MS)
    for _ in range(KEYS // PASSES):
        page.evaluate("card => watchFor({changes: card, shows: card})", CARD)
        page.keyboard.press("u")  # Every card takes it, blind or not.
        visitor.seconds["key"].append(page.evaluate("window.answered"))
        page.wait_for_timeout(100)
    visitor.time("Review: undo", lambda: page.keyboard.press("z"), CARD)


def _gallery(visitor: Visitor) -> None:
    page = visitor.page
    show, order = page.get_by_label("Show", exact=True), page.get_by_label("Sort")
    shown, sorted_by = show.input_value(), order.input_value()
    visitor.time("Gallery: filter", lambda: show.select_option("All images"), ".total")
    visitor.time("Gallery: sort by file name", lambda: order.select_option("By file name"), TILE)
    visitor.button("Filters")()
    name = page.get_by_label("File name")
    visitor.time("Gallery: search file names", lambda: name.fill("12"), ".total")
    name.fill("")
    visitor.button("Filters")()
    order.select_option(sorted_by)
    show.select_option(shown)
    page.wait_for_timeout(3 * READING_MS)
    visitor.time(
        "Gallery: decide on a tile", page.locator(TILE).get_by_role("button", name="Unsure").first.click, TILE
    )
    visitor.time("Gallery: preview a bulk accept", visitor.button("Accept in bulk"), "[data-figure=mistakes]")
    page.keyboard.press("Escape")


def _map(visitor: Visitor) -> None:
    page = visitor.page
    frame = page.locator(f"{PLOT} .nsewdrag").bounding_box()
    assert frame is not None
    left, middle = frame["x"] + 6, frame["x"] + frame["width"] / 2
    top, bottom = frame["y"] + 6, frame["y"] + frame["height"] - 6
    page.mouse.move(left, bottom)
    page.mouse.down()
    for corner in ((middle, bottom), (middle, top), (left, top)):
        page.mouse.move(*corner, steps=2)
    visitor.time("Map: lasso half of it", page.mouse.up, ".total", TILE)
    visitor.time(
        "Map: open a centroid's class", page.locator(".annotation-text-g").first.click, ".total", TILE
    )
    colours = page.get_by_test_id("stButtonGroup").first
    visitor.time("Map: change the colours", colours.get_by_text("Suspicion").click, PLOT)
    visitor.time("Map: change the colours", colours.get_by_text("Given").click, PLOT)
    visitor.time("Map: clear the choice", visitor.button("Clear"), ".total", TILE)


def _classes(visitor: Visitor) -> None:
    page = visitor.page
    bar = page.locator(f"{PLOT} .barlayer .point path").nth(2).bounding_box()
    assert bar is not None
    middle = bar["x"] + bar["width"] / 2, bar["y"] + bar["height"] / 2
    page.mouse.move(*middle)
    visitor.time("Classes: open a bar's images", lambda: page.mouse.click(*middle), TITLE, TILE)


def _export(visitor: Visitor) -> None:
    choice = visitor.page.get_by_text("Full audit")
    visitor.time("Export: choose what to export", choice.click, ".stDownloadButton")
