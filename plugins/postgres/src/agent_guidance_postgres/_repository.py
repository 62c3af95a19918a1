"""What a git repository says of which project it is.

The name is read from `.git`, never from a committed file. An unpacked archive can bring a `.git`
that names any remote, so the name proves nothing. The first commit does: a stranger lacks it.
"""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from agent_guidance import GuidanceError, Project, git

COMMIT = "commit:"
# Git's short form for ssh. A single letter is a Windows drive.
_SCP = re.compile(r"((?:[^/:\[]*@)?\[[^/\]]+\]|[^/:]{2,}):(?!//)(.*)", re.DOTALL)
_LOCAL_CLONES_FOLLOWED = 4
_LONG_HISTORY = 1_000
# One of these in `.git` changes whenever a remote or a branch does.
_WATCHED = ("config", "refs/heads", "logs/HEAD", "reftable", "shallow")


class Repository:
    """Names a repository. It runs git again only if a remote or a branch may have changed."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._known: tuple[Path, object, str | None] | None = None
        self._root = ""

    def name(self) -> str | None:
        """Give its remote, or else its first commit; None if it has neither."""
        marker = self._top / ".git"
        if not marker.is_file() and not (marker / "HEAD").exists():
            return None
        if self._known is None or self._known[1] != self._stamp(self._known[0]):
            common = (self._top / _ask(self._top, "rev-parse", "--git-common-dir")).resolve()
            stamp = self._stamp(common)
            owned = self._owns(common)
            self._root = self._first_commit() if owned else ""
            name = (_remote(self._top) or self._root or None) if owned else None
            self._known = common, stamp, name
        return self._known[2]

    def history(self) -> str:
        """Give its first commit; nothing if it has none, or is a shallow clone."""
        whole = self.name() and self._known and not (self._known[0] / "shallow").exists()
        return self._root if whole else ""

    def holds(self, name: str) -> bool:
        """Whether it has the commit that a name stands for, even if that has been amended since."""
        return self._has(name) and self.name() is not None

    def _has(self, name: str) -> bool:
        try:
            git(self._top, "rev-parse", "--verify", f"{name.removeprefix(COMMIT)}^{{commit}}")
        except GuidanceError:
            return False
        return True

    def _first_commit(self) -> str:
        # A long history takes seconds to walk, and its start is no longer rewritten.
        long = self._root and _ask(self._top, "rev-list", "-1", f"--skip={_LONG_HISTORY}", "--all")
        if long and self._has(self._root) and not self._has(f"{self._root}^"):
            return self._root
        roots = _ask(self._top, "rev-list", "--max-parents=0", "--all").split()
        return COMMIT + roots[-1] if roots else ""

    def _owns(self, common: Path) -> bool:
        """A `.git` that is a file or a link counts only if the repository points back at it."""
        if Project(self._top, self._top).common_dir == common:
            return True
        submodule = _ask(self._top, "config", "--local", "--default", "", "--get", "core.worktree")
        return bool(submodule) and (common / submodule).resolve() == self._top

    def _stamp(self, common: Path) -> object:
        stamps = []
        for path in (self._top / ".git", *(common / each for each in _WATCHED)):
            with contextlib.suppress(OSError):
                status = os.lstat(path)
                stamps.append((status.st_ino, status.st_mtime_ns, status.st_size))
        return stamps


def normalize(url: str) -> str | None:
    """Give `host/path`, the same over ssh and https; None for a folder."""
    url = re.sub(r"^[\w+.-]+::", "", url)  # A remote helper, as in `gcrypt::https://…`.
    if short := _SCP.fullmatch(url):
        url = f"ssh://{short[1]}/{short[2]}"
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if not parts.hostname or parts.scheme == "file":
        return None
    path = "/".join(filter(None, unquote(parts.path).lower().split("/")))
    return f"{parts.hostname}/{path.removesuffix('.git')}"


def _remote(top: Path) -> str | None:
    for _ in range(_LOCAL_CLONES_FOLLOWED):
        if not (names := _ask(top, "remote").splitlines()):
            break
        url = _ask(top, "remote", "get-url", "--", "origin" if "origin" in names else names[0])
        if name := normalize(url):
            return name
        # A clone of a local clone is that one's project. A bare repository is not asked, since a
        # clone's files can hold one.
        top = top / url.removeprefix("file://").removesuffix("/.git")
        if not os.path.isdir(top / ".git"):
            break
    return None


def _ask(top: Path, *arguments: str) -> str:
    return os.fsdecode(git(top, *arguments)).strip()
