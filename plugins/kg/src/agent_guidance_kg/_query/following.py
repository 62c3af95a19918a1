"""Notices when a repository moves to another commit, and has a plain one's graph catch up."""

from __future__ import annotations

import functools
import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from pathlib import Path

from agent_guidance import GuidanceError, git

from .._connectors.cursor import resolve

_POLL_SECONDS = 2
_RETRY_SECONDS = 60
_CATCH_UP = (sys.executable, "-P", "-m", "agent_guidance_kg._building.catch_up")


class RefWatcher:
    """Tells which commit a ref names. It runs git only when a file that stores the ref changes."""

    def __init__(self, folder: Path, ref: str) -> None:
        self._folder, self._ref = folder, ref
        self._lock = threading.Lock()
        self._files: list[Path] = []
        self._stamps: list[object] = []
        self._commit: str | None = None

    def commit(self) -> str | None:
        """Give the commit, or None if the ref or the repository is gone."""
        with self._lock:
            if self._commit is None or self._stamps != list(map(_stamp, self._files)):
                try:
                    self._read()
                except GuidanceError:
                    self._commit = None
            return self._commit

    def _read(self) -> None:
        # What git says counts only if no file changed while it was asked.
        for _ in range(3):
            files, stamps = self._files, list(map(_stamp, self._files))
            self._files = self._find_files()
            if files == self._files:
                self._stamps = stamps
                break
        self._commit = resolve(self._folder, self._ref)

    def _find_files(self) -> list[Path]:
        asked = "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", self._ref
        branch = os.fsdecode(git(self._folder, *asked)).strip()
        names = "HEAD", branch or "HEAD", "packed-refs", "reftable/tables.list"
        options = [word for name in names for word in ("--git-path", name)]
        listed = git(self._folder, "rev-parse", *options, "--git-common-dir")
        *files, common = (self._folder / line for line in os.fsdecode(listed).splitlines())
        return [*files, common / "reftable/tables.list"]


def _stamp(file: Path) -> object:
    """Git replaces these files whole. The short ones are read, as times may be too coarse."""
    try:
        status = file.stat()
        content = file.read_bytes() if status.st_size < 1000 else None
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size, content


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
