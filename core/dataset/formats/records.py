"""JSON and JSON Lines: plain records, a Hugging Face `metadata.jsonl`, or a Label Studio export."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from core.dataset.formats.frame import cell_text
from core.dataset.formats.table import Edits, Table
from core.dataset.formats.text import BOM, TextFile, read_text
from core.dataset.source import Source
from core.errors import AuditError
from core.support.limits import MAX_JSON_BYTES, check_bytes, check_table_size

Slots = dict[str, tuple[Any, Any]]
"""One row: for each column, the container that holds its value and the key or index within it."""

_LABEL_STUDIO_VALUES = ("choices", "rating", "number", "taxonomy", "text")
_GAP = re.compile(rf"[\s{BOM}]*")
_VERBATIM = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)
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
    count = 0
    try:
        for document, start, end in _documents(text, _VERBATIM):
            for _, slots in _rows(document, _is_whole(text, start, end)):
                for name, (holder, key) in slots.items():
                    column = columns.setdefault(name, [])
                    column.extend([""] * (count - len(column)))
                    column.append(cell_text(holder[key]))
                count += 1
                check_table_size(count, len(columns))
        cells = {name: column + [""] * (count - len(column)) for name, column in columns.items()}
        return Table(pd.DataFrame(cells, dtype="str"), partial(_rewrite, file))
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


def _collection(document: Any) -> Any:
    """The list of records, or the mapping from image to label, in a file that is one JSON value."""
    if isinstance(document, dict):
        lists = [
            value
            for value in document.values()
            if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        if len(lists) == 1 and not _is_task(document):
            return lists[0]
    return document


def _rows(document: Any, whole: bool) -> Iterator[tuple[Any, Slots]]:
    """The rows in one top-level value, each with its key in the collection (None in JSON Lines)."""
    items = _collection(document) if whole else document
    if not whole or _is_task(items):
        yield from ((None, slots) for slots in _record_rows(document))
    elif isinstance(items, list):
        yield from ((key, slots) for key, item in enumerate(items) for slots in _record_rows(item))
    else:
        for key, item in items.items():
            yield (
                key,
                {
                    "image": ([key], 0),
                    **(_leaves(item) if isinstance(item, dict) else {"label": (items, key)}),
                },
            )


def _is_task(record: Any) -> bool:
    return isinstance(record, dict) and isinstance(record.get("data"), dict) and "annotations" in record


def _record_rows(record: Any) -> list[Slots]:
    if isinstance(record, list):
        return [{f"column {index + 1}": (record, index) for index in range(len(record))}]
    if not _is_task(record):
        return [_leaves(record)] if record else []
    task = ({"id": (record, "id")} if "id" in record else {}) | _leaves(record["data"])
    answers = [
        _answers(annotation) for annotation in record["annotations"] if not annotation.get("was_cancelled")
    ]
    return [task | answer for answer in answers if answer] or [task]


def _answers(annotation: dict[str, Any]) -> Slots:
    """What one annotator said of one Label Studio task."""
    slots = {
        result.get("from_name", "label"): _innermost(result["value"], kind)
        for result in annotation["result"]
        for kind in _LABEL_STUDIO_VALUES
        if kind in result.get("value", ())
    }
    who = annotation.get("completed_by")
    if slots and who is not None:
        slots["annotator"] = ([who.get("email", who.get("id")) if isinstance(who, dict) else who], 0)
    return slots


def _leaves(record: dict[str, Any], prefix: str = "") -> Slots:
    slots: Slots = {}
    for key in record:
        holder, place = _innermost(record, key)
        if isinstance(holder[place], dict):
            slots |= _leaves(holder[place], f"{prefix}{key}.")
        else:
            slots[prefix + key] = holder, place
    return slots


def _innermost(holder: Any, key: Any) -> tuple[Any, Any]:
    """A list of one choice stands for that choice."""
    while isinstance(holder[key], list) and len(holder[key]) == 1:
        holder, key = holder[key], 0
    return holder, key


def _rewrite(file: TextFile, edits: Edits, out: BinaryIO) -> None:
    """Untouched lines are copied; a value with an edit in it is written again in the file's style."""
    text = file.open().read()
    pieces, row = [text[: _skip_gap(text, 0)]], 0
    for document, start, end in _documents(text, _TYPED):
        dropped, edited = set(), False
        for key, slots in _rows(document, _is_whole(text, start, end)):
            if row in edits.dropped:
                dropped.add(key)
            elif row in edits.labels:
                holder, place = slots.get(
                    edits.column, (document if key is None else _collection(document)[key], edits.column)
                )
                _set_label(holder, place, edits.labels[row])
                edited = True
            row += 1
        if None in dropped:
            continue
        for key in sorted(dropped, reverse=True):
            del _collection(document)[key]
        pieces.append(_restyled(document, text[start:end]) if edited or dropped else text[start:end])
    out.write("".join(pieces).encode(file.encoding))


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
