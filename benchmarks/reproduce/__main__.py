"""Run the protocols of the SOL and CASSOR papers, with their baselines and ablations.

    python -m benchmarks.reproduce DATA

Each folder of DATA with a `clean.csv` (path, label and perhaps group) is one image set. Training and
validation labels are damaged and test labels are clean. The feature noise and the epoch are chosen on the
damaged validation labels, alike for every method. A whole run writes benchmarks/results/reproduction.md.
"""

import argparse
import multiprocessing
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from benchmarks.common import DEFAULT_CACHE, markdown
from benchmarks.recording import record
from benchmarks.reproduce.data import DAMAGES, ImageSet
from benchmarks.reproduce.runs import Trial, fine_tuned, on_features
from core.features.backbone import DEFAULT_MODEL, Backbone
from core.features.devices import pick_device
from core.training.finetune.run import default_settings
from core.training.tuning_settings import PAPER_BACKBONE, TuneSettings


def tables(results: pd.DataFrame) -> Iterator[str]:
    """Markdown: for each set and protocol, the mean over seeds of each method at each noise level."""
    for (name, protocol), part in results.groupby(["set", "protocol"], sort=False):
        second, digits = ("CS", 0) if protocol == "sol" else ("RMSE", 3)
        by_cell = part.groupby(["method", "noise"], sort=False)
        means = by_cell[["MAE", second]].mean()
        cells = means["MAE"].map("{:.3f}".format) + " / " + means[second].map(f"{{:.{digits}f}}".format)
        table = cells.unstack(sort=False)
        if "label MAE after" in part and protocol == "sol":
            before, after = (
                by_cell[f"label MAE {when}"].mean().loc["SOL"].map("{:.3f}".format)
                for when in ("before", "after")
            )
            table.loc["Label MAE, before → after SOL"] = before + " → " + after
        yield f"\n## {name}, {str(protocol).upper()}'s protocol: MAE / {second}\n"
        yield f"MAE varies by {by_cell['MAE'].std().median():.3f} between seeds (median deviation).\n"
        yield markdown(table, "Method")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=[], help="folders of DATA (default: all)")
    parser.add_argument(
        "--noise",
        nargs="+",
        default=[],
        help=f"any of {[damage.name for damage in DAMAGES]}".replace("%", "%%"),
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--fine-tune", choices=["default", "paper"], help="train the backbone too")
    parser.add_argument("--methods", nargs="+", default=[], help="with --fine-tune: only these rows")
    parser.add_argument("--weights", type=Path, help="a local weights file for the backbone")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    parser.add_argument("--csv", type=Path, help="write every run's figures here, as they come")
    options = parser.parse_args()

    paper = options.fine_tune == "paper"
    backbone = Backbone(PAPER_BACKBONE if paper else DEFAULT_MODEL, options.weights)
    folders = [file.parent for file in sorted(options.data.glob("*/clean.csv"))]
    sets = [
        ImageSet.read(at, options.cache, backbone) for at in folders if at.name in (options.sets or [at.name])
    ]
    damages = [damage for damage in DAMAGES if damage.name in (options.noise or [damage.name])]
    seeds = range(options.seeds)
    trials = [Trial(images, damage, seed) for seed in seeds for images in sets for damage in damages]
    if not trials:
        parser.error(
            f"nothing to run: {options.data} needs a folder with a clean.csv; check --sets and --noise"
        )
    rows: list[dict[str, object]] = []
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        if options.fine_tune:
            tuning = TuneSettings.paper() if paper else default_settings(pick_device())
            parts: Iterable[Iterable[dict[str, object]]] = (
                fine_tuned(trial, backbone, tuning, options.methods) for trial in trials
            )
        else:
            parts = pool.map(on_features, trials)
        for part in tqdm(parts, total=len(trials)):
            rows += part
            if options.csv:
                pd.DataFrame(rows).to_csv(options.csv, index=False)
    body = "\n".join([f"Means of {options.seeds} seeds.", *tables(pd.DataFrame(rows))])
    print(body)
    if not (options.sets or options.noise or options.fine_tune):
        record("reproduction", "SOL's and CASSOR's protocols", "python -m benchmarks.reproduce DATA", body)


if __name__ == "__main__":
    main()
