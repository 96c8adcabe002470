"""The Duplicates page. What its answers mean is tested in tests/review/test_duplicates.py."""

from playwright.sync_api import expect

from core import Decision
from tests.browser.forms import settled
from tests.browser.reviewer import standing


def test_a_set_is_settled_in_one_click_and_undone_but_not_from_a_stale_tab(sample_audit, visit):
    page = visit(sample_audit, "duplicates")
    first = page.locator("ul.panel li").first
    choice = first.get_by_role("button", name="Use").first
    label = choice.inner_text().removeprefix("Use ")
    settled(choice).click()
    expect(first).to_contain_text("Settled")
    decided = dict(standing(sample_audit))
    assert sorted(decided.values()) == ["reject", "set"]
    assert set(sample_audit.snapshot().rows["label"][list(decided)]) == {float(label)}

    settled(first.get_by_role("button", name=f"Undo “{label}”")).click()
    choice.wait_for()
    assert standing(sample_audit) == []

    sample_audit.decide(Decision(min(decided), "exclude"))
    settled(choice).click()
    expect(page.get_by_text("nothing was saved")).to_be_visible()
    expect(first).to_contain_text("excluded")
    assert standing(sample_audit) == [(min(decided), "exclude")]
