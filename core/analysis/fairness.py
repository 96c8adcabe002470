"""Whether the groups in one of the user's columns are labelled alike, and treated alike by the audit.

A flag rate depends on the label (ages are harder at 60 than at 6) and so does a suggestion's direction
(the top grade can only fall). Each group is therefore compared with the other images *of similar given
label*, by an exact stratified test. A shift of all its labels raises few flags, so it is looked for apart.
Only a difference that is both clear and large is pointed out.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from core.analysis.classes import best_label
from core.analysis.group_shifts import shifts_against_the_rest
from core.analysis.group_tests import against_the_rest, wilson_interval
from core.analysis.grouping import band_cuts, split_into_groups
from core.dataset.scale import Scale
from core.findings.wording import distance_in_words, rounded
from core.support.arrays import Floats

STRATA = 10
FALSE_ALARM_RATE = 0.05
NOTABLE_RATE_RATIO = 1.25
NOTABLE_DIRECTION_GAP = 0.1
NOTABLE_SHIFT = 0.25
"""In tolerances, as is the next."""
RULED_OUT_SHIFT = 0.5
"""A group is cleared only if its interval rules out a shift of this size."""
MOST_NAMED = 3
METHOD = (
    "A group's shift is how far its labels sit from those of other images that look the same. Its flags and "
    "moves are compared with those of other images with similar labels. A group is pointed out when chance "
    "is an unlikely cause (5%, over all comparisons, allowing for images of one subject) and the gap is "
    "large: a quarter of the tolerance, a quarter in flag rate, or ten points in direction."
)


@dataclass(frozen=True)
class GroupComparison:
    """How each group of one column fares."""

    table: pd.DataFrame
    """One row per group: `group`, `images`, `flagged`, `flag_rate` with its 90% interval `rate_low` to
    `rate_high`, `expected_rate` (the others' rate at this group's mix of labels), `raised`, `lowered`,
    `expected_raised_share`, `mean_move` (suggested minus given, over the moved labels), the corrected
    p-values `rate_p` and `direction_p`, `shift` with its interval `shift_low` to `shift_high`, and the
    verdicts `shift_differs`, `rate_differs` and `direction_differs`."""
    membership: np.ndarray
    """Each image's row of `table`; -1 if it was not audited."""
    flagged: np.ndarray
    """Which images count as flagged."""
    move: np.ndarray
    """How far each image's label is moved, by a person or else by its suggestion."""
    notes: tuple[str, ...]
    """A plain sentence for each difference worth pointing out. They hold the user's text."""
    doubt: str
    """Names the groups that are not pointed out but can't be cleared either; empty if there are none."""


