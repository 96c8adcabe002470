"""Joining a component's files into the one script and one style sheet that its hosts take.

Free of Streamlit, so that a notebook widget can use it.
"""

import re
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent
_SCRIPT_IMPORT = re.compile(r'^import \{[^}]*\} from "(\.[^"]+)";\n', re.MULTILINE)
_STYLE_IMPORT = re.compile(r'^@import "(\.[^"]+)";\n', re.MULTILINE)


@cache
def script(entry: Path) -> str:
    """`entry` after the modules that it imports by relative path. They share one scope."""
    return _joined(entry, _SCRIPT_IMPORT, set())


@cache
def styles(entry: Path) -> str:
    """`entry` after the style sheets that it imports by relative path."""
    return _joined(entry, _STYLE_IMPORT, set())


def _joined(path: Path, imports: re.Pattern[str], seen: set[Path]) -> str:
    if path.resolve() in seen:
        return ""
    seen.add(path.resolve())
    text = path.read_text(encoding="utf-8")
    before = [_joined(path.parent / name, imports, seen) for name in imports.findall(text)]
    return "".join([*before, imports.sub("", text)])
