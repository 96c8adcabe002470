"""The people behind the labels: voters, their disputes and where more votes would help, and reviewers."""

import plotly.graph_objects as go

from core.analysis.agreement import agreement_in_words, disagreements
from core.analysis.disputes import disputed_or_wrong, most_in_need, raters_in_words
from core.dataset.dataset import Votes
from core.figures.raters import rater_scatter
from core.figures.style import LIGHT, Theme
from core.snapshots.snapshot import Snapshot
from core.support.arrays import Ints


class RaterView:
    def __init__(self, snapshot: Snapshot, votes: Votes) -> None:
        self._snapshot, self._votes = snapshot, votes

    def disputed_or_wrong(self) -> dict[str, Ints]:
        return disputed_or_wrong(self._snapshot.rows, self._votes)

    def most_in_need(self, n: int) -> Ints:
        return most_in_need(self._snapshot.rows, self._votes, n)

    def sentences(self) -> str:
        return raters_in_words(self._votes.raters, self._snapshot.scale)

    def figure(self, theme: Theme = LIGHT) -> go.Figure:
        return rater_scatter(self._votes.raters, theme)


class ReviewerView:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.table = snapshot.agreement.sort_values("opinions", ascending=False, kind="stable")

    def sentences(self) -> str:
        return agreement_in_words(self._snapshot.opinions, self._snapshot.scale)

    def disagreements(self) -> Ints:
        return disagreements(self._snapshot.opinions, self._snapshot.scale)
