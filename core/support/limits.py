"""How large an input may be. Each limit is far above real use, and is checked before the memory is spent."""

from core.errors import AuditError

MIN_IMAGES = 16
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 50_000_000
MAX_WORDS = 1_000
MAX_VOTE_COLUMNS = 101
MAX_LINE_BYTES = 1_000_000
MAX_FILE_BYTES = 500_000_000
MAX_JSON_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_FOLDER_ENTRIES = 3_000_000
MAX_PIXELS = 250_000_000
MAX_IMAGE_BYTES = 1_000_000_000


def check_table_size(rows: int, columns: int, cells: int = 0) -> None:
    """Refuse a table with too many rows, columns or cells. `cells` is for when only their number is known."""
    if rows > MAX_ROWS:
        raise AuditError(f"The labels have more than {MAX_ROWS:,} rows, the limit. Audit them in parts.")
    if columns > MAX_COLUMNS:
        raise AuditError(
            f"The labels have more than {MAX_COLUMNS:,} columns, the limit. Keep the columns you need."
        )
    if max(rows * columns, cells) > MAX_CELLS:
        raise AuditError(
            f"The labels have more than {MAX_CELLS:,} cells, the limit. Keep the columns you need."
        )


def check_bytes(what: str, size: int, limit: int) -> None:
    """Refuse a label file, or a part of one, of more than `limit` bytes."""
    if size > limit:
        raise AuditError(
            f"{what} is larger than {limit // 1_000_000:,} MB, the limit. "
            "Check that this is the label file, and keep only the columns you need."
        )
