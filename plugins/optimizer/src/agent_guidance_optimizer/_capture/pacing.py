"""Decides when `run` shows the output of a command that is still running.

Each part is filtered alone, so fewer parts shrink better. But whoever waits must soon see a
prompt, or that a server has started. So the first lines and anything like a prompt come at once,
and later parts at ever longer intervals.
"""

from __future__ import annotations

import time

from .._limits import HUGE_BYTES, SHORT_BYTES
from .spool import Spool

# How often the caller should call `tick` while output waits.
TICK_SECONDS = 0.1
_SOON_SECONDS = 1.2
_LONGEST_SECONDS = 45.0
_FIRST_LINES_BYTES = 2 * SHORT_BYTES
_LONGEST_LINE = 1_000


class Pacer:
    """Feeds a spool, and flushes it when its output is due."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        # The last line is held back until it is whole, so that a rule can recognise it.
        self._unfinished = b""
        self._last_line = b""
        self._received = 0
        self._interval = _SOON_SECONDS
        self._oldest = self._newest = 0.0

    @property
    def waiting(self) -> bool:
        """Whether there is output that has not been shown."""
        return bool(self._spool.size or self._unfinished)

    def add(self, data: bytes) -> None:
        """Take more output."""
        self._newest = time.monotonic()
        self._oldest = self._oldest if self.waiting else self._newest
        self._received += len(data)
        data = self._unfinished + data
        end = data.rfind(b"\n") + 1
        end = len(data) if len(data) - end > _LONGEST_LINE else end
        self._spool.add(data[:end])
        self._unfinished = data[end:]
        self._last_line = data[-_LONGEST_LINE:].removesuffix(b"\n").rpartition(b"\n")[2]

    def tick(self) -> None:
        """Show what is due."""
        now = time.monotonic()
        silent = now - self._newest >= _SOON_SECONDS
        # A flood is better summed up whole, and nobody reads it as it comes.
        flood = self._spool.size > HUGE_BYTES and not silent
        due = now - self._oldest >= (_LONGEST_SECONDS if flood else self._interval)
        if not (due or (silent and self._asks())) or not (self._spool.size or silent):
            return
        if silent:
            self._release()
        if due and self._received > _FIRST_LINES_BYTES:
            self._interval = min(4 * self._interval, _LONGEST_SECONDS)
        self._spool.flush()
        self._oldest = self._newest

    def finish(self, exit_code: int) -> None:
        """Show the rest, now that the command has ended."""
        self._release()
        self._spool.finish(exit_code)

    def _release(self) -> None:
        self._spool.add(self._unfinished)
        self._unfinished = b""

    def _asks(self) -> bool:
        """Whether the last line may be a prompt, and not a slow test's name or a progress bar."""
        line = self._last_line.rstrip()
        if line.endswith((b"?", b":")) or b"y/n" in line.lower():
            return True
        working = line.endswith(b"..") or any(mark in line for mark in (b"::", b"\r", b"%", b".py"))
        return bool(self._unfinished) and not working
