"""The cursor of a `git` source: the commit that was read, and what could not be read of it."""

from __future__ import annotations

from pathlib import Path

from agent_guidance import GuidanceError, git

from .._config.harness import Source

# What a clone may lack, by the name that the cursor gives it.
GAPS = {
    "files": "this partial clone has not downloaded some files, so only their paths are in the "
    "graph. To add them, check them out and run `agent-guidance kg sync --build`",
    "history": "this partial clone lacks the trees of older commits, so the graph does not say "
    "which files those changed",
    "submodules": "submodules are not in the graph, unless a source of their own reads them",
}


def resolve(folder: Path, ref: str) -> str:
    """Give the commit that a ref names."""
    try:
        found = git(folder, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except GuidanceError as error:
        raise GuidanceError("GIT_FAILED", f"{ref} names no commit. {error.message}") from error
    return found.decode().strip()


def is_unchanged(folder: Path, source: Source, cursor: object) -> bool:
    """Whether a source still is at the commit of its cursor, and nothing was missing then."""
    try:
        commit = resolve(folder, source.get("ref") or "HEAD")
    except GuidanceError:
        return False
    return cursor in ({"commit": commit}, {"commit": commit, "gaps": ["submodules"]})
