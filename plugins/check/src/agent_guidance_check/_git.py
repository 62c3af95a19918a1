"""Asks git which files differ from a commit, and what they held there."""

from __future__ import annotations

import functools
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from agent_guidance import GuidanceError, Listing, Project, find_commit, git, is_link, read_blobs

_SUBMODULE = "160000"


class Blob(NamedTuple):
    """A version of a file in the repository, or submodule, at `folder`."""

    folder: Path
    id: str


Versions = tuple[Blob | None, Blob | None]
"""A file before and after. None is a file that is absent, or else the one in the work tree."""


def find_base(project: Project, base: str) -> tuple[str, str]:
    """Give the commit to compare with, and a note if it is not the one that was meant.

    That is where HEAD's history left `base`, so that later work on `base` is no part of the change.
    """
    root = project.root
    if project.repository is None:
        raise GuidanceError(
            "NOT_A_REPOSITORY", f"{root} is not in a git repository, so it has no changes to check."
        )
    head = find_commit(root, "HEAD")
    if not base:
        return head or git(root, "hash-object", "-t", "tree", "--stdin").decode().strip(), ""
    if not (commit := find_commit(root, base)):
        raise GuidanceError(
            "NOT_FOUND",
            f"'{base[:200]}' is no commit, branch or tag here. In a shallow clone, fetch it.",
        )
    if head and (fork := git(root, "merge-base", commit, head, ok=(0, 1)).decode().strip()):
        return fork, ""
    return commit, f"{base} shares no history with HEAD here, so every difference from it counts."


def against_work_tree(
    project: Project, files: Collection[str], base: str
) -> dict[str, Blob | None]:
    """Give each of the project's files that is new, changed or gone, with what it was."""
    known: set[str] = set()
    changed: dict[str, Blob | None] = {}
    for folder, prefix, commit in _repositories(project.root, "", base):
        known.update(_tree(folder, prefix, commit)[0])
        changed |= {prefix + name: old for name, (old, _) in _differences(folder, commit)}
    gone = _own(project, [p for p in changed if p not in files and not _is_file(project.root / p)])
    new = dict.fromkeys(path for path in files if path not in known)
    return new | {p: old for p, old in changed.items() if p in files or (p in gone and old)}


def between(project: Project, base: str, tree: str) -> dict[str, Versions]:
    """Give each of the project's files that differs between a commit and a tree."""
    if not tree.isalnum():
        raise GuidanceError("INVALID_ARGUMENT", "'tree' must be the id of a git tree or commit.")
    changed = dict(_differences(project.root, base, tree))
    return {path: changed[path] for path in _own(project, changed)}


def contents_of(blobs: Collection[Blob]) -> dict[Blob, bytes]:
    """Give the content of each."""
    contents = {}
    for folder in {each.folder for each in blobs}:
        ids = [each.id for each in blobs if each.folder == folder]
        try:
            for id_, content in zip(ids, read_blobs(folder, ids), strict=True):
                contents[Blob(folder, id_)] = content
        except GuidanceError as error:
            raise GuidanceError(
                error.code,
                f"This clone lacks the earlier version of a changed file. {error.message} "
                "Run `git diff` against the base once, which fetches it.",
            ) from error
    return contents


def _own(project: Project, paths: Collection[str]) -> set[str]:
    """Keep the paths that would be among the project's files, as this caller sees them."""
    return {path for path in Listing.of(paths).files if not project.hides(path)}


def _is_file(path: Path) -> bool:
    return os.path.isfile(path) or os.path.islink(path)


def _repositories(folder: Path, prefix: str, commit: str) -> Iterator[tuple[Path, str, str]]:
    """Give a repository and each submodule that is checked out, with the commit to compare with.

    Git is not let into submodules by itself, since there it would run their filters.
    """
    yield folder, prefix, commit
    for name, recorded in _tree(folder, prefix, commit)[1].items():
        inner = folder / name
        if not is_link(inner) and inner.resolve() == inner and (inner / ".git").exists():
            start = find_commit(inner, recorded) or find_commit(inner, "HEAD")
            yield from _repositories(inner, f"{prefix}{name}/", start) if start else ()


@functools.lru_cache(8)
def _tree(folder: Path, prefix: str, commit: str) -> tuple[Sequence[str], Mapping[str, str]]:
    """Give the paths that a commit has in a folder, and the commit of each submodule."""
    rows = [row.partition("\t") for row in _words(git(folder, "ls-tree", "-rz", commit))]
    submodules = {name: about.split()[2] for about, _, name in rows if about.startswith(_SUBMODULE)}
    return [prefix + name for _, _, name in rows], submodules


def _differences(folder: Path, *trees: str) -> Iterator[tuple[str, Versions]]:
    options = "--relative", "--raw", "--no-abbrev", "--no-renames", "-z"
    words = _words(git(folder, "diff", *options, *trees, "--"))
    for about, name in zip(words[::2], words[1::2], strict=True):
        old_mode, new_mode, *ids, _ = about[1:].split()
        if _SUBMODULE not in (old_mode, new_mode):
            old, new = (Blob(folder, each) if each.strip("0") else None for each in ids)
            yield name, (old, new)


def _words(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
