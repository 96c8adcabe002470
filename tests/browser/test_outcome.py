"""From the outcome to the review of the test split, and the check of a new batch."""

import numpy as np
from playwright.sync_api import expect

from tests.browser.forms import enter, press
from tests.browser.reviewer import CARD, Reviewer, wait_until_saved


def test_the_test_split_is_reviewed_blind_from_the_outcome(toy, visit, page):
    toy.save(toy.table().assign(split=np.where(np.arange(200) < 150, "train", "Test")))
    audit, reviewer = toy.create(), Reviewer(page)
    visit(audit, "overview")
    expect(page.get_by_text("“Test” is not signed off yet")).to_be_visible()
    press(page, "Review “Test”")
    expect(page.get_by_role("heading", name="Review “Test”")).to_be_visible()
    expect(page.locator(f"{CARD}[data-rating]")).to_be_visible()
    rated = reviewer.current
    page.keyboard.type(f"{toy.truth[rated]}\n")
    expect(page.locator(CARD)).not_to_have_attribute("data-current-audit-id", str(rated))
    wait_until_saved(page)
    assert rated >= 150 and audit.findings()["audit_decision"][rated] == "rate"


def test_a_batch_is_checked_on_the_export_page(toy, audit, visit):
    page = visit(audit, "export")
    enter(page, "Its embeddings", toy.embeddings)
    enter(page, "New label file", toy.labels)
    press(page, "Check the batch")
    expect(page.get_by_text("over the limit of 3%")).to_be_visible()
    expect(page.get_by_text("200 of the images are in the audit")).to_be_visible()
