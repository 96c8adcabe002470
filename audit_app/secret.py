"""The secret that keeps other users of this machine out, as Jupyter's does.

The token is new at each start, and is exchanged for a cookie. The cookie outlasts a restart, so that an open
tab can still save its decisions.
"""

import hmac
import os
import secrets
from functools import cache

from core.workspace.recent import home

TOKEN_VARIABLE = "ORDINAL_AUDIT_TOKEN"


@cache
def token() -> str:
    return os.environ.get(TOKEN_VARIABLE) or secrets.token_hex(24)


@cache
def cookie() -> str:
    """It depends on a fixed token too, so that changing that one signs every browser out."""
    return hmac.new(_key(), os.fsencode(os.environ.get(TOKEN_VARIABLE, "")), "sha256").hexdigest()


def _key() -> bytes:
    file, fresh = home() / "cookie-key", secrets.token_bytes(32)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(mode=0o600)
        if not file.read_bytes():
            file.write_bytes(fresh)
        return file.read_bytes()
    except OSError:  # Without a home to write to, a restart asks for the new address.
        return fresh
