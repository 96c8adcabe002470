import io
from dataclasses import dataclass

import pandas as pd
import pytest

from core.cli import main


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def table(self):
        return pd.read_csv(io.StringIO(self.out), dtype=str, keep_default_na=False)


@pytest.fixture
def cli(capsys, toy, monkeypatch):
    """Runs a command in the toy's folder."""
    monkeypatch.chdir(toy.folder)

    def run(line):
        try:
            code = main(line.split())
        except SystemExit as exit:
            code = exit.code
        return Outcome(code, *capsys.readouterr())

    return run
