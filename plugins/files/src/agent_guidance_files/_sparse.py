"""Notices when a sparse checkout leaves a store's folder out."""

from __future__ import annotations

import contextlib
import os
import shlex
from pathlib import Path

from agent_guidance import GuidanceError, Project, git


class SparseGuard:
    """Without it, such a store would look empty, and git would refuse to add its new records.

    It asks git again only when the patterns, or the files in git's own folder, have changed.
    Not thread-safe.
    """

    def __init__(self, project: Project, folder: Path) -> None:
        self._project = project
        self._folder = folder
        self._stamp: object = None
        self._left_out = self._hides_records = False

    def check(self, *, writing: bool) -> None:
        """Raise `STORE_UNAVAILABLE` if records are hidden, or if a new one could not be added."""
        if (top := self._project.repository) is None:
            return
        try:
            own = self._git_folder(top)
            stamp = [os.stat(f"{own}/{name}").st_mtime_ns for name in ("info/sparse-checkout", "")]
        except OSError:
            return
        if stamp != self._stamp:
            self._stamp = stamp
            self._look(top, Path(own, "info/sparse-checkout"))
        if self._hides_records or (writing and self._left_out):
            name = self._project.own_folder.relative_to(top).as_posix()
            raise GuidanceError(
                "STORE_UNAVAILABLE",
                f"This sparse checkout leaves out {name}/, where the {self._folder.name} are kept. "
                f"Run `git sparse-checkout add {shlex.quote(name)}` in {top}.",
            )

    def _git_folder(self, top: Path) -> str:
        marker = f"{top}/.git"
        if os.path.isdir(marker):
            return marker
        return str(top / os.fsdecode(Path(marker).read_bytes()).removeprefix("gitdir:").strip())

    def _look(self, top: Path, patterns: Path) -> None:
        from pathspec import PathSpec

        self._left_out = self._hides_records = False
        name = self._folder.relative_to(top).as_posix()
        with contextlib.suppress(GuidanceError, OSError, ValueError):
            if git(top, "config", "--bool", "core.sparseCheckout").strip() == b"true":
                lines = os.fsdecode(patterns.read_bytes()).splitlines()
                sample = f"{name}/collection/id.json"
                self._left_out = not PathSpec.from_lines("gitignore", lines).match_file(sample)
                listed = git(top, "ls-files", "-t", "--", f":(literal){name}").splitlines()
                self._hides_records = any(line.startswith(b"S ") for line in listed)
