"""Follows a git ref cheaply enough to ask in every call."""

from __future__ import annotations

import os
import threading
from pathlib import Path

from .._errors import GuidanceError
from .git import find_commit, git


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
            if self.known() is None:
                try:
                    self._read()
                except GuidanceError:
                    self._commit = None
            return self._commit

    def known(self) -> str | None:
        """Give the commit without running git; None if the ref may have moved since `commit`."""
        commit, stamps, files = self._commit, self._stamps, self._files
        return commit if stamps == list(map(_stamp, files)) else None

    def _read(self) -> None:
        self._commit = None
        # What git says counts only if no file changed while it was asked.
        for _ in range(3):
            files, stamps = self._files, list(map(_stamp, self._files))
            self._files = self._find_files()
            if files == self._files:
                self._stamps = stamps
                break
        self._commit = find_commit(self._folder, self._ref) or None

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
