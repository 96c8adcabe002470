"""What all benchmarks share."""

import tempfile
from pathlib import Path

import pandas as pd

DEFAULT_CACHE = Path(tempfile.gettempdir()) / "ordinal-audit-benchmark"


def markdown(table: pd.DataFrame, corner: str) -> str:
    """A table as the docs show it, with the index as its first column, headed `corner`."""
    lines = [[corner, *table.columns], ["---"] * (table.shape[1] + 1), *table.fillna("").itertuples()]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
