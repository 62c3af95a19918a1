"""Notices when a repository moves to another commit, and has a plain one's graph catch up."""

from __future__ import annotations

import functools
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from pathlib import Path

from agent_guidance import GuidanceError, RefWatcher, git

_POLL_SECONDS = 2
_RETRY_SECONDS = 60
_CATCH_UP = (sys.executable, "-P", "-m", "agent_guidance_kg._building.catch_up")


@functools.lru_cache(64)
def commits_ahead(folder: Path, old: str, new: str) -> int | None:
    """Count the commits from `old` to `new`; None if `new` does not descend from `old`."""
    try:
        asked = "rev-list", "--count", "--left-right", f"{old}...{new}", "--"
        lost, gained = map(int, git(folder, *asked, timeout=5).split())
    except GuidanceError:
        return None
    return None if lost else gained


class HeadFollower:
    """A thread that starts the catch-up process whenever one repository's `HEAD` has moved.

    Attributes:
        failed: Whether the last catch-up went wrong.
    """

    def __init__(self, root: Path, head: RefWatcher, env: Mapping[str, str]) -> None:
        self._root, self._head = root, head
        self._env = {**env, "EVO_KG_TRIGGER": "follow"}
        self.failed = False
        self._ended = 0.0
        self._wanted, self._closed = threading.Event(), False
        commit = head.commit()
        threading.Thread(target=self._run, args=[commit], name="kg-follow", daemon=True).start()

    def hurry(self) -> None:
        """Catch up now, as a reply found the graph behind; after a failure, not too often."""
        if not self.failed or time.monotonic() - self._ended > _RETRY_SECONDS:
            self._wanted.set()

    def close(self) -> None:
        """Stop watching. A catch-up that has begun runs to its end."""
        self._closed = True
        self._wanted.set()

    def _run(self, followed: str | None) -> None:
        while True:
            wanted = self._wanted.wait(_POLL_SECONDS)
            if self._closed:
                return
            commit = self._head.commit()
            if commit and (wanted or commit != followed):
                followed, self.failed = commit, not self._catch_up()
                self._ended = time.monotonic()
            self._wanted.clear()

    def _catch_up(self) -> bool:
        """Work in another process, which keeps a build's memory and CPU away from calls."""
        try:
            done = subprocess.run(
                [*_CATCH_UP, self._root],
                env=self._env,
                cwd=self._root.anchor,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                check=False,
            )
        except OSError:
            return False
        return done.returncode == 0
