"""Labels that are words. Only the user can order them, but a good first guess saves typing."""

import math
import re
from collections.abc import Sequence

from core.dataset.labels.spelling import as_number, word_key
from core.dataset.labels.units import by_size
from core.errors import Question

_GUIDE = re.findall(
    r"\w+",
    "no none absent normal healthy trace doubtful minimal terrible bad poor low small early young unripe "
    "slight mild fair medium mid middle average neutral moderate ripe good high large late old marked "
    "severe great excellent overripe advanced extreme critical proliferative rotten",
)
_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]
_SELF_ORDERING = (("false", "true"), ("no", "yes"))


def spelling_key(text: str) -> str:
    """What spellings of one label share, be it a word or a number."""
    number = as_number(text)
    return word_key(text) if math.isnan(number) else repr(number)


def evident_order(words: Sequence[str]) -> list[str] | None:
    ordered = sorted(words, key=word_key)
    return ordered if tuple(map(word_key, ordered)) in _SELF_ORDERING else None


def sound_ordered(words: Sequence[str]) -> bool:
    """Whether most of the words are ones that usually grade something."""
    known = sum(_place(word) is not None for word in words)
    return known >= 2 and 2 * known > len(words)


def is_a_grade(word: str) -> bool:
    """`None` does not count here: among numbers it is usually a program's word for a blank."""
    return word_key(word) in _GUIDE and word_key(word) not in ("no", "none", "bad", "poor")


def ask_for_order(words: Sequence[str], reason: str) -> Question:
    guess = sorted(words, key=lambda word: (_place(word) is None, _place(word) or 0, word_key(word)))
    if 2 * sum(any(map(str.isdigit, word)) for word in words) > len(words):
        guess = by_size(guess)
    return Question(f"{reason} What is their order, from lowest to highest?", "order", guess)


def _place(word: str) -> float | None:
    parts = re.findall(r"[^\W\d_]+", word_key(word))
    if parts and (numeral := re.sub("[abc]$", "", parts[-1])) in _ROMAN:
        return _ROMAN.index(numeral)
    place = next((_GUIDE.index(part) for part in parts if part in _GUIDE), None)
    if place is None or "very" not in parts:
        return place
    return place + (0.5 if place > _GUIDE.index("neutral") else -0.5)
