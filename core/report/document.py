"""Fill the report's template. Jinja escapes every value, and the page's own policy forbids any request."""

import base64
import hashlib
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from core.analysis import fairness
from core.analysis.classes import Classes, class_table, transition_counts
from core.analysis.layout import provisional_layout
from core.figures import classes, groups
from core.figures.embedding_map import embedding_map
from core.figures.noise import noise_shares
from core.findings import wording
from core.report import contents
from core.snapshots.snapshot import Snapshot
from core.support.files import written_whole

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
    rows, scores, result, scale = snapshot.rows, snapshot.scores, snapshot.result, snapshot.scale
    comparison = contents.comparison(snapshot, compare_column)
    bands = Classes.of(scale, result.band_edges)
    by_class = class_table(rows, bands, result.selection_ratios)
    figures = {
        "noise": noise_shares(scores.noise),
        "classes": classes.class_bars(by_class),
        "transitions": classes.transition_map(transition_counts(rows, bands), bands.names),
        "map": embedding_map(snapshot, provisional_layout(result.embedding, result.centroids)),
    }
    figures["map"].update_layout(height=420)
    if comparison:
        figures["flag_rates"] = groups.flag_rates(comparison.table)
        figures["directions"] = groups.suggestion_directions(comparison.table)
    scripts = [get_plotlyjs(), DRAW_FIGURES]
    return (
        _template_environment()
        .get_template("report.html")
        .render(
            name=name,
            written=datetime.now(UTC),
            snapshot=snapshot,
            with_images=images and snapshot.source.images is not None and (rows["path"] != "").any(),
            noise_summary=wording.noise_summary(scores.noise, scale),
            left_summary=wording.left_summary(scores.left),
            class_changes=contents.class_changes(rows, bands, by_class),
            corrected=contents.corrected_examples(snapshot),
            suspects=contents.suspect_examples(snapshot),
            compare_column=compare_column,
            comparison=comparison,
            comparison_method=fairness.METHOD,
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
    return environment
