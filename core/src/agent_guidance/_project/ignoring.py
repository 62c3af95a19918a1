"""Tells which files are tracked and which are ignored: by asking git, or else by `.gitignore`."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._errors import GuidanceError
from .git import git
from .listing import split
from .repository import common_dir, git_dir, pointed_at

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_REMOTE = re.compile(r'\[remote "[^\n"]{0,200}"\][^\[]{0,500}?\burl ?= ?(.*)')


class Checkout:
    """The ignore rules of one worktree, or of a plain folder. Paths are relative to the project.

    Args:
        root: The project's folder.
        base: Where in it this checkout starts: empty, or a path ending in `/`.
        top: The top of its worktree, which may lie above the project; None with no repository.

    Attributes:
        tracked: The tracked files, and the folders that hold them.
        absent: The topmost tracked paths that a sparse checkout lacks.
        index: The file in which git lists what it tracks.
    """

    def __init__(self, root: Path, base: str, top: Path | None) -> None:
        self.tracked: set[str] = set()
        self.absent: set[str] = set()
        self.index = top and git_dir(top) / "index"
        self._root, self._base, self._top = root, base, top
        self._asks_git = top is not None
        self._rules: dict[str, list[tuple[str, GitIgnoreSpec]]] = {}

    def read_index(self) -> set[str]:
        """Read what git tracks, and give the paths for which that has changed."""
        folder, before = self._root / self._base, self.tracked
        try:
            rows = os.fsdecode(git(folder, "ls-files", "-z", "-t", "--cached")).split("\0")[:-1]
            # Git has nothing to say of a folder that it ignores as a whole.
            self._asks_git = bool(rows) or folder == self._top or not self._ask_git([self._base])
        except GuidanceError:
            rows, self._asks_git = [], False
        self.tracked = {self._base + row[2:] for row in rows}
        folders = {split(path)[0] for path in self.tracked}
        while folders := folders - self.tracked - {""}:
            self.tracked |= folders
            folders = {split(path)[0] for path in folders}
        self.absent = self._absent([self._base + row[2:] for row in rows if row[0] == "S"])
        return before ^ self.tracked

    def ignored(self, paths: Collection[str]) -> set[str]:
        """Give those of the paths that a rule matches. A folder's path ends in `/`."""
        if self._asks_git:
            with contextlib.suppress(GuidanceError):
                return self._ask_git(paths)
        return set(filter(self._matches, paths))

    def forget_rules(self) -> None:
        """Read the `.gitignore` files again when they are next needed."""
        self._rules.clear()

    def rule_files(self) -> Iterator[Path]:
        """Give the files outside the checkout's own folders that decide what is ignored."""
        if self._top is None:
            return
        folder, common = self._root / self._base, common_dir(self._top)
        common = common if common.is_dir() else git_dir(self._top)
        yield from (common / "config", common / "info/exclude")
        yield from (up / ".gitignore" for up in folder.parents if up.is_relative_to(self._top))
        if not self._base:
            own = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
            yield from (own / "ignore", own / "config", Path(os.path.expanduser("~/.gitconfig")))
            with contextlib.suppress(GuidanceError):
                named = git(folder, "config", "--path", "core.excludesFile")
                yield self._top / os.fsdecode(named).strip()

    def _absent(self, skipped: list[str]) -> set[str]:
        found = set()
        paths = set(skipped)
        while paths := {path for path in paths if not os.path.lexists(self._root / path)}:
            found |= paths
            paths = {split(path)[0] for path in paths} - found
        return {path for path in found if split(path)[0] not in found}

    def _ask_git(self, paths: Collection[str]) -> set[str]:
        # `./` keeps a name that starts with a colon from being read as pathspec magic.
        asked = {f"./{path[len(self._base) :]}".removesuffix("/"): path for path in paths}
        question = "check-ignore", "-z", "--stdin", "--no-index"
        stdin = os.fsencode("\0".join(asked) + "\0")
        answer = git(self._root / self._base, *question, stdin=stdin, ok=(0, 1))
        return {asked[name] for name in os.fsdecode(answer).split("\0") if name in asked}

    def _matches(self, path: str) -> bool:
        rules = self._rules_in(split(path)[0])
        verdicts = (spec.check_file(path[len(folder) :]).include for folder, spec in rules)
        return next((verdict for verdict in verdicts if verdict is not None), False)

    def _rules_in(self, folder: str) -> list[tuple[str, GitIgnoreSpec]]:
        """Give the rules that apply in a folder, the nearest first."""
        if folder not in self._rules:
            rules = [] if folder == self._base else self._rules_in(split(folder)[0])
            file = self._root / folder / ".gitignore"
            if os.path.isfile(file) and not os.path.islink(file):
                with contextlib.suppress(OSError):
                    rules = [(folder, _compile(file.read_text("utf-8-sig", "replace"))), *rules]
            self._rules[folder] = rules
        return self._rules[folder]


def _compile(text: str) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in text.splitlines():
        # Git passes over a malformed pattern, where pathspec raises.
        with contextlib.suppress(ValueError):
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(patterns)


def is_other_checkout(folder: Path, root: Path, repository: Path | None) -> bool:
    """Whether a folder with a `.git` holds files that the project has already, in another state.

    That is a worktree or a clone of the project's repository, or a worktree of a repository that
    lies in the project. Submodules and unrelated clones belong to the project.
    """
    ours = repository and common_dir(repository)
    if own := pointed_at(folder / ".git"):
        common = own.parent.parent
        inside = common.name == ".git" and common.is_relative_to(root)
        # After the repository has moved, its worktrees point at nothing.
        return own.parent.name == "worktrees" and (common == ours or inside or not own.exists())
    if repository is None or ours is None:
        return False
    return not _remotes(folder / ".git").isdisjoint({repository.as_posix(), *_remotes(ours)})


def _remotes(common: Path) -> set[str]:
    config = common / "config"
    try:
        text = config.read_text("utf-8", "replace") if os.path.isfile(config) else ""
    except OSError:
        return set()
    return {url.strip().removesuffix(".git").rstrip("/.") for url in _REMOTE.findall(text)}
