"""Regenerate `sample_data/`: `python -m core.lab.sample`."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import sample_data
from core.features.encode import encode_images, open_cache
from core.lab.sample.catalogue import catalogue, draw
from core.settings import Settings


def write_images_and_tables(rows: pd.DataFrame) -> None:
    (sample_data.FOLDER / "images").mkdir(exist_ok=True)
    for path, photo, day, lighting in rows[["path", "photo", "day", "lighting"]].itertuples(index=False):
        draw(photo, day, lighting).save(sample_data.FOLDER / path, quality=80, optimize=True)
    labels = rows[["path", "given", "farm", "lighting"]].rename(columns={"given": "ripeness"})
    labels.to_csv(sample_data.LABELS, index=False, lineterminator="\n")
    truth = rows[["path", "stage", "day"]].rename(columns={"stage": "ripeness"})
    truth.to_csv(sample_data.TRUTH, index=False, lineterminator="\n")


def write_features(rows: pd.DataFrame) -> None:
    paths, backbone = [sample_data.FOLDER / path for path in rows["path"]], Settings().frozen_backbone()
    with TemporaryDirectory() as scratch:
        encode_images(paths, backbone, Path(scratch))
        open_cache(Path(scratch), backbone).export_to(sample_data.FEATURES, paths)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features-only", action="store_true", help="keep the images and tables")
    if not parser.parse_args().features_only:
        write_images_and_tables(catalogue())
    write_features(catalogue())
