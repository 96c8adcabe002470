import re

from playwright.sync_api import expect


def reading(page):
    return page.locator(".st-key-lab_reading")


def test_a_lesson_is_computed_live_and_travels_in_its_url(server, page, context):
    page.goto(f"{server.url}/lab")
    expect(page.locator(".pictures img")).to_have_count(12)

    page.get_by_text("Refining", exact=True).click()
    expect(page).to_have_url(re.compile(r"view=refined&gross=0.2&epochs=20"))
    expect(page.get_by_text("SOL's rule pulls in the worst labels")).to_be_visible()
    expect(page.locator(".pictures figcaption").filter(has_text="→")).to_have_count(8)

    page.get_by_text("SOL on CASSOR's selection").click()
    expect(page).to_have_url(re.compile("shown=both"))
    page.get_by_role("slider", name="Gross swaps").press("ArrowRight")
    expect(page).to_have_url(re.compile(r"gross=0.25"))
    expect(page.get_by_text("SOL's rule pulls in the worst labels")).to_have_count(0)
    page.get_by_text("Race", exact=True).click()
    expect(reading(page)).to_contain_text("Epoch 20:")
    result = reading(page).inner_text()

    shared = context.new_page()
    shared.goto(page.url)
    page.get_by_text("Noise", exact=True).click()
    expect(page.get_by_role("spinbutton", name="Epochs")).to_have_value("40")
    page.get_by_text("Embedding", exact=True).click()
    expect(page.get_by_role("radio", name="SOL alone")).to_be_checked()
    page.close()
    expect(reading(shared)).to_have_text(result, use_inner_text=True)

    shared.get_by_text("Embedding", exact=True).click()
    centroids = shared.locator(".scatterlayer .js-line").last
    expect(shared.get_by_text("▶ Play")).to_be_visible()
    at_the_end = centroids.get_attribute("d")
    shared.get_by_text("▶ Play").click(force=True)
    expect(centroids).not_to_have_attribute("d", at_the_end)

    shared.get_by_text("SOL's weights", exact=True).click()
    expect(reading(shared)).to_contain_text("With σ = 0.45,")
    shared.get_by_role("slider", name="noise width").press("ArrowRight")
    expect(reading(shared)).to_contain_text(
        "With σ = 0, an image labelled 13 is pulled to the centroid of 13 alone"
    )


def test_the_lab_runs_on_the_open_workspace_without_changing_it(visit, audit):
    page = visit(audit, "lab")
    page.get_by_role("combobox", name="Images").click()
    page.get_by_role("option", name="The open workspace").click()
    page.get_by_text("CASSOR's selection", exact=True).click()
    expect(reading(page)).to_contain_text("One threshold trains on")
    expect(page).to_have_url(re.compile("data=workspace"))
    assert (audit.revision, len(audit.rounds())) == (0, 1)
