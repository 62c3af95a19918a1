"""Finds rules that speak of files or symbols that no longer exist.

Git's history decides: a name that the project never had is an example, or somebody else's.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Sequence

from agent_guidance import Project, git

from .documents import RuleFile

_FILE = re.compile(r"(?=.*[./])[\w.-]++(?:/[\w.-]++)*+/?")
_SYMBOL = re.compile(r"(?:\w++(?:\.|::))*+([A-Za-z_]\w{3,}+)(?:\(\))?")
_WRITTEN_AS_CODE = re.compile(r"[a-z][A-Z]|[A-Za-z]_[A-Za-z]|\(\)")
_NOT_PROSE = [".", *(f":!*.{suffix}" for suffix in ("md", "mdc", "rst", "txt")), ":!*.*rules"]


def outdated(project: Project, rule_files: Sequence[RuleFile], paths: Collection[str]) -> list[str]:
    """Give a line for each name that the project had when a rule was written, and has no more."""
    if project.repository is None or not _output(project, "rev-parse", "-q", "--verify", "HEAD"):
        return []
    lines = []
    present = _endings(paths)
    for file in rule_files:
        if file.kind.is_history:
            continue
        files = {code for _, code in file.code if _FILE.fullmatch(code)}
        files = {code for code in files if posixpath.normpath(code) not in present}
        symbols = {
            code: found[1]
            for _, code in file.code
            if (found := _SYMBOL.fullmatch(code)) and _WRITTEN_AS_CODE.search(code, found.start(1))
        }
        missing = {*symbols.values()} - _in_code(project, {*symbols.values()}, "--untracked")
        if not files and not missing:
            continue
        commits = _output(project, "log", "--format=%H", "--", f":(literal){file.path}").split()
        had_files, had_symbols = set[str](), set[str]()
        for commit in dict.fromkeys(["HEAD", *commits[:1], *commits[-1:]]):
            tree = _output(project, "ls-tree", "-r", "-z", "--name-only", commit).split("\0")
            had_files |= _endings(
                [path for path in tree if not os.path.lexists(project.root / path)]
            )
            had_symbols |= _in_code(project, missing, commit)
        for line, code in dict.fromkeys(file.code):
            if code in files and posixpath.normpath(code) in had_files:
                lines.append(f"{file.path}:{line} names {code}, which no longer exists")
            elif symbols.get(code) in had_symbols:
                lines.append(f"{file.path}:{line} names {code}, which is no longer in the code")
    return lines


def _in_code(project: Project, names: Collection[str], where: str) -> set[str]:
    """Give those of the names that stand in the code of a commit, or of the work tree."""
    if not names:
        return set()
    patterns = [word for name in sorted(names) for word in ("-e", name)]
    return set(_output(project, "grep", "-IFwoh", *patterns, where, "--", *_NOT_PROSE).split())


def _output(project: Project, *arguments: str) -> str:
    return os.fsdecode(git(project.root, *arguments, ok=(0, 1)))  # `grep` gives 1 for no match.


def _endings(paths: Collection[str]) -> set[str]:
    """Give every way to name the files and their folders: `a/b/c`, `b/c`, `c`, `a/b`, `b`, `a`."""
    split = [tuple(path.split("/")) for path in paths]
    wholes = {parts[:end] for parts in split for end in range(1, len(parts) + 1)}
    return {"/".join(parts[start:]) for parts in wholes for start in range(len(parts))}
