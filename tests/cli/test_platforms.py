from types import SimpleNamespace

import torch

from core.cli import wording
from core.features.hardware import DEVICE_VARIABLE


def test_a_device_can_be_named_and_is_not_remembered(cli, audit, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv(DEVICE_VARIABLE, "auto")
    refused = cli("run -w workspace --device cuda")
    assert refused.code == 1 and refused.err.endswith("Use --device cpu.\n")
    monkeypatch.delenv(DEVICE_VARIABLE)
    assert cli("run -w workspace").code == 0


def test_the_next_command_is_quoted_for_windows(cli, toy, monkeypatch):
    toy.workspace.rename(toy.folder / "R&D")
    monkeypatch.setattr(wording, "sys", SimpleNamespace(platform="win32"))
    assert cli("status -w R&D").out.endswith('-w "R&D"\n')
