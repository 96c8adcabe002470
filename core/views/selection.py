"""Images that were chosen on a page."""

from typing import NamedTuple

from core.support.arrays import Ints


class Selection(NamedTuple):
    audit_ids: Ints
    title: str
