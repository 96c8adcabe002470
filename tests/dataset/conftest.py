from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd
import pytest

from core.dataset.dataset import Dataset
from core.dataset.reader import read_dataset
from core.dataset.source import Source
from core.export import write_export


class Folder:
    """A data set's folder. The reader opens no image, so empty files stand in for them."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def images(self, names: Iterable[str]) -> None:
        for name in names:
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).touch()

    def read(self, content: str | bytes, name: str = "labels.csv", **options) -> Dataset:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.open(name, **options)

    def open(self, name: str, **options) -> Dataset:
        dataset = read_dataset(Source(self.root / name, **options))
        assert read_dataset(dataset.source).rows.equals(dataset.rows), (
            "what was found must read the same again"
        )
        return dataset

    def labelled(self, labels: Iterable[object], **options) -> Dataset:
        table = pd.DataFrame({"label": [str(label) for label in labels]})
        table.insert(0, "path", [f"i{row}.jpg" for row in table.index])
        self.images(table["path"])
        return self.read(table.to_csv(index=False), **options)

    def export(self, dataset: Dataset, name: str, kind: str = "clean", labels=None, exclude=()) -> Path:
        audit = pd.DataFrame({"audit_id": dataset.rows.index, "audit_label": dataset.rows["given"]})
        audit = audit.assign(audit_p_wrong=0.25, audit_flagged=False, audit_decision="", audit_problem="")
        for row, label in (labels or {}).items():
            audit.loc[row, ["audit_label", "audit_decision"]] = [label, "set"]
        audit.loc[list(exclude), "audit_decision"] = "exclude"
        write_export(self.root / name, dataset.table, audit, dataset.source, kind, dataset.frame)
        return self.root / name


@pytest.fixture
def folder(tmp_path: Path) -> Folder:
    return Folder(tmp_path / "project" / "data" / "set")


@pytest.fixture
def abc(folder: Folder) -> Folder:
    folder.images(["a.jpg", "b.jpg", "c.jpg"])
    return folder


@pytest.fixture(scope="module")
def fresh_folder(tmp_path_factory: pytest.TempPathFactory) -> Callable[[], Folder]:
    """For property tests, which need a new folder for each example."""
    return lambda: Folder(tmp_path_factory.mktemp("example"))
