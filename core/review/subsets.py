"""Lists of images kept on the server under a short name, so that their ids never cross to a browser."""

import hashlib
import threading
from collections import OrderedDict
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from core.errors import AuditError
from core.support.arrays import Ints

Item = TypeVar("Item")


class Expired(AuditError):
    """The name of a list is no longer known, as after a restart."""


class RecentItems(Generic[Item]):
    """Holds the few items that were used last."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._items: OrderedDict[str, Item] = OrderedDict()
        self._lock = threading.Lock()

    def put(self, name: str, item: Item) -> str:
        with self._lock:
            self._items[name] = item
            self._items.move_to_end(name)
            if len(self._items) > self._size:
                self._items.popitem(last=False)
        return name

    def get(self, name: str) -> Item:
        with self._lock:
            if name not in self._items:
                raise Expired("This list of images has expired. Choose the images again.")
            self._items.move_to_end(name)
            return self._items[name]


@dataclass(frozen=True)
class Subset:
    audit_ids: Ints
    title: str


_subsets: RecentItems[Subset] = RecentItems(32)


def remember(workspace_uid: str, audit_ids: ArrayLike, title: str = "") -> str:
    """Name a list of a workspace's images. The same list always gets the same name."""
    ids = np.ascontiguousarray(audit_ids, dtype=np.int64)
    name = hashlib.sha256(ids.tobytes() + title.encode(errors="replace")).hexdigest()[:16]
    _subsets.put(workspace_uid + name, Subset(ids, title))
    return name


def recall(workspace_uid: str, name: str) -> Subset:
    return _subsets.get(workspace_uid + name)
