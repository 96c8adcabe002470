"""What app.sh, test.sh and their .cmd twins do: set up whatever is missing, then run."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from environment import ROOT, WINDOWS, Environment, apt_install, lower_bounds, say

VENV = Environment(ROOT / ".venv")
TOOLS = {
    "chromium-headless-shell chromium chromium-browser google-chrome": ["chromium-headless-shell"],
    "firefox-esr firefox": ["firefox-esr"],
    "npm": ["nodejs", "npm"],
}
"""Commands of which one must be on the PATH, and the Debian packages that provide it."""
TEST_VARIABLES = {
    # The tests free many large arrays: let them reuse the memory.
    "MALLOC_TRIM_THRESHOLD_": "500000000",
    "MALLOC_MMAP_THRESHOLD_": "500000000",
    # Two things run at a time, with one thread each: more only makes them fight over the cores.
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    # Most of what pip installs is never imported, so it is left to be compiled on first use.
    "PIP_COMPILE": "0",
}
PYTEST = ["-m", "pytest", "--numprocesses", "2", "--dist", "loadfile", "--no-loadscope-reorder"]
# As modules, since a package that came with a borrowed torch has no command in the environment.
LINTERS = (
    ["-m", "ruff", "check", "."],
    ["-m", "ruff", "format", "--check", "."],
    ["-c", "from importlinter.cli import lint_imports_command; lint_imports_command()"],
    ["-m", "mypy"],
)


def app(arguments: Sequence[str]) -> None:
    VENV.install("app")
    _finish_with(VENV.programs / "ordinal-audit", "app", *arguments)


def test(arguments: Sequence[str]) -> None:
    _prepare(VENV, "tests")
    with _warming_umap():
        if not WINDOWS:
            _run("npm", "run", "--silent", "lint")
            _run("npm", "test", "--silent")
        for linter in LINTERS:
            _run(VENV.python, *linter)
    _pytest(VENV, arguments)


def lowest(arguments: Sequence[str]) -> None:
    """The tests, with every dependency at its lower bound, in an environment of their own."""
    named = os.environ.get("LOWEST_VENV")
    with tempfile.TemporaryDirectory() as scratch:
        oldest = Environment(Path(ROOT, named or scratch))
        _prepare(oldest, "lowest", [f"{name}=={version}" for name, version in lower_bounds().items()])
        _pytest(oldest, arguments)


def _prepare(environment: Environment, purpose: str, pins: Sequence[str] = ()) -> None:
    os.chdir(ROOT)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # The tests start many interpreters.
    os.environ.update(TEST_VARIABLES)
    environment.create()  # apt does one job at a time, so the one that this may need comes first.
    with ThreadPoolExecutor(1) as beside:
        tools = beside.submit(_install_tools)
        environment.install(purpose, "[dev]", pins)
        tools.result()
    os.environ["PATH"] = f"{environment.programs}{os.pathsep}{os.environ['PATH']}"


def _install_tools() -> None:
    if WINDOWS:
        say("The browser tests and the JavaScript checks are left out on Windows.")
        return
    for names, packages in TOOLS.items():
        if not any(map(shutil.which, names.split())) and not apt_install(*packages):
            sys.exit(
                f"The tests need {names.split()[0]} on the PATH. "
                f"On Debian: sudo apt-get install {' '.join(packages)}"
            )
    lock, stamp = ROOT / "package-lock.json", ROOT / "node_modules" / "installed-lock.json"
    if not stamp.is_file() or stamp.read_bytes() != lock.read_bytes():
        _run("npm", "ci", "--no-audit", "--no-fund")
        shutil.copyfile(lock, stamp)


@contextmanager
def _warming_umap() -> Iterator[None]:
    """UMAP's first run compiles for two minutes, and numba keeps the result. A failure shows again later."""
    with subprocess.Popen(
        [VENV.python, "-m", "pytest", "tests/analysis/test_layout.py", "-k", "holds_still"],
        env=os.environ | {"PYTEST_ADDOPTS": ""},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as warming:
        try:
            yield
            warming.wait()
        finally:
            warming.kill()


def _pytest(environment: Environment, arguments: Sequence[str]) -> None:
    _run(environment.python, *PYTEST, *["--ignore=tests/browser"] * WINDOWS, *arguments)


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def _finish_with(*command: str | Path) -> None:
    """Hand over to the command, so that it alone answers Ctrl+C and a request to stop."""
    if not WINDOWS:
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *unused: None)  # Windows has no exec.
    _run(*command)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that what was started is stopped too.
    try:
        {"app": app, "test": test, "lowest": lowest}[sys.argv[1]](sys.argv[2:])
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.returncode)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
