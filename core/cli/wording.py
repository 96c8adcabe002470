"""Errors in the command line's words: their cause, then the flag or the command that settles them."""

import re
import shlex
import sys

from core.dataset.source import LIST_OPTIONS
from core.errors import AuditError, Remedy

MOST_CHOICES = 8
LONGEST_LIST = 400
_COMMANDS: dict[Remedy, str] = {
    "create": "Create one with `ordinal-audit run LABELS -w WORKSPACE`.",
    "run": "Run a round with `ordinal-audit run -w WORKSPACE`.",
    "cancel": "Wait for it, or stop it with `ordinal-audit cancel -w WORKSPACE`.",
    "relink": "If it has moved, give its new place: `ordinal-audit run LABELS -w WORKSPACE`.",
}


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def quoted(word: str) -> str:
    """One argument as it is typed in this system's shell."""
    if sys.platform != "win32":
        return shlex.quote(word)
    if re.fullmatch(r"[\w+:./\\-]+", word):
        return word
    # Both cmd.exe and PowerShell take double quotes. A quote is doubled, and so are backslashes before one.
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'


def explained(error: AuditError) -> str:
    if error.remedy:
        return f"{error.cause} {_COMMANDS[error.remedy]}"
    if error.option in (None, "labels"):
        return error.cause
    return f"{error.cause} Use {_ways_to_answer(error)}."


def _ways_to_answer(error: AuditError) -> str:
    option, choices = flag(str(error.option)), error.choices
    if not choices or (len(choices) > MOST_CHOICES and error.option not in LIST_OPTIONS):
        return option
    if error.option in LIST_OPTIONS:  # The choices are the items of one answer.
        items = ",".join(f'"{item}"' if "," in item else item for item in choices)
        return f"{option} {quoted(items[:LONGEST_LIST])}"
    return " or ".join(
        f"{option} {quoted(choice)}" + (f" ({error.meanings[choice]})" if error.meanings else "")
        for choice in choices
    )
