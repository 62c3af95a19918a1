"""Remembers the start of a session that the daemon did not answer, to make it up later.

The hook leaves a small file in the cache folder. The daemon finds it at the session's next event.
"""

from __future__ import annotations

import contextlib
import hashlib
import time
from pathlib import Path

from agent_guidance import Folders

_KEPT_SECONDS = 86_400
# A new daemon may be too slow for a few events. One that stays so must not delay every event.
_RETRY_SECONDS = 30


class MissedStart:
    """The mark of one session."""

    def __init__(self, folders: Folders, client: str, session: str) -> None:
        name = f"{client} {session}".encode(errors="replace")
        self._file: Path = folders.cache / "missed-starts-1" / hashlib.sha256(name).hexdigest()[:32]

    def leave(self, source: str) -> None:
        """Mark the session, and delete the marks of those that never went on."""
        with contextlib.suppress(OSError):
            folder = Folders.private(self._file.parent)
            self._file.write_text(source or "startup", "utf-8")
            for file in folder.iterdir():
                if _age(file) > _KEPT_SECONDS:
                    file.unlink()

    def source(self) -> str:
        """Give the `source` of the start that was missed; empty if none was."""
        try:
            return self._file.read_text("utf-8")
        except OSError:
            return ""

    def settle(self, *, delivered: bool) -> None:
        """Take the mark away, unless the next event should try again."""
        with contextlib.suppress(OSError):
            if delivered or _age(self._file) > _RETRY_SECONDS:
                self._file.unlink()


def _age(file: Path) -> float:
    return time.time() - file.stat().st_mtime
