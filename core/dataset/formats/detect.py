"""Opening a label file of any format."""

from pathlib import Path

from core.dataset.formats.delimited import read_delimited
from core.dataset.formats.folder import read_folder
from core.dataset.formats.parquet import read_parquet, shards_of
from core.dataset.formats.records.label_studio import with_plain_answers
from core.dataset.formats.records.read import read_records
from core.dataset.formats.table import Table
from core.dataset.names import is_image_name
from core.dataset.source import Source
from core.errors import AuditError
from core.support.limits import MAX_FILE_BYTES, check_bytes

_CONVERT_FIRST = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as .xlsx or CSV",
    b"\x1f\x8b": "compressed. Unpack it",
    b"MATLAB": "a MATLAB file. Save its table as CSV",
    b"\x93NUMPY": "a NumPy array. Give a table of labels, and the array as its embeddings",
}


def read_table(path: Path, source: Source) -> Table:
    """The file's first bytes decide its format where they can, since names often mislead."""
    try:
        if path.is_dir():
            return read_parquet(path) if shards_of(path) else read_folder(path, source.label_pattern)
        if not path.is_file():
            raise AuditError(f"There is no label file at {path}. Check the path.")
        if is_image_name(path.name):
            raise AuditError(f"{path.name} is an image. Give the label file, or the folder of images.")
        with path.open("rb") as file:
            start = file.read(8)
        for signature, advice in _CONVERT_FIRST.items():
            if start.startswith(signature):
                raise AuditError(f"{path.name} is {advice}.")
        if start.startswith(b"PAR1"):
            return read_parquet(path)
        check_bytes(path.name, path.stat().st_size, MAX_FILE_BYTES)
        if start.startswith(b"PK\x03\x04"):
            from core.dataset.formats.excel.read import read_excel  # openpyxl is slow to import.

            return read_excel(path, source)
        if path.suffix.lower() in (".json", ".jsonl", ".ndjson") or start.startswith((b'{"', b"[{")):
            return read_records(path, source)
        return with_plain_answers(read_delimited(path, source))
    except OSError as error:
        raise AuditError(
            f"{path} can't be read: {error.strerror}. Check the path and its permissions."
        ) from None
