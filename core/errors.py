"""The errors that a user is meant to read. They name no flag, command or button: each front adds its own."""

from collections.abc import Mapping, Sequence
from typing import Literal

Remedy = Literal["create", "run", "cancel", "relink"]
NOTHING_SAVED = "No decision was saved."


class AuditError(Exception):
    """A problem that the user can fix. `cause` says what is wrong, in a line or two.

    Where a field of `Source` or `Settings` would settle it, `option` names the field and `choices` lists
    values for it, best first; a mapping also says what each means. Where an action would, `remedy` names it.
    """

    def __init__(
        self,
        cause: str,
        option: str | None = None,
        choices: Sequence[str] | Mapping[str, str] = (),
        remedy: Remedy | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.option = option
        self.choices = tuple(choices)
        self.meanings = dict(choices) if isinstance(choices, Mapping) else {}
        self.remedy = remedy
        if option:  # For a traceback, where there is no front to word it.
            self.add_note(f"Option: {option}" + (f"; choices: {list(self.choices)}" if self.choices else ""))


class Question(AuditError):
    """The input can be read in several ways; setting `option` to one of `choices` settles it."""

    option: str

    def __init__(self, cause: str, option: str, choices: Sequence[str] | Mapping[str, str] = ()) -> None:
        super().__init__(cause, option, choices)
