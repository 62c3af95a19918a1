"""Runs `git status` on a private copy of git's index, in which git may note what it has seen.

Reading must not write to the repository. Without those notes, git lists every folder each time,
and after a checkout it reads every file again.
"""

from __future__ import annotations

import contextlib
import os
import time
from pathlib import Path

from agent_guidance import Checkout, Folders, Project, read_checkout, write_atomic

_KEPT_SECONDS = 14 * 86_400


def read_quickly(project: Project, folders: Folders, seconds: float) -> Checkout | None:
    """Give a project's branch and uncommitted files; None if it is in no repository."""
    if project.repository is None or not project.readable:
        return None
    index = _copy_of_index(project, folders.cache / "git-indexes-1")
    return read_checkout(project, quick=True, timeout=seconds, index=index)


def _copy_of_index(project: Project, folder: Path) -> Path | None:
    """Give a copy of the index as it is now; None if there is none, or no room for one."""
    assert project.git_dir
    try:
        with (project.git_dir / "index").open("rb") as original:
            seen = os.fstat(original.fileno())
            version = f"{seen.st_ino}-{seen.st_size}-{seen.st_mtime_ns}-{seen.st_ctime_ns}"
            copy = folder / f"{project.key}-{version}"
            if not copy.exists():
                _delete_old(Folders.private(folder), project.key)
                write_atomic(copy, original.read())
                # Git trusts a file's times only if they are older than the index.
                os.utime(copy, ns=(seen.st_atime_ns, seen.st_mtime_ns))
    except OSError:
        return None
    return copy


def _delete_old(folder: Path, key: str) -> None:
    """Delete the copies that were not made lately. Git may still be reading a recent one."""
    for file in folder.iterdir():
        with contextlib.suppress(OSError):
            age = time.time() - file.stat().st_ctime
            if age > (60 if file.name.startswith(key) else _KEPT_SECONDS):
                file.unlink()
