"""CSV, TSV and space-separated text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path

from core.dataset.formats.grid import SAMPLE_ROWS, Tabulated, tabulate, usual_width
from core.dataset.formats.table import Edits, Table
from core.dataset.formats.text import BOM, TextFile, read_text
from core.dataset.names import IMAGE_SUFFIX, is_image_name
from core.dataset.source import Source
from core.errors import AuditError, Question
from core.support.limits import MAX_LINE_BYTES, check_bytes, check_table_size

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}

_QUOTED = r'"(?:[^"]|"")*+"'
_RANGE = r"[(\[] ?-?[\d.]+ ?, ?-?[\d.]+ ?[)\]]"
_GLUED = re.compile(rf"{IMAGE_SUFFIX}\"?(?:[\t;|,]| +\S)", re.IGNORECASE)
_END = "\x1e"

Span = tuple[int, int]

# A cell of a Label Studio export may hold a whole image.
csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    """How lines split into cells.

    `bare_ranges`: `(25, 32)` is one cell although nothing quotes it. `padded`: spaces precede quotes.
    `width` and `file_at` let a space-separated line keep a file name with spaces in one piece.
    """

    separator: str
    bare_ranges: bool = False
    padded: bool = False
    width: int = 0
    file_at: int | None = None

    def records(self, lines: Iterable[str]) -> Iterator[list[str]]:
        if self.separator == " " or self.bare_ranges:
            return map(self._split, lines)
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.padded)

    def spans(self, line: str) -> list[Span]:
        """Where each cell of a record lies, quotes included."""
        spans = [match.span(1) for match in self._cell.finditer(line.rstrip("\r\n"))]
        extra = len(spans) - self.width
        if self.file_at is None or extra <= 0:
            return spans
        ends_a_name = [is_image_name(line[start:end].strip('"')) for start, end in spans]
        if ends_a_name[self.file_at + extra]:
            at = self.file_at
        elif ends_a_name[self.file_at] and not line[spans[self.width - 1][0]].isdigit():
            at = self.width - 1
        else:
            return spans
        return [*spans[:at], (spans[at][0], spans[at + extra][1]), *spans[at + extra + 1 :]]

    def with_cell(self, line: str, index: int, text: str) -> str:
        """A record with one cell replaced, quoted and padded as the old one was."""
        spans = self.spans(line)
        if index >= len(spans):
            end = len(line.rstrip("\r\n"))
            gap = self.separator * (index + 1 - len(spans))
            return line[:end] + gap + self._quoted(text, False) + line[end:]
        start, end = spans[index]
        old = line[start:end]
        start += len(old) - len(old.lstrip(" "))
        end = start + len(old.strip(" "))
        # Quotes are kept where they are the line's style, and not only what the old label needed.
        cells = [line[first:last].strip(" ") for first, last in spans]
        for_style = any(cell[:1] == '"' and self._quoted(cell[1:-1], False) == cell[1:-1] for cell in cells)
        return line[:start] + self._quoted(text, for_style and line.startswith('"', start)) + line[end:]

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        if self.separator == " ":
            return re.compile(rf"({_QUOTED}(?!\S)|{_RANGE}|\S+)")
        mark = re.escape(self.separator)
        whole = " *" * self.padded + _QUOTED + f"| *{_RANGE}" * self.bare_ranges
        return re.compile(rf"(?:^|(?<={mark}))((?:{whole})?[^{mark}]*)(?:{mark}|\Z)")

    def _split(self, line: str) -> list[str]:
        if self.separator == " " and '"' not in line and len(cells := line.split()) == self.width:
            return cells
        cells = [line[start:end] for start, end in self.spans(line)]
        return [cell[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, cell) else cell for cell in cells]

    def _quoted(self, text: str, was_quoted: bool) -> str:
        bare = (self.bare_ranges or self.separator == " ") and re.fullmatch(_RANGE, text)
        needed = not bare and any(mark in text for mark in (self.separator, '"', "\n", "\r"))
        return '"' + text.replace('"', '""') + '"' if was_quoted or needed else text


def read_delimited(path: Path, source: Source) -> Table:
    _check_lines(path)
    file = read_text(path, source.encoding)
    sample = _first_lines(file)
    try:
        dialect = _find_dialect(sample, source.separator)
        grid = tabulate(_checked_records(file, dialect), source.header)
    except csv.Error:
        raise AuditError(
            f"{path.name} has a cell of more than {csv.field_size_limit():,} characters, the limit. "
            "Look for a quote that is not closed."
        ) from None
    _check_no_row_is_swallowed(grid, dialect)
    return Table(grid.cells, partial(_rewrite, file, dialect, grid), grid.overlong, lines=grid.places + 1)


def _lines(file: TextFile) -> Iterator[str]:
    lines = file.open()
    return chain([lines.readline().lstrip(BOM)], lines)


def _first_lines(file: TextFile) -> list[str]:
    lines, size = [], 0
    for line in islice((line for line in _lines(file) if line.strip()), SAMPLE_ROWS):
        lines.append(line)
        if (size := size + len(line)) > MAX_LINE_BYTES // 4 and len(lines) > 2:
            break
    return lines


def _check_lines(path: Path) -> None:
    """Refuse too many lines or cells, or a line that is too long, without holding the file."""
    lines: Counter[bytes] = Counter()
    cells: Counter[bytes] = Counter()
    with path.open("rb") as file:
        while block := file.read(MAX_LINE_BYTES + 1):
            lines.update({mark: block.count(mark) for mark in (b"\n", b"\r")})
            cells.update({mark: block.count(mark) for mark in (b",", b";", b"\t")})
            check_table_size(max(lines.values()) - 1, 1, cells=max(cells.values()))
            if b"\n" not in block and b"\r" not in block:
                check_bytes(f"A line of {path.name}", len(block), MAX_LINE_BYTES)


def _checked_records(file: TextFile, dialect: Dialect) -> Iterator[list[str]]:
    """A quote that is never closed would take in the rest of the file, and the end mark with it."""
    records = dialect.records(chain(_lines(file), [_END]))
    last = next(records)
    for record in records:
        yield last
        last = record
    if last not in ([], [_END]):
        raise _unclosed_quote(last[-1])


def _check_no_row_is_swallowed(grid: Tabulated, dialect: Dialect) -> None:
    """Two stray quotes make one cell of all the lines between them."""
    row_inside = rf"(?i)[\r\n].*{IMAGE_SUFFIX}{re.escape(dialect.separator)}"
    for _, column in grid.cells.items():
        if (swallowing := column[column.str.contains(row_inside)]).size:
            raise _unclosed_quote(swallowing.iloc[0])


def _unclosed_quote(cell: str) -> AuditError:
    start = re.split("[\r\n]", cell, maxsplit=1)[0][:60]
    return AuditError(f'The quote in "{start} is not closed on its line. Close it or remove it.')


def _find_dialect(sample: list[str], separator: str | None) -> Dialect:
    if separator is None:
        marks = list(SEPARATORS.values())
    elif len(mark := SEPARATORS.get(separator, separator.replace("\\t", "\t"))) == 1 and mark not in '"\r\n':
        marks = [mark]
    else:
        raise Question(
            f"The separator must be one character or one of {', '.join(SEPARATORS)}.",
            "separator",
            list(SEPARATORS),
        )
    text = "".join(sample)
    dialects = [_dialect(mark, sample, text) for mark in marks if mark in text or separator]
    merits = [_merit(dialect, sample) for dialect in dialects]
    if not separator and max(merits, default=0) <= 0:
        return Dialect(",")
    return dialects[merits.index(max(merits))]


def _dialect(mark: str, sample: list[str], text: str) -> Dialect:
    if mark != " ":
        bare_ranges = mark == "," and bool(re.search(rf"(?m)(^|,) *{_RANGE}", re.sub(_QUOTED, "", text)))
        return Dialect(mark, bare_ranges, padded=f'{mark} "' in text)
    records = list(Dialect(mark).records(sample))
    named = [record for record in records if any(map(is_image_name, record))]
    if not named:
        return Dialect(mark, width=usual_width(records))
    widths = Counter(map(len, named))
    width = min(width for width in widths if 3 * widths[width] >= max(widths.values()))
    plain = next(record for record in named if len(record) == width)
    file_at = next(index for index, cell in enumerate(plain) if is_image_name(cell))
    return replace(Dialect(mark), width=width, file_at=file_at)


def _merit(dialect: Dialect, sample: list[str]) -> float:
    """The share of lines that split evenly, leaving no file name glued to the next cell."""
    records = list(dialect.records(sample))
    width = usual_width([record for record in records if len(record) > 1])
    even = [record for record in records if len(record) == width]
    if 4 * len(even) < len(records):
        return 0
    glued = sum(any(map(_GLUED.search, record)) for record in even)
    return (len(even) - glued / 2) / len(records) - 0.2 * (dialect.separator == " ")


def _rewrite(file: TextFile, dialect: Dialect, grid: Tabulated, edits: Edits, out: Path) -> None:
    """Copy the file character for character, but for the edited cells and the dropped records."""
    index = list(grid.cells.columns).index(edits.column)
    labels = {int(grid.places[row]): text for row, text in edits.labels.items()}
    dropped = {int(grid.places[row]) for row in edits.dropped}
    taken: list[str] = []

    def take(line: str) -> str:
        taken.append(line)
        return line

    copy = io.StringIO(newline="")
    copy.write(BOM * file.open().read(1).count(BOM))
    for place, _ in enumerate(dialect.records(map(take, _lines(file)))):
        record = "".join(taken)
        taken.clear()
        if place not in dropped:
            copy.write(dialect.with_cell(record, index, labels[place]) if place in labels else record)
    out.write_bytes(copy.getvalue().encode(file.encoding))
