"""Test the claims of the SOL and CASSOR papers on a ResNet-18 that is trained end to end.

    python -m benchmarks.reproduce DATA/omi_age

The folder holds a `clean.csv` with the columns path and label (an age), one image for each person.
Finished runs are kept under --cache, so the command resumes, and several copies of it share the work.
"""

import argparse
from contextlib import suppress
from dataclasses import asdict, astuple
from itertools import product
from pathlib import Path

import torch
from filelock import Timeout

from benchmarks.common import DEFAULT_CACHE
from benchmarks.recording import FOLDER, record
from benchmarks.reproduce.data import Experiment, Faces, Protocol, Trial
from benchmarks.reproduce.methods import METHODS
from benchmarks.reproduce.network import resnet18
from benchmarks.reproduce.report import draw, tables
from benchmarks.reproduce.results import Results
from benchmarks.reproduce.runs import Store

SIZES = {"seeds": 3, **asdict(Protocol())}


def flag(size: str) -> str:
    return "--" + size.replace("_", "-")


def train_all(faces: Faces, protocol: Protocol, seeds: int, store: Store) -> dict[Experiment, Results]:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    backbone = resnet18()
    trials = {each: [Trial.draw(faces, each, protocol, seed) for seed in range(seeds)] for each in METHODS}
    # First the runs that no other copy has taken, seed by seed; then wait for the rest.
    for seed, experiment in product(range(seeds), METHODS):
        for method in METHODS[experiment]:
            with suppress(Timeout):
                store.run(experiment, method, trials[experiment][seed], backbone, wait=False)
    experiments = {}
    for experiment, drawn in trials.items():
        runs = {
            method: [store.run(experiment, method, trial, backbone) for trial in drawn]
            for method in METHODS[experiment]
        }
        experiments[experiment] = Results(drawn, runs)
    return experiments


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    for size, default in SIZES.items():
        parser.add_argument(flag(size), type=type(default), default=default)
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    parser.add_argument("--record", action="store_true", help="write benchmarks/results/reproduction.*")
    options = parser.parse_args()
    protocol = Protocol(**{size: getattr(options, size) for size in asdict(Protocol())})
    if not (options.data / "clean.csv").is_file():
        parser.error(f"{options.data} has no clean.csv")
    faces = Faces.read(options.data)
    if options.seeds < 2 or len(faces.ages) < protocol.train + protocol.validation + 2:
        parser.error("an interval needs at least two seeds, and two images left over for testing")
    name = options.data.resolve().name
    store = Store(options.cache / "reproduce" / "-".join(map(str, [name, *astuple(protocol)])))
    experiments = train_all(faces, protocol, options.seeds, store)
    body = "\n\n".join(tables(experiments))
    print(body)
    if options.record:
        sizes = [f"{flag(size)} {getattr(options, size)}" for size in SIZES]
        command = f"python -m benchmarks.reproduce DATA/{name} {' '.join(sizes)} --record"
        record("reproduction", "SOL's and CASSOR's claims", command, body)
        draw(experiments, FOLDER / "reproduction.png")


if __name__ == "__main__":
    main()
