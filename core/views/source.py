"""How a label file was read, to be checked before anything runs, and what reading it so would change."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.dataset.dataset import Dataset
from core.figures.classes import label_histogram
from core.figures.pictures import Pictures
from core.figures.style import LIGHT, Theme

THUMBNAILS = 6
SPLITS_NAMED = 4
OLDEST_AGE = 125
EVIDENCE = ("embeddings", "extra_embeddings", "predictions_column")


@dataclass(frozen=True)
class Change:
    """What would follow from reading an audit's label file in another way."""

    relabelled: int
    """Images whose label would have another value."""
    regrouped: bool
    added: int
    dropped: int
    conflicts: int
    """Decisions that were made on a label that would no longer be the given one."""
    needs_round: bool


class SourceView:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def histogram(self, theme: Theme = LIGHT) -> go.Figure:
        dataset = self._dataset
        return label_histogram(dataset.rows["value"].to_numpy()[dataset.usable], dataset.scale, theme)

    def pictures(self) -> Pictures | None:
        """A few images from the lowest label to the highest, in which a wrong column or order is plain."""
        dataset = self._dataset
        if dataset.image_file(int(dataset.usable.argmax())) is None:
            return None
        values = dataset.rows["value"].where(dataset.usable).to_numpy()
        lowest, highest = dataset.scale.to_rank(np.nanquantile(values, [0.01, 0.99]))
        targets = dataset.scale.from_rank(np.linspace(lowest, highest, THUMBNAILS))
        chosen = list(dict.fromkeys(int(np.nanargmin(np.abs(values - target))) for target in targets))
        captions = [dataset.scale.show(values[row]) for row in chosen]
        return Pictures([dataset.image_file(row) for row in chosen], captions, columns=THUMBNAILS)

    def splits_summary(self) -> str:
        dataset = self._dataset
        splits = dataset.splits
        if not splits.names:
            return ""
        sizes = splits.column[np.asarray(dataset.usable)].value_counts()
        parts = [f"{sizes.get(name, 0):,} in “{name}”" for name in splits.names[:SPLITS_NAMED]]
        more = ", and more" * (len(splits.names) > SPLITS_NAMED)
        return f"Split by “{dataset.source.split_column}”: {', '.join(parts)}{more}."

    def may_be_ages(self) -> bool:
        scale = self._dataset.scale
        return not scale.codes and 0 <= scale.low < 25 <= scale.high - scale.low < OLDEST_AGE

    def change_from(self, before: Dataset, decided: pd.Series) -> Change:
        """`decided` says which rows of `before` have a decision. Images are matched by name."""
        after = self._dataset
        old = before.rows.assign(decided=decided)[before.usable].set_index("key")
        new = after.rows[after.usable].set_index("key")
        old_shared, new_shared = old.align(new, join="inner", axis=0)
        relabelled = int((old_shared["value"] != new_shared["value"]).sum())
        regrouped = bool((old_shared["group"].factorize()[0] != new_shared["group"].factorize()[0]).any())
        added = len(new) - len(new_shared)
        other_evidence = any(getattr(before.source, each) != getattr(after.source, each) for each in EVIDENCE)
        return Change(
            relabelled=relabelled,
            regrouped=regrouped,
            added=added,
            dropped=len(old) - len(old_shared),
            conflicts=int(((old_shared["given"] != new_shared["given"]) & old_shared["decided"]).sum()),
            needs_round=bool(relabelled or regrouped or added or other_evidence),
        )
