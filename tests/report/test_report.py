import re

import numpy as np
import pytest

import sample_data
from core import AuditError, Decision


def report_of(audit, folder, **options):
    """The page without Plotly's own script."""
    return audit.report(folder / "report.html", **options).read_text(encoding="utf-8").split("<script>")[0]


def class_table(page):
    rows = re.findall(r"<tr>(.*?)</tr>", re.search(r'<table id="classes">.*?</table>', page, re.DOTALL)[0])
    header, *lines = (re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row) for row in rows)
    return {line[0]: dict(zip(header[1:], map(int, line[1:]), strict=True)) for line in lines}


def test_the_figures_are_the_audits(sample_audit, tmp_path):
    given = sample_audit.snapshot().rows["value"].to_numpy()
    ones, twos = np.flatnonzero(given == 1), np.flatnonzero(given == 2)
    sample_audit.decide(
        [Decision(ones[0], "set", 9), Decision(ones[1], "set", 9), Decision(twos[0], "exclude")]
    )
    sample_audit.decide(Decision(twos[1], "set", 3), bulk=True)
    page, snapshot = report_of(sample_audit, tmp_path, compare_column="farm"), sample_audit.snapshot()

    table, left = class_table(page), snapshot.scores.left
    assert (table["1"]["Given"], table["1"]["Moved out"], table["1"]["Now"]) == (len(ones), 2, len(ones) - 2)
    assert (table["9"]["Moved in"], table["2"]["Excluded"], table["2"]["Now"]) == (2, 1, len(twos) - 2)
    assert (table["All"]["Now"], table["All"]["Still flagged"]) == (599, snapshot.overview.flagged)
    assert f"90% interval {left.low:,.0f} to {left.high:,.0f}" in page
    assert "count as verified: 1." in page
    assert page.count("1 → 9") == 2
    assert "2 → 3" not in page  # Nobody looked at it, so it is no example of a verified label.
    assert "“Coast” is flagged more often" in page
    assert "in 6 sets" in page
    assert str(sample_data.FOLDER) not in page
    assert str(sample_audit.folder) not in page


def test_the_summary_names_a_shifted_site(toy, audit, tmp_path):
    table = toy.table()
    toy.save(table.assign(age=table["age"].astype(int) + 5 * (table["site"] == "north")))
    summary = report_of(audit, tmp_path, compare_column="site").partition("</header>")[0]
    named = re.search(r"“(north|south)” is labelled about ([\d.]+) (higher|lower)", summary)
    assert (named[1], named[3]) in (("north", "higher"), ("south", "lower"))
    assert float(named[2]) == pytest.approx(5, abs=1)


def test_the_totals_agree_when_rows_that_were_set_aside_are_decided(toy, audit, tmp_path):
    table = toy.table()
    table.loc[[3, 4, 5], "age"] = ""
    toy.save(table)
    assert audit.snapshot().overview.set_aside == 3
    audit.decide([Decision(3, "set", "20"), Decision(4, "exclude"), Decision(6, "exclude")])
    total, overview = class_table(report_of(audit, tmp_path))["All"], audit.snapshot().overview
    assert (total["Given"], total["Changed"], total["Excluded"]) == (200, overview.changed, overview.excluded)
    assert (total["Changed"], total["Excluded"], total["Now"]) == (1, 2, 198)


def test_images_can_be_left_out(sample_audit, tmp_path):
    assert "data:image" in report_of(sample_audit, tmp_path)
    without = report_of(sample_audit, tmp_path, images=False)
    assert "data:image" not in without
    assert "banana_" in without


def test_rows_set_aside_are_listed_with_their_reason(toy, audit, tmp_path):
    table = toy.table()
    table.loc[[3, 4], "age"] = ""
    toy.save(table)
    reason = audit.findings()["audit_problem"][3]
    assert reason
    assert f"<td>{reason}</td><td>2</td><td>000003.jpg, 000004.jpg</td>" in report_of(audit, tmp_path)


def test_an_unknown_column_is_refused_and_nothing_is_written(audit, tmp_path):
    with pytest.raises(AuditError, match=r"no column 'sex'.*'site'"):
        audit.report(tmp_path / "report.html", compare_column="sex")
    assert not (tmp_path / "report.html").exists()


def test_the_label_file_is_never_overwritten(toy, audit):
    before = toy.labels.read_bytes()
    with pytest.raises(AuditError):
        audit.report(toy.labels)
    assert toy.labels.read_bytes() == before


def test_the_title_names_no_folder(toy, audit, tmp_path):
    assert "/" in audit.name
    assert "<h1>labels.csv</h1>" in report_of(audit, tmp_path)
    audit.rename("Knees, 2026/27")
    assert "<h1>Knees, 2026/27</h1>" in report_of(audit, tmp_path)
