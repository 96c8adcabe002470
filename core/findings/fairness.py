"""Whether the audit treats the groups in one of the user's columns alike.

A flag rate depends on the label (ages are harder at 60 than at 6) and so does a suggestion's direction
(the top grade can only fall). Each group is therefore compared with the other images *of similar given
label*, by an exact stratified test, and only a difference that is both clear and large is pointed out.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.dataset.source import Source
from core.findings.classes import best_label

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
    expected_rate, rate_p = _against_the_rest(flagged, member, strata, subjects, len(names))
    expected_up, direction_p = _against_the_rest(
        raised[moved], member[moved], strata[moved], subjects[moved], len(names)
    )
    # Of two groups, each one's test against the rest is the same test.
    tests = 2 * (len(names) if len(names) > 2 else 1)
    rate_p, direction_p = np.minimum(rate_p * tests, 1), np.minimum(direction_p * tests, 1)
    rate, low, high = flags / images, *wilson_interval(flags, images)
    large = (rate >= expected_rate * NOTABLE_RATE_RATIO) | (rate * NOTABLE_RATE_RATIO <= expected_rate)
    lopsided = np.abs(ups / np.maximum(moves, 1) - expected_up) >= NOTABLE_DIRECTION_GAP
    table = pd.DataFrame(
        {
            "group": names,
            "images": images,
            "flagged": flags.astype(int),
            "flag_rate": rate,
            "rate_low": low,
            "rate_high": high,
            "expected_rate": expected_rate,
            "raised": ups.astype(int),
            "lowered": (moves - ups).astype(int),
            "expected_raised_share": expected_up,
            "mean_shift": count(np.where(moved, shift, 0)) / np.maximum(moves, 1),
            "rate_p": rate_p,
            "direction_p": direction_p,
            "rate_differs": large & (rate_p < FALSE_ALARM_RATE),
            "direction_differs": lopsided & (direction_p < FALSE_ALARM_RATE),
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
    numeric = _numbers(texts[:100]) is not None and (numbers := _numbers(texts)) is not None
    if numeric and len(texts) > MAX_GROUPS:
        bands = numbers.groupby(np.searchsorted(_cuts(numbers.dropna().to_numpy(), NUMERIC_BANDS), numbers))
        spans = bands.agg(["min", "max"]).apply(lambda span: "{:g} to {:g}".format(*span), axis=1)
        texts = texts.where(numbers.isna(), spans.to_numpy()[bands.ngroup()])
    elif len(texts) > MAX_GROUPS:
        commonest = np.zeros(len(texts), bool)
        commonest[np.argsort(-sizes, kind="stable")[: MAX_GROUPS - 1]] = True
        texts = texts.where(commonest, OTHERS)
    merged, names = pd.factorize(texts)
    ranking = pd.DataFrame({"last": names.isin([BLANK, OTHERS]), "name": names})
    ranking.insert(1, "number", numbers.groupby(merged).min() if numeric else 0)
    order = ranking.sort_values(list(ranking.columns)).index.to_numpy()
    return np.argsort(order)[merged[codes]], list(names[order])


def wilson_interval(hits: np.ndarray, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 90% interval of a share, sound for small counts too."""
    z = 1.645
    centre = (hits + z**2 / 2) / (trials + z**2)
    half = z * np.sqrt(hits * (trials - hits) / trials + z**2 / 4) / (trials + z**2)
    return np.clip(centre - half, 0, hits / trials), np.clip(centre + half, hits / trials, 1)


def stratified_p_value(observed: float, sizes: np.ndarray, hits: np.ndarray, totals: np.ndarray) -> float:
    """The two-sided chance of `observed` hits in a group that draws `sizes` images from each stratum.

    A stratum has `hits` among its `totals`. This is the exact form of the Cochran-Mantel-Haenszel test.
    """
    first, chances = 0, np.ones(1)
    for size, hit, total in zip(sizes, hits, totals, strict=True):
        start, stratum = _hypergeometric(int(size), int(hit), int(total))
        first, chances = first + start, np.convolve(chances, stratum)
    counts = first + np.arange(len(chances))
    tail = min(chances[counts <= np.ceil(observed - 1e-9)].sum(), chances[counts >= observed // 1].sum())
    return min(1.0, 2 * float(tail))


def _hypergeometric(size: int, hits: int, total: int) -> tuple[int, np.ndarray]:
    """The least count that is at all likely, and the chances from there on."""
    mean = size * hits / max(total, 1)
    reach = 7 * np.sqrt(mean * (1 - size / max(total, 1)) * (1 - hits / max(total, 1))) + 10
    start = max(0, size + hits - total, int(mean - reach))
    k = np.arange(start, min(size, hits, int(mean + reach)), dtype=float)
    steps = np.log((size - k) * (hits - k)) - np.log((k + 1) * (total - size - hits + k + 1))
    log_chances = np.concatenate([[0], np.cumsum(steps)])
    chances = np.exp(log_chances - log_chances.max())
    return start, chances / chances.sum()


def _against_the_rest(
    hit: np.ndarray, member: np.ndarray, strata: np.ndarray, subjects: np.ndarray, n_groups: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each group, the rate of `hit` that the others would have at its mix of strata, and a p-value."""
    cell = member * STRATA + strata
    sizes = np.bincount(cell, minlength=n_groups * STRATA).reshape(-1, STRATA)
    hits = np.bincount(cell, hit, minlength=n_groups * STRATA).reshape(-1, STRATA)
    totals, all_hits = sizes.sum(0), hits.sum(0)
    pooled = all_hits / np.maximum(totals, 1)
    # Where a group has a stratum to itself, it can only be compared with itself.
    others = np.where(totals > sizes, (all_hits - hits) / np.maximum(totals - sizes, 1), pooled)
    expected = (sizes * others).sum(1) / np.maximum(sizes.sum(1), 1)
    # Images of one subject go wrong together, so they are less evidence than their number (Rao-Scott).
    residual = hit - (hits / np.maximum(sizes, 1)).ravel()[cell]
    together = (np.bincount(subjects, residual) ** 2).sum()
    design_effect = max(1.0, together / max((residual**2).sum(), 1e-9))
    by_chance = sizes @ pooled
    observed = by_chance + (hits.sum(1) - by_chance) / np.sqrt(design_effect)
    p_values = [stratified_p_value(observed[g], sizes[g], all_hits, totals) for g in range(n_groups)]
    return expected, np.array(p_values)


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
