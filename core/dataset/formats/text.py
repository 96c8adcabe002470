"""Bytes to text."""

import codecs
import io
import math
import re
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from core.errors import Question

_USUAL_ENCODINGS = [
    "utf_8",
    "utf_16",
    "utf_16_le",
    "utf_16_be",
    "utf_32",
    "cp1252",
    "cp1251",
    "cp932",
    "gb18030",
]
BOM = "\ufeff"


@dataclass(frozen=True)
class TextFile:
    data: bytes
    encoding: str

    def open(self) -> io.TextIOWrapper:
        """The text with its own line ends and byte-order mark, so that it can be written back."""
        return io.TextIOWrapper(io.BytesIO(self.data), self.encoding, newline="")


def read_text(path: Path, encoding: str | None) -> TextFile:
    data = path.read_bytes()
    # Labels are not prose, so no text is too odd to be right; and what is valid UTF-8 is UTF-8.
    matches = charset_normalizer.from_bytes(
        data,
        cp_isolation=[encoding] if encoding else _USUAL_ENCODINGS,
        threshold=math.inf,
        preemptive_behaviour=False,
    )
    texts = [match for match in matches if str(match).count("\0", 0, 1000) < min(len(data), 1000) / 10 + 1]
    # A label file has too few words to judge a language by, but lone accents among ASCII are Western.
    likely = ["utf_8"] if re.search(rb"[\x80-\xff]{3}", data) else ["utf_8", "cp1252"]
    preferred = [match for name in likely for match in texts if name in match.could_be_from_charset]
    match = next(iter(preferred or texts), None)
    if match is None:
        raise Question(
            f"{path.name} is not text in {encoding or 'a usual encoding'}. "
            "Check that it is the label file, then save it as UTF-8 or name its encoding.",
            "encoding",
        )
    codec = "utf_8" if "utf_8" in match.could_be_from_charset else match.encoding
    if re.fullmatch("utf_(16|32)", codec):
        codec += "_le" if data.startswith(codecs.BOM_LE) else "_be"
    return TextFile(data, codec)
