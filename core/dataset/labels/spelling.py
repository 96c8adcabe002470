"""The ways in which people write one number, range or word."""

import math
import re
import unicodedata

LARGEST_NUMBER = 1e15

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))
_DASHES = dict.fromkeys(map(ord, "‐‑‒–—−"), "-")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([ ',.])\d{3}(\1\d{3})*([.,]\d+)?")
_BLANKS = frozenset(
    ["", "-", "--", "?", "??", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "nil", "\\n", "tbd"]
) | {"unknown", "missing", "unlabelled", "unlabeled", "ungradable", "ungradeable"}

_N = r"(-?\d+(?:\.\d+)?)"
_UNIT = r"(?: ?(?:[^\W\d]+\.?|%))?(?: old)?"
_BETWEEN = re.compile(rf"(?:ages? )?[(\[]? ?{_N}{_UNIT} ?(?:-|to|\.\.|~|_) ?{_N}{_UNIT} ?[)\]]?")
_BRACKETED = re.compile(rf"[(\[] ?{_N} ?[,;] ?{_N} ?[)\]]")
_ABOVE = re.compile(
    rf"(?:>=?|≥|(?:more|older|greater) than|over|above|at least) ?{_N}{_UNIT}"
    rf"|{_N}{_UNIT} ?(?:\+|plus|(?:and|or|&) (?:over|more|older|above|up)){_UNIT}"
)
_BELOW = re.compile(
    rf"(?:<=?|≤|(?:less|younger|fewer) than|under|below|up to|at most) ?{_N}{_UNIT}"
    rf"|{_N}{_UNIT} (?:and|or|&) (?:under|less|younger|below)"
)


def tidy(text: str) -> str:
    """Text without what a keyboard or a word processor adds: odd spaces, wide digits, long dashes."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_INVISIBLE | _DASHES)
    return " ".join(text.split())


def word_key(text: str) -> str:
    """What two spellings of one word share: `Very_Mild ` and `very mild`, or `(0,2)` and `(0, 2)`."""
    return re.sub(r" ?([,;-]) ?", r"\1", tidy(text.replace("_", " ")).casefold()).removesuffix(".")


def is_blank(text: str) -> bool:
    """Whether a cell says that there is no label. `None` does not: it is a grade."""
    return tidy(text).casefold() in _BLANKS


def as_number(text: str, decimal: str | None = None) -> float:
    """The number in a cell, or NaN. `decimal` settles `1,234` and `1.234`; else a lone mark is decimal."""
    text = tidy(text)
    if text.startswith(("'", '="')):  # How a spreadsheet is told to keep a number as text.
        text = text.strip("'=\"")
    if (grouped := _GROUPED.fullmatch(text)) and (
        grouped[1] in " '" or grouped[2] or grouped[3] or decimal not in (None, grouped[1])
    ):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    number = float(text) if _NUMBER.fullmatch(text) else math.nan
    return round(number, 99) if abs(number) < LARGEST_NUMBER else math.nan


def as_range(text: str) -> tuple[float, float] | None:
    """The ends of `(25, 32)`, `3-9` or `more than 70` as written; an open end is infinite."""
    text = tidy(text).casefold()
    if match := _BRACKETED.fullmatch(text) or _BETWEEN.fullmatch(text):
        return float(match[1]), float(match[2])
    if match := _ABOVE.fullmatch(text.replace("_", " ")):
        return float(match[1] or match[2]), math.inf
    if match := _BELOW.fullmatch(text.replace("_", " ")):
        return -math.inf, float(match[1] or match[2])
    return None


def fold(text: str) -> str:
    """Text without letter case or accents."""
    if not text.isascii():
        text = "".join(
            char for char in unicodedata.normalize("NFKD", text) if not "\u0300" <= char <= "\u036f"
        )
    return text.casefold()
