"""Where labels are votes: telling disputed from wrong, and where more votes would help most."""

import numpy as np
import pandas as pd

from core.dataset.dataset import Votes
from core.dataset.scale import Scale
from core.findings.wording import distance_in_words

LEAST_VOTES = 20
CLEAR_STANDARD_ERRORS = 3
NOTABLE_BIAS = 0.25
"""In tolerances."""
NOTABLE_SCATTER_RATIO = 1.4


def disputed_or_wrong(rows: pd.DataFrame, votes: Votes) -> dict[str, np.ndarray]:
    """The audit ids that are `disputed`, and those that are probably `wrong` although their raters agree.

    `rows` is a snapshot's.
    """
    disputed = votes.images["disputed"].eq(True).to_numpy() & (rows["problem"] == "").to_numpy()
    return {"disputed": np.flatnonzero(disputed), "wrong": np.flatnonzero(rows["flagged"] & ~disputed)}


def most_in_need(rows: pd.DataFrame, votes: Votes, n: int) -> np.ndarray:
    """The `n` audit ids whose label one more vote would firm up most. Verified or excluded need none."""
    waiting = (rows["problem"] == "") & ~rows["verified"] & (rows["action"] != "exclude")
    return votes.images["need"][waiting.to_numpy()].dropna().nlargest(n).index.to_numpy()


def raters_in_words(raters: pd.DataFrame, scale: Scale) -> str:
    """Names the harshest, the most generous and the most erratic of `Votes.raters`, where they stand out."""
    known = raters[raters["votes"] >= LEAST_VOTES].set_index("rater")
    if known.empty:
        return f"No rater has cast the {LEAST_VOTES} votes that it takes to judge one."
    bias, noise, usual = known["bias"], known["noise"], raters["noise"].median()
    by_chance = CLEAR_STANDARD_ERRORS * noise / np.sqrt(known["votes"])
    clear = bias[bias.abs() >= np.maximum(by_chance, NOTABLE_BIAS * scale.tolerance)]
    sentences = [
        f"“{off.idxmax()}” is the {kind}, and votes {distance_in_words(off.max(), scale)} {way} than average."
        for off, kind, way in ((-clear, "harshest", "lower"), (clear, "most generous", "higher"))
        if off.max() > 0
    ]
    if noise.max() >= NOTABLE_SCATTER_RATIO * usual > 0:
        times = noise.max() / usual
        sentences.append(f"“{noise.idxmax()}” is the most erratic, with {times:.1f} times the usual scatter.")
    return " ".join(sentences) or "No rater stands out as harsh, generous or erratic."
