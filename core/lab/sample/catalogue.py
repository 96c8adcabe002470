"""What the sample holds: each image's truth, and the label that it was given."""

import numpy as np
import pandas as pd
from PIL import Image

from core.lab import noise
from core.lab.sample.scene import LIGHTINGS, photograph

SEED = 2027
STAGE_SIZES = (45, 60, 70, 85, 100, 85, 65, 50, 34)  # Uneven, as classes are.
DAYS_PER_STAGE = 3
DAY_STEP = 0.24  # In stages. Under a third, so that no image sits on the border between two stages.
COPIES = 6  # The same file entered twice; half of them with another label.
FARMS = ("Coast", "Hill", "Valley")
GENEROUS_FARM = "Coast"  # Its grader calls some bananas two stages riper than they are.


def catalogue() -> pd.DataFrame:
    """One row per image: path, photo (its seed), stage and day (the truth), given, farm, lighting."""
    rng = np.random.default_rng(SEED)
    stages = rng.permutation(np.repeat(np.arange(1, len(STAGE_SIZES) + 1), STAGE_SIZES))
    photos = pd.DataFrame(
        {
            "photo": np.arange(len(stages)),
            "stage": stages,
            "day": (stages - 1) * DAYS_PER_STAGE + rng.integers(DAYS_PER_STAGE, size=len(stages)),
            "farm": rng.choice(FARMS, len(stages)),
            "lighting": rng.choice(list(LIGHTINGS), len(stages), p=(0.5, 0.25, 0.25)),
        }
    )
    photos["given"] = _plant_errors(photos, rng)
    copies = photos[photos["given"] == photos["stage"]].head(COPIES).copy()
    relabelled = copies.index[: COPIES // 2]
    copies.loc[relabelled, "given"] = noise.flips(
        copies.loc[relabelled, "stage"].to_numpy(float), 1.0, rng, np.unique(stages)
    ).astype(int)
    rows = pd.concat([photos, copies], ignore_index=True)
    rows.insert(0, "path", [f"images/banana_{number:03}.jpg" for number in range(len(rows))])
    return rows


def draw(photo: int, day: int, lighting: str) -> Image.Image:
    """The image of one row of the catalogue."""
    rng = np.random.default_rng([SEED, photo])
    stage, day_in_stage = divmod(day, DAYS_PER_STAGE)
    ripeness = stage + 1 + DAY_STEP * (day_in_stage - 1) + rng.uniform(-0.06, 0.06)
    return photograph(ripeness, LIGHTINGS[lighting], rng)


def _plant_errors(photos: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    given = photos["stage"].to_numpy(float)
    levels = np.unique(given)
    generous = (photos["farm"] == GENEROUS_FARM).to_numpy()
    given[generous] = noise.biased_rater(given[generous], 2, 0.25, rng, levels)
    return noise.gross_swaps(noise.flips(given, 0.02, rng), 0.06, rng).astype(int)
