"""The files under benchmarks/results/, each of which says what made it, and on what."""

import os
import platform
from pathlib import Path

import torch

FOLDER = Path(__file__).with_name("results")


def record(name: str, title: str, command: str, body: str, device: str = "") -> Path:
    """Write one Markdown file of results. `device` names a GPU, if one did the work."""
    file = FOLDER / f"{name}.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    machine = f"{device or _processor()}, {platform.system()}, torch {torch.__version__.partition('+')[0]}"
    file.write_text(f"# {title}\n\nFrom `{command}`, on {machine}.\n\n{body.strip()}\n", encoding="utf-8")
    return file


def _processor() -> str:
    described = Path("/proc/cpuinfo").read_text().splitlines() if platform.system() == "Linux" else []
    names = [line.partition(":")[2].strip() for line in described if line.startswith("model name")]
    name = names[0] if names else platform.processor() or platform.machine()
    return f"{os.cpu_count()} cores of {name} ({torch.backends.cpu.get_cpu_capability()})"
