"""cleanlab as a tool under the protocol, in each way that its documentation offers for such labels."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores as class_quality
from cleanlab.regression.rank import get_label_quality_scores as regression_quality
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.preprocessing import StandardScaler

from benchmarks.audit.cases import Case
from benchmarks.audit.protocol import Habit, first_round, review
from benchmarks.peer import label_issues
from core.features.backbone import Backbone
from core.features.encode import encode_images
from core.settings import CLOSER_LOOK
from core.support.arrays import Bools, Floats, Ints

FLAG_BELOW_MEDIAN = 0.05
"""Datalab's rule: a regression label is an issue when its quality is under this share of the median."""
MOST_CLASSES = 12
Issues = tuple[Floats, Bools, Floats]
"""Each label's quality, whether it is flagged, and the predicted label."""
Judge = Callable[[Floats], Issues]
Merge = Literal["replace", "beyond the tolerance", "average"]
"""What a reviewer's opinion does to the label."""


class Cleanlab:
    """Queues the lowest quality first, refits after each batch, and suggests its prediction for flags."""

    def __init__(self, case: Case, judge: Judge, issues: Issues, merge: Merge = "replace") -> None:
        self.case, self.judge, self.merge = case, judge, merge
        self.labels, self.reviewed = case.given.copy(), np.zeros(len(case.given), bool)
        self.quality, self.flagged, self.predicted = issues

    def findings(self) -> pd.DataFrame:
        suggested = np.where(self.flagged & ~self.reviewed, self.predicted, self.labels)
        columns = {
            "label": self.labels,
            "suggested": suggested,
            "p_wrong": -self.quality,
            "flagged": self.flagged,
        }
        return pd.DataFrame(columns)

    def queue(self, n: int) -> tuple[Ints, Bools]:
        return np.argsort(np.where(self.reviewed, np.inf, self.quality), kind="stable")[:n], np.zeros(n, bool)

    def decide(self, rows: Ints, actions: np.ndarray, values: Floats) -> None:
        given = self.labels[rows]
        merged = {
            "replace": values,
            "beyond the tolerance": np.where(self.case.differs(values, given), values, given),
            "average": (values + given) / 2,
        }
        self.labels[rows], self.reviewed[rows] = merged[self.merge], True
        self.quality, self.flagged, self.predicted = self.judge(self.labels)


def pooled_features(case: Case, backbone: str, cache: Path) -> np.ndarray:
    """The backbone's own summary of each image, from the product's encoder."""
    network, width = {"DINOv2-S": (Backbone(), 384), "SigLIP 2": (CLOSER_LOOK, 768)}[backbone]
    encoded = encode_images(case.paths, network, cache)
    return encoded.features[:, encoded.last_block][:, :width].astype(np.float32)


def cleanlab_best(case: Case, features: np.ndarray, habits: tuple[Habit, ...]) -> dict[str, float]:
    """For each figure, the best variant in hindsight, with or without its own fix."""
    clean_learning = partial(_clean_learning, features)
    issues = clean_learning(case.given)
    best = first_round(case, Cleanlab(case, clean_learning, issues))
    if case.kind == "clean":
        return best
    started: list[tuple[Judge, Issues]] = [
        (clean_learning, issues),
        *((judge, judge(case.given)) for judge in _other_judges(case, features)),
    ]
    best["precision"] = max(first_round(case, Cleanlab(case, *each))["precision"] for each in started)
    for habit in habits:
        merges: tuple[Merge, ...] = ("replace",) if habit == "oracle" else get_args(Merge)
        answers: Habit = "oracle" if habit == "oracle" else "types"  # `merge` stands for her buttons.
        runs = pd.DataFrame(
            [review(case, Cleanlab(case, *each, merge), answers) for each in started for merge in merges]
        )
        best[f"{habit} removed"] = runs[["removed", "by hand"]].to_numpy().max()
        best[f"{habit} by hand"] = runs["by hand"].max()
    return best


def _clean_learning(features: np.ndarray, labels: Floats) -> Issues:
    issues = label_issues(features, labels)
    quality, flagged, predicted = (
        issues[name].to_numpy() for name in ("label_quality", "is_label_issue", "predicted_label")
    )
    return quality, flagged, predicted


def _other_judges(case: Case, raw_features: np.ndarray) -> list[Judge]:
    features = StandardScaler().fit_transform(raw_features)
    groups = case.table.get("group", case.table["path"])
    folds = list(GroupKFold(5, shuffle=True, random_state=0).split(features, groups=groups))

    def scored(smoother: Floats, method: str, labels: Floats) -> Issues:
        predicted = smoother @ (labels - labels.mean()).astype(np.float32) + labels.mean()
        quality = regression_quality(labels, predicted, method=method)
        return quality, quality < FLAG_BELOW_MEDIAN * np.median(quality), predicted

    def classifier(labels: Floats) -> Issues:
        values, classes = np.unique(np.round(labels), return_inverse=True)
        model = LogisticRegression(C=0.01, max_iter=500)
        probabilities = cross_val_predict(model, features, classes, cv=folds, method="predict_proba")
        flagged = find_label_issues(classes, probabilities, n_jobs=1)
        return class_quality(classes, probabilities), flagged, values[probabilities.argmax(1)]

    ridge = Ridge(RidgeCV(np.logspace(1, 4, 7)).fit(features, case.given).alpha_)
    judges: list[Judge] = []
    for model in (ridge, KernelRidge(alpha=0.5, kernel="rbf", gamma=0.25 / features.shape[1])):
        # Both are linear in the labels, so one fit serves every refit.
        smoother = cross_val_predict(model, features, np.eye(len(features), dtype=np.float32), cv=folds)
        judges += [partial(scored, smoother, method) for method in ("outre", "residual")]
    return [*judges, classifier] if len(np.unique(np.round(case.given))) <= MOST_CLASSES else judges
