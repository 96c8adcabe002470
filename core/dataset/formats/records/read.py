"""Reading a JSON file as a table, and writing it again with edits."""

import json
import re
from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from core.dataset.formats.frame import cell_text
from core.dataset.formats.records import label_studio
from core.dataset.formats.records.layouts import RecordLayout, Slots, WholeNumber
from core.dataset.formats.table import Edits, Table, class_numbers, with_class_names
from core.dataset.formats.text import BOM, TextFile, read_text
from core.dataset.source import Source
from core.errors import AuditError
from core.support.limits import MAX_JSON_BYTES, check_bytes, check_table_size

_GAP = re.compile(rf"[\s{BOM}]*")
_VERBATIM = json.JSONDecoder(parse_float=str, parse_int=WholeNumber, parse_constant=lambda _: None)
# For writing back, a decimal is held as marked text, so that 1.10 does not come out as 1.1.
_DECIMAL = "\0decimal "
_MARKED_DECIMAL = re.compile(r'"\\u0000decimal ([^"]+)"')
_TYPED = json.JSONDecoder(parse_float=lambda text: _DECIMAL + text)


def read_records(path: Path, source: Source) -> Table:
    check_bytes(path.name, path.stat().st_size, MAX_JSON_BYTES)
    file = read_text(path, source.encoding)
    text = file.open().read()
    # Parsing makes an object of every value, so count them first.
    check_table_size(max(text.count("\n{"), text.count("{") // 2, text.count("[") // 2), 1, text.count(","))
    columns: dict[str, list[str]] = {}
    count, of_tasks, classes = 0, False, {}
    try:
        for document, start, end in _documents(text, _VERBATIM):
            layout = _layout(document, _is_whole(text, start, end))
            if layout.classes:
                classes["label"] = tuple(map(cell_text, layout.classes))
            for _, task, rows in _records(layout):
                of_tasks |= task is not None
                for slots in rows:
                    for name, (holder, key) in slots.items():
                        column = columns.setdefault(name, [])
                        column.extend([""] * (count - len(column)))
                        column.append(cell_text(holder[key]))
                    count += 1
                    check_table_size(count, len(columns))
        padded = {name: column + [""] * (count - len(column)) for name, column in columns.items()}
        cells = with_class_names(pd.DataFrame(padded, dtype="str"), classes)
        return Table(cells, partial(_rewrite, file), classes=classes, of_tasks=of_tasks)
    except json.JSONDecodeError as error:
        raise AuditError(
            f"Line {error.lineno} of {path.name} is not valid JSON ({error.msg}). Fix that line."
        ) from None
    except (RecursionError, TypeError, KeyError, AttributeError, UnicodeError):
        raise AuditError(
            f'{path.name} is not a list of records such as {{"file_name": "a.jpg", "label": 3}}. Check it.'
        ) from None


def _documents(text: str, decoder: json.JSONDecoder) -> Iterator[tuple[Any, int, int]]:
    """Each top-level value, with where it starts and where the next one does."""
    start = _skip_gap(text, 0)
    while start < len(text):
        document, end = decoder.raw_decode(text, start)
        end = _skip_gap(text, end)
        yield document, start, end
        start = end


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _is_whole(text: str, start: int, end: int) -> bool:
    return end == len(text) and start == _skip_gap(text, 0)


def _layout(document: Any, whole: bool) -> RecordLayout:
    """A line of JSON Lines is a list of one record."""
    return (
        RecordLayout.of(document)
        if whole and not label_studio.is_task(document)
        else RecordLayout([document])
    )


def _records(layout: RecordLayout) -> Iterator[tuple[Any, Any, list[Slots]]]:
    """Each record's key, the record itself if it is a Label Studio task, and its rows."""
    for key in layout.places():
        if not layout.by_column and label_studio.is_task(task := layout.items[key]):
            yield key, task, label_studio.task_rows(task)
        elif slots := layout.slots(key):
            yield key, None, [slots]


def _rewrite(file: TextFile, edits: Edits, out: Path) -> None:
    """Untouched lines are copied; a value with an edit in it is written again in the file's style."""
    text = file.open().read()
    values = [
        (document, _layout(document, _is_whole(text, start, end)), text[start:end])
        for document, start, end in _documents(text, _TYPED)
    ]
    tasks = (task for _, layout, _ in values for _, task, _ in _records(layout) if task)
    example = deepcopy(label_studio.example_result(tasks, edits.column))
    pieces, row = [text[: _skip_gap(text, 0)]], 0
    for document, layout, original in values:
        row, edited = _edit(layout, row, edits, example)
        if not edited:
            pieces.append(original)
        elif layout.items or len(values) == 1:
            pieces.append(_restyled(document, original))
    out.write_bytes("".join(pieces).encode(file.encoding))


def _edit(layout: RecordLayout, row: int, edits: Edits, example: Any) -> tuple[int, bool]:
    """Edit the records, whose first row is `row`. Returns the next row, and whether any changed."""
    new, removed, edited = edits.labels, [], False
    if layout.classes and edits.column == "label":
        new, names = class_numbers(new, [str(name).removeprefix(_DECIMAL) for name in layout.classes])
        layout.classes.extend(names[len(layout.classes) :])
    for key, task, rows in _records(layout):
        labels = {at: new[row + at] for at in range(len(rows)) if row + at in new}
        dropped = [at for at in range(len(rows)) if row + at in edits.dropped]
        row, edited = row + len(rows), edited or bool(labels or dropped)
        if len(dropped) == len(rows):
            removed.append(key)
        elif task is not None and (labels or dropped):
            for place in label_studio.edit_task(task, edits.column, labels, dropped, example):
                _set_label(*place)
        elif labels:
            _set_label(*(rows[0].get(edits.column) or layout.slot_for(key, edits.column)), labels[0])
    layout.remove(removed)
    return row, edited


def _set_label(holder: Any, place: Any, label: str) -> None:
    old = holder[place] if isinstance(holder, list) else holder.get(place)
    was_text = isinstance(old, str) and not old.startswith(_DECIMAL)
    if isinstance(old, bool):
        holder[place] = label == "True"
    elif not was_text and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", label):
        holder[place] = _TYPED.decode(label)
    else:
        holder[place] = label


def _restyled(document: Any, original: str) -> str:
    body = original.rstrip()
    indent = re.match(r"[\[{]\r?\n([ \t]+)", body)
    separators = ("," if indent else ", ", ": ") if '": ' in body else (",", ":")
    text = json.dumps(
        document, indent=indent[1] if indent else None, separators=separators, ensure_ascii=body.isascii()
    )
    text = _MARKED_DECIMAL.sub(r"\1", text)
    return (text.replace("\n", "\r\n") if "\r\n" in body else text) + original[len(body) :]
