"""Which device the user asks for, and which one a round would get. Imports no torch."""

import json
import os
import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache

from core.errors import AuditError

DEVICE_VARIABLE = "ORDINAL_AUDIT_DEVICE"
DEVICES = ("auto", "cpu", "cuda", "mps")
TORCH_PAGE = "https://pytorch.org/get-started/locally/"
_ASK_TORCH = """
import json
from core.features.devices import device_notes, pick_device
print(json.dumps([pick_device().type, *device_notes()]))
"""
_PATIENCE_S = 120


@dataclass(frozen=True)
class Hardware:
    device: str = "cpu"
    notes: tuple[str, ...] = ()
    """Why a GPU that the machine has is not used."""


def asked_device() -> str:
    """It belongs to the machine and not to a workspace, so it comes from the environment."""
    name = os.environ.get(DEVICE_VARIABLE, "").lower() or "auto"
    if name not in DEVICES:
        raise AuditError(f"{DEVICE_VARIABLE} is {name!r}, which is not one of {', '.join(DEVICES)}.")
    return name


def has_nvidia_driver() -> bool:
    return shutil.which("nvidia-smi") is not None


def may_have_gpu() -> bool:
    """At a glance. Only torch knows whether it can be used."""
    if asked_device() != "auto":
        return asked_device() != "cpu"
    return has_nvidia_driver() or (platform.system(), platform.machine()) == ("Darwin", "arm64")


@cache
def expected_hardware() -> Hardware:
    """Torch's own answer, from another process: this one would hold on to the card's memory for good."""
    if not may_have_gpu():
        return Hardware()
    command = [sys.executable, "-P", "-c", _ASK_TORCH]
    try:
        answer = subprocess.run(command, capture_output=True, timeout=_PATIENCE_S, check=True).stdout
    except subprocess.SubprocessError:  # The round meets it again, and says what is wrong.
        return Hardware()
    device, *notes = json.loads(answer.splitlines()[-1])
    return Hardware(device, tuple(notes))
