"""From a chart or the map to the images that it stands for."""

from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import Page, expect

from core import Audit
from core.analysis.map_selection import undecided_suspects
from core.workspace.jobs.slot import JobSlot
from tests.browser.forms import choose, click_middle, press, settle, settled

DRAWN = ".plot[data-drawn]"


def expect_images(page: Page, audit_ids) -> None:
    """The gallery on the page holds just these images."""
    count = len(audit_ids)
    expect(page.get_by_text(f"{count:,} image{'s' * (count != 1)}", exact=True)).to_be_visible()
    expect(page.locator("[data-audit-id]").first).to_be_visible()
    shown = page.locator("[data-audit-id]").evaluate_all("tiles => tiles.map(tile => +tile.dataset.auditId)")
    assert set(shown) <= set(audit_ids)


def on_screen(page: Page, places: np.ndarray) -> np.ndarray:
    """Where places on the map should be, going by Plotly's own axes."""
    frame = settled(page.locator(f"{DRAWN} .nsewdrag")).bounding_box()
    ranges = np.array(
        page.locator(DRAWN).evaluate("plot => [plot.layout.xaxis.range, plot.layout.yaxis.range]")
    )
    across, up = ((places - ranges[:, 0]) / (ranges[:, 1] - ranges[:, 0])).T
    return np.column_stack([frame["x"] + across * frame["width"], frame["y"] + (1 - up) * frame["height"]])


def lasso_the_left(page: Page, pixels: np.ndarray) -> np.ndarray:
    """Draw round all that is left of the widest gap near the middle. Returns which points are inside."""
    across = np.sort(pixels[:, 0])[200:400]
    widest = np.diff(across).argmax()
    edge, frame = across[widest : widest + 2].mean(), page.locator(".nsewdrag").bounding_box()
    top, bottom = frame["y"] + 6, frame["y"] + frame["height"] - 6
    page.mouse.move(frame["x"] + 6, bottom)
    page.mouse.down()
    for corner in ((edge, bottom), (edge, top), (frame["x"] + 6, top)):
        page.mouse.move(*corner, steps=2)
    page.mouse.up()
    expect(page.get_by_text("Inside the lasso")).to_be_visible()
    return pixels[:, 0] < edge


@pytest.fixture
def sketched(sample_audit: Audit):
    """The sample as if its map were being drawn: the quick sketch stays, and UMAP never starts."""
    with JobSlot(sample_audit.folder, "map").claim():
        yield sample_audit


def test_the_map_leads_to_its_images(sketched, visit):
    page, rows, points = visit(sketched, "map"), sketched.snapshot().rows, sketched.layout().points
    expect_images(page, np.flatnonzero(undecided_suspects(rows)))
    expect_images(page, np.flatnonzero(lasso_the_left(page, on_screen(page, points))))

    settled(page.locator(".annotation-text-g").nth(2)).click()
    expect(page.get_by_text("Given 3", exact=True)).to_be_visible()
    expect_images(page, np.flatnonzero(rows["value"] == 3))

    press(page, "Open in the gallery")
    page.wait_for_url("**/gallery*")
    expect_images(page, np.flatnonzero(rows["value"] == 3))


def test_a_lasso_takes_only_what_is_shown_and_keeps_it_when_the_points_move(sketched, visit):
    page, suspect = visit(sketched, "map"), undecided_suspects(sketched.snapshot().rows)
    sketch = sketched.layout()
    pixels = on_screen(page, sketch.points)
    page.locator(".legendtoggle").first.click()
    page.wait_for_function("document.querySelector('.plot').data[0].visible === 'legendonly'")
    chosen = np.flatnonzero(lasso_the_left(page, pixels) & suspect)
    expect_images(page, chosen)

    finished = sketched.folder / "cache" / "maps" / f"{sketched.rounds()[-1].folder.name}.npz"
    finished.parent.mkdir(exist_ok=True)
    np.savez(finished, points=-sketch.points, centroids=-sketch.centroids)
    expect(page.get_by_text("quick sketch")).to_be_hidden()
    page.wait_for_function("count => document.querySelector('.plot').chosen?.size === count", arg=len(chosen))
    expect_images(page, chosen)


