"""Inputs past the stated limits are refused by a real process that has little memory."""

import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from core.errors import AuditError
from core.support import limits

READ_EACH = """
import sys
from core.dataset.reader import read_dataset
from core.dataset.source import Source
from core.errors import AuditError
for path in sys.argv[1:]:
    try:
        read_dataset(Source(path))
    except AuditError as error:
        print(error)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_oversized_files_are_refused_in_little_memory(tmp_path):
    (tmp_path / "rows.csv").write_bytes(b"a,1\n" * (limits.MAX_ROWS + 2))
    (tmp_path / "columns.csv").write_bytes((b"1," * 100_000 + b"\n") * 200)
    (tmp_path / "columns.txt").write_bytes((b"1 " * 100_000 + b"\n") * 200)
    (tmp_path / "cells.csv").write_bytes((b"1," * 999 + b"1\n") * 51_000)
    (tmp_path / "line.csv").write_bytes(b"a.jpg,1\n" + b"," * 5_000_000)
    (tmp_path / "rows.jsonl").write_bytes(b'{"a":1}\n' * (limits.MAX_ROWS + 2))
    (tmp_path / "keys.jsonl").write_text("".join(f'{{"k{key}": 1}}\n' for key in range(3_000)))
    pq.write_table(pa.table({"label": np.zeros(limits.MAX_ROWS + 1, np.int8)}), tmp_path / "rows.parquet")
    with (tmp_path / "size.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w") as book:
        book.writestr("xl/sharedStrings.xml", " ")
        book.filelist[0].file_size = limits.MAX_UNPACKED_BYTES + 1
    files = sorted(tmp_path.iterdir())
    output = subprocess.run(
        [sys.executable, "-c", READ_EACH, *files], capture_output=True, text=True, check=True
    )
    *refusals, peak_kilobytes = output.stdout.splitlines()
    assert ["the limit" in refusal for refusal in refusals] == [True] * len(files), refusals
    assert int(peak_kilobytes) < 500_000


def test_too_many_words_are_refused(folder):
    words = [
        "".join(chr(97 + int(digit)) for digit in str(number)) for number in range(limits.MAX_WORDS + 50)
    ]
    with pytest.raises(AuditError, match="the limit"):
        folder.labelled(words)
