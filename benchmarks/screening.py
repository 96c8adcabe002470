"""Plant unusual images and altered copies in real sets, and count what is found, and what is marked besides.

    python -m benchmarks.screening DATA

Each folder of DATA with a `clean.csv` is one set. Labels play no part. The table goes to
benchmarks/results/screening.md.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageFilter, ImageOps

import sample_data
from benchmarks.common import DEFAULT_CACHE, markdown
from benchmarks.recording import record
from core.dataset.images.copies import NO_COPY
from core.dataset.images.decode import load_image
from core.dataset.scale import Scale
from core.evidence.result import RoundInput, unusual_reasons
from core.evidence.row_features import image_features
from core.features.encode import SHARED_CACHE_VARIABLE
from core.settings import Settings
from core.support.progress import silent

EACH = 12
Change = Callable[[Image.Image, np.random.Generator], Image.Image]


def _rotated(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    return image.rotate(rng.choice([-1, 1]) * rng.uniform(3, 15), Image.Resampling.BILINEAR)


def _cropped(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    kept = rng.uniform(0.75, 0.95)
    corner = rng.uniform(0, 1 - kept, 2)
    return image.crop(tuple(np.r_[corner, corner + kept] * np.tile(image.size, 2)))


def _banana(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    files = sorted(sample_data.FOLDER.glob("images/*"))
    return load_image(files[rng.integers(len(files))])


UNUSUAL: dict[str, Change] = {
    "blank": lambda image, rng: Image.new("L", image.size, int(rng.integers(256))),
    "noise": lambda image, rng: Image.fromarray(rng.integers(256, size=(*image.size, 3), dtype=np.uint8)),
    "blurred": lambda image, rng: image.filter(
        ImageFilter.GaussianBlur(rng.uniform(0.02, 0.1) * image.width)
    ),
    "off topic": _banana,
}
COPIES: dict[str, Change] = {
    "mirrored": lambda image, rng: ImageOps.mirror(image),
    "rotated 3 to 15°": _rotated,
    "cropped to 75 to 95%": _cropped,
    "all three": lambda image, rng: _cropped(_rotated(ImageOps.mirror(image), rng), rng),
}


def screened(real: list[Path], scratch: Path) -> dict[str, str]:
    rng, changes = np.random.default_rng(0), UNUSUAL | COPIES
    kinds = np.repeat(list(changes), EACH)
    originals = rng.choice(len(real), len(kinds), replace=False)
    planted = [scratch / f"{at}.jpg" for at in range(len(kinds))]
    for kind, row, file in zip(kinds, originals, planted, strict=True):
        changes[kind](load_image(real[row], 224), rng).save(file, quality=85)
    paths = np.array([*real, *planted], dtype=object)
    zeros, nobody, settings = np.zeros(len(paths)), np.zeros(len(paths), bool), Settings()
    inputs = RoundInput(
        zeros, nobody, nobody, zeros, zeros, Scale.of_values([0, 1]), settings, scratch, paths
    )
    seen = image_features(inputs, settings.backbones(), silent)

    unusual, copies = unusual_reasons(seen.unusual_codes) != "", seen.copies[: len(real)]
    matched = (seen.copies[len(real) :] == copies[originals]) & (copies[originals] != NO_COPY)
    found = np.where(np.isin(kinds, list(UNUSUAL)), unusual[len(real) :], matched)
    return {
        **{f"Found: {kind}": f"{found[kinds == kind].sum()} of {EACH}" for kind in changes},
        "The set's own images": f"{len(real):,}",
        "Of those, marked unusual": str(unusual[: len(real)].sum()),
        "Of those, copies of one another": str(pd.Series(copies[copies != NO_COPY]).duplicated(False).sum()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    options = parser.parse_args()
    os.environ[SHARED_CACHE_VARIABLE] = str(options.cache)
    columns = {}
    for file in sorted(options.data.glob("*/clean.csv")):
        with tempfile.TemporaryDirectory() as scratch:
            real = [file.parent / path for path in pd.read_csv(file)["path"]]
            columns[file.parent.name] = screened(real, Path(scratch))
    table = markdown(pd.DataFrame(columns), "Images")
    print(table)
    record("screening", "Unusual images and altered copies", "python -m benchmarks.screening DATA", table)


if __name__ == "__main__":
    main()
