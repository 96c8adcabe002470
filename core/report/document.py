"""Fill the report's template. Jinja escapes every value, and the page's own policy forbids any request."""

import base64
import hashlib
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from core.analysis.layout import provisional_layout
from core.figures.embedding_map import embedding_map
from core.report import contents
from core.snapshots.snapshot import Snapshot
from core.support.files import written_whole
from core.views import ClassView, GroupView, OutcomeWording, OverviewView

DRAW_FIGURES = """
for (const figure of document.querySelectorAll("[data-figure]")) {
  const { data, layout } = JSON.parse(figure.dataset.figure);
  Plotly.newPlot(figure, data, { ...layout, dragmode: false }, { displayModeBar: false, responsive: true });
}
"""


def write_report(
    snapshot: Snapshot, name: str, path: Path, compare_column: str | None = None, images: bool = True
) -> None:
    """Write the report of the audit called `name`. Without `images` it holds no picture of the data."""
    page = render_report(snapshot, name, compare_column, images)
    with written_whole(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="replace")


def render_report(
    snapshot: Snapshot, name: str, compare_column: str | None = None, images: bool = True
) -> str:
    rows, result = snapshot.rows, snapshot.result
    groups = None if compare_column is None else GroupView(snapshot, compare_column)
    standing, classes = OverviewView(snapshot), ClassView(snapshot)
    figures = {
        "noise": standing.noise_figure(),
        "classes": classes.bars(),
        "transitions": classes.transitions(),
        "map": embedding_map(snapshot, provisional_layout(result.embedding, result.centroids)),
    }
    figures["map"].update_layout(height=420)
    if groups:
        figures["groups"] = groups.figure()
    scripts = [get_plotlyjs(), DRAW_FIGURES]
    return (
        _template_environment()
        .get_template("report.html")
        .render(
            name=contents.title(snapshot, name),
            written=datetime.now(UTC),
            snapshot=snapshot,
            with_images=images and snapshot.source.images is not None and (rows["path"] != "").any(),
            standing=standing,
            words=OutcomeWording(snapshot),
            audited=classes.table["images"].sum(),
            class_changes=contents.class_changes(rows, classes),
            decisions=contents.decision_counts(snapshot),
            corrected=contents.corrected_examples(snapshot),
            suspects=contents.suspect_examples(snapshot),
            groups=groups,
            copies=contents.copies(snapshot),
            set_aside=contents.set_aside(snapshot),
            settings=contents.settings(snapshot),
            versions=contents.versions(),
            figures=figures,
            scripts=scripts,
            script_hashes=[
                base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts
            ],
        )
    )


def _template_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("core.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = "{:,.0f}".format
    environment.filters["percent"] = lambda share: "–" if share != share else f"{share:.1%}"
    environment.filters["signed"] = lambda size: "–" if size != size else f"{size:+.2f}"
    return environment
