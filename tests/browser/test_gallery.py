"""Many images at a time: tiles, filters, selection and bulk decisions."""

import re
import shutil

import numpy as np
from playwright.sync_api import expect

from core import Audit
from tests.browser.reviewer import CARD, Reviewer, standing, wait_until_saved


def tile_ids(page) -> list[int]:
    return page.locator(".tile").evaluate_all("(tiles) => tiles.map((tile) => Number(tile.dataset.auditId))")


def test_tiles_take_every_decision_and_undo(visit, sample_audit):
    page = visit(sample_audit, "gallery")
    tiles = page.locator(".tile")
    for place, name in enumerate(["Accept", "Keep", "Exclude", "Unsure", "Set"]):
        tiles.nth(place).get_by_role("button", name=name).click()
    page.keyboard.type("5\n")
    expect(tiles.nth(4)).to_contain_text("Set to 5")
    tiles.nth(3).get_by_role("button", name="Undo").click()
    for key in ("ArrowRight", "ArrowDown", "k", "x", "z", "Enter"):
        page.keyboard.press(key)
    ids = tile_ids(page)
    expect(page.locator(CARD)).to_have_attribute("data-current-audit-id", str(ids[7]))
    page.keyboard.press("u")
    page.keyboard.press("Escape")
    expect(tiles.nth(7)).to_have_attribute("data-decision", "unsure")
    wait_until_saved(page)
    decided = {0: "accept", 1: "reject", 2: "exclude", 4: "set", 6: "reject", 7: "unsure"}
    assert standing(sample_audit) == [(ids[place], action) for place, action in decided.items()]

    page.get_by_label("Show", exact=True).select_option("Excluded")
    expect(tiles).to_have_count(1)
    page.reload()
    expect(tiles).to_have_count(1)
    tiles.get_by_role("button", name="Undo").click()
    expect(tiles).to_have_attribute("data-decision", "")
    wait_until_saved(page)
    assert (ids[2], "exclude") not in standing(sample_audit)


def test_filters_and_scrolling_reach_every_match(visit, sample_audit):
    snapshot = sample_audit.snapshot()
    farm = snapshot.table["farm"][0]
    wanted = snapshot.rows[(snapshot.table["farm"] == farm) & (snapshot.rows["value"] >= 3)]
    page = visit(sample_audit, "gallery")
    page.get_by_label("Show", exact=True).select_option("All images")
    page.get_by_label("Sort").select_option("By file name")
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("Given from").select_option("3")
    page.get_by_label("Column").select_option("farm")
    page.get_by_label("Cell").fill(farm)
    expect(page.locator(".total")).to_have_text(f"{len(wanted)} images")
    while (shown := len(tile_ids(page))) < len(wanted):
        page.locator(".tile").last.scroll_into_view_if_needed()
        page.locator(".tile").nth(shown).wait_for()
    assert tile_ids(page) == wanted.sort_values("path")["audit_id"].tolist()

    page.get_by_label("File name").fill("ak")
    expect(page.get_by_text("No image matches")).to_be_visible()
    assert sample_audit.revision == 0


def test_bulk_accept_is_previewed_unverified_and_undone_in_one_step(visit, sample_audit):
    scores = sample_audit.snapshot().scores
    sure = scores.flagged & (scores.suggested != scores.given) & (1 - scores.p_suggested_wrong >= 0.6)
    page = visit(sample_audit, "gallery")
    page.get_by_role("button", name="Accept in bulk").click()
    page.get_by_label("Confidence").fill("60")
    confirm = page.get_by_role("button", name=f"Accept {sure.sum()} images")
    expect(confirm).to_be_enabled()
    mistakes = float(page.locator("[data-figure=mistakes] b").inner_text())
    assert abs(mistakes - scores.p_suggested_wrong[sure].sum()) <= 0.5
    assert sample_audit.revision == 0

    confirm.click()
    expect(page.locator(".tile[data-decision=accept]").first).to_contain_text("in bulk")
    rows = sample_audit.snapshot().rows
    assert (rows["changed"] == sure).all() and not rows["verified"].any()
    page.keyboard.press("z")
    expect(page.locator(".tile[data-decision=accept]")).to_have_count(0)
    assert standing(sample_audit) == []

    page.get_by_label("Select", exact=True).nth(1).click()
    page.locator(".tile-image").nth(4).click(modifiers=["Shift"])
    page.locator(".tile-image").nth(2).click()
    page.get_by_role("button", name="Exclude selected").click()
    page.get_by_role("button", name="Exclude 3 images").click()
    expect(page.locator(".tile[data-decision=exclude]")).to_have_count(3)
    excluded = sample_audit.snapshot().rows.query("action == 'exclude'")["audit_id"]
    assert set(excluded) == {tile_ids(page)[place] for place in (1, 3, 4)}


