"""A scale of long words: typing them, reading them, and an image whose file has gone."""

import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import sample_data
from core import Audit
from tests.browser.reviewer import CARD, Reviewer, standing, wait_until_saved

GRADES = ["absent", "Doubtful narrowing", "Moderate NPDR", "Severe osteoarthritis", "Unstable joint"]
IMAGES = 120
_CUT_OFF = """(root) => [...root.querySelectorAll(".clip, .wrap")]
  .filter((node) => node.scrollWidth > node.clientWidth + 1 || node.scrollHeight > node.clientHeight + 2)
  .map((node) => node.textContent)"""


@pytest.fixture(scope="module")
def _graded(tmp_path_factory) -> Audit:
    folder = tmp_path_factory.mktemp("grades")
    truth = pd.read_csv(sample_data.TRUTH)[:IMAGES]
    names = [shutil.copy(sample_data.FOLDER / path, folder) for path in truth["path"]]
    grades = (truth["ripeness"].to_numpy() - 1) // 2
    np.save(folder / "vectors.npy", grades[:, None] + np.random.default_rng(0).normal(0, 0.5, (IMAGES, 8)))
    grades[::8] = np.where(grades[::8] == 3, 1, 3)
    table = pd.DataFrame({"path": names, "grade": np.array(GRADES)[grades], "patient": truth.index // 3})
    audit = Audit.create(
        table,
        folder / "workspace",
        images=folder,
        label_column="grade",
        group_column="patient",
        order=GRADES,
        embeddings=folder / "vectors.npy",
    )
    audit.run()
    return audit


@pytest.fixture
def graded(_graded) -> Audit:
    _graded.undo(back_to=0)
    return _graded


def test_the_letters_of_a_typed_word_are_not_taken_for_decisions(page, visit, graded):
    reviewer = Reviewer(page)
    visit(graded, "review")
    meant = []
    for word in ("absent", "Unstable joint", "Moderate NPDR"):
        meant.append((reviewer.current, word))
        page.keyboard.type(f"{word}\n")
    page.keyboard.type("healthy knee\n")
    expect(page.get_by_text("not a label on this scale")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Blind")).to_have_attribute("aria-pressed", "false")
    unsure = reviewer.decide(page.get_by_role("button", name="Unsure").get_attribute("aria-keyshortcuts"))
    wait_until_saved(page)

    tile = visit(graded, "gallery").locator(".tile").first
    meant += [(unsure, ""), (int(tile.get_attribute("data-audit-id")), "absent")]
    page.keyboard.press("ArrowRight")
    page.keyboard.type("absent\n")
    expect(tile).to_contain_text("Set to absent")
    wait_until_saved(page)
    history = graded.history()[::-1].query("not undone")
    assert list(zip(history["audit_id"], history["label"], strict=True)) == meant


def test_long_labels_are_whole_and_notices_cover_no_button(page, visit, graded):
    reviewer = Reviewer(page)
    panel = visit(graded, "review").locator(".review")
    for _ in range(4):
        reviewer.decide("3")
        page.keyboard.press("Enter")
        page.locator(CARD).wait_for()
        assert panel.evaluate(_CUT_OFF) == []
        assert page.locator(".evidence").evaluate(
            "(column) => column.scrollHeight <= column.clientHeight + 1"
        )

    card = page.locator(CARD).bounding_box()
    page.keyboard.press("Enter")
    expect(page.locator(".notice")).to_be_visible()
    assert page.locator(CARD).bounding_box() == card
    for button in panel.locator(":is(.actions, .reveal) > button:enabled").all():
        button.click(trial=True, timeout=5000)

    tiles = visit(graded, "gallery").locator(".grid")
    tiles.get_by_role("button", name="Keep").first.click()
    assert tiles.evaluate(_CUT_OFF) == []


def test_a_card_says_that_its_file_has_gone(page, visit, graded):
    first, second = graded.queue(2)["audit_id"]
    path = graded.image_path(second)
    page.route("**/image/*", lambda route: route.continue_())  # A route turns the browser's cache off.
    away = path.rename(path.with_suffix(".away"))
    try:
        reviewer = Reviewer(page)
        visit(graded, "review")
        assert reviewer.decide("x") == first
        expect(page.get_by_role("alert")).to_contain_text("can't be opened")
        assert reviewer.decide("k") == reviewer.decide("x") == second
        wait_until_saved(page)
    finally:
        away.rename(path)
    assert standing(graded) == [(first, "exclude"), (second, "exclude")]
