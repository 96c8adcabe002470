"""What a race shows, as tables, galleries and sentences. Sentences and captions hold the user's labels."""

import numpy as np
import pandas as pd

from core.analysis.classes import Classes
from core.dataset.scale import Scale
from core.figures.pictures import Pictures
from core.lab.metrics import error_removed, mae
from core.lab.noise import Values
from core.lab.race import ONE_THRESHOLD, RACERS, Race
from core.training.settings import CassorSettings


def damaged_pictures(race: Race, count: int = 12, columns: int = 4) -> Pictures:
    """Damaged images, evenly spread from the largest error to the smallest, captioned given (true)."""
    errors, show = np.abs(race.given - race.truth), race.material.scale.show
    damaged = np.argsort(-errors, kind="stable")[: np.count_nonzero(errors)]
    rows = damaged[np.linspace(0, len(damaged) - 1, min(count, len(damaged))).round().astype(int)]
    captions = [f"{show(race.given[row])} ({show(race.truth[row])})" for row in rows]
    return Pictures(race.material.paths[rows], captions, columns)


def refined_pictures(race: Race, helped: bool, method: str = "sol", count: int = 4) -> Pictures:
    """The labels that refinement helped, or harmed, the most, as noisy → refined (true) (SOL, figure 5)."""
    refined, scale = race.refined(method), race.material.scale
    change = _gains(race, refined) * (1 if helped else -1)
    rows = np.argsort(-change, kind="stable")[: min(count, int((change > 0).sum()))]
    captions = [
        f"{scale.show(race.given[row])} → {_fractional(refined[row], scale)} ({scale.show(race.truth[row])})"
        for row in rows
    ]
    return Pictures(race.material.paths[rows], captions, count)


def selection_table(race: Race, method: str) -> pd.DataFrame:
    """For each class of given label: its `images`, and the `right` and `wrong` labels trained on."""
    from core.methods.cassor import rank_bands

    scale, selected = race.material.scale, race.selected(method)
    last_ranks = np.flatnonzero(np.diff(rank_bands(scale.n_ranks, CassorSettings().bands).numpy()))
    classes = Classes.of(scale, scale.from_rank([-0.5, *last_ranks + 0.5, scale.n_ranks - 0.5]))
    wrong = scale.differs(race.given, race.truth)
    images = pd.DataFrame({"images": 1, "right": selected & ~wrong, "wrong": selected & wrong})
    return images.groupby(classes.index(race.given)).sum().rename(index=dict(enumerate(classes.names)))


def sol_weights(scale: Scale, sigma: float | None) -> tuple[Values, Values, Values]:
    """For an image labelled mid-scale, each centroid's label, weight α and chance of being the true one."""
    import torch

    from core.methods import sol

    middle, sigma = torch.tensor(float(scale.n_ranks // 2)), _width(scale, sigma)
    return (
        scale.from_rank(np.arange(scale.n_ranks)),
        sol.attraction_weights(middle, sigma, scale.n_ranks).numpy(),
        sol.true_rank_probabilities(middle, sigma, scale.n_ranks).numpy(),
    )


def noise_reading(race: Race) -> str:
    changed = race.given != race.truth
    if not changed.any():
        return "Every label is right. Move a slider to add noise."
    scale = race.material.scale
    return (
        f"{changed.sum():,} of {len(changed):,} training labels are damaged ({changed.mean():.0%}), "
        f"by {mae(race.given[changed], race.truth[changed]):.2g} on average. "
        f"{scale.differs(race.given, race.truth).sum():,} of them are wrong: "
        f"off by at least {scale.describe_tolerance()}."
    )


def race_reading(race: Race) -> str:
    errors = {method: race.errors(method) for method in RACERS}
    order = sorted(RACERS, key=lambda method: errors[method][-1])
    standings = ", ".join(f"{RACERS[method]} {errors[method][-1]:.2f}" for method in order)
    best_epoch = int(np.argmin(errors["plain"]))
    return (
        f"Epoch {len(race.epochs)}: {standings}. "
        f"The plain model was at its best, {errors['plain'][best_epoch]:.2f}, after epoch {best_epoch + 1}."
    )


def embedding_reading(race: Race, method: str = "sol") -> str:
    scale = race.material.scale
    wrong = scale.differs(race.given, race.truth)
    if not wrong.any():
        damaged = (race.given != race.truth).mean()
        if not damaged:
            return "No label is damaged, so every image belongs beside the centroid of its given label."
        return (
            f"{damaged:.0%} of the labels are damaged, but none by as much as {scale.describe_tolerance()}, "
            "so every image belongs near the centroid of its given label."
        )
    placed = scale.from_rank(race.epochs[-1][method].sol_rank[: len(wrong)])
    nearer = (np.abs(placed - race.truth) < np.abs(placed - race.given))[wrong]
    return (
        f"After epoch {len(race.epochs)}, {nearer.sum()} of the {len(nearer)} wrongly labelled images "
        "lie nearer their true rank than their given one."
    )


def weights_reading(scale: Scale, sigma: float | None) -> str:
    sigma = _width(scale, sigma)
    labels, weights, _ = sol_weights(scale, sigma)
    low, middle, high = (scale.show(label) for label in np.quantile(labels[weights > 0], [0, 0.5, 1]))
    pulled = f"the centroid of {low} alone" if low == high else f"the centroids from {low} to {high}"
    return (
        f"With σ = {sigma:.3g}, an image labelled {middle} is pulled to {pulled}, and pushed from the next."
    )


def selection_reading(race: Race) -> str:
    wrong = race.material.scale.differs(race.given, race.truth)
    if race.selected("cassor").all():
        return f"Warming up on every label, of which {wrong.mean():.0%} are wrong."

    def spread(method: str) -> str:
        table = selection_table(race, method)
        shares = (table["right"] + table["wrong"]) / table["images"]
        return f"{shares.min():.0%} to {shares.max():.0%}"

    return (
        f"One threshold trains on {spread(ONE_THRESHOLD)} of a class, CASSOR on {spread('cassor')}. "
        f"Wrong labels: {wrong.mean():.0%} of all, {wrong[race.selected('cassor')].mean():.0%} of CASSOR's."
    )


def refined_reading(race: Race, method: str = "sol") -> str:
    refined = race.refined(method)
    gains, removed = _gains(race, refined), error_removed(race.given, refined, race.truth)
    text = f"{(gains > 0).sum()} labels moved toward the truth and {(gains < 0).sum()} away from it"
    if np.isnan(removed):
        return f"{text}: there was no error to remove."
    return f"{text}, which {'removes' if removed >= 0 else 'adds'} {abs(removed):.0%} of the label error."


def _width(scale: Scale, sigma: float | None) -> float:
    from core.methods.sol import noise_width

    return noise_width(scale.n_ranks) if sigma is None else sigma


def _gains(race: Race, refined: Values) -> Values:
    return np.abs(race.given - race.truth) - np.abs(refined - race.truth)


def _fractional(value: float, scale: Scale) -> str:
    """SOL moves a label by a part of a step, which rounding would hide."""
    if scale.words:
        return f"≈{scale.show(value)}"
    return f"{value:.1f}" if scale.rank_width >= 1 else f"{value:.3g}"
