import pytest

import sample_data
from core.features.encode import SHARED_CACHE_VARIABLE, open_cache
from core.settings import Settings


@pytest.fixture(autouse=True)
def _as_a_reader(tmp_path_factory, tmp_path, monkeypatch):
    """An empty folder and no earlier workspaces. The sample is encoded already, which only saves time."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ORDINAL_AUDIT_HOME", str(tmp_path_factory.mktemp("reader")))
    cache = tmp_path_factory.getbasetemp() / "sample-features"
    monkeypatch.setenv(SHARED_CACHE_VARIABLE, str(cache))
    open_cache(cache, Settings().frozen_backbone()).import_from(sample_data.FEATURES)
