"""One image at a time: keys, buttons, blind cards, undo, and nothing lost."""

import re

import numpy as np
from playwright.sync_api import expect

from core import Audit, Decision
from tests.browser.reviewer import CARD, Reviewer, standing, wait_until_saved
from tests.browser.server import Server, wait_until


def test_keys_and_buttons_decide_on_the_card_shown(page, visit, sample_audit):
    reviewer = Reviewer(page)
    visit(sample_audit, "review")
    suggested = page.locator(".label.suggested .label-text").inner_text()
    expect(page.locator(".ladder [data-role=given] img").first).to_be_visible()
    expect(page.locator(".ladder [data-role=suggested] img").first).to_be_visible()
    assert page.locator(".reveal").bounding_box()["y"] + 44 <= 720
    main = page.get_by_test_id("stMain")
    assert main.evaluate("(main) => main.scrollHeight <= main.clientHeight")

    meant = reviewer.meant

    def next_suspect(action: str) -> None:
        reviewer.pass_on_to(rating=False)
        meant.append((reviewer.current, action))

    for key, action in [("a", "accept"), ("K", "reject"), ("x", "exclude")]:
        next_suspect(action)
        page.keyboard.press(key)
    next_suspect("set")
    page.keyboard.type("4\n")
    next_suspect("set")
    for key in ("2", "ArrowRight", "ArrowRight", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    next_suspect("set")
    page.get_by_label("New label").fill("7")
    page.get_by_role("button", name="Higher").click()
    page.get_by_role("button", name="Set", exact=True).click()
    for name, action in [("Unsure", "unsure"), ("Keep", "reject"), ("Exclude", "exclude")]:
        next_suspect(action)
        page.locator(".actions").get_by_role("button", name=name).click()

    wait_until_saved(page)
    assert standing(sample_audit) == meant
    labels = sample_audit.history()[::-1].query("action in ('accept', 'set')")["label"].tolist()
    assert labels == [suggested, "4", "3", "8"]


def test_stray_keys_decide_nothing(page, visit, sample_audit):
    reviewer = Reviewer(page)
    visit(sample_audit, "review")
    first = reviewer.current
    page.keyboard.press("Enter")
    page.keyboard.press("Control+k")
    page.keyboard.type("55\n")
    expect(page.get_by_text("55 is outside the given labels")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.press("?")
    expect(page.get_by_role("heading", name="Reviewing")).to_be_visible()
    page.keyboard.press("k")
    page.keyboard.press("Escape")
    page.keyboard.press(" ")
    expect(page.get_by_role("button", name="Zoom")).to_have_attribute("aria-pressed", "true")
    assert reviewer.current == first

    for _ in range(5):
        page.keyboard.down("u")
    wait_until_saved(page)
    assert standing(sample_audit) == [(first, "unsure")]


def test_blind_mode_hides_the_suggestion_until_answered(page, visit, sample_audit):
    reviewer = Reviewer(page)
    visit(sample_audit, "review")
    first, suggested = reviewer.current, page.locator(".label.suggested .label-text").inner_text()
    page.keyboard.press("b")
    card = page.locator(CARD)
    expect(card.locator(".suggested, .bar, [data-role=suggested]")).to_have_count(0)
    expect(page.get_by_role("button", name="Accept")).to_be_disabled()
    assert reviewer.decide("a") == reviewer.decide("k") == first
    expect(page.locator(".reveal")).to_contain_text(re.compile(f"(suggested|best guess) {suggested} "))

    wait_until_saved(page)
    assert standing(sample_audit) == [(first, "reject")]


def test_a_rating_card_shows_no_label_and_changes_none(page, visit, sample_audit):
    reviewer = Reviewer(page)
    visit(sample_audit, "review")
    reviewer.pass_on_to(rating=True)
    panel = page.locator(".review")
    expect(
        panel.locator(
            ".given, .suggested, .bar, [data-role=given], [data-role=suggested], .stage-name:visible"
        )
    ).to_have_count(0)
    rated = reviewer.current
    assert sample_audit.image_path(rated).name not in panel.inner_html()
    assert reviewer.decide("a") == reviewer.decide("k") == rated
    page.keyboard.type("9\n")
    expect(page.locator(".last-step")).to_have_text("Rated 9")
    page.keyboard.press("z")
    page.keyboard.type("1\n")
    wait_until_saved(page)
    assert standing(sample_audit) == [*reviewer.meant, (rated, "rate")]
    assert not sample_audit.snapshot().rows["changed"].any()


def test_a_clash_comes_back_for_a_third_opinion(page, visit, audit):
    audit.decide(Decision(3, "set", "5"), who="first")
    audit.decide(Decision(3, "set", "55"), who="second")
    expect(visit(audit, "review").locator(CARD)).to_contain_text("Third opinion")
    page.keyboard.type("850\n\n")
    wait_until_saved(page)
    assert audit.snapshot().rows.loc[3, ["label", "opinions", "clash"]].tolist() == [55, 3, False]


def test_a_new_round_leaves_the_card_and_what_was_typed_alone(page, visit, audit):
    card = visit(audit, "review").locator(CARD)
    page.get_by_label("New label").fill("4")
    shown, box = card.inner_html(), card.bounding_box()
    audit.run()
    expect(page.get_by_text("Round 2 is ready")).to_be_visible()
    assert (card.inner_html(), card.bounding_box()) == (shown, box)
    expect(page.get_by_label("New label")).to_have_value("4")


def test_undo_walks_back_even_after_a_reload(page, visit, sample_audit):
    reviewer = Reviewer(page)
    visit(sample_audit, "review")
    first, second, third = (reviewer.decide(key) for key in "kxu")
    fourth = reviewer.current
    # The old page's farewell may come late or never, and must not keep the card from the new page.
    page.evaluate("""() => {
      const send = fetch;
      fetch = (url, options) => (url.endsWith("/hold") ? Promise.reject() : send(url, options));
    }""")
    page.reload()
    assert reviewer.current == fourth
    page.keyboard.press("z")
    assert reviewer.current == third
    page.get_by_role("button", name="Undo").click()
    assert [reviewer.decide("k") for _ in range(3)] == [second, third, fourth]
    wait_until_saved(page)
    assert standing(sample_audit) == [(audit_id, "reject") for audit_id in (first, second, third, fourth)]


def test_ten_keys_a_second_through_a_reload_a_restart_and_a_new_round(page, sample_audit, tmp_path):
    earlier = [(audit_id, "reject") for audit_id in range(50)]
    sample_audit.decide([Decision(*decision) for decision in earlier])
    server = Server(tmp_path, ["-w", str(sample_audit.folder)])
    try:
        reviewer = Reviewer(page)
        page.goto(f"{server.url}/review")
        page.locator(CARD).wait_for()
        page.get_by_role("button", name="Retrain now").click()
        reviewer.hammer("akxu" * 3)
        page.route("**/save", lambda route: route.abort())
        reviewer.hammer("ka")
        page.locator(CARD).wait_for()
        reviewer.hammer("u")
        expect(page.locator("header .save-state")).to_contain_text("unsaved")
        page.reload()
        page.locator(CARD).wait_for()
        reviewer.hammer("akxu")
        page.unroute("**/save")

        wait_until(
            lambda: reviewer.hammer("u") or len(sample_audit.rounds()) == 2 or len(reviewer.meant) > 200
        )
        wait_until(lambda: len(sample_audit.rounds()) == 2, "the second round")
        expect(page.get_by_text("Round running")).to_have_count(0)
        reviewer.hammer("akxu" * 2)
        page.wait_for_load_state("networkidle")
        server.kill()
        before = len(reviewer.meant)
        reviewer.hammer("kaxu" * 3)
        assert len(reviewer.meant) > before
        expect(page.locator("header .save-state")).to_contain_text("unsaved")
        server.start()
        wait_until(lambda: reviewer.hammer("ku") or len(reviewer.meant) > before + 30)
        wait_until_saved(page)
    finally:
        server.kill()
    assert standing(sample_audit) == earlier + reviewer.meant
    assert len({audit_id for audit_id, _ in reviewer.meant}) == len(reviewer.meant)


def test_a_decision_made_elsewhere_on_the_card_shown_is_noticed(page, visit, sample_audit):
    visit(sample_audit, "review")
    contested = Reviewer(page).current
    sample_audit.decide(Decision(contested, "exclude"), who="a colleague")

    expect(page.get_by_role("alert")).to_contain_text("Just decided elsewhere: Excluded")
    page.keyboard.press("k")
    expect(page.get_by_text("You replaced a decision")).to_contain_text("Excluded")
    page.get_by_role("button", name="Restore it").click()
    wait_until_saved(page)
    assert standing(sample_audit) == [(contested, "exclude")]


def test_a_double_click_is_one_decision(page, visit, sample_audit):
    reviewer = Reviewer(page)
    visit(sample_audit, "review")
    meant = []
    for name, action in [("Accept", "accept"), ("Keep", "reject"), ("Exclude", "exclude")]:
        meant.append((reviewer.current, action))
        page.locator(".actions").get_by_role("button", name=name).dblclick(delay=60)
    wait_until_saved(page)
    assert standing(sample_audit) == meant


def test_the_strip_shows_no_decision_that_was_undone(page, visit, sample_audit):
    reviewer = Reviewer(page)
    strip = visit(sample_audit, "review").locator(".reveal")
    for key in "uxk":
        reviewer.decide(key)
    page.keyboard.press("z")
    expect(strip).to_contain_text("Undone")
    reviewer.decide("k")
    expect(strip).to_contain_text("Kept")
    wait_until_saved(page)
    sample_audit.undo()
    expect(strip).to_contain_text("Excluded")


def test_no_count_of_wrong_labels_is_shown_while_nothing_tells_it(page, visit, toy):
    np.save(toy.folder / "noise.npy", np.random.default_rng(0).normal(size=(200, 8)))
    audit = Audit.create(toy.labels, toy.folder / "blank", embeddings=toy.folder / "noise.npy")
    audit.run()
    header = visit(audit, "review").locator(".review > header")
    expect(header).to_contain_text("0 reviewed")
    expect(header).not_to_contain_text("wrong left")
