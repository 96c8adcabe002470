"""Train, validation and test, however people write them."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from core.dataset.labels.spelling import is_blank
from core.dataset.names import listing, words_of
from core.errors import AuditError
from core.support.arrays import Bools, Ints

NO_SPLIT = -1
_SPELLINGS = {
    "train": ("train", "training", "trn"),
    "validation": ("val", "valid", "validation", "validate", "dev"),
    "test": ("test", "testing", "tst", "holdout", "heldout"),
}
_USUAL = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
_ORDER = {name: place for place, name in enumerate(_SPELLINGS)}


@dataclass(frozen=True)
class Splits:
    names: tuple[str, ...]
    """Each in its commonest spelling: training, validation and test first."""
    of_row: Ints
    """A place in `names`, or NO_SPLIT."""
    tests: tuple[str, ...]
    """Those that models are scored on: the test splits or, without any, the validation splits."""

    @classmethod
    def none(cls, n_rows: int) -> Self:
        return cls((), np.full(n_rows, NO_SPLIT), ())

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        codes, texts = pd.factorize(column.fillna("").str.strip())
        keys, spelt = [_key(text) for text in texts], dict[str, str]()
        for place in np.argsort(-np.bincount(codes), kind="stable"):
            spelt.setdefault(keys[place], texts[place])
        order = sorted(spelt.keys() - {""}, key=lambda key: (_ORDER.get(key, len(_ORDER)), key))
        places = {key: place for place, key in enumerate(order)}
        names = tuple(spelt[key] for key in order)
        tests, validations = (
            tuple(name for name in names if role in _roles(name)) for role in ("test", "validation")
        )
        return cls(names, np.array([places.get(key, NO_SPLIT) for key in keys])[codes], tests or validations)

    @cached_property
    def is_test(self) -> Bools:
        return np.isin(self.of_row, [self.names.index(name) for name in self.tests])

    @cached_property
    def column(self) -> pd.Series:
        """Each row's split by name; empty if it is in none."""
        return pd.Series([*self.names, ""], dtype="str").take(self.of_row).reset_index(drop=True)

    def named(self, text: str) -> str:
        """The split that a person means by `text`."""
        if not self.names:
            raise AuditError("This audit has no column that says train or test.", "split_column")
        for name in self.names:
            if _key(name) == _key(text):
                return name
        close = get_close_matches(_key(text), [_key(name) for name in self.names], n=1)
        choices = [name for name in self.names if _key(name) in close] or self.names
        raise AuditError(
            f"There is no split {text!r}. The splits are {listing(self.names)}.", "split", choices
        )

    def members(self, name: str) -> Bools:
        return self.of_row == self.names.index(self.named(name))


def _key(text: str) -> str:
    folded = text.strip().casefold()
    if is_blank(folded) or folded == "none":
        return ""
    return _USUAL.get(folded.replace("-", "").replace("_", "").replace(" ", "").removesuffix("set"), folded)


def _roles(name: str) -> set[str]:
    """PublicTest and test_2 are tests, but trainval is for training."""
    roles = {_USUAL.get(word, "") for word in (_key(name), *words_of(name))}
    return {"train"} if "train" in roles else roles
