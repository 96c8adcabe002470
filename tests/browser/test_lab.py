import re

from playwright.sync_api import expect

from core.lab.lesson import Lesson
from core.lab.material import sample_material
from core.lab.race import Race
from core.lab.readings import race_reading
from tests.browser.forms import choose, enter, open_page, pick, settled
from tests.browser.server import PATIENCE_SECONDS

A_WHOLE_RACE = 3000 * PATIENCE_SECONDS


def reading(page):
    return page.locator(".st-key-lab_reading")


def test_a_preset_sets_every_control_and_states_its_point_until_one_moves(server, page):
    page.goto(f"{server.url}/lab")
    expect(page.locator(".pictures img")).to_have_count(12)

    choose(page, "Refining")
    expect(page).to_have_url(re.compile(r"view=refined&gross=0.2&epochs=20"))
    expect(page.get_by_text("SOL's rule pulls in the worst labels")).to_be_visible()
    expect(page.locator(".pictures figcaption").filter(has_text="→")).to_have_count(8, timeout=A_WHOLE_RACE)
    expect(page.get_by_role("progressbar")).to_have_count(0, timeout=A_WHOLE_RACE)

    choose(page, "SOL on CASSOR's selection")
    expect(page).to_have_url(re.compile("shown=both"))
    expect(page.get_by_text("SOL's rule pulls in the worst labels")).to_have_count(0)

    choose(page, "Noise")
    expect(page).to_have_url(re.compile(r"view=noise&kappa=0.2&gross=0.15$"))
    choose(page, "Refined labels")
    expect(page).to_have_url(re.compile(r"view=refined&kappa=0.2&gross=0.15$"))

    page.go_back()
    expect(reading(page)).to_contain_text("training labels are damaged")
    expect(page).to_have_url(re.compile(r"view=noise&kappa=0.2&gross=0.15$"))

    choose(page, "SOL's weights")
    expect(reading(page)).to_contain_text("With σ = 0.45,")
    page.get_by_role("slider", name="noise width").press("ArrowRight")
    expect(reading(page)).to_contain_text("an image labelled 13 is pulled to the centroid of 13 alone")


def test_a_shared_link_gives_the_same_race_and_its_embedding_plays(server, page):
    page.goto(f"{server.url}/lab?data=stages&view=race&gross=0.25&sigma=0.6&epochs=10&seed=3")
    expected = race_reading(
        Race(sample_material("ripeness"), Lesson(gross=0.25, sigma=0.6, epochs=10, seed=3)).run()
    )
    expect(reading(page)).to_contain_text(expected, timeout=A_WHOLE_RACE)

    choose(page, "Embedding")
    centroids = page.locator(".scatterlayer .js-line").last
    play = settled(page.get_by_text("▶ Play"))
    at_the_end = centroids.get_attribute("d")
    play.click(force=True)
    expect(centroids).not_to_have_attribute("d", at_the_end)


def test_the_lab_runs_on_the_open_workspace_without_changing_it(visit, audit):
    page = visit(audit, "lab")
    pick(page, "Images", "The open audit")
    expect(page).to_have_url(re.compile("data=workspace"))
    choose(page, "Starved classes")
    expect(page).to_have_url(re.compile("data=workspace&view=selection"))
    expect(reading(page)).to_contain_text("One threshold trains on", timeout=A_WHOLE_RACE)
    assert (audit.revision, len(audit.rounds())) == (0, 1)


def test_the_labs_file_stays_out_of_start(server, page, tmp_path):
    page.goto(f"{server.url}/lab?data=file")
    enter(page, "Labels", tmp_path / "nowhere.csv")
    expect(page.get_by_role("alert")).to_contain_text("nowhere.csv")
    open_page(page, "Start")
    expect(page.get_by_role("textbox", name="Labels")).to_have_value("")
