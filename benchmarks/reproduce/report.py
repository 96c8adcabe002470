"""The claims, and the tables and the figure that report them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import markdown
from benchmarks.reproduce.data import CLASSES, KAPPA, RHO, Experiment
from benchmarks.reproduce.methods import CONTROL
from benchmarks.reproduce.results import Errors, Results
from benchmarks.reproduce.runs import WATCHED
from benchmarks.reproduce.verdicts import Difference

TITLES: dict[Experiment, str] = {
    "gaussian": f"Ages in years, Gaussian noise of κ = {KAPPA}",
    "flips": f"{CLASSES} age classes, flips at ρ = {RHO}",
}
CLAIMS: dict[Experiment, dict[str, tuple[str, str]]] = {
    "gaussian": {
        "Control: regression does better on true labels": (CONTROL, "Regression"),
        "SOL beats classification": ("SOL", "Cross-entropy"),
        "SOL beats regression": ("SOL", "Regression"),
        "The order loss helps (III against I)": ("SOL III", "SOL I"),
        "The discriminative loss helps (III against II)": ("SOL III", "SOL II"),
        "Relabelling helps (SOL against III)": ("SOL", "SOL III"),
    },
    "flips": {
        "Control: UNIORD does better on true labels": (CONTROL, "UNIORD"),
        "CASSOR beats classification": ("CASSOR", "Cross-entropy"),
        "CASSOR beats regression": ("CASSOR", "Regression"),
        "CASSOR beats UNIORD": ("CASSOR", "UNIORD"),
        "Selecting by class helps (B against A)": ("CASSOR B", "CASSOR A"),
        "Two networks help (C against B)": ("CASSOR C", "CASSOR B"),
        "The ranking loss helps (CASSOR against C)": ("CASSOR", "CASSOR C"),
    },
}
"""Each claim is that the first method has a lower test error than the second."""
DRAWN: dict[Experiment, list[str]] = {
    "gaussian": ["Regression", "Cross-entropy", "SOL", CONTROL],
    "flips": ["UNIORD", "Cross-entropy", "CASSOR", CONTROL],
}


def tables(experiments: dict[Experiment, Results]) -> Iterator[str]:
    yield "Errors are mean absolute errors. A difference is paired, and has its 95% interval in brackets."
    for experiment, results in experiments.items():
        trial = results.trials[0]
        yield f"## {TITLES[experiment]}"
        yield (
            f"{len(results.trials)} seeds; {trial.protocol.train} training, {trial.protocol.validation} "
            f"validation and {len(trial.test.truth)} test images. "
            f"The training labels are off by {results.noise().mean():.2f}."
        )
        yield _table("Claim", _claims(results, CLAIMS[experiment]))
        yield "### Test error"
        yield _table("Method", {method: _test_errors(results, method) for method in results.runs})
        yield "### Error against the damaged training labels"
        yield _table("Method", {method: _train_errors(results, method) for method in results.runs})
        if experiment == "gaussian":
            change = Difference.between(results.labels("SOL")[:, -1], results.noise())
            yield f"SOL's relabelling reduces the training labels' error: {change}."
        else:
            selecting = [method for method, runs in results.runs.items() if not runs[0].selected.all()]
            yield "### Selection in the last epoch"
            yield _table("Method", {method: _selection(results, method) for method in selecting})


def _table(corner: str, rows: dict[str, dict[str, str]]) -> str:
    return markdown(pd.DataFrame(list(rows.values()), list(rows)), corner)


def _claims(results: Results, claims: dict[str, tuple[str, str]]) -> dict[str, dict[str, str]]:
    return {
        claim: {
            when: str(Difference.between(errors, results.final(rival)[when]))
            for when, errors in results.final(method).items()
        }
        for claim, (method, rival) in claims.items()
    }


def _by_epoch(results: Results, errors: Errors) -> dict[str, str]:
    means = errors.mean((0, 2))
    return {f"Epoch {epoch}": f"{mean:.2f}" for epoch, mean in zip(results.checkpoints, means, strict=True)}


def _test_errors(results: Results, method: str) -> dict[str, str]:
    last, chosen = results.final(method).values()
    return _by_epoch(results, results.test(method)) | {
        "Last, by seed": ", ".join(f"{mean:.2f}" for mean in last.mean(1)),
        "Chosen epoch": f"{chosen.mean():.2f}",
        "Which, by seed": ", ".join(str(results.checkpoints[index]) for index in results.chosen(method)),
    }


def _train_errors(results: Results, method: str) -> dict[str, str]:
    errors = results.train(method)
    memorises = Difference.between(errors[:, -1], results.noise()[:, :WATCHED])
    return _by_epoch(results, errors) | {"It ends below the noise": str(memorises)}


def _selection(results: Results, method: str) -> dict[str, str]:
    selected = np.stack([run.selected[-1] for run in results.runs[method]])
    first, right = selected[:, 0], results.noise() == 0
    return {
        "Selected": f"{first.mean():.0%}",
        "Right among all": f"{right.mean():.0%}",
        "Right among the selected": f"{right[first].mean():.0%}",
        "Also selected by the second network": f"{selected[:, 1][first].mean():.0%}"
        if selected.shape[1] > 1
        else "",
    }


def draw(experiments: dict[Experiment, Results], file: Path) -> None:
    """For each experiment, the training and test errors by epoch."""
    from matplotlib.figure import Figure  # Of the benchmarks extra, which the tests do without.

    figure = Figure(figsize=(7.5, 5), layout="constrained")
    grid = figure.add_gridspec(len(experiments))
    for index, (experiment, results) in enumerate(experiments.items()):
        row = figure.add_subfigure(grid[index])
        train, test = row.subplots(1, 2, sharey=True)
        for method, colour in zip(
            DRAWN[experiment], ["#0072b2", "#009e73", "#d55e00", "#cc79a7"], strict=True
        ):
            for axes, errors in (train, results.train(method)), (test, results.test(method)):
                axes.plot(
                    results.checkpoints, errors.mean((0, 2)), "o-", color=colour, label=method, markersize=4
                )
        train.axhline(results.noise()[:, :WATCHED].mean(), color="grey", linestyle="--", label="The noise")
        for axes, title in (train, "Against the noisy training labels"), (test, "On clean test images"):
            axes.set(xlabel="Epoch", xticks=results.checkpoints)
            axes.set_title(title, fontsize=10)
            axes.spines[["top", "right"]].set_visible(False)
        train.set(ylabel="Mean absolute error", ylim=(0, None))
        test.legend(
            *train.get_legend_handles_labels(),
            frameon=False,
            ncols=3,
            fontsize=8,
            columnspacing=1,
            loc="lower center",
        )
        row.suptitle(TITLES[experiment], fontweight="bold", fontsize=11)
    figure.savefig(file, dpi=110)
