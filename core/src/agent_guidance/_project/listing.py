"""A project's files, less the ignored and the secret."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from .._errors import GuidanceError
from .._secrets import is_secret_file
from .disk import is_link
from .git import git

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_FILES = 500_000
_LIST = "ls-files", "-z", "--cached", "--others", "--exclude-standard"
NEVER_LISTED = frozenset(
    {".git", ".hg", ".svn", ".agent-guidance", "node_modules", "__pycache__", ".venv", ".tox"}
    | {".agentic-tools-mcp", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"}
)


def list_files(root: Path, *, in_git: bool, among: Collection[str] | None = None) -> list[str]:
    """Give sorted relative POSIX paths: all of them, or those among some."""
    names: list[str] = []
    for name in _candidates(root, in_git=in_git) if among is None else _among(root, in_git, among):
        if NEVER_LISTED.isdisjoint(name.split("/")) and not is_secret_file(name):
            names.append(name)
            if len(names) > MAX_FILES:
                raise GuidanceError(
                    "TOO_LARGE", f"{root} has over {MAX_FILES:,} files. Name a folder inside it."
                )
    return sorted(names)


def _among(root: Path, in_git: bool, paths: Collection[str]) -> Collection[str]:
    wanted = {path for path in paths if os.path.isfile(root / path)}
    if in_git and wanted:
        with contextlib.suppress(GuidanceError):
            listed = git(root, *_LIST, "--", *(f":(literal){path}" for path in wanted))
            # What git does not name may be ignored, or lie in a nested repository.
            if wanted <= set(os.fsdecode(listed).split("\0")):
                return wanted
    return wanted and wanted.intersection(_candidates(root, in_git=in_git))


def _candidates(root: Path, *, in_git: bool) -> Iterator[str]:
    listed = b""
    if in_git:
        with contextlib.suppress(GuidanceError):
            listed = git(root, *_LIST)
    # Git lists nothing in a folder that it ignores as a whole, or when it is not installed.
    if not listed:
        yield from _walk(root)
    prefix = f"{root}{os.sep}"
    for name in dict.fromkeys(os.fsdecode(listed).split("\0")[:-1]):
        if os.path.isfile(prefix + name):
            yield name
        elif os.path.exists(f"{prefix}{name}/.git") and not os.path.islink(prefix + name):
            inner = name.rstrip("/")
            yield from (f"{inner}/{file}" for file in _candidates(root / inner, in_git=True))


def _walk(root: Path) -> Iterator[str]:
    from pathspec import GitIgnoreSpec

    pending: list[tuple[str, list[tuple[str, GitIgnoreSpec]]]] = [("", [])]
    while pending:
        folder, rules = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(root / folder)}
        except OSError:
            continue
        if folder and "pyvenv.cfg" in entries:
            continue
        if ".gitignore" in entries and entries[".gitignore"].is_file(follow_symlinks=False):
            lines = (root / folder / ".gitignore").read_text("utf-8-sig", "replace").splitlines()
            valid = [line for line in lines if _is_pattern(line)]
            rules = [(folder, GitIgnoreSpec.from_lines(valid)), *rules]
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False) and not is_link(entry)
            path = folder + name + "/" * is_folder
            verdicts = (spec.check_file(path[len(base) :]).include for base, spec in rules)
            if name in NEVER_LISTED or next((v for v in verdicts if v is not None), False):
                continue
            if is_folder:
                pending.append((path, rules))
            elif os.path.isfile(entry.path):
                yield path


def _is_pattern(line: str) -> bool:
    """Git passes over a malformed pattern, where pathspec raises."""
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True
