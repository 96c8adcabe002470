"""Markdown and HTML in labels, column names, file names and votes stay text on every page."""

import shutil
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import sample_data
from audit_app.navigation import PAGES
from audit_app.shell import pages_that_apply
from core import Audit, Decision, Source
from core.workspace.jobs.slot import JobSlot
from tests.browser import forms

LINK = "http://outside.invalid"
MARKUP = f"![i]({LINK}/i) <img src={LINK}/h onerror=ran()> <a href='{LINK}/a'>a</a> :material/home:"
# No slash can be in a file's name, but a browser takes this for an address all the same.
FILE_MARKUP = "![i](https:outside.invalid) <img src=https:outside.invalid onerror=ran()>"
IMAGES = 90


@pytest.fixture(scope="module", params=["words", "votes"])
def hostile(request, tmp_path_factory) -> Iterator[Audit]:
    """A set with copies that disagree, a missing image, groups and decisions, so that no page is empty."""
    folder = tmp_path_factory.mktemp("hostile")
    truth = pd.read_csv(sample_data.TRUTH)[:IMAGES]
    names = [f"{row} {FILE_MARKUP}.jpg" for row in range(IMAGES)]
    for name, path in zip(names[1:], [*truth["path"][1:-1], truth["path"][1]], strict=True):
        shutil.copy(sample_data.FOLDER / path, folder / name)
    ripeness = truth["ripeness"].to_numpy(copy=True)
    vectors = ripeness[:, None] + np.random.default_rng(0).normal(0, 0.5, (IMAGES, 8))
    vectors[-1], ripeness[-1] = vectors[1], ripeness[1]
    grades = (ripeness - 1) // 3
    grades[[10, 20, 30, 40, -1]] = (grades[[10, 20, 30, 40, -1]] + 1) % 3
    words = tuple(f"{word} {MARKUP}" for word in ("low", "mid", "high"))
    path, label, group, farm, rater = (
        f"{name} {MARKUP}" for name in ("path", "label", "group", "farm", "rater")
    )
    table = pd.DataFrame({path: names, label: np.array(words)[grades], group: np.arange(IMAGES) // 2})
    table = table.assign(
        **{group: table[group].astype(str) + MARKUP, farm: (truth.index % 2).astype(str) + MARKUP}
    )
    table.loc[2, label] = ""
    options = {}
    if request.param == "votes":
        table = pd.concat([table.assign(**{rater: f"{who} {MARKUP}"}) for who in "abc"], ignore_index=True)
        vectors, options = np.tile(vectors, (3, 1)), {"rater_column": rater}
    labels = folder / f"{FILE_MARKUP}.csv"
    table.to_csv(labels, index=False)
    np.save(folder / "vectors.npy", vectors)
    source = Source(
        labels,
        folder,
        path_column=path,
        label_column=label,
        group_column=group,
        order=words,
        embeddings=folder / "vectors.npy",
        **options,
    )
    audit = Audit.from_source(source, folder / FILE_MARKUP)
    audit.run()
    audit.decide([Decision(5, "set", words[2]), Decision(6, "exclude")], who=MARKUP)
    with JobSlot(audit.folder, "map").claim():  # Keeps UMAP from starting.
        yield audit


def settle(page) -> None:
    """Wait until the page has run and its components have fetched what they show."""
    forms.settle(page)
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    page.wait_for_timeout(250)  # Nothing shows that markup has failed to run, so it is given the time.


def assert_all_text(page, where: str) -> None:
    """A request to the outside fails the test by itself: see the `context` fixture."""
    assert page.evaluate("window.didRun") is None, where
    markup = page.locator("[src*='outside.invalid'], [href*='outside.invalid'], [*|href*='outside.invalid']")
    assert markup.count() == 0, where
    assert page.get_by_test_id("stException").count() == 0, where


def test_no_page_takes_text_for_markup(page, visit, hostile):
    page.add_init_script("window.ran = () => (window.didRun = true)")
    visit(hostile, "review")
    expect(page.locator(".label.given")).to_contain_text(MARKUP)
    expect(page.locator(".stage-name")).to_contain_text(FILE_MARKUP)
    page.keyboard.type("2\n")
    expect(page.locator(".reveal")).to_contain_text(f"Set to mid {MARKUP}")
    expect(page.get_by_test_id("stSidebarUserContent")).to_contain_text(FILE_MARKUP)

    for name in sorted(pages_that_apply(hostile)) if hostile.dataset().votes is None else ["raters"]:
        page.get_by_test_id("stSidebar").get_by_role("link", name=PAGES[name][0]).click()
        page.wait_for_url(f"**/{name.replace('_', '-')}?*")
        settle(page)
        for chart in page.locator(".js-plotly-plot:visible").all():
            for point in chart.locator(".point").all()[:1]:
                point.hover(force=True)
        assert_all_text(page, name)
    visit(hostile, "suggestions").get_by_role("heading", name="Suggestions").wait_for()
    settle(page)
    assert_all_text(page, "suggestions")

    if hostile.dataset().votes is None:
        forms.open_page(page, "Start")
        forms.enter(page, "Labels", hostile.source.labels)
        expect(page.get_by_role("heading", name="New audit")).to_be_visible()
        settle(page)
        assert_all_text(page, "the preview")
