"""cleanlab as a tool under the protocol, in each way that its documentation offers for such labels."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores as class_quality
from cleanlab.regression.rank import get_label_quality_scores as regression_quality
from sklearn.base import BaseEstimator
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.preprocessing import StandardScaler

from benchmarks.audit.cases import Case
from benchmarks.audit.protocol import first_round, review
from benchmarks.peer import label_issues
from core.lab.metrics import error_removed
from core.support.arrays import Bools, Floats, Ints

FLAG_BELOW_MEDIAN = 0.05
"""Datalab's rule: a regression label is an issue when its quality is under this share of the median."""
MOST_CLASSES = 12
Verdicts = tuple[Floats, Bools, Floats]
"""Each label's quality, whether it is flagged, and the predicted label."""


class Cleanlab:
    """Queues the lowest quality first, refits after each batch, and suggests its prediction for flags."""

    def __init__(self, labels: Floats, judge: Callable[[Floats], Verdicts]) -> None:
        self.labels, self.judge, self.reviewed = labels.copy(), judge, np.zeros(len(labels), bool)
        self.quality, self.flagged, self.predicted = judge(self.labels)

    def findings(self) -> pd.DataFrame:
        suggested = np.where(self.flagged, self.predicted, self.labels)
        return pd.DataFrame({"p_wrong": -self.quality, "suggested": suggested, "flagged": self.flagged})

    def queue(self, n: int) -> Ints:
        return np.argsort(np.where(self.reviewed, np.inf, self.quality), kind="stable")[:n]

    def decide(self, rows: Ints, actions: np.ndarray, values: Floats) -> None:
        self.labels[rows], self.reviewed[rows] = values, True
        self.quality, self.flagged, self.predicted = self.judge(self.labels)


def cleanlab_best(case: Case, tokens: np.ndarray) -> dict[str, float]:
    """For each figure, the best variant in hindsight, with or without its own fix."""
    judges = _judges(case, tokens)
    if not case.is_wrong(case.given).any():
        return first_round(case, Cleanlab(case.given, judges["CleanLearning"]))
    tools = [Cleanlab(case.given, judge) for judge in judges.values()]
    own_fix = error_removed(case.given, tools[0].findings()["suggested"].to_numpy(), case.reference)
    figures = pd.DataFrame([first_round(case, tool) | review(case, tool) for tool in tools])
    return {
        "precision": figures["precision"].max(),
        "reviewed": figures[["reviewed", "by hand"]].to_numpy().max(),
        "by hand": figures["by hand"].max(),
        "unattended": own_fix,
    }


def _judges(case: Case, tokens: np.ndarray) -> dict[str, Callable[[Floats], Verdicts]]:
    features = StandardScaler().fit_transform(tokens)
    groups = case.table.get("group", case.table["path"])
    folds = list(GroupKFold(5, shuffle=True, random_state=0).split(features, groups=groups))

    def clean_learning(labels: Floats) -> Verdicts:
        issues = label_issues(tokens, labels)
        quality, flagged, predicted = (
            issues[name].to_numpy() for name in ("label_quality", "is_label_issue", "predicted_label")
        )
        return quality, flagged, predicted

    def scored(model: BaseEstimator, method: str, labels: Floats) -> Verdicts:
        predicted = cross_val_predict(model, features, labels - labels.mean(), cv=folds) + labels.mean()
        quality = regression_quality(labels, predicted, method=method)
        return quality, quality < FLAG_BELOW_MEDIAN * np.median(quality), predicted

    def classifier(labels: Floats) -> Verdicts:
        values, classes = np.unique(np.round(labels), return_inverse=True)
        model = LogisticRegression(C=0.01, max_iter=500)
        probabilities = cross_val_predict(model, features, classes, cv=folds, method="predict_proba")
        flagged = find_label_issues(classes, probabilities, n_jobs=1)
        return class_quality(classes, probabilities), flagged, values[probabilities.argmax(1)]

    judges: dict[str, Callable[[Floats], Verdicts]] = {"CleanLearning": clean_learning}
    ridge = RidgeCV(np.logspace(1, 4, 7))
    kernel_ridge = KernelRidge(alpha=0.5, kernel="rbf", gamma=0.25 / features.shape[1])
    for name, model in (("ridge", ridge), ("kernel ridge", kernel_ridge)):
        judges |= {f"{method}, {name}": partial(scored, model, method) for method in ("outre", "residual")}
    if len(np.unique(np.round(case.given))) <= MOST_CLASSES:
        judges["classifier"] = classifier
    return judges
