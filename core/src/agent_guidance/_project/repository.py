"""Finds repositories and their worktrees by reading git's files, without running git."""

from __future__ import annotations

import os
from pathlib import Path

from .disk import real_path


def repository_of(folder: Path) -> Path | None:
    """Give the top of the worktree that holds a folder."""
    # An empty `.git`, such as sandboxes leave behind, makes no repository.
    for each in (folder, *folder.parents):
        if os.path.exists(f"{each}/.git/HEAD") or os.path.isfile(f"{each}/.git"):
            return each
    return None


def pointed_at(file: Path) -> Path | None:
    """Follow one of git's files that hold a path: `.git`, `commondir` or `gitdir`."""
    if not os.path.isfile(file):
        return None
    with file.open("rb") as opened:
        target = os.fsdecode(opened.readline(10_000)).removeprefix("gitdir:").strip()
    return None if "\0" in target else real_path(file.parent / target)


def git_dir(top: Path) -> Path:
    """Give the folder with a worktree's own HEAD and index."""
    return pointed_at(top / ".git") or top / ".git"


def common_dir(top: Path) -> Path:
    """Give the git folder that a worktree shares with the others of its repository."""
    marker = top / ".git"
    own = pointed_at(marker)
    if own is None:
        return marker
    # A worktree counts only if the repository points back at it: a folder can ship any `.git`.
    # The pointer must lie in that repository, as `worktrees/NAME/gitdir`, or it too was shipped.
    common = own.parent.parent
    if pointed_at(own / "gitdir") == marker and pointed_at(own / "commondir") == common:
        return common
    return marker
