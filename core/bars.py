"""Progress bars on standard error, for the command line and notebooks."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from core.support.progress import Progress, silent

_REDRAW_S = 0.1
_NEW_LINE_S = 15.0
_WIDTH = 79


@contextmanager
def progress_bars(shown: bool = True) -> Iterator[Progress]:
    """One line that is redrawn and then wiped; or, when it goes to a log, a line now and then."""
    bars = _Bars(redraw=sys.stderr.isatty() or "ipykernel" in sys.modules)
    try:
        yield bars.report if shown else silent
    finally:
        bars.wipe()


class _Bars:
    def __init__(self, redraw: bool) -> None:
        self._redraw = redraw
        self._stage = ""
        self._began = (0.0, 0)
        self._drawn_at = 0.0

    def report(self, stage: str, done: int, total: int) -> None:
        from tqdm import tqdm

        now = time.monotonic()
        if stage != self._stage or done < self._began[1]:
            self._stage, self._began = stage, (now, done)
        elif now - self._drawn_at < (_REDRAW_S if self._redraw else _NEW_LINE_S):
            return
        self._drawn_at = now
        since, done_then = self._began
        shape = "{l_bar}{bar}| {n_fmt}/{total_fmt}" + (", {remaining} left" if done > done_then else "")
        line = tqdm.format_meter(
            done, total, now - since, _WIDTH, stage, not self._redraw, bar_format=shape, initial=done_then
        )
        line = line if total > 1 else f"{stage}..."
        print(f"\r{line:<{_WIDTH}}" if self._redraw else f"{line}\n", end="", file=sys.stderr, flush=True)

    def wipe(self) -> None:
        if self._redraw and self._stage:
            print(f"\r{'':<{_WIDTH}}\r", end="", file=sys.stderr, flush=True)
