"""The `ordinal-audit` command, and how it ends. What each command does is in `commands`."""

import io
import os
import signal
import sys
from collections.abc import Sequence

from core.cli.arguments import build_parser, with_lists_attached
from core.cli.wording import explained
from core.errors import AuditError
from core.features.hardware import DEVICE_VARIABLE


def main(arguments: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments = sys.argv[1:] if arguments is None else arguments
    options = parser.parse_args(with_lists_attached(arguments) or ["--help"])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    if device := getattr(options, "device", None):
        os.environ[DEVICE_VARIABLE] = device  # Which also reaches the app's background rounds.
    status = None
    try:
        from core.cli import commands

        status = getattr(commands, options.command.replace("-", "_"))(options)
        sys.stdout.flush()
    except AuditError as error:
        return _failed(explained(error))
    except KeyboardInterrupt:
        print("Stopped. Earlier rounds and all decisions are kept.", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:  # The reader, such as `head`, has what it wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except MemoryError:
        return _failed("Out of memory. Nothing was lost. Close other programs, or try --effort quick.")
    except OSError as error:
        return _failed(f"{error}. Check the path, its permissions and the free space.")
    except Exception as error:
        if os.environ.get("ORDINAL_AUDIT_DEBUG"):
            raise
        return _failed(f"{error!r}\nThis is a fault in Ordinal Audit. ORDINAL_AUDIT_DEBUG=1 shows where.")
    return status or 0


def _failed(message: str) -> int:
    print(f"error: {message}", file=sys.stderr)
    return 1
