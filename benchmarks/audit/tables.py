"""The benchmark's results as the Markdown tables of docs/benchmarks.md."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.common import markdown


def percent(shares: pd.Series, decimals: int = 0) -> pd.Series:
    return shares.dropna().map(lambda share: f"{round(share, decimals + 2) + 0.0:.{decimals}%}")


def number(values: pd.Series, suffix: str = "") -> pd.Series:
    return values.dropna().map(lambda value: f"{value:.2f}{suffix}")


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values.clip(lower=1e-3)).mean()))


def main_tables(ours: pd.DataFrame, peer: pd.DataFrame) -> Iterator[str]:
    noisy = ours.index[ours["reviewed"].notna()]
    clean = ours.index.difference(noisy, sort=False)
    versus: dict[str, pd.Series] = {}
    for figure, title, show in (
        ("reviewed", "Error removed", percent),
        ("precision", "Average precision", number),
    ):
        ratios = (ours[figure] / peer[figure])[noisy]
        ratios["geometric mean"] = geometric_mean(ratios)
        versus |= {title: show(ours[figure]), f"{title}: cleanlab": show(peer[figure])}
        versus[f"{title}: ratio"] = number(ratios, "x")
    yield markdown(pd.DataFrame(versus).loc[[*noisy, "geometric mean"]], "Case")

    detail = {
        "By hand": percent(ours["by hand"]),
        "By hand: cleanlab": percent(peer["by hand"]),
        "Hit rate": percent(ours["hit rate"]),
        "Unattended": percent(ours["unattended"], 1),
        "Unattended: cleanlab": percent(peer["unattended"]),
        "Flags right": percent(ours["flags right"]),
        "Flags catch": percent(ours["flags catch"]),
    }
    yield markdown(pd.DataFrame(detail).loc[noisy], "Case")

    trust = {
        "Left": number(ours["left"]),
        "Covered": percent(ours["covered"]),
        "Width": number(ours["width"]),
    }
    if "buttons reviewed" in ours:
        trust |= {
            "Buttons: error removed": percent(ours["buttons reviewed"], 1),
            "Buttons: by hand": percent(ours["buttons by hand"], 1),
            "Buttons: covered": percent(ours["buttons covered"]),
        }
    yield markdown(pd.DataFrame(trust).loc[noisy], "Case")
    if len(clean):
        flagged = {"Flagged": percent(ours["flagged"], 1), "Flagged: cleanlab": percent(peer["flagged"], 1)}
        yield markdown(pd.DataFrame(flagged).loc[clean], "Clean set")


def source_table(runs: pd.DataFrame) -> str:
    by_evidence = runs.groupby("evidence", sort=False)
    table = {
        "Error removed": percent(by_evidence["reviewed"].agg(geometric_mean), 1),
        "Average precision": by_evidence["precision"].agg(geometric_mean).map("{:.3f}".format),
    }
    return markdown(pd.DataFrame(table), "Evidence (geometric mean over cases)")


def stress_table(runs: pd.DataFrame) -> str:
    rows = pd.concat([runs, runs.assign(case="all")]).groupby("case", sort=False)
    table = {
        "Error removed": percent(rows["reviewed"].mean()),
        "By hand": percent(rows["by hand"].mean()),
        "Unattended": percent(rows["unattended"].mean(), 1),
        "Covered": percent(rows["covered"].mean()),
        "Left": number(rows["left"].median()),
        "Count held, before": percent(rows["held before"].mean()),
        "Count held, after": percent(rows["held after"].mean()),
    }
    return markdown(pd.DataFrame(table), "Case")
