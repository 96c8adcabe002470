"""What all benchmarks share."""

import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

DEFAULT_CACHE = Path(tempfile.gettempdir()) / "ordinal-audit-benchmark"
RESULTS = Path(__file__).with_name("results")


def write_results(name: str, sections: Iterable[str]) -> None:
    RESULTS.mkdir(exist_ok=True)
    command = f"python -m {sys.modules['__main__'].__package__}"
    heading = (
        f"# {name.replace('-', ': ').capitalize()}\n\nWritten by `{command}`, on {os.cpu_count()} cores."
    )
    (RESULTS / f"{name}.md").write_text("\n\n".join([heading, *sections]) + "\n", encoding="utf-8")


def markdown(table: pd.DataFrame, corner: str) -> str:
    """A table as the docs show it, with the index as its first column, headed `corner`."""
    lines = [[corner, *table.columns], ["---"] * (table.shape[1] + 1), *table.fillna("").itertuples()]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
