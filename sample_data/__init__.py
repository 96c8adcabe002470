"""The sample that ships with the package. `python -m core.lab.sample` regenerates every file here."""

from pathlib import Path

FOLDER = Path(__file__).parent
LABELS = FOLDER / "labels.csv"  # path, ripeness (with planted errors), farm, lighting
TRUTH = FOLDER / "truth.csv"  # path, ripeness, day (the same order on a finer scale)
FEATURES = FOLDER / "features.safetensors"
