"""Fixtures for every test. Each audit is a private copy of one that is built once."""

import ctypes
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from core import Audit
from tests.toy import Toy

# Wine 8 aborts at a call to this function, which it lacks. Without it, shutil copies as on other systems.
if sys.platform == "win32" and not hasattr(ctypes.windll.kernel32, "CopyFile2"):
    vars(sys.modules["_winapi"]).pop("CopyFile2", None)


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_folders(tmp_path_factory, pytestconfig) -> Iterator[None]:
    """Only downloaded model weights are shared with the user."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ORDINAL_AUDIT_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("NUMBA_CACHE_DIR", str(pytestconfig.rootpath / ".pytest_cache" / "numba"))
        for name in ("ORDINAL_AUDIT_CACHE", "ORDINAL_AUDIT_WORKSPACE", "ORDINAL_AUDIT_DEBUG"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True)
def _same_main_module(monkeypatch):
    """Streamlit leaves a page behind as `__main__`, which a later test's child process would then run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(scope="session")
def _toy_with_a_round(tmp_path_factory) -> Path:
    toy = Toy.write(tmp_path_factory.mktemp("toy"))
    toy.create().run()
    return toy.folder


@pytest.fixture
def toy(_toy_with_a_round, tmp_path) -> Toy:
    """A label file of 200 ages with embeddings, its truth, and a workspace that has had round 1."""
    return Toy(shutil.copytree(_toy_with_a_round, tmp_path / "toy"))


@pytest.fixture
def audit(toy) -> Iterator[Audit]:
    """The toy's audit. It has no images."""
    opened = Audit.open(toy.workspace)
    yield opened
    opened.cancel()


@pytest.fixture(scope="session")
def sample_workspace(tmp_path_factory) -> Path:
    """The sample after round 1. Copy it before deciding anything."""
    return Audit.sample(tmp_path_factory.mktemp("sample")).folder


@pytest.fixture
def sample_audit(sample_workspace, tmp_path) -> Iterator[Audit]:
    """An audit with real image files: the sample's 600 bananas."""
    opened = Audit.open(shutil.copytree(sample_workspace, tmp_path / "sample"))
    yield opened
    opened.cancel()