def compare_groups(rows: pd.DataFrame, looks: Floats, scale: Scale, column: pd.Series) -> GroupComparison:
    """Compare shifts, flag rates and the direction of suggestions across the values of `column`.

    `rows` is a snapshot's: `value`, `label`, `changed`, `suggested`, `flagged`, `p_wrong` and `group`.
    `looks` is its round's evidence, or NaN throughout if that hardly predicts the labels.
    A label that was corrected by the tolerance or more still counts as flagged, so that reviewing hides no
    difference. Smaller moves don't: the suggestions make many, and spare the test split.
    """
    audited = (rows["p_wrong"].notna() & rows["value"].notna()).to_numpy() & ~scale.is_stray(rows["value"])
    given = rows["value"].to_numpy()[audited]
    corrected = rows["changed"] & scale.differs(rows["label"].to_numpy(), rows["value"].to_numpy())
    all_flagged = (rows["flagged"] | corrected).to_numpy()
    all_moves = best_label(rows) - rows["value"].to_numpy()
    flagged, move = all_flagged[audited], all_moves[audited]
    moved, raised = np.abs(move) > 0, move > 0
    member, names = split_into_groups(column[audited])
    strata = np.searchsorted(band_cuts(given, STRATA), given)
    subjects = _subjects(rows["group"][audited], column[audited])

    def count(weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(member, weights, minlength=len(names))

    images, flags, ups, moves = count(), count(flagged), count(raised), count(moved)
    level = FALSE_ALARM_RATE / 3  # Shared between shifts, rates and directions.
    rates = against_the_rest(flagged, member, strata, subjects, len(names), level, _large_ratio)
    directions = against_the_rest(
        raised[moved], member[moved], strata[moved], subjects[moved], len(names), level, _large_gap
    )
    # On a long-tailed scale a shift is a ratio, and is given at the median label.
    median = np.median(given)
    tolerance = float(scale.tolerance_between(median, median))
    labelled, seen = (scale.position(each) / scale.slope(median) for each in (given, looks[audited]))
    shifts = shifts_against_the_rest(
        labelled, seen, member, subjects, len(names), level, NOTABLE_SHIFT * tolerance
    )
    low, high = wilson_interval(flags, images)
    table = pd.DataFrame(
        {
            "group": names,
            "images": images,
            "flagged": flags.astype(int),
            "flag_rate": flags / images,
            "rate_low": low,
            "rate_high": high,
            "expected_rate": rates.expected,
            "raised": ups.astype(int),
            "lowered": (moves - ups).astype(int),
            "expected_raised_share": directions.expected,
            "mean_move": count(np.where(moved, move, 0)) / np.maximum(moves, 1),
            "rate_p": np.minimum(3 * rates.p_value, 1),
            "direction_p": np.minimum(3 * directions.p_value, 1),
            "shift": shifts.shift,
            "shift_low": shifts.low,
            "shift_high": shifts.high,
            "shift_differs": shifts.differs,
            "rate_differs": rates.differs,
            "direction_differs": directions.differs,
        }
    )
    membership = np.full(len(rows), -1)
    membership[audited] = member
    return GroupComparison(
        table, membership, all_flagged, all_moves, _notes(table, scale), _doubt(table, scale, tolerance)
    )


def _large_ratio(rate: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return (rate >= expected * NOTABLE_RATE_RATIO) | (rate * NOTABLE_RATE_RATIO <= expected)


def _large_gap(share: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.abs(share - expected) >= NOTABLE_DIRECTION_GAP


def _subjects(group: pd.Series, column: pd.Series) -> np.ndarray:
    """An id shared by the images of one person or patient."""
    alone = (group == "").to_numpy()
    if alone.all() or (group == column).all():
        return np.arange(len(group))
    return np.where(alone, len(group) + np.arange(len(group)), pd.factorize(group)[0])


def _doubt(table: pd.DataFrame, scale: Scale, tolerance: float) -> str:
    reach = np.maximum(-table["shift_low"].to_numpy(), table["shift_high"].to_numpy())
    unsure = ~(reach < RULED_OUT_SHIFT * tolerance) & ~table["shift_differs"]
    if (~table["shift_differs"]).sum() < 2 or not unsure.any():
        return ""
    names = [f"“{name}”" for name in table["group"][unsure]]
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    widest = reach[unsure].max()
    size = "any size" if np.isnan(widest) else f"up to {distance_in_words(widest, scale)}"
    return (
        f"These images can't tell whether the labels of {', '.join(names[:MOST_NAMED])}{more} are shifted: "
        f"a shift of {size} could go unseen."
    )


def direction_in_words(row: Mapping[Hashable, Any]) -> str:
    """To follow "is moved", for a row of the table whose direction differs."""
    way, share, usual = "up", row["raised"] / (row["raised"] + row["lowered"]), row["expected_raised_share"]
    if share < usual:
        way, share, usual = "down", 1 - share, 1 - usual
    return f"{way} more often: {share:.0%} of its moves go {way}, against {usual:.0%} at similar labels."


def _notes(table: pd.DataFrame, scale: Scale) -> tuple[str, ...]:
    notes = []
    for row in table.to_dict("records"):
        if row["shift_differs"]:
            least, most = (rounded(end) for end in sorted([abs(row["shift_low"]), abs(row["shift_high"])]))
            notes.append(
                f"“{row['group']}” is labelled about {distance_in_words(abs(row['shift']), scale)} "
                f"{'higher' if row['shift'] > 0 else 'lower'} than other images that look the same "
                f"({least} to {most})."
            )
        if row["rate_differs"]:
            often = "more" if row["flag_rate"] > row["expected_rate"] else "less"
            notes.append(
                f"“{row['group']}” is flagged {often} often: {row['flag_rate']:.1%} of its images, "
                f"against {row['expected_rate']:.1%} of other images with similar labels."
            )
        if row["direction_differs"]:
            notes.append(f"“{row['group']}” is moved {direction_in_words(row)}")
    return tuple(notes)
