"""The benchmark's results as Markdown tables."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.common import markdown

PEER_BACKBONES = ("DINOv2-S", "SigLIP 2")


def percent(shares: pd.Series, decimals: int = 0) -> pd.Series:
    return shares.dropna().map(lambda share: f"{round(share, decimals + 2) + 0.0:.{decimals}%}")


def number(values: pd.Series, suffix: str = "") -> pd.Series:
    return values.dropna().map(lambda value: f"{value:.2f}{suffix}")


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values.clip(lower=1e-3)).mean()))


def main_tables(ours: pd.DataFrame, peers: dict[str, pd.DataFrame]) -> Iterator[str]:
    is_clean = ours.index.str.endswith("clean")
    clean, noisy = ours[is_clean], ours[~is_clean]
    peer, same_backbone = (peers[backbone] for backbone in PEER_BACKBONES)
    if len(noisy):
        yield from _noisy_tables(noisy, peer[~is_clean], same_backbone[~is_clean])
        yield from _source_tables(noisy)
    if len(clean):
        table = {
            "Flagged": percent(clean["flagged"], 1),
            "Flagged: cleanlab": percent(peer["flagged"][is_clean], 1),
            "Changed": percent(clean["person changed"], 1),
            "Called wrong": percent(clean["person called wrong"], 1),
            "Left out by CASSOR": percent(clean["dropped"]),
        }
        yield _section("Clean sets, with the person", table, "Set")


def _noisy_tables(ours: pd.DataFrame, peer: pd.DataFrame, same_backbone: pd.DataFrame) -> Iterator[str]:
    def with_mean(figures: pd.Series) -> pd.Series:
        return percent(pd.concat([figures, pd.Series({"mean": figures.mean()})]), 1)

    def ratios(figure: str, other: pd.DataFrame) -> pd.Series:
        each = ours[figure] / other[figure]
        return number(pd.concat([each, pd.Series({"mean": geometric_mean(each)})]), "x")

    for habit in ("person", "oracle"):
        removed = f"{habit} removed"
        table = {
            "Error removed": with_mean(ours[removed]),
            "cleanlab": with_mean(peer[removed]),
            "Ratio": ratios(removed, peer),
            "By hand": with_mean(ours[f"{habit} by hand"]),
            "By hand: cleanlab": with_mean(peer[f"{habit} by hand"]),
            "Worse end": percent(ours[f"{habit} worse end"]),
            "Left": number(ours[f"{habit} left"]),
            "Covered": percent(ours[f"{habit} covered"], 1),
        }
        yield _section(f"With the {habit}", table)
    table = {
        "Error removed": with_mean(ours["oracle removed"]),
        f"cleanlab on {PEER_BACKBONES[1]}": with_mean(same_backbone["oracle removed"]),
        "Ratio": ratios("oracle removed", same_backbone),
        "Average precision: ratio": ratios("precision", same_backbone),
    }
    yield _section("With the oracle, cleanlab on the same backbone", table)
    table = {
        "Average precision": number(ours["precision"]),
        "cleanlab": number(peer["precision"]),
        "Ratio": ratios("precision", peer),
        "Flags right": percent(ours["flags right"]),
        "Flags catch": percent(ours["flags catch"]),
        "Unattended": percent(ours["unattended"], 1),
        "Unattended: cleanlab": percent(peer["unattended"]),
    }
    yield _section("Round 1, before any review", table)


def _source_tables(ours: pd.DataFrame) -> Iterator[str]:
    probe = ours["error of probe"]
    table = {"Probe's error": probe.map("{:.3f}".format)}
    others = {
        "SOL": "sol",
        "SOL's nearest centroid": "nearest centroid",
        "CASSOR": "cassor",
        "Blend": "blend",
    }
    for title, name in others.items():
        ratios = ours[f"error of {name}"] / probe
        ratios["mean"] = geometric_mean(ratios)
        table[title] = (ratios - 1).map("{:+.1%}".format)
    yield _section("Each source's error after a straight-line fit, against the probe's", table)
    titles = {
        "dropped": "Left out",
        "wrong if dropped": "Wrong among those",
        "wrong if kept": "Wrong among the rest",
        "dropped if wrong": "Of all wrong labels",
    }
    yield _section("What CASSOR leaves out", {title: percent(ours[name]) for name, title in titles.items()})


def stress_tables(runs: pd.DataFrame) -> Iterator[str]:
    is_clean = runs["case"].str.endswith("clean")
    for title, keys in (("trial", ["trial"]), ("trial and case", ["trial", "case"])):
        names = runs[keys].agg(": ".join, axis=1)
        noisy, clean = (runs[which].groupby(names[which], sort=False) for which in (~is_clean, is_clean))
        if len(noisy):
            table = {
                "Error removed": percent(noisy["removed"].mean()),
                "Best blend": percent(noisy["best blend"].mean()),
                "By hand": percent(noisy["by hand"].mean()),
                "Unattended": percent(noisy["unattended"].mean(), 1),
                "Covered": percent(noisy["covered"].mean()),
                "Left": number(noisy["left"].median()),
                "Count held": percent(noisy["held"].mean()),
            }
            yield _section(f"Noisy cases, by {title}", table, "Trial")
        if len(clean):
            table = {
                "Changed, at most": percent(clean["changed"].max(), 1),
                "Called wrong, at most": percent(clean["called wrong"].max(), 1),
            }
            yield _section(f"Clean sets, by {title}", table, "Trial")


def _section(title: str, columns: dict[str, pd.Series], corner: str = "Case") -> str:
    rows = pd.concat(columns.values()).index.unique()
    return f"## {title}\n\n{markdown(pd.DataFrame(columns).reindex(rows), corner)}"
