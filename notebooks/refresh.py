"""Run the named notebooks, and store their outputs in a form that can be read anywhere.

Plotly figures become pictures. A widget needs a running Jupyter, so its cell keeps the screenshot it has.
"""

import base64
import io
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient
from PIL import Image
from playwright.sync_api import Page, sync_playwright
from plotly.offline import get_plotlyjs

FIGURE = "application/vnd.plotly.v1+json"
WIDGET = "application/vnd.jupyter.widget-view+json"
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


def executed(path: Path) -> nbformat.NotebookNode:
    notebook = nbformat.read(path, 4)
    earlier = [cell.get("outputs") for cell in notebook.cells]
    with TemporaryDirectory() as folder:
        environment = os.environ | {"ORDINAL_AUDIT_HOME": folder, "PLOTLY_RENDERER": "plotly_mimetype"}
        options = {"resources": {"metadata": {"path": folder}}, "store_widget_state": False}
        NotebookClient(notebook, timeout=None, record_timing=False, **options).execute(env=environment)
    for cell, screenshot in zip(notebook.cells, earlier, strict=True):
        if cell.cell_type == "code":
            shown = [output for output in cell.outputs if output.get("name") != "stderr"]
            cell.outputs = screenshot if any(WIDGET in output.get("data", ()) for output in shown) else shown
    return notebook


def picture(page: Page, figure: dict) -> str:
    page.evaluate("({data, layout}) => Plotly.newPlot('figure', data, layout, {staticPlot: true})", figure)
    png = io.BytesIO()
    Image.open(io.BytesIO(page.locator("#figure").screenshot())).quantize(128).save(png, "PNG", optimize=True)
    return base64.b64encode(png.getvalue()).decode()


if __name__ == "__main__":
    notebooks = {path: executed(path) for path in map(Path, sys.argv[1:])}
    with sync_playwright() as playwright:
        browser = next(filter(None, map(shutil.which, BROWSERS)), None)  # Or else Playwright's own.
        page = playwright.chromium.launch(executable_path=browser).new_page()
        page.set_content('<div id="figure" style="width: 820px"></div>')
        page.add_script_tag(content=get_plotlyjs())
        for path, notebook in notebooks.items():
            for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
                if FIGURE in output.get("data", ()):
                    output.data = {"image/png": picture(page, output.data[FIGURE])}
            nbformat.write(notebook, path)
