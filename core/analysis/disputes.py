"""Where labels are votes: telling disputed from wrong, and where more votes would help most."""

import numpy as np
import pandas as pd

from core.dataset.dataset import Votes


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
