"""A virtual environment with the project in it, on any system. It needs only the standard library."""

import os
import platform
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYPROJECT = ROOT / "pyproject.toml"
WINDOWS = os.name == "nt"
TORCH_PAGE = "https://pytorch.org/get-started/locally/"
# A torchvision that was built for another torch fails on import.
_TORCH_CHECK = """
import os, sys, torch, torchvision
assert torch.__version__ >= sys.argv[1]
torch.ones(1).numpy()
print(os.path.dirname(torch.__path__[0]))
"""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def lower_bounds() -> dict[str, str]:
    """The oldest version that the project accepts of each dependency."""
    dependencies = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["project"]["dependencies"]
    return dict(dependency.split(">=") for dependency in dependencies)


def apt_install(*packages: str) -> bool:
    """Succeeds only for root on Debian and its relatives."""
    if not shutil.which("apt-get") or os.geteuid() != 0:
        return False
    unattended = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    return all(
        subprocess.run(["apt-get", "-qq", *words], env=unattended, stdout=subprocess.DEVNULL).returncode == 0
        for words in (["update"], ["install", "-y", *packages])
    )


def working_torch(python: str | Path) -> str | None:
    """The folder of this Python's torch, if it is new enough and its torchvision fits it."""
    command = [python, "-c", _TORCH_CHECK, lower_bounds()["torch"]]
    check = subprocess.run(
        command, capture_output=True, encoding="utf-8", env=os.environ | {"PYTHONUTF8": "1"}
    )
    return check.stdout.splitlines()[-1] if check.returncode == 0 else None


def refuse_intel_mac() -> None:
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        sys.exit(
            "Ordinal Audit can't be installed on an Intel Mac, for which PyTorch is no longer built. "
            "On Apple silicon, use an arm64 Python: this one is for Intel."
        )


def torch_notice() -> str:
    """What is wrong, for this machine, with the torch that pip would choose."""
    has_card = shutil.which("nvidia-smi") is not None
    if platform.system() == "Linux" and not has_card:
        cause = "PyPI's PyTorch brings about 3 GB of CUDA libraries, which this machine can't use."
    elif platform.system() == "Windows" and has_card:
        cause = "PyPI's PyTorch for Windows can't use this machine's NVIDIA card."
    else:
        return ""
    return (
        f"{cause} For a better fit, press Ctrl+C, install torch and torchvision as {TORCH_PAGE} says, "
        "and start again: they will be used."
    )


@dataclass(frozen=True)
class Environment:
    folder: Path

    @property
    def programs(self) -> Path:
        return self.folder / ("Scripts" if WINDOWS else "bin")

    @property
    def python(self) -> Path:
        return self.programs / ("python.exe" if WINDOWS else "python")

    @property
    def packages(self) -> Path:
        return next(self.folder.glob("Lib/site-packages" if WINDOWS else "lib/python*/site-packages"))

    def create(self) -> None:
        if not shutil.which("pip", path=self.programs):
            refuse_intel_mac()
            if not find_spec("ensurepip"):
                apt_install("python3-venv")
            subprocess.run([sys.executable, "-m", "venv", self.folder], check=True)

    def install(self, purpose: str, extras: str = "", pins: Sequence[str] = ()) -> None:
        """Install the project, unless today's pyproject.toml has been installed for this purpose."""
        stamp, wanted = self.folder / f"installed-for-{purpose}.toml", PYPROJECT.read_bytes()
        if stamp.is_file() and stamp.read_bytes() == wanted:
            return
        self.create()
        has_torch = (self.packages / "torch").is_dir() or (not pins and self._borrow_torch())
        if not has_torch and not pins and (notice := torch_notice()):
            say(notice)
        say(f"Installing into {self.folder}. The first time takes a few minutes, mostly for PyTorch.")
        project = ["install", "--editable", f"{ROOT}{extras}", *pins]
        self._pip(*project)
        if has_torch and not working_torch(self.python):
            say("The PyTorch that was there does not work with the project. Installing one that does.")
            self._loan.unlink(missing_ok=True)
            self._pip("uninstall", "--yes", "torch", "torchvision")
            self._pip(*project)
        stamp.write_bytes(wanted)

    @property
    def _loan(self) -> Path:
        return self.packages / "borrowed-torch.pth"

    def _borrow_torch(self) -> bool:
        """Put the packages of the Python that runs this behind the environment's own, if torch is there.

        pip never changes a package outside the environment: it installs a newer one in front of it.
        """
        if not self._loan.exists() and find_spec("torch") and (folder := working_torch(sys.executable)):
            say(f"Using the PyTorch in {folder}.")
            self._loan.write_text(f"import sys; sys.path.append({folder!a})\n", encoding="ascii")
        return self._loan.exists()

    def _pip(self, *words: str) -> None:
        command = [self.python, "-m", "pip", "--disable-pip-version-check", *words]
        subprocess.run(command, stdout=sys.stderr, check=True)
