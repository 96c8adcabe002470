"""Bytes to text."""

import codecs
import io
import json
from dataclasses import dataclass
from pathlib import Path

from core.errors import Question

BOM = "\ufeff"
# The detector gives the web's names, which mean these wider encodings of Python's.
_CODECS = {"Shift_JIS": "cp932", "GBK": "gb18030", "EUC-KR": "cp949", "windows-874": "cp874"}


@dataclass(frozen=True)
class TextFile:
    data: bytes
    encoding: str

    def open(self) -> io.TextIOWrapper:
        """The text with its own line ends and byte-order mark, so that it can be written back."""
        return io.TextIOWrapper(io.BytesIO(self.data), self.encoding, newline="")


def read_text(path: Path, encoding: str | None) -> TextFile:
    data = path.read_bytes()
    try:
        codec = _keeping_the_mark(codecs.lookup(encoding or _encoding_of(data)).name, data)
        if data.decode(codec).count("\0", 0, 1000) < min(len(data), 1000) / 10 + 1:
            return TextFile(data, codec)
    except (LookupError, ValueError):
        pass
    raise Question(
        f"{path.name} is not text in {encoding or 'a usual encoding'}. "
        "Check that it is the label file, then save it as UTF-8 or name its encoding.",
        "encoding",
    )


def _encoding_of(data: bytes) -> str:
    """Firefox's detector needs only a word or two to go by, but leaves UTF-16 and UTF-32 to its caller."""
    if (declared := json.detect_encoding(data)) != "utf-8" or data.isascii():
        return declared
    import chardetng_py

    name = chardetng_py.detect(data, allow_utf8=True, tld=b"fr")  # Or it takes a French œ for a Polish ś.
    return _CODECS.get(name, name)


def _keeping_the_mark(codec: str, data: bytes) -> str:
    if codec in ("utf-16", "utf-32"):
        return codec + ("-be" if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)) else "-le")
    return codec.removesuffix("-sig")
