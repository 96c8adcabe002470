import numpy as np
import pytest

from core import Audit
from tests.cli.conftest import cli as cli


@pytest.fixture
def split_audit(toy) -> Audit:
    """The toy, whose last 100 rows are for testing, in two spellings. Three people are on both sides."""
    row = np.arange(200)
    person = np.where((row >= 100) & (row < 103), row - 100, row)
    split = np.where(row < 100, "train", np.where(row % 4, "Test", "testing "))
    toy.save(toy.table().assign(split=split, person=[f"p{each}" for each in person]))
    return toy.create()
