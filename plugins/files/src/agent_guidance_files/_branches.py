"""Reads a record as another worktree or an unmerged branch has it."""

from __future__ import annotations

import contextlib
import functools
from pathlib import Path

from agent_guidance import GuidanceError, Record, git

from . import _format

_TIPS = "for-each-ref", "--format=%(objectname) %(committerdate:unix)"


def worktree_version(root: Path, data_set: str, collection: str, id: str) -> Record | None:
    """Give a record of the project at `root`; None if it is absent or unreadable."""
    with contextlib.suppress(ValueError):
        if content := _format.read(root / _relative(data_set, collection, id)):
            return _format.decode(content)
    return None


def unmerged_tips(root: Path) -> dict[str, float]:
    """Give the last commit of each branch that HEAD does not contain, with its time."""
    try:
        listed = git(root, *_TIPS, "--no-merged=HEAD", "refs/heads", "refs/remotes")
    except GuidanceError:
        return {}
    return {tip: float(time) for tip, time in map(str.split, listed.decode().splitlines())}


@functools.lru_cache(4096)
def committed_version(
    root: Path, commit: str, data_set: str, collection: str, id: str
) -> Record | None:
    """Give a record as a commit has it; None if it is absent or unreadable."""
    try:
        return _format.decode(
            git(root, "show", f"{commit}:./{_relative(data_set, collection, id)}")
        )
    except (GuidanceError, ValueError):
        return None


def _relative(data_set: str, collection: str, id_: str) -> str:
    return f".agent-guidance/{data_set}/{collection}/{_format.escape(id_)}{_format.SUFFIX}"
