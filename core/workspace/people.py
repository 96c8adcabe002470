"""Who made a decision. A name is the same person however it is spaced or capitalised."""

import getpass
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

FROM_A_FILE = "file"
"""The session of answers that were taken back from a label file."""
FROM_A_PAGE = "page"
"""The session of what the app decides outside the review and the gallery, whose tabs have their own."""
_CONTROLS = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Author:
    who: str
    session: str = ""

    @classmethod
    def named(cls, who: str | None, session: str = "") -> Self:
        return cls(reviewer_name(who), session)


def reviewer_name(typed: str | None) -> str:
    """A name on one line. Someone who has given none is the user who is logged in."""
    name = " ".join(_CONTROLS.sub(" ", unicodedata.normalize("NFC", typed or "")).split())
    if person_key(name):
        return name
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run as a user with no name.
        return "unknown"


def same_person(first: str | None, second: str | None) -> bool:
    return person_key(reviewer_name(first)) == person_key(reviewer_name(second))


@lru_cache(maxsize=1 << 16)
def person_key(name: str) -> str:
    """What two spellings of one name have in common."""
    visible = (char for char in unicodedata.normalize("NFKC", name) if unicodedata.category(char) != "Cf")
    return " ".join("".join(visible).casefold().split())
