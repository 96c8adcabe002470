"""Where the rows are in a JSON value."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from core.dataset.names import is_image_name, listing
from core.errors import AuditError

Slots = dict[str, tuple[Any, Any]]
"""One row: for each column, the container that holds its value and the key or index within it."""


class WholeNumber(str):
    """As it was written, which was without quotes."""


@dataclass(frozen=True)
class RecordLayout:
    """`items` is a list of records, a mapping from image to label, or, with `by_column`, the columns.

    `classes` is FiftyOne's list of the names that its labels count in.
    """

    items: Any
    by_column: bool = False
    classes: list[Any] | None = None

    @classmethod
    def of(cls, document: Any) -> "RecordLayout":
        """The layout of a file that is one JSON value."""
        if not isinstance(document, dict) or any(map(is_image_name, document)):
            return cls(document)
        if isinstance(document.get("labels"), dict) and not _are_columns(document):
            layout = cls(document["labels"])
            labels = (layout.slots(key).get("label") for key in layout.places())
            counts = any(isinstance(slot[0][slot[1]], int | WholeNumber) for slot in labels if slot)
            return cls(layout.items, classes=document.get("classes") if counts else None)
        lists = [
            name
            for name, value in document.items()
            if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        if len(lists) > 1:
            raise AuditError(
                f"The file has several lists of records: {listing(lists)}. "
                "Make one table of them, with a row for each image."
            )
        return cls(document[lists[0]]) if lists else cls(document, _are_columns(document))

    def places(self) -> list[Any]:
        first = next(iter(self.items.values())) if self.by_column else self.items
        return list(first) if isinstance(first, dict) else list(range(len(first)))

    def slots(self, key: Any) -> Slots:
        if self.by_column:
            return {name: innermost(column, key) for name, column in self.items.items()}
        item = self.items[key]
        if isinstance(self.items, list):
            return record_slots(item)
        holder, place = innermost(self.items, key)
        own = leaves(holder[place]) if isinstance(holder[place], dict) else {"label": (holder, place)}
        return {"image": ([key], 0), **own}

    def slot_for(self, key: Any, column: str) -> tuple[Any, Any]:
        """Where to put a value that a row lacks."""
        if isinstance(item := self.items[key], list):
            at = int(column.removeprefix("column ")) - 1
            item += [None] * (at + 1 - len(item))
            return item, at
        if not isinstance(item, dict):
            item = self.items[key] = {}
        *parents, name = column.split(".")
        while parents and isinstance(item.get(parents[0]), dict):
            item = item[parents.pop(0)]
        return item, ".".join([*parents, name])

    def remove(self, keys: list[Any]) -> None:
        gone = set(keys)
        for holder in self.items.values() if self.by_column else [self.items]:
            if isinstance(holder, list):
                holder[:] = [item for key, item in enumerate(holder) if key not in gone]
            else:
                for key in gone:
                    del holder[key]


def record_slots(record: Any) -> Slots:
    if isinstance(record, list):
        return {f"column {index + 1}": (record, index) for index in range(len(record))}
    return leaves(record) if record else {}


def leaves(record: dict[str, Any], prefix: str = "") -> Slots:
    return dict(_leaves(record, prefix))


def innermost(holder: Any, key: Any) -> tuple[Any, Any]:
    """A list of one choice stands for that choice."""
    while isinstance(holder[key], list) and len(holder[key]) == 1:
        holder, key = holder[key], 0
    return holder, key


def _leaves(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, tuple[Any, Any]]]:
    for key in record:
        holder, place = innermost(record, key)
        if isinstance(holder[place], dict):
            yield from _leaves(holder[place], f"{prefix}{key}.")
        else:
            yield prefix + key, (holder, place)


def _are_columns(document: dict[str, Any]) -> bool:
    """As pandas writes a table: a few lists of one length, or mappings with the same keys."""
    columns = list(document.values())
    if len(columns) < 2 or not all(isinstance(column, list | dict) for column in columns):
        return False
    first = columns[0]
    return len(first) > len(columns) and all(
        type(column) is type(first)
        and (column.keys() == first.keys() if isinstance(first, dict) else len(column) == len(first))
        for column in columns
    )
