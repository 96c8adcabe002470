"""Several people at once."""

from playwright.sync_api import expect

from core import Decision
from tests.browser.forms import enter, open_page, pick, press, settled
from tests.browser.reviewer import Reviewer, wait_until_saved
from tests.team.exports import export

MARKUP = "<b>Zoë</b> **[x](y)**; 100%"


def give_name(page, name):
    field = settled(page.get_by_label("Your name"))
    field.fill(name)
    field.press("Enter")


def test_two_people_review_under_their_own_names(page, context, visit, audit):
    zoe = Reviewer(page)
    give_name(visit(audit, "review"), MARKUP)
    ben = Reviewer(context.new_page())
    ben.page.goto(page.url)
    expect(ben.page.get_by_label("Your name")).to_have_value(MARKUP)
    assert zoe.current != ben.current
    settled(ben.page.get_by_label("Your name")).fill("Ben")  # With no Enter: a click must do as well.
    ben.page.get_by_role("button", name="Blind").click()

    page.route("**/save", lambda route: route.abort())
    kept, undone = zoe.decide("x"), zoe.decide("x")
    page.keyboard.press("z")
    his = ben.decide("x")
    wait_until_saved(ben.page)
    page.close()
    ben.page.reload()  # His tab sends what hers could not.
    assert ben.current not in (kept, his)
    wait_until_saved(ben.page)
    open_page(ben.page, "History")
    expect(ben.page.get_by_text(f"Undone by {MARKUP}")).to_be_visible()
    settled(ben.page.get_by_role("button", name="Undo", exact=True)).last.click()
    expect(ben.page.get_by_text("Undone by Ben")).to_be_visible()
    lines = audit.history()[["audit_id", "who", "undone_by"]].to_numpy().tolist()
    assert lines == [[undone, MARKUP, MARKUP], [kept, MARKUP, ""], [his, "Ben", "Ben"]]


def test_work_goes_out_and_comes_back(page, visit, audit, tmp_path):
    audit.decide(Decision(1, "set", 31), who="Cy")
    file = export(tmp_path / "back.csv", [({"image": "000001.jpg"}, {1: 30, 2: 50})])
    visit(audit, "export")
    with page.expect_download() as download:
        press(page, "Download tasks.zip")
    assert b"config.xml" in download.value.path().read_bytes()
    enter(page, "File of answers", file)
    enter(page, "Whose answers", "Ann")
    press(page, "Take it back")
    pick(page, "Annotator", "1")
    press(page, "Take it back")
    expect(page.get_by_text("Saved 1 decision by Ann")).to_be_visible()
    expect(page.get_by_role("button", name="Take it back")).to_be_disabled()
    open_page(page, "Raters")
    expect(page.get_by_text("they agree on 1 (100%)")).to_be_visible()
    audit.take_back({"000002.jpg": 30, "000003.jpg": 31}, who="Ben")
    open_page(page, "History")
    settled(page.get_by_role("button", name="Undo the batch")).last.click()
    press(page, "Undo them")
    expect(page.get_by_text("Undone by")).to_have_count(2)
    assert audit.history().query("not undone")["who"].tolist() == ["Ann", "Cy"]
