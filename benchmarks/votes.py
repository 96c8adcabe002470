"""Does the consensus of a few votes beat their plain mean?

    python -m benchmarks.votes DATA/mebeauty/votes.csv

Each image keeps a few of its votes, drawn at random. Both estimates are compared with the plain mean of the
image's remaining votes, which neither has seen.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from core.dataset.reader import read_dataset
from core.dataset.source import Source


def compare(votes: pd.DataFrame, images: Path, kept: int, seed: int) -> dict[str, float]:
    """Mean absolute errors for one draw. `votes` has the columns path, rater and vote."""
    shuffled = votes.sample(frac=1, random_state=seed)
    is_kept = shuffled.groupby("path").cumcount() < kept
    dataset = read_dataset(Source(images=images, votes="rows"), shuffled[is_kept])
    by_image = pd.DataFrame(
        {
            "plain mean": shuffled[is_kept].groupby("path")["vote"].mean(),
            "consensus": dataset.rows["value"].set_axis(dataset.table["path"]),
        }
    )
    remaining = shuffled[~is_kept].groupby("path")["vote"].mean()
    errors = by_image.sub(remaining, axis=0).dropna().abs().mean()
    return {str(name): float(error) for name, error in errors.items()}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("votes", type=Path, help="a CSV of path,rater,vote beside its images")
    parser.add_argument("--kept", type=int, nargs="+", default=[2, 3, 5], help="votes kept for each image")
    parser.add_argument("--draws", type=int, default=10)
    arguments = parser.parse_args()
    votes = pd.read_csv(arguments.votes)
    print("| Votes kept | Error of the plain mean | Error of the consensus | Less by | Draws won |")
    print("| --- | --- | --- | --- | --- |")
    for kept in arguments.kept:
        draws = pd.DataFrame(
            compare(votes, arguments.votes.parent, kept, seed) for seed in range(arguments.draws)
        )
        plain, consensus = draws["plain mean"], draws["consensus"]
        gain, won = 1 - consensus.mean() / plain.mean(), np.sum(consensus < plain)
        print(
            f"| {kept} | {plain.mean():.3f} | {consensus.mean():.3f} | {gain:.0%} | {won} of {len(draws)} |"
        )


if __name__ == "__main__":
    main()
