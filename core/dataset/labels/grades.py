"""A few numbered grades, with some that lie between them: `2-3`, `4a`, `2+`."""

import math
import re
from collections.abc import Collection

import numpy as np

from core.dataset.labels.column import (
    MOST_TO_ORDER,
    Spellings,
)
from core.dataset.labels.ranges import (
    Range,
)
from core.dataset.labels.spelling import as_range, tidy, word_key
from core.dataset.labels.words import is_a_grade
from core.dataset.names import listing
from core.dataset.scale import MAX_CODES, Scale
from core.dataset.source import Source

_EITHER_GRADE = re.compile(r"(\d+) ?(?:/|or) ?(\d+)")
_SUBGRADE = re.compile(r"(\d+) ?(?:[^\W\d_]|[+-])")


def read_between_grades(spellings: Spellings, source: Source) -> Scale | None:
    """`2-3` among the grades 0 to 4 is a rater who could not choose: 2.5, on the scale of the others."""
    rest, bare = spellings.unread(), spellings.read()
    grades = np.unique(spellings.values[bare])
    if not 2 <= len(grades) <= MAX_CODES or spellings.rows(rest) >= spellings.rows(bare):
        return None
    between: dict[int, Range] = {}
    for index, text in rest.items():
        either = _EITHER_GRADE.fullmatch(tidy(text).casefold())
        ends = (float(either[1]), float(either[2])) if either else as_range(text)
        if not ends or math.isinf(sum(ends)) or not spellings.counts[index]:
            continue
        known, adjacent = np.isin(ends, grades), abs(ends[1] - ends[0]) == np.diff(grades).min()
        if (known.any() and adjacent) or (known.all() and not either):
            between[index] = ends
        elif not either and spellings.counts[index] > 0.02 * spellings.rows(bare):
            return None
    if not between or has_other_grades(spellings, but=list(between)):
        return None
    for index, text in rest.items():  # Top-coding, as in "4+".
        if (ends := as_range(text)) and math.isinf(sum(ends)):
            spellings.values[index] = min(ends, key=abs)
    spellings.set_aside_sentinels(source)
    read = spellings.read()
    codes = np.append(np.repeat(spellings.values[read], spellings.counts[read]), list(between.values()))
    spellings.values[list(between)] = np.mean(list(between.values()), axis=1)
    spellings.set_aside(spellings.unread(), "is not a number")
    spellings.notes.append(
        f"Taken as halfway between two grades: {listing([rest[at] for at in between], 5)}."
    )
    return Scale.of_values(codes, source.tolerance)


def has_other_grades(spellings: Spellings, but: Collection[int] = ()) -> bool:
    """Whether `4a`, `2+` or `trace` among a few numbers are grades of their own, and not slips."""
    grades = np.unique(spellings.values[spellings.read()])
    rest = {at: text for at, text in spellings.unread().items() if at not in but and spellings.counts[at]}
    if not 0 < len(grades) <= MAX_CODES or len(rest) > MOST_TO_ORDER:
        return False
    numbered = {
        at: float(found[1]) for at, text in rest.items() if (found := _SUBGRADE.fullmatch(tidy(text)))
    }
    # 3+ at the top of a scale, or 1+ and 2+ above 0, need no asking.
    topmost = [
        at for at in numbered if rest[at].endswith("+") and numbered[at] > grades[grades < 99].max(initial=0)
    ]
    others = [at for at, text in rest.items() if (at in numbered and at not in topmost) or is_a_grade(text)]
    if len(others) == 1 and rest[others[0]].endswith("+") and numbered[others[0]] == grades.max():
        return False
    lettered = [numbered[at] for at in others if at in numbered and rest[at][-1].isalpha()]
    siblings = len({word_key(rest[at]) for at in others}) > 1 and len(set(lettered)) < len(lettered)
    return siblings or spellings.rows(others) > max(1, 0.01 * spellings.counts.sum())