def test_hovering_a_suspect_shows_its_image_and_its_line(sketched, visit):
    page, snapshot, layout = visit(sketched, "map"), sketched.snapshot(), sketched.layout()
    rows = snapshot.rows
    pixels, centroids = on_screen(page, layout.points), on_screen(page, layout.centroids)
    moved = np.flatnonzero(
        rows["flagged"] & (rows["suggested"] != rows["value"]) & (snapshot.result.copies < 0)
    )
    # The one farthest from the line, in the open.
    suspect = moved[np.linalg.norm(pixels[moved, None] - centroids, axis=2).min(1).argmax()]
    page.mouse.move(*pixels[suspect])

    card = page.locator(f'[data-hovered-audit-id="{suspect}"]')
    expect(card.locator("img")).not_to_have_js_property("naturalWidth", 0)
    given, suggested = (int(rows[column][suspect]) for column in ("value", "suggested"))
    expect(card).to_contain_text(f"{given} → {suggested}")
    line, ends = page.locator(".map-line").bounding_box(), centroids[[given - 1, suggested - 1]]
    assert [line["x"], line["y"]] == pytest.approx(ends.min(0), abs=4)
    assert [line["width"], line["height"]] == pytest.approx(np.ptp(ends, axis=0), abs=6)

    page.mouse.click(*pixels[suspect])
    expect_images(page, [suspect])
    choose(page, "Pictures")
    expect(page.locator(".map-pictures img").first).not_to_have_js_property("naturalWidth", 0)


def test_a_bar_and_a_cell_open_their_images(sample_audit, visit):
    rows = sample_audit.snapshot().rows
    page = visit(sample_audit, "classes")
    click_middle(page, page.locator(f"{DRAWN} .barlayer .point path").nth(4))
    expect_images(page, np.flatnonzero(rows["value"] == 5))

    page.go_back()
    dropped = sample_audit.snapshot().result.cassor_dropped
    click_middle(page, page.locator(f"{DRAWN} .subplot.x3y .point path").nth(4))
    expect_images(page, np.flatnonzero(dropped & (rows["value"] == 5)))

    page.go_back()
    given, suggested = rows[rows["value"] != rows["suggested"]].value_counts(["value", "suggested"]).idxmax()
    frame = settled(page.locator(f'{DRAWN}[aria-label^="Given against"] .nsewdrag')).bounding_box()
    cell = (
        frame["x"] + frame["width"] * (suggested - 0.5) / 9,
        frame["y"] + frame["height"] * (given - 0.5) / 9,
    )
    page.mouse.move(*cell)
    expect(page.locator(".plot.pointing")).to_be_visible()
    page.mouse.click(*cell)
    expect_images(page, np.flatnonzero((rows["value"] == given) & (rows["suggested"] == suggested)))


def test_a_group_treated_differently_is_named_and_opens(toy, audit, visit):
    table = toy.table()
    planted = np.arange(len(table)) % 10 == 0
    toy.save(
        table.assign(site=np.where(planted | (np.arange(len(table)) % 10 == 1), "<b>north</b>", "south"))
    )
    page = visit(audit, "compare")
    expect(page.get_by_text("“<b>north</b>” is flagged more often")).to_be_visible()
    click_middle(page, page.locator(f"{DRAWN} .barlayer .point path").first)
    snapshot = audit.snapshot()
    expect_images(page, np.flatnonzero(snapshot.rows["flagged"] & (snapshot.table["site"] != "south")))


def overlap(first, second) -> bool:
    return all(
        min(box[start] + box[size] for box in (first, second)) - max(first[start], second[start]) > 2
        for start, size in (("x", "width"), ("y", "height"))
    )


def test_long_names_stay_apart_and_tags_hide_no_image(toy, visit):
    names = [f"Moderate osteoarthritis of the knee, grade {grade}" for grade in range(5)]
    table = toy.table()
    grades = np.array(names)[(table["age"].astype(int) - 1) // 12]
    toy.save(table.assign(age=grades, site="The university hospital of the " + table["site"]))
    graded = Audit.create(
        toy.labels, toy.folder / "graded", label_column="age", order=names, embeddings=toy.embeddings
    )
    graded.run()
    with JobSlot(graded.folder, "map").claim():
        for path, texts, count in (
            ("compare", ".ytick", 2),
            ("classes", '[aria-label^="Given against"] :is(.xtick, .ytick)', 10),
            ("map", ".annotation-text-g", 5),
        ):
            page = visit(graded, path)
            shown = page.locator(texts)
            expect(shown).to_have_count(count)
            settle(page)
            assert all(text.endswith(("north", "south", *"01234")) for text in shown.all_text_contents())
            boxes = [each.bounding_box() for each in shown.all()]
            if path == "map":
                boxes.append(page.locator(".nsewdrag").bounding_box())
            assert not any(overlap(*pair) for pair in combinations(boxes, 2)), path
