"""Whether the audit treats the groups in one of the user's columns alike.

A flag rate depends on the label (ages are harder at 60 than at 6) and so does a suggestion's direction
(the top grade can only fall). Each group is therefore compared with the other images *of similar given
label*, by an exact stratified test, and only a difference that is both clear and large is pointed out.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.analysis.classes import best_label
from core.analysis.group_tests import against_the_rest, wilson_interval
from core.dataset.source import Source

MAX_GROUPS = 12
NUMERIC_BANDS = 5
STRATA = 10
FALSE_ALARM_RATE = 0.05
NOTABLE_RATE_RATIO = 1.25
NOTABLE_DIRECTION_GAP = 0.1
BLANK, OTHERS = "(blank)", "(all others)"
METHOD = (
    "Each group is compared with the other images of similar given label, by an exact stratified test "
    "corrected for the number of comparisons and for images of the same subject. A group is pointed out "
    "when chance is an unlikely cause (5%) and the gap is large: a quarter in flag rate, or ten points in "
    "direction. A gap can come from worse labels in that group or from a biased model; only looking at "
    "its images tells which."
)


@dataclass(frozen=True)
class GroupComparison:
    """How each group of one column fares."""

    table: pd.DataFrame
    """One row per group: `group`, `images`, `flagged`, `flag_rate` with its 90% interval `rate_low` to
    `rate_high`, `expected_rate` (the others' rate at this group's mix of labels), `raised`, `lowered`,
    `expected_raised_share`, `mean_shift` (suggested minus given, over the moved labels), the corrected
    p-values `rate_p` and `direction_p`, and the verdicts `rate_differs` and `direction_differs`."""
    membership: np.ndarray
    """Each image's row of `table`; -1 if it was not audited."""
    flagged: np.ndarray
    """Which images count as flagged."""
    shift: np.ndarray
    """How far each image's label is moved, by a person or else by its suggestion."""
    notes: tuple[str, ...]
    """A plain sentence for each difference worth pointing out. They hold the user's text."""


def columns_to_compare(table: pd.DataFrame, source: Source) -> list[str]:
    """The user's columns beside the path and the label, those that look most like a few groups first."""
    taken = (source.path_column, source.label_column, source.rater_column)
    others = [name for name in table.columns if name not in taken]
    glance = table.iloc[:: max(1, len(table) // 2000)]
    return sorted(others, key=lambda name: not 2 <= glance[name].nunique() <= MAX_GROUPS)


def compare_groups(rows: pd.DataFrame, column: pd.Series) -> GroupComparison:
    """Compare flag rates and the direction of suggestions across the values of `column`.

    `rows` is a snapshot's: `value`, `label`, `changed`, `suggested`, `flagged`, `p_wrong` and `group`.
    A label that a person has corrected still counts as flagged, so that reviewing hides no difference.
    """
    audited = (rows["p_wrong"].notna() & rows["value"].notna()).to_numpy()
    given = rows["value"].to_numpy()[audited]
    all_flagged = (rows["flagged"] | rows["changed"]).to_numpy()
    all_shifts = best_label(rows) - rows["value"].to_numpy()
    flagged, shift = all_flagged[audited], all_shifts[audited]
    moved, raised = np.abs(shift) > 0, shift > 0
    member, names = split_into_groups(column[audited])
    strata = np.searchsorted(_cuts(given, STRATA), given)
    subjects = _subjects(rows["group"][audited], column[audited])

    def count(weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(member, weights, minlength=len(names))

    images, flags, ups, moves = count(), count(flagged), count(raised), count(moved)
    level = FALSE_ALARM_RATE / 2  # Shared between rates and directions.
    rates = against_the_rest(flagged, member, strata, subjects, len(names), level, _large_ratio)
    directions = against_the_rest(
        raised[moved], member[moved], strata[moved], subjects[moved], len(names), level, _large_gap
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
            "mean_shift": count(np.where(moved, shift, 0)) / np.maximum(moves, 1),
            "rate_p": np.minimum(2 * rates.p_value, 1),
            "direction_p": np.minimum(2 * directions.p_value, 1),
            "rate_differs": rates.differs,
            "direction_differs": directions.differs,
        }
    )
    membership = np.full(len(rows), -1)
    membership[audited] = member
    return GroupComparison(table, membership, all_flagged, all_shifts, _notes(table))


def split_into_groups(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's group and the groups' names: the values, bands of numbers, or the commonest values."""
    codes, distinct = pd.factorize(column)
    texts = pd.Series(distinct, dtype=str).str.strip().replace("", BLANK)
    sizes = np.bincount(codes, minlength=len(texts))
    # The first values settle the usual case, text, without parsing half a million file names.
    numbers = None if _numbers(texts[:100]) is None else _numbers(texts)
    if numbers is not None and len(texts) > MAX_GROUPS:
        bands = numbers.groupby(np.searchsorted(_cuts(numbers.dropna().to_numpy(), NUMERIC_BANDS), numbers))
        spans = bands.agg(["min", "max"]).apply(lambda span: "{:.12g} to {:.12g}".format(*span), axis=1)
        texts = texts.where(numbers.isna(), pd.Series(spans.to_numpy()[bands.ngroup()]))
    elif len(texts) > MAX_GROUPS:
        commonest = np.zeros(len(texts), bool)
        commonest[np.argsort(-sizes, kind="stable")[: MAX_GROUPS - 1]] = True
        texts = texts.where(commonest, OTHERS)
    merged, names = pd.factorize(texts)
    ranking = pd.DataFrame({"last": names.isin([BLANK, OTHERS]), "name": names})
    ranking.insert(1, "number", 0 if numbers is None else numbers.groupby(merged).min())
    order = ranking.sort_values(list(ranking.columns)).index.to_numpy()
    return np.argsort(order)[merged[codes]], list(names[order])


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


def _cuts(values: np.ndarray, bands: int) -> np.ndarray:
    """Upper edges that split `values` into at most `bands` bands of similar size."""
    distinct = np.unique(values)
    if len(distinct) <= bands:
        return distinct[:-1]
    return np.unique(np.quantile(values, np.arange(1, bands) / bands, method="lower"))


def _numbers(texts: pd.Series) -> pd.Series | None:
    numbers = pd.to_numeric(texts, errors="coerce")
    return numbers if numbers.notna().any() and (numbers.notna() | (texts == BLANK)).all() else None


def _notes(table: pd.DataFrame) -> tuple[str, ...]:
    notes = []
    for row in table.to_dict("records"):
        if row["rate_differs"]:
            often = "more" if row["flag_rate"] > row["expected_rate"] else "less"
            notes.append(
                f"“{row['group']}” is flagged {often} often: {row['flag_rate']:.1%} of its images, "
                f"against {row['expected_rate']:.1%} of other images with similar labels."
            )
        if row["direction_differs"]:
            share = row["raised"] / (row["raised"] + row["lowered"])
            way = "up" if share > row["expected_raised_share"] else "down"
            notes.append(
                f"“{row['group']}” is moved {way} more often: {share:.0%} of its suggestions raise the "
                f"label, against {row['expected_raised_share']:.0%} for other images with similar labels."
            )
    return tuple(notes)
