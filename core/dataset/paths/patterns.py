"""Paths built from several columns, as in `faces/{user}/crop.{face}.{photo}`."""

import re
from collections.abc import Collection, Iterator
from itertools import combinations, islice, pairwise

import numpy as np
import pandas as pd

from core.dataset.names import listing
from core.errors import Question

_FIELD = re.compile(r"\{([^{}]*?)(?::0(\d{1,2})d?)?\}")
_ROWS_TRIED = 6
_IMAGES_TRIED = 4
_PLACES_TRIED = 7

Place = tuple[int, int, str]


def columns_in(pattern: str) -> list[str]:
    return [field[1] for field in _FIELD.finditer(pattern)]


def fill(pattern: str, cells: pd.DataFrame) -> list[str]:
    """Each row's path. `{id:06}` pads with zeros."""
    unknown = [name for name in columns_in(pattern) if name not in cells]
    if unknown or not columns_in(pattern):
        raise Question(
            f"The path pattern {pattern!r} must name columns in braces. "
            f"The columns are {listing(list(cells.columns))}.",
            "path_pattern",
        )
    pieces = _FIELD.split(pattern)
    paths = np.full(len(cells), pieces[0], dtype=object)
    for name, digits, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        values = [value.strip().zfill(int(digits or 0)) for value in cells[name].tolist()]
        paths += np.array(values, dtype=object) + after
    return paths.tolist()


def infer_patterns(sample: pd.DataFrame, anchors: list[str], images: list[str]) -> list[str]:
    """The patterns that lead from the most rows to images; several if they lead to different ones.

    An image whose path holds one of a row's `anchors` shows where the row's other cells might go too.
    Each way of putting them in is then tried on all the sampled rows.
    """
    paths = pd.Series(images, dtype="str")
    proposed: set[str] = set()
    for row in sample.iloc[:: max(1, len(sample) // _ROWS_TRIED)].to_dict("records"):
        cells = {str(name): value.strip() for name, value in row.items() if value.strip()}
        for anchor in filter(cells.__contains__, anchors):
            holding = paths[paths.str.contains(cells[anchor], regex=False)].tolist()
            token = _token(cells[anchor])
            for path in islice(filter(token.search, holding), _IMAGES_TRIED):
                proposed.update(_patterns_for(path, cells, anchor))
    # With the folders left out, a pattern also fits images that are spread over folders no column names.
    return _best(proposed, sample, set(images)) or _best(
        {name for pattern in proposed if columns_in(name := pattern.rpartition("/")[2])},
        sample,
        {path.rpartition("/")[2] for path in images},
    )


def _best(patterns: set[str], sample: pd.DataFrame, images: Collection[str]) -> list[str]:
    outcomes: dict[frozenset[str], str] = {}
    for pattern in sorted(patterns, key=lambda pattern: (len(_FIELD.sub("..", pattern)), pattern)):
        filled = fill(pattern, sample)
        found = [path for path in filled if path in images]
        if 2 * len(found) > len(filled) and (len(set(found)) > 1 or len(set(filled)) == 1):
            outcomes.setdefault(frozenset(found), pattern)
    most = max(map(len, outcomes), default=0)
    kept = [found for found in outcomes if len(found) >= 0.9 * most]
    return sorted(outcomes[found] for found in kept if not any(found < other for other in kept))


def _token(value: str) -> re.Pattern[str]:
    """Matches the value where it is not part of a longer number or word."""
    before = r"(?<!\d)0*" if value.isdigit() else r"(?<!\d)" if value[0].isdigit() else r"(?<![^\W\d_])"
    after = r"(?!\d)" if value[-1].isdigit() else r"(?![^\W\d_])"
    return re.compile(before + re.escape(value) + after)


def _patterns_for(path: str, cells: dict[str, str], anchor: str) -> Iterator[str]:
    def places(name: str) -> list[Place]:
        return [
            (*match.span(), f"{{{name}}}" if match[0] == cells[name] else f"{{{name}:0{len(match[0])}}}")
            for match in _token(cells[name]).finditer(path)
        ]

    if "{" in path or any("{" in name or "}" in name for name in cells):
        return
    fixed = places(anchor)[-1]
    others = [
        place for name in cells if cells[name] in path for place in places(name) if _apart([place, fixed])
    ]
    others = sorted(others, key=lambda place: place[0] - place[1])[:_PLACES_TRIED]
    for count in range(min(len(others), 3) + 1):
        for chosen in combinations(others, count):
            if _apart([fixed, *chosen]):
                pattern = path
                for start, end, field in sorted([fixed, *chosen], reverse=True):
                    pattern = pattern[:start] + field + pattern[end:]
                yield pattern


def _apart(places: list[Place]) -> bool:
    return all(first[1] <= second[0] for first, second in pairwise(sorted(places)))
