"""Check the GPU path: its tests, its speed, the tuned model's test error, and `thorough` beside `standard`.

    python -m benchmarks.gpu DATA
    python -m benchmarks.gpu DATA --parts efforts --images 60 --compared "utkface gross"

DATA is the folder of the audit benchmark. The model is trained on one case's given labels and tested against
its reference column. The figures go to benchmarks/results/gpu.md and efforts.md. Only `efforts` also runs
without a GPU.
"""

import argparse
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import RidgeCV

from benchmarks.gpu.efforts import COMPARED, compare_efforts
from benchmarks.gpu.throughput import speed_rows
from benchmarks.recording import record
from core.dataset.scale import Scale
from core.features.backbone import Backbone
from core.features.devices import pick_device
from core.features.encode import encode_images
from core.lab.metrics import mae
from core.training.finetune.run import FineTuning
from core.training.labels import Labels
from core.training.tuning_settings import TuneSettings

PARTS = ("tests", "speed", "compile", "model", "efforts", "audit")
ROOT = Path(__file__).parents[2]


def model_rows(paths: list[Path], table: pd.DataFrame, backbone: Backbone) -> Iterator[tuple[str, str]]:
    """Fine-tune five folds on 80% of the groups, as an audit would, and predict the rest."""
    given, truth = table["label"].to_numpy(float), table["reference"].to_numpy(float)
    group, names = pd.factorize(table["group" if "group" in table else "path"], sort=True)
    place = np.random.default_rng(0).permutation(len(names))[group]
    test = place < len(names) // 5
    scale, folds = Scale.of_values(given[~test]), place[~test] % 5
    labels = Labels.of_ranks(scale.to_rank(given[~test]), scale.n_ranks)
    known, new = ([paths[row] for row in np.flatnonzero(part)] for part in (~test, test))

    with TemporaryDirectory() as name:
        folder = Path(name)
        features = encode_images(paths, replace(backbone, pixels=224, blocks=(-1,), grid=1), folder).features
        tokens = features[:, : features.shape[1] // 2].astype(float)
        ridge = RidgeCV(np.logspace(0, 5, 21)).fit(tokens[~test], given[~test])
        ridge_error = mae(ridge.predict(tokens[test]), truth[test])
        yield "Test MAE, ridge on class tokens", f"{ridge_error:.2f}"

        verified = np.arange(len(known)) % 50 == 0
        reviewed = np.where(verified, scale.to_rank(truth[~test]), labels.ranks)
        rounds = {
            "First round": labels,
            "Next round, 2% verified": replace(labels, ranks=reviewed, verified=verified),
        }
        for title, current in rounds.items():
            started = time.perf_counter()
            tuning = FineTuning(known, current, folds, backbone, folder / "tuned")
            trained = tuning.run()
            yield (
                f"{title}: time",
                f"{time.perf_counter() - started:.0f} s (estimated {tuning.seconds:.0f} s)",
            )
            error = mae(scale.from_rank(trained.model.predict(new).predicted), truth[test])
            yield f"{title}: test MAE", f"{error:.2f} ({1 - error / ridge_error:.0%} below ridge)"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--case", default="utkface/gross", help="for the speed and the model")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--weights", type=Path, help="a local DINOv2-S file, for the speed and the model")
    parser.add_argument("--compared", nargs="+", choices=COMPARED, default=COMPARED, help="for the efforts")
    parser.add_argument("--images", type=int, help="compare the efforts on only so many images of each case")
    options = parser.parse_args()
    card = torch.cuda.get_device_name(pick_device()) if torch.cuda.is_available() else ""
    if not card and set(options.parts) != {"efforts"}:
        parser.error("PyTorch sees no CUDA GPU on this machine")
    if card:
        check_card(card, options)
    if "efforts" in options.parts:
        table = compare_efforts(options.data, options.compared, options.images)
        print(table)
        given = ["DATA" if Path(word) == options.data else word for word in sys.argv[1:]]
        record(
            "efforts",
            "Thorough beside standard",
            f"python -m benchmarks.gpu {shlex.join(given)}",
            table,
            card,
        )
    if "audit" in options.parts:
        audit = ["benchmarks.audit", str(options.data.resolve()), "--effort", "thorough"]
        subprocess.run([sys.executable, "-m", *audit], cwd=ROOT, check=True)


def check_card(card: str, options: argparse.Namespace) -> None:
    """The parts that train one backbone outside a round."""
    device, backbone = pick_device(), Backbone(weights=options.weights)
    file = options.data / f"{options.case}.csv"
    table = pd.read_csv(file)
    paths = [file.parent / path for path in table["path"]]
    print(f"{card}, torch {torch.__version__}\n", flush=True)
    if "tests" in options.parts:
        # The tests' own fixtures are enough, so this also runs where the app's libraries are missing.
        tests = ["tests/training", "--confcutdir=tests/training", "-q", "-m", "gpu"]
        subprocess.run([sys.executable, "-m", "pytest", *tests], cwd=ROOT, check=True)
    sections = []
    if "speed" in options.parts:
        sections.append(
            speed_rows(
                paths, backbone, TuneSettings.for_device(device.type), device, "compile" in options.parts
            )
        )
    if "model" in options.parts:
        sections.append(model_rows(paths, table, backbone))
    lines = ["| Figure | Measured |", "| --- | --- |"]
    for section in sections:
        for figure, measured in section:
            lines.append(f"| {figure} | {measured} |")
            print(lines[-1], flush=True)
    if {"speed", "model"} <= set(options.parts):
        record("gpu", "Fine-tuning on a GPU", "python -m benchmarks.gpu DATA", "\n".join(lines), card)


if __name__ == "__main__":
    main()
