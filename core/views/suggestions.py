"""What taking the suggestions would do: to the error, to some examples, and to each group."""

import numpy as np
import pandas as pd

from core.figures.pictures import Pictures
from core.snapshots.snapshot import Snapshot
from core.snapshots.suggestions import Suggestions
from core.views.groups import Outcome, column_of

EXAMPLES = 8
FEWEST_EXPECTED_MOVES = 5
"""With fewer in a group, even twice the others' rate could pass for chance."""


class SuggestionView:
    def __init__(self, snapshot: Snapshot, include_test: bool = False) -> None:
        self._snapshot, self.plan = snapshot, Suggestions.of(snapshot, include_test)
        self._spared = snapshot.splits.is_test & (not include_test)

    def examples(self) -> Pictures:
        """Evenly spread from the furthest move to the shortest."""
        plan, show = self.plan, self._snapshot.scale.show
        places = np.linspace(0, len(plan) - 1, min(EXAMPLES, len(plan))).round().astype(int)
        moves = zip(plan.labels[places], plan.suggested[places], strict=True)
        captions = [f"{show(label)} → {show(suggested)}" for label, suggested in moves]
        return Pictures(
            [self._snapshot.image_path(each) for each in plan.audit_ids[places]], captions, EXAMPLES
        )

    def by_group(self, column: str) -> tuple[Outcome, pd.DataFrame]:
        """Whether a group would be moved more than the others, and each group's `images`, `share_moved`, and
        the `mean_distance` and the signed `mean_move` over all its labels. Spared test labels don't count."""
        from core.analysis.fairness import compare_groups  # SciPy's statistics take a second to load.

        snapshot, plan, rows = self._snapshot, self.plan, self._snapshot.rows
        suggested = np.where(plan.moving, snapshot.scores.suggested, rows["label"])
        as_planned = rows.assign(value=rows["label"], suggested=suggested, flagged=plan.moving, changed=False)
        as_planned["p_wrong"] = rows["p_wrong"].mask(self._spared)
        no_looks = np.full(len(rows), np.nan)
        compared = compare_groups(as_planned, no_looks, snapshot.scale, column_of(snapshot, column))
        groups, member = compared.table, compared.membership
        moves = pd.DataFrame({"mean_distance": np.abs(compared.move), "mean_move": compared.move})
        table = groups[["group", "images"]].assign(share_moved=groups["flag_rate"])
        return _outcome(groups), table.join(moves.groupby(member).mean())


def _outcome(groups: pd.DataFrame) -> Outcome:
    from core.analysis.fairness import direction_in_words

    sentences = []
    for row in groups.to_dict("records"):
        if row["rate_differs"]:
            often = "more" if row["flag_rate"] > row["expected_rate"] else "less"
            sentences.append(
                f"“{row['group']}” would be moved {often}: "
                f"{row['flag_rate']:.1%} of its labels, against {row['expected_rate']:.1%} of similar ones."
            )
        if row["direction_differs"]:
            sentences.append(f"“{row['group']}” would be moved {direction_in_words(row)}")
    if sentences:
        return Outcome(
            "differ", [*sentences, "Its labels may be worse, or the model biased: look before you take them."]
        )
    if len(groups) < 2:
        return Outcome(
            "unknown", ["All labels that may move are in one group, so there is nothing to compare."]
        )
    if (groups["images"] * groups["expected_rate"]).min() < FEWEST_EXPECTED_MOVES:
        return Outcome("unknown", ["Too few labels would move in some group to tell whether all fare alike."])
    return Outcome("alike", ["No group would clearly be moved more than others with similar labels."])
