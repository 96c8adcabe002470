"""Taking the suggestions, and what the app says of reviewers and of random checks."""

import numpy as np
from playwright.sync_api import expect

from core import Decision
from core.findings.queue import Purpose
from tests.browser.forms import follow, open_page, pick, press, settled


def test_suggestions_are_shown_by_group_taken_once_and_undone(toy, audit, visit):
    toy.save(toy.table().assign(site=np.where(np.arange(200) % 10 < 2, "north", "south")))
    plan, given = audit.suggestions(), audit.findings()["audit_label"]
    page = visit(audit, "export")
    follow(page, "See them first")
    expect(page.get_by_text(f"{plan.error_before:#.3g} → {plan.error_after:#.3g}")).to_be_visible()
    expect(page.locator("figcaption").first).to_have_text(f"{plan.labels[0]:g} → {plan.suggested[0]:g}")
    pick(page, "Would one group be moved more?", "site")
    expect(page.get_by_text("“north” would be moved more")).to_be_visible()

    settled(page.get_by_role("button", name=f"Take {len(plan)} suggestions")).dblclick()
    expect(page.get_by_text(f"{len(plan)} suggestions taken")).to_be_visible()
    taken = audit.findings()["audit_label"]
    assert list(taken[plan.audit_ids]) == list(plan.suggested)
    assert np.abs(taken - toy.truth).sum() < np.abs(given - toy.truth).sum() / 2
    assert len(audit.history()) == 1

    page.reload()
    press(page, "Undo")
    expect(page.get_by_role("button", name=f"Take {len(plan)} suggestions")).to_be_visible()
    assert audit.findings()["audit_label"].equals(given)


def test_a_reviewer_is_described_and_checks_that_outrank_the_model_are_a_warning(toy, audit, visit):
    for _ in range(3):
        audit_ids, purposes = audit.snapshot().next_reviews(40)
        # The truth is not what the images suggest for half of them.
        truth = np.where(audit_ids % 2, toy.truth[audit_ids], (toy.truth[audit_ids] + 29) % 60 + 1)
        actions = np.where(purposes == Purpose.SUSPECT, "set", "rate").tolist()
        audit.decide(map(Decision, audit_ids.tolist(), actions, truth.astype(str).tolist()), who="ada")
    audit.decide(Decision(1, "rate", str(toy.truth[1])), who="ada")
    assert audit.snapshot().scores.left.outranked
    page = visit(audit, "overview")
    expect(page.get_by_role("alert").filter(has_text="this count follows the checks")).to_be_visible()
    expect(page.get_by_text("answers by ada")).to_be_visible()
    open_page(page, "History")
    expect(page.get_by_text(f"Rated blind: {toy.truth[1]} ").first).to_be_visible()
