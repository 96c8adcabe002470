"""The one-step commands' choices, with stand-ins for torch and for pip."""

import os
import shutil
import sys
import tomllib
import venv
from importlib.machinery import ModuleSpec
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import audit_app
from scripts import environment
from scripts.environment import Environment

TORCH = """
from packaging.version import Version
class Text(str):
    __ge__ = lambda self, other: Version(self) >= Version(other)
__version__ = Text({version!r})
ones = lambda size: type("Tensor", (), dict(numpy=list))
"""
MISMATCHED = "raise RuntimeError('operator torchvision::nms does not exist')"


def put_torch(folder: Path, version: str = "99.0", torchvision: str | None = "") -> None:
    shutil.copytree(Path(sys.modules["packaging"].__path__[0]), folder / "packaging", dirs_exist_ok=True)
    for name, code in {"torch": TORCH.format(version=version), "torchvision": torchvision}.items():
        if code is not None:
            (folder / name).mkdir()
            (folder / name / "__init__.py").write_text(code)


def bare(folder: Path) -> Environment:
    venv.create(folder, symlinks=os.name != "nt")
    return Environment(folder)


@pytest.fixture
def hers(tmp_path, monkeypatch) -> Environment:
    """The environment from which she starts the script."""
    own = bare(tmp_path / "hers")
    monkeypatch.setattr(environment, "sys", type("sys", (), {"executable": own.python, "stderr": sys.stderr}))
    monkeypatch.setattr(environment, "find_spec", lambda name: ModuleSpec(name, None))
    return own


@pytest.fixture
def pip_calls(monkeypatch) -> list[str]:
    calls: list[str] = []
    monkeypatch.setattr(Environment, "create", lambda self: None)
    monkeypatch.setattr(Environment, "_pip", lambda self, verb, *words: calls.append(verb))
    return calls


@pytest.mark.parametrize(
    ("version", "torchvision", "is_used"),
    [("99.0", "", True), ("2.7.0", "", False), ("99.0", None, False), ("99.0", MISMATCHED, False)],
)
def test_her_torch_is_used_only_if_it_works(version, torchvision, is_used, hers, pip_calls, tmp_path):
    put_torch(hers.packages, version, torchvision)
    ours = bare(tmp_path / "ours")
    for _ in range(2):
        ours.install("app")
    assert pip_calls == ["install"]
    assert environment.working_torch(ours.python) == (str(hers.packages) if is_used else None)


def test_a_loan_that_the_install_breaks_is_given_back(hers, pip_calls, tmp_path):
    put_torch(hers.packages)
    ours = bare(tmp_path / "ours")
    (ours.packages / "torchvision.py").write_text(MISMATCHED)
    ours.install("app")
    assert pip_calls == ["install", "uninstall", "install"]
    assert not list(ours.packages.glob("*.pth"))


@pytest.mark.parametrize(
    ("system", "card", "said"),
    [("Linux", None, "3 GB"), ("Linux", "smi", ""), ("Windows", "smi", "can't use"), ("Windows", None, "")],
)
def test_a_torch_that_would_not_fit_is_announced(system, card, said, monkeypatch):
    monkeypatch.setattr(environment.platform, "system", lambda: system)
    monkeypatch.setattr(shutil, "which", lambda name: card)
    notice = environment.torch_notice()
    assert (said in notice and environment.TORCH_PAGE in notice) if said else not notice


def test_an_intel_mac_is_told_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(environment.platform, "system", lambda: "Darwin")
    monkeypatch.setattr(environment.platform, "machine", lambda: "x86_64")
    with pytest.raises(SystemExit, match="Intel Mac"):
        Environment(tmp_path / "ours").install("app")
    assert not list(tmp_path.iterdir())


def test_every_dependency_has_a_bound_that_can_be_pinned():
    dependencies = tomllib.loads(environment.PYPROJECT.read_text(encoding="utf-8"))["project"]["dependencies"]
    bounds = environment.lower_bounds()
    assert all(bounds[each.name] in each.specifier for each in map(Requirement, dependencies))


def test_streamlit_advertises_nothing_on_a_desktop(monkeypatch):
    from streamlit import config
    from streamlit.web import skills

    ours = tomllib.loads(Path(audit_app.__file__).with_name(".streamlit").joinpath("config.toml").read_text())
    options = {f"{table}.{name}": value for table in ours for name, value in ours[table].items()}
    monkeypatch.setattr(config, "get_option", options.get)
    monkeypatch.setattr(skills, "are_skills_installed", lambda: False)
    assert not skills.should_recommend_skills_in_console()
    assert skills.nudge_suppression_reason() == "welcome_hidden"
