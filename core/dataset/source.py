"""Where a data set comes from, and every choice about how to read it."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from core.dataset.labels.spelling import as_number
from core.errors import AuditError

OPTIONS = {
    "labels": "the label file, or a folder of images whose subfolders or names hold the labels",
    "images": "the folder that image paths are relative to (default: the label file's)",
    "path_column": "the column that names the images",
    "label_column": "the column of labels, or a run of vote columns such as c1..c5",
    "group_column": 'the column of people or patients, whose images are judged together, or "none"',
    "order": 'the labels from lowest to highest, as in "none,mild,severe"',
    "tolerance": "the smallest error that matters, in the labels' units (steps, for words)",
    "tolerance_growth": 'the share of a label that is added to its tolerance, as in "15%" for ages',
    "labelled_by": "eye (the labels are someone's judgement of the image) or records (they were looked up)",
    "embeddings": "a .npy file with one vector per data row, to stand in for the images",
    "extra_embeddings": "a .npy file with one vector per data row, as one more source beside the images",
    "predictions_column": 'the column of your own model\'s predictions, as more evidence, or "none"',
    "split_column": "the column that says train or test, for the figures of each split",
    "path_pattern": 'how to build a path from several columns, as in "{user}/face.{id}.jpg"',
    "label_pattern": 'where the label is in a file name, as in "{label}_*"',
    "missing": 'the labels that mean "no label", as in "-1,999"; "nothing" keeps them all',
    "votes": "rows (one vote a row), counts (a histogram), raters (one column a rater) or no",
    "rater_column": "the column that says who voted",
    "vote_values": 'the scores that a histogram\'s columns count, as in "1..10"',
    "sheet": "the sheet of an Excel workbook",
    "header": "the line that names the columns, from 1; 0 if none does",
    "separator": "what separates cells: comma, semicolon, tab, bar, space or any one character",
    "decimal": "the decimal mark: point or comma",
    "encoding": "the text encoding, such as utf-8 or cp1252",
}
"""What each field of a `Source` means, worded as help. `Source.answer` sets any of them from text."""

NO_GROUPS = "none"
PATH_OPTIONS = ("labels", "images", "embeddings", "extra_embeddings")
LIST_OPTIONS = ("order", "missing")
FORMAT_OPTIONS = ("sheet", "header", "separator", "decimal", "encoding")
BATCH_OPTIONS = (
    "images",
    "embeddings",
    "path_column",
    "label_column",
    "path_pattern",
    "label_pattern",
    "votes",
    "vote_values",
    *FORMAT_OPTIONS,
)
"""Those in which a new batch may differ from the audit that judges it."""
ANSWER_OPTIONS = (
    *(option for option in BATCH_OPTIONS if option != "embeddings"),
    "rater_column",
    *LIST_OPTIONS,
)
"""Those that may be needed to read a file of labels that has come back from a reviewer."""
_CHOICES = {
    "votes": ("rows", "counts", "raters", "no"),
    "decimal": ("point", "comma"),
    "labelled_by": ("eye", "records"),
}
_LIST_ITEM = re.compile(r'\s*"([^"]*)"\s*|((?:[(\[][^()\[\]]*[)\]]|[^,])+)')


@dataclass(frozen=True)
class Source:
    """What to read and how; `OPTIONS` explains the fields. Whatever is left unset is found from the data."""

    labels: Path | None = None
    images: Path | None = None
    path_column: str | None = None
    label_column: str | None = None
    group_column: str | None = None
    order: tuple[str, ...] = ()
    tolerance: float | None = None
    embeddings: Path | None = None
    split_column: str | None = None
    path_pattern: str | None = None
    label_pattern: str | None = None
    missing: tuple[str, ...] = ()
    votes: str | None = None
    rater_column: str | None = None
    vote_values: str | None = None
    sheet: str | None = None
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    tolerance_growth: float | None = None
    labelled_by: str | None = None
    predictions_column: str | None = None
    extra_embeddings: Path | None = None

    def __post_init__(self) -> None:
        for option in OPTIONS:
            object.__setattr__(self, option, _typed(option, getattr(self, option)))

    @property
    def vectors(self) -> Path | None:
        """The file that has a vector for each row, in place of the images or beside them."""
        return self.embeddings or self.extra_embeddings

    def answer(self, option: str, text: str) -> Self:
        """This source with one option set from text: a `Question`'s choice, or a command-line argument."""
        return replace(self, **{option: _typed(option, text)})

    def to_dict(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: str(value) if isinstance(value, Path) else value for name, value in values.items()}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        return cls(**saved)


def split_list(text: str) -> tuple[str, ...]:
    """The items of `a, b`; commas inside brackets or double quotes belong to the item."""
    items = ((quoted or bare).strip() for quoted, bare in _LIST_ITEM.findall(text))
    return tuple(item for item in items if item)


def _typed(option: str, value: Any) -> Any:
    """A field's value in its own type, whether it came as that, as text or from JSON."""
    if option in LIST_OPTIONS:
        return (
            split_list(value) if isinstance(value, str) else tuple(map(str, () if value is None else value))
        )
    if value is None or value == "":
        return None
    if option in PATH_OPTIONS:
        return Path(value).expanduser()
    if option == "tolerance_growth":
        text = str(value).strip()
        share = as_number(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if not 0 <= share <= 1:
            raise AuditError(f"The tolerance's growth must be a share such as 15%, not {value!r}.", option)
        return share
    if option in ("tolerance", "header"):
        number = as_number(str(value))
        if math.isnan(number) or number < 0:
            raise AuditError(f"The {option} must be a positive number, not {value!r}.", option)
        return int(number) if option == "header" else number
    if option in _CHOICES and value not in _CHOICES[option]:
        raise AuditError(f"{value!r} is not one of {', '.join(_CHOICES[option])}.", option, _CHOICES[option])
    return str(value)
