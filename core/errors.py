"""The errors that a user is meant to read."""

from collections.abc import Sequence


class AuditError(Exception):
    """A problem that the user can fix. The message names the cause and the remedy in a line or two."""


class Question(AuditError):
    """The input can be read in several ways; setting `option` to one of `choices` settles it."""

    def __init__(self, message: str, option: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option = option
        self.choices = tuple(choices)