def test_a_tile_opens_every_match_in_turn(page, visit, sample_audit):
    reviewer = Reviewer(page)
    visit(sample_audit, "gallery").get_by_label("Show", exact=True).select_option("All images")
    page.get_by_label("Sort").select_option("By file name")
    page.get_by_label("File name").fill("banana_0")
    expect(page.locator(".total")).to_have_text("100 images")
    assert page.locator(".tile").count() < 100
    page.locator(".tile-image").nth(3).dblclick(delay=60)
    assert [reviewer.decide("u") for _ in range(100)] == [*range(3, 100), 0, 1, 2]
    expect(page.get_by_text("That was the last")).to_be_visible()


def test_keys_leave_the_filter_and_nothing_is_offered_in_vain(visit, sample_audit):
    page = visit(sample_audit, "gallery")
    name = page.get_by_label("File name")
    with page.expect_response(lambda response: "banana" in (response.request.post_data or "")):
        name.fill("banana")
    page.get_by_role("button", name="Accept in bulk").click()
    page.get_by_label("Confidence").fill("50")
    page.get_by_role("button", name=re.compile(r"Accept \d+ images")).dblclick(delay=60)
    expect(page.locator(".tile[data-decision=accept]").first).to_be_visible()
    page.keyboard.press("z")
    expect(page.get_by_text("Undid the decisions")).to_be_visible()
    assert (name.input_value(), standing(sample_audit)) == ("banana", [])

    page.get_by_label("Show", exact=True).select_option("All images")
    unchanged = sample_audit.snapshot().rows.query("suggested == value and p_wrong < 0.1")["path"].iloc[0]
    name.fill(unchanged)
    expect(page.locator(".total")).to_have_text("1 image")
    page.get_by_role("button", name="Accept in bulk").click()
    expect(page.locator("dialog")).to_contain_text("None of these has a suggestion")
    expect(page.locator("dialog").get_by_role("button", name="Accept", exact=True)).to_be_disabled()
    page.keyboard.press("Escape")
    page.locator(".tile-image").click()
    expect(page.locator(".actions").get_by_role("button", name="Accept", exact=True)).to_be_disabled()


def test_the_gallery_recovers_from_an_outage(visit, sample_audit):
    page = visit(sample_audit, "gallery")
    page.locator(".tile").first.wait_for()
    page.route("**/api/**", lambda route: route.abort())
    page.get_by_label("Show", exact=True).select_option("All images")
    expect(page.get_by_text("Waiting for the app")).to_be_visible()
    page.unroute("**/api/**")
    expect(page.locator(".total")).to_have_text("600 images")

    # A restarted server has forgotten the search that the tiles came from.
    forgotten = '{"results": "forgotten", "count": 1}'
    page.route("**/tiles", lambda route: route.continue_(post_data=forgotten), times=1)
    page.locator(".tile").last.scroll_into_view_if_needed()
    expect(page.get_by_text("listed anew")).to_be_visible()
    expect(page.locator(".tile img").first).to_be_visible()


def test_an_unusual_image_says_why_and_leads_with_exclude(visit, sample_audit):
    suspect = sample_audit.snapshot().scores.p_wrong.argmax()
    marked = Audit.open(shutil.copytree(sample_audit.folder, sample_audit.folder.with_name("marked")))
    np.save(marked.rounds()[-1].folder / "unusual_codes.npy", np.where(np.arange(600) == suspect, 0, -1))
    page = visit(marked, "gallery")
    page.get_by_label("Show", exact=True).select_option("Unusual images")
    expect(page.locator(".tile")).to_have_count(1)
    expect(page.locator(".tile").get_by_text("Exclude")).to_be_visible()
    page.locator(".tile-image").click()
    expect(page.locator(".reason")).to_have_text("It seems to be blank.")
    expect(page.locator(".actions .primary")).to_contain_text("Exclude")
    expect(page.locator(CARD).locator(".bar, .suggested")).to_have_count(0)
