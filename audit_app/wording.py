"""Errors in the app's words: their cause, then the field or the page that settles them."""

from collections.abc import Collection

from core import AuditError
from core.dataset.source import OPTIONS

_REMEDIES = {
    "run": "Start one on the Rounds page.",
    "cancel": "Wait for it, or cancel it on the Rounds page.",
    "relink": "If it has moved, say where it is now.",
}
_ROUND_FIELDS = {"weights": "Local weights file", "effort": "Effort"}


def field_title(option: str) -> str:
    return option.replace("_", " ").capitalize()


def explained(error: AuditError, at_hand: Collection[str] = ()) -> str:
    """Plain text. The fields of the options `at_hand` are beside the message, which need not name them."""
    if error.remedy in _REMEDIES:
        return f"{error.cause} {_REMEDIES[error.remedy]}"
    if error.option in at_hand:
        return error.cause
    if error.option in OPTIONS:
        return f"{error.cause} Set “{field_title(error.option)}” on the Settings page."
    if error.option in _ROUND_FIELDS:
        return f"{error.cause} Set “{_ROUND_FIELDS[error.option]}” on the Rounds page."
    return error.cause
