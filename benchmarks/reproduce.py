"""Run the protocols of the SOL and CASSOR papers, with their baselines and ablations.

    python -m benchmarks.reproduce DATA

Each folder of DATA with a `clean.csv` (path, label and perhaps group) is one image set. Training and
validation labels are damaged and test labels are clean. The feature noise and the epoch are chosen on the
damaged validation labels, alike for every method.
"""

import argparse
import multiprocessing
import os
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from benchmarks.reproduce_data import DAMAGES, TEST, TRAIN, VALIDATION, Damage, ImageSet
from benchmarks.reproduce_methods import BASELINES, CASSOR_ABLATIONS, PUBLISHED, SOL_ABLATIONS, Contender
from core.features.backbone import DEFAULT_MODEL, Backbone
from core.features.devices import pick_device
from core.lab import metrics
from core.training.finetune import FineTuning, default_settings
from core.training.heads import head_epochs
from core.training.labels import Labels
from core.training.tuning_settings import PAPER_BACKBONE, TuneSettings

FEATURE_NOISES = (0.1, 0.6)


@dataclass(frozen=True)
class Trial:
    """One image set with one draw of the split and of the noise."""

    images: ImageSet
    damage: Damage
    seed: int

    def contenders(self) -> list[Contender]:
        return [
            *BASELINES,
            *(SOL_ABLATIONS if self.damage.protocol == "sol" else CASSOR_ABLATIONS),
            *PUBLISHED,
        ]


class Scorer:
    def __init__(self, trial: Trial) -> None:
        self.trial, self.split = trial, trial.images.split(trial.seed)
        self.truth, self.given, self.scale = trial.damage.apply(trial.images.values, trial.seed)
        self.labels = Labels.of_ranks(self.scale.to_rank(self.given), self.scale.n_ranks)
        self.folds = np.where(self.split == TRAIN, -1, 0)

    def validation_error(self, ranks: NDArray[np.floating]) -> float:
        return float(np.abs(ranks - self.labels.ranks)[self.split == VALIDATION].mean())

    def row(self, method: str, ranks: NDArray[np.floating]) -> dict[str, object]:
        """Test figures of predictions rounded to a rank. CS counts those within 5% of the scale."""
        trial, scale, test = self.trial, self.scale, self.split == TEST
        predicted, truth = scale.from_rank(ranks[test].round()), self.truth[test]
        within = (scale.n_ranks // 20 + 1e-6) * scale.rank_width
        return {
            "set": trial.images.name,
            "protocol": trial.damage.protocol,
            "noise": trial.damage.name,
            "seed": trial.seed,
            "method": method,
            "MAE": metrics.mae(predicted, truth),
            "RMSE": metrics.rmse(predicted, truth),
            "CS": 100 * metrics.cumulative_score(predicted, truth, within),
        }

    def label_errors(self, refined: NDArray[np.floating]) -> dict[str, object]:
        train = self.split == TRAIN
        return {
            "label MAE before": metrics.mae(self.given[train], self.truth[train]),
            "label MAE after": metrics.mae(self.scale.from_rank(refined[train]), self.truth[train]),
        }


def on_features(trial: Trial) -> list[dict[str, object]]:
    torch.set_num_threads(1)
    scorer, rows = Scorer(trial), []
    for contender in trial.contenders():
        epochs = (
            epoch
            for noise in FEATURE_NOISES
            for epoch in head_epochs(
                trial.images.features,
                scorer.labels,
                scorer.folds,
                replace(contender.settings, feature_noise=noise, seed=trial.seed),
                contender.objective,
            )
            # Before this, a method has not yet done what sets it apart.
            if epoch.number > epoch.total // 2
        )
        best = min(epochs, key=lambda epoch: scorer.validation_error(epoch.predicted))
        rows.append(scorer.row(contender.name, best.predicted) | scorer.label_errors(best.refined))
    return rows


def fine_tuned(
    trial: Trial, backbone: Backbone, tuning: TuneSettings, names: list[str]
) -> Iterator[dict[str, object]]:
    """The methods that the product ships, with the backbone trained too, at their last epoch."""
    scorer = Scorer(trial)
    for contender in trial.contenders():
        if contender.objective is None and (not names or contender.name in names):
            own = contender.settings
            sol = replace(own.sol, tau=tuning.train.sol.tau)
            if sol.sigma is None:
                sol = replace(sol, sigma=tuning.train.sol.sigma)
            train = replace(tuning.train, method=own.method, sol=sol, cassor=own.cassor, seed=trial.seed)
            with tempfile.TemporaryDirectory() as folder:
                settings = replace(tuning, train=train)
                run = FineTuning(
                    trial.images.paths, scorer.labels, scorer.folds, backbone, Path(folder), settings
                )
                yield scorer.row(contender.name, run.run().predicted)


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
        yield f"\n### {name}, {str(protocol).upper()}'s protocol: MAE / {second}\n"
        yield f"MAE varies by {by_cell['MAE'].std().median():.3f} between seeds (median deviation).\n"
        yield "| Method | " + " | ".join(table.columns) + " |\n|" + " --- |" * (len(table.columns) + 1)
        yield from (f"| {method} | " + " | ".join(row) + " |" for method, row in table.iterrows())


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
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "ordinal-audit-features")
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
    print("\n".join(tables(pd.DataFrame(rows))))


if __name__ == "__main__":
    main()
