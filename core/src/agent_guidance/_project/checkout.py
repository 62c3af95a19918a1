"""What `git status` says of a project, as far as the caller may know."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import attrs

from .git import git

if TYPE_CHECKING:
    from .project import Project

FileState = Literal["new", "changed", "deleted", "in conflict"]
# In porcelain format 2, for a changed, an unmerged and an untracked file.
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


@attrs.frozen(kw_only=True)
class Checkout:
    """A project's branch, and its uncommitted files.

    Attributes:
        branch: None if HEAD is detached.
        commit: That of HEAD, or `(initial)`.
        upstream: The branch that it follows, if any.
        ahead: How many commits the upstream lacks.
        behind: How many of the upstream's commits it lacks.
        uncommitted: By path from the project's root, without the files that the project hides.
    """

    branch: str | None
    commit: str
    upstream: str | None
    ahead: int
    behind: int
    uncommitted: Mapping[str, FileState]


def read_checkout(
    project: Project, *, quick: bool = False, timeout: float = 60, index: Path | None = None
) -> Checkout | None:
    """Run `git status`. Give None if the project is in no repository, or may not be read.

    Args:
        project: Only the files in its folder are listed.
        quick: List a new folder as `folder/`, not file by file, and leave `ahead` and `behind` 0.
        timeout: As for `git`.
        index: As for `git`.
    """
    if project.repository is None or not project.readable:
        return None
    depth = ("-unormal", "--no-ahead-behind") if quick else ("-uall",)
    options = "--porcelain=v2", "-z", "--branch", "--no-renames", *depth
    # Any pathspec turns git's cache of untracked files off.
    within = () if project.root == project.repository else ("--", ".")
    output = git(project.root, "status", *options, *within, timeout=timeout, index=index)
    headers, uncommitted = {}, {}
    for record in filter(None, os.fsdecode(output).split("\0")):
        if record.startswith("# "):
            key, _, value = record[2:].partition(" ")
            headers[key] = value
            continue
        name = record.split(" ", _FIELDS_BEFORE_PATH[record[0]])[-1]
        path = os.path.relpath(project.repository / name, project.root).replace(os.sep, "/")
        if not project.hides(path):
            uncommitted[f"{path}/" if name.endswith("/") else path] = _state(record)
    ahead, behind = ("+0 -0" if quick else headers.get("branch.ab", "+0 -0")).split()
    return Checkout(
        branch=None if headers["branch.head"] == "(detached)" else headers["branch.head"],
        commit=headers["branch.oid"],
        upstream=headers.get("branch.upstream"),
        ahead=int(ahead),
        behind=-int(behind),
        uncommitted=uncommitted,
    )


def _state(record: str) -> FileState:
    kind, letters = record[0], record[2:4]
    if kind == "u":
        return "in conflict"
    if kind == "?" or "A" in letters:
        return "new"
    return "deleted" if "D" in letters else "changed"
