"""Asks git for the sizes of blobs, and what commits changed. A partial clone lacks some."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from pathlib import Path

from agent_guidance import GuidanceError, git

# With more paths than this, git is quicker to list every change than to filter them.
_NAMED_PATHS = 50


def timestamp(seconds: float) -> str:
    """Write a kg/1 time."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def blob_sizes(folder: Path, commit: str, ids: Collection[str]) -> dict[str, int]:
    """Give the size of those of a commit's blobs that are here: a partial clone lacks some."""
    if not ids:
        return {}
    listed = git(folder, "rev-list", "--objects", "--missing=print", "--no-walk", commit, "--")
    missing = {line[1:].decode() for line in listed.split(b"\n") if line.startswith(b"?")}
    asked = "".join(f"{id_}\n" for id_ in ids if id_ not in missing).encode()
    answers = git(folder, "cat-file", "--batch-check", "--buffer", stdin=asked).decode()
    rows = map(str.split, answers.splitlines())
    return {row[0]: int(row[2]) for row in rows if len(row) == 3}


def last_changes(folder: Path, commit: str, paths: Collection[str]) -> dict[str, str]:
    """Give the time of each path's last commit, as far back as the clone can tell."""
    from agent_guidance_code import Code

    wanted, times = set(paths), dict[str, str]()
    named = list(wanted) if len(wanted) <= _NAMED_PATHS else []
    with contextlib.suppress(GuidanceError):
        for each in Code.read_commits(folder, [commit] if wanted else [], paths=named):
            times |= dict.fromkeys(wanted.intersection(each.paths), timestamp(each.time))
            wanted.difference_update(each.paths)
            if not wanted:
                break
    return times


def recent_commits(folder: Path, commit: str, most: int) -> dict[str, str]:
    """Give the time of a commit and of its nearest ancestors. This needs none of their trees."""
    listed = git(folder, "rev-list", "--timestamp", f"-n{most}", commit, "--").decode()
    return {id_: timestamp(int(seconds)) for seconds, id_ in map(str.split, listed.splitlines())}


def changed_paths(folder: Path, commits: Sequence[str]) -> dict[str, Sequence[str]]:
    """Give the paths that each commit changed, up to the first whose trees the clone lacks."""
    from agent_guidance_code import Code

    found = {}
    with contextlib.suppress(GuidanceError):
        for each in Code.read_commits(folder, commits, walk=False):
            found[each.id] = each.paths
    return found
