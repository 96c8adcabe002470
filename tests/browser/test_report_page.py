import numpy as np
import pandas as pd
from playwright.sync_api import expect

from core import Audit

MARKUP = "</script><img src=x onerror=window.ran=1><a href='x'>"


def test_the_report_draws_offline_and_keeps_the_users_text_as_text(chromium, tmp_path):
    rng = np.random.default_rng(0)
    words, grades = [f"{MARKUP}{grade}" for grade in "abc"], np.arange(90) % 3
    np.save(tmp_path / "vectors.npy", np.outer(grades, rng.normal(size=8)) + rng.normal(0, 0.2, (90, 8)))
    grades[:6] = 2 - grades[:6]
    frame = pd.DataFrame({"grade": np.array(words)[grades], MARKUP: rng.choice(words[:2], 90)})
    options = {"label_column": "grade", "order": words, "embeddings": tmp_path / "vectors.npy"}
    audit = Audit.create(frame, tmp_path / "workspace", **options)
    audit.run()
    report = audit.report(tmp_path / "report.html", compare_column=MARKUP)

    # With the report's own policy in force, as a reader has it, and without, where it could hide a fault.
    for bypass_csp in (False, True):
        with chromium.browser.new_context(bypass_csp=bypass_csp, offline=True) as profile:
            page, requests = profile.new_page(), []
            page.on("request", lambda request, seen=requests: seen.append(request.url))
            page.goto(report.as_uri())
            expect(page.locator("[data-figure].js-plotly-plot")).to_have_count(5)
            expect(page.locator("#classes")).to_contain_text(words[0])
            expect(page.locator("img, svg a")).to_have_count(0)
            assert page.evaluate("window.ran") is None
            assert requests == [report.as_uri()]
