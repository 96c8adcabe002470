"""The peer: what a user would write with timm and cleanlab, untuned.

    python -m benchmarks.peer LABELS.csv [--siglip] > issues.csv

LABELS.csv has the columns `path` and `label`. Nothing is cached.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import timm
import torch
from cleanlab.regression.learn import CleanLearning
from PIL import Image
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from core.features.backbone import DEFAULT_MODEL
from core.features.network import load_model
from core.settings import CLOSER_LOOK

PIXELS = 224
BATCH = 32
RIDGE_PENALTY = 100.0


def class_tokens(paths: Sequence[Path], siglip: bool) -> np.ndarray:
    """In float32 on the CPU: DINOv2-S's at 224 px, or SigLIP 2's pooled output at the product's size."""
    if siglip:
        model, pixels = load_model(CLOSER_LOOK), CLOSER_LOOK.pixels
    else:
        model = timm.create_model(DEFAULT_MODEL, pretrained=True, img_size=PIXELS, num_classes=0).eval()
        pixels = PIXELS
    config = timm.data.resolve_data_config({"input_size": (3, pixels, pixels)}, model=model)
    transform = timm.data.create_transform(**config)
    tokens = []
    with torch.inference_mode():
        for start in range(0, len(paths), BATCH):
            images = [transform(Image.open(path).convert("RGB")) for path in paths[start : start + BATCH]]
            tokens.append(model(torch.stack(images)))
    return torch.cat(tokens).numpy()


def label_issues(tokens: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    """cleanlab's table: is_label_issue, label_quality, given_label and predicted_label for each row."""
    learner = CleanLearning(Ridge(RIDGE_PENALTY), seed=0)
    return learner.find_label_issues(StandardScaler().fit_transform(tokens), labels.astype(float))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--siglip", action="store_true", help="the product's main backbone")
    options = parser.parse_args()
    table = pd.read_csv(options.labels)
    tokens = class_tokens([options.labels.parent / path for path in table["path"]], options.siglip)
    label_issues(tokens, table["label"].to_numpy()).to_csv(sys.stdout, index=False)


if __name__ == "__main__":
    main()
