"""Starting the server."""

import os
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlencode

import streamlit as st
from streamlit.web import cli

from audit_app import secret

WORKSPACE_VARIABLE = "ORDINAL_AUDIT_WORKSPACE"
LOOPBACK = "127.0.0.1"


def launch(workspace: Path | None = None, port: int | None = None, open_browser: bool = True) -> None:
    """Serve the app until interrupted. Without a port, take the first free one from 8501."""
    if workspace is not None:
        os.environ[WORKSPACE_VARIABLE] = str(workspace.resolve())
    # Flags outrank the STREAMLIT_* variables that a user may have set for other apps.
    flags = [f"--server.address={LOOPBACK}", "--browser.gatherUsageStats=false"]
    if port is not None:
        flags.append(f"--server.port={port}")
    if not open_browser:
        flags.append("--server.headless=true")
    cli.main(["run", str(Path(__file__).with_name("main.py")), *flags], prog_name="streamlit")


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    """Print the address with its token, and open it."""
    address = f"http://{LOOPBACK}:{st.get_option('server.port')}/?{urlencode({'token': secret.token()})}"
    print(f"\n  Ordinal Audit is running. Keep this address to yourself.\n\n  URL: {address}\n", flush=True)
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    yield
