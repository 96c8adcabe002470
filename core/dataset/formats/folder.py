"""Labels that live in the file system: one folder per label, or a part of each file's name."""

import re
from pathlib import Path, PurePosixPath

import pandas as pd

from core.dataset.formats.table import Table
from core.dataset.names import SPLIT_NAMES, listing
from core.dataset.paths.image_folder import list_images
from core.errors import AuditError, Question

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".json")
_METADATA = ("metadata.jsonl", "metadata.csv", "metadata.parquet")


def label_file_in(folder: Path) -> Path | None:
    """The metadata file of a Hugging Face image folder."""
    for depth in ("", "*/"):
        found = sorted(path for name in _METADATA for path in folder.glob(depth + name))
        if len(found) > 1:
            names = listing([str(path.relative_to(folder)) for path in found])
            raise Question(
                f"The folder has several label files: {names}. Audit one at a time.",
                "labels",
                list(map(str, found)),
            )
        if found:
            return found[0]
    return None


def read_folder(folder: Path, label_pattern: str | None) -> Table:
    """The images, with a column for each level of folders between them and `folder`."""
    unreadable: list[str] = []
    paths = list_images(folder, unreadable)
    left_out = f"{len(unreadable):,} in all, such as {min(unreadable, default='')!r}"
    if unreadable and not paths:
        raise AuditError(f"The images' format can't be read ({left_out}). Convert them to PNG or JPEG.")
    if not paths:
        raise AuditError(
            f"There are no images in {folder}. Give a label file, or a folder that holds images."
        )
    cells = pd.DataFrame({"path": paths}, dtype="str")
    folders = pd.DataFrame([path.split("/")[:-1] for path in paths], dtype="str").fillna("")
    levels = []
    for _, level in folders.items():
        found = set(level.unique()) - {""}
        if {name.casefold() for name in found} <= SPLIT_NAMES and "split" not in cells:
            cells["split"] = level
        elif len(found) > 1:
            levels.append(level)
    for number, level in enumerate(levels, start=1):
        cells["label" if len(levels) == 1 and not label_pattern else f"folder {number}"] = level
    if not levels and not label_pattern:
        if files := sorted(path for path in folder.iterdir() if path.suffix.lower() in _TABLE_SUFFIXES):
            names = listing([path.name for path in files])
            message = (
                f"Are the labels in {names}? Then give that file instead of its folder. "
                "Labels that are in the file names need a label pattern."
            )
            raise Question(message, "labels", list(map(str, files)))
        raise ask_for_pattern(cells["path"])
    note = f"Images in a format that can't be read are left out ({left_out})."
    return Table(cells, notes=(note,) if unreadable else ())


def labels_from_names(paths: pd.Series, pattern: str) -> pd.Series:
    """The part of each name that stands where `{label}` does, or that a regular expression's group takes."""
    subject = paths if "/" in pattern else paths.str.replace(r"^.*[/\\]", "", regex=True)
    expression = _expression(pattern)
    group = "label" if "label" in expression.groupindex else 1
    matches = map(expression.search, subject.tolist())
    labels = pd.Series([match[group] or "" if match else "" for match in matches], dtype="str")
    if (labels == "").all():
        raise ask_for_pattern(paths, f"No file name fits {pattern!r}.")
    return labels


def ask_for_pattern(paths: pd.Series, reason: str = "There is no column or folder of labels.") -> Question:
    """Offer a pattern for each number in the first file's name."""
    name = PurePosixPath(paths.iloc[0]).name
    stem = name.rpartition(".")[0] or name
    choices = []
    for number in re.finditer(r"(?<![\d.])\d{1,4}(?:\.\d+)?(?!\d)", stem):
        before, letters = re.findall(r"^(.*?)([^\W\d_]*)$", stem[: number.start()], re.DOTALL)[0]
        after = stem[number.end() :]
        choices.append(re.sub(r"[^_-]+", "*", before) + letters + "{label}" + (after and after[0] + "*"))
    example = choices[0] if choices else "{label}_*"
    return Question(
        f'{reason} If a name such as {name!r} holds the label, say where, as "{example}" does.',
        "label_pattern",
        choices,
    )


def _expression(pattern: str) -> re.Pattern[str]:
    if "{label}" in pattern:
        parts = re.split(r"(\{\w*\}|\*)", pattern)
        # The label is a whole number where one fits; otherwise it stops short of the mark before it.
        mark = re.escape(re.sub(r"[^_ -]", "", pattern.partition("{label}")[0][-1:]))
        word = "" if "*{label}" in pattern else f"|[^/{mark}]+?"
        label = rf"(?<!\d)(?P<label>\d+(?:\.\d+)?{word})(?!\d)"
        wild = [label if part == "{label}" else "[^/]*?" for part in parts]
        body = "".join(wild[index] if index % 2 else re.escape(part) for index, part in enumerate(parts))
        text = rf"(?i)(?:^|/){body}(?:\.[a-z]\w*)*$"
    else:
        text = pattern
    try:
        expression = re.compile(text)
    except re.error:
        expression = None
    if expression is None or not expression.groups:
        raise Question(
            f'{pattern!r} marks no label. Mark it once, as "{{label}}_*" does.',
            "label_pattern",
        )
    return expression
