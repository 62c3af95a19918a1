"""The `git` connector: a repository's committed files and its recent commits."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from agent_guidance import GuidanceError, git

from .._config.harness import declared_repo, git_folder
from ..protocol import Context, Message, seal
from . import file_items, history
from .reader import Unchanged

MAX_COMMITS = 2_000
MAX_CHANGED_PATHS = 100
_REMOTE = re.compile(r"(?:(https?|ssh|git)://)?(?:[^/]*@)?([\w.-]+)(:\d+)?[:/](.+?)(?:\.git)?/?")


def run(context: Context) -> Iterator[Message | Unchanged]:
    """Send what differs from `context.known`; nothing if the commit is that of the cursor."""
    yield file_items.hello("git")
    folder = git_folder(context.harness_root, context.harness, context.source)
    commit = resolve(folder, context.source.get("ref") or "HEAD")
    if context.cursor != {"commit": commit}:
        reading = _Reading(context, folder, commit)
        yield from reading.files()
        yield from reading.commits()
    yield {"type": "state", "cursor": {"commit": commit}}
    yield {"type": "closed", "status": "ok"}


def resolve(folder: Path, ref: str) -> str:
    """Give the commit that a ref names."""
    try:
        found = git(folder, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except GuidanceError as error:
        raise GuidanceError("GIT_FAILED", f"{ref} names no commit. {error.message}") from error
    return found.decode().strip()


class _Reading:
    def __init__(self, context: Context, folder: Path, commit: str) -> None:
        self._context, self._folder, self._commit = context, folder, commit
        self._repo = context.source.get("repo") or folder.name
        self._choice = file_items.Choice(context.source)

    def files(self) -> Iterator[Message | Unchanged]:
        scope = f"{self._context.source_id}:file:"
        changed: dict[str, tuple[str, bool]] = {}
        count, known = 0, self._context.known
        for path, blob, size in self._tree():
            if known.get(scope + path) == blob:
                count += 1
                yield Unchanged(scope + path)
            elif not self._choice.skips(path):
                read = self._choice.reads(path, file_items.kind_of(path) is not None)
                changed[path] = blob, read and size <= file_items.MAX_FILE_BYTES
        times = history.last_changes(self._folder, self._commit, changed)
        contents = history.blobs(self._folder, [blob for blob, read in changed.values() if read])
        link, fallback = self._link(), max(times.values(), default=history.timestamp(0))
        for path, (blob, read) in changed.items():
            text = file_items.decode(path, next(contents) if read else None)
            if text is not None or self._choice.assets:
                count += 1
                yield file_items.file_item(
                    path,
                    text,
                    file_items.kind_of(path) or "text",
                    self._repo,
                    id=scope + path,
                    rev=blob,
                    rev_time=times.get(path, fallback),
                    rev_exact=True,
                    **({"uri": link + quote(path)} if link else {}),
                )
        yield file_items.listing(scope, count)

    def commits(self) -> Iterator[Message | Unchanged]:
        scope, known = f"{self._context.source_id}:commit:", self._context.known
        listed = git(self._folder, "rev-list", f"-n{MAX_COMMITS}", self._commit, "--")
        commits = listed.decode().split()
        yield from (Unchanged(scope + each) for each in commits if scope + each in known)
        new = [each for each in commits if scope + each not in known]
        for commit, time, touched in history.changes(self._folder, new):
            paths = [path for path in touched if not self._choice.skips(path)]
            props = {"repo": self._repo, "sha": commit, "changed": len(paths)}
            yield seal(
                {
                    "id": scope + commit,
                    "kind": "commit",
                    "rev": commit,
                    "rev_time": time,
                    "rev_exact": True,
                    "props": props | {"paths": paths[:MAX_CHANGED_PATHS]},
                }
            )
        yield file_items.listing(scope, len(commits))

    def _tree(self) -> Iterator[tuple[str, str, int]]:
        """Give each plain file's path, blob and size; links and submodules are left out."""
        for entry in os.fsdecode(git(self._folder, "ls-tree", "-rlz", self._commit)).split("\0"):
            if entry.startswith("100"):
                about, _, path = entry.partition("\t")
                _, _, blob, size = about.split()
                yield path, blob, int(size) if size.isdigit() else 0

    def _link(self) -> str:
        """Give the start of each file's address at the forge, without any user or password."""
        declared = declared_repo(self._context.harness, self._context.source.get("repo"))
        asked = "config", "--default", "", "--get", "remote.origin.url"
        origin = declared.get("origin") or os.fsdecode(git(self._folder, *asked)).strip()
        found = _REMOTE.fullmatch(origin) if ":" in origin and origin.isprintable() else None
        if not found or "." not in found[2]:
            return ""
        port = found[3] if found[3] and found[1] in ("http", "https") else ""
        branch = self._context.source.get("branch") or declared.get("default_branch") or "main"
        view = "-/blob" if "gitlab" in found[2] else "blob"
        inside = git(self._folder, "rev-parse", "--show-prefix").rstrip(b"\n")
        return f"https://{found[2]}{port}/{found[4]}/{view}/{quote(branch)}/{quote(inside)}"
