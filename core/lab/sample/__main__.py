"""Regenerate `sample_data/`: `python -m core.lab.sample`."""

import sample_data
from core.lab.sample.catalogue import catalogue, draw

rows = catalogue()
(sample_data.FOLDER / "images").mkdir(exist_ok=True)
for path, photo, day, lighting in rows[["path", "photo", "day", "lighting"]].itertuples(index=False):
    draw(photo, day, lighting).save(sample_data.FOLDER / path, quality=80, optimize=True)
labels = rows[["path", "given", "farm", "lighting"]].rename(columns={"given": "ripeness"})
labels.to_csv(sample_data.LABELS, index=False, lineterminator="\n")
truth = rows[["path", "stage", "day"]].rename(columns={"stage": "ripeness"})
truth.to_csv(sample_data.TRUTH, index=False, lineterminator="\n")
