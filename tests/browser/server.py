"""The app in a process of its own, as a user starts it."""

import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

PATIENCE_SECONDS = 40
COMMAND = [str(Path(sys.executable).with_name("ordinal-audit")), "app", "--no-browser", "--port"]
# The headless shell draws no browser window round a page, which saves a third of the time.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, BROWSERS)), None)


def wait_until(condition: Callable[[], object], what: str = "the condition") -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.05)


class Server:
    """`command` is completed with a free port and then `arguments`, and runs in `folder`."""

    def __init__(self, folder: Path, arguments: Sequence[str] = (), command: Sequence[str] = COMMAND) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = folder / "server.log"
        self._command = [*command, str(self.port), *arguments]
        self.start()

    def address(self, path: str = "") -> str:
        """A page's address, with the token that the server printed."""
        return f"{self.url}/{path}?token={self.token}"

    def start(self) -> None:
        with self.log.open("w") as log:
            self.process = subprocess.Popen(self._command, cwd=self.log.parent, stdout=log, stderr=log)
        wait_until(lambda: self._listens() and "?token=" in self.log.read_text(), "the server")
        self.token = re.findall(r"\?token=(\S+)", self.log.read_text())[0]

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def _listens(self) -> bool:
        assert self.process.poll() is None, self.log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
