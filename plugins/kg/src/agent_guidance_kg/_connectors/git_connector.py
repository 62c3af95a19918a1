"""The `git` connector: a repository's committed files and its recent commits."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from agent_guidance import GuidanceError, git, read_blobs

from .._config.harness import declared_repo, git_folder
from ..protocol import Context, Message, seal
from . import file_items, framing, history
from .cursor import GAPS, resolve
from .parsing import with_definitions
from .reader import Unchanged

MAX_COMMITS = 2_000
MAX_CHANGED_PATHS = 100
# Marks the revision of an item that was made without its content, so that it is read again.
_INCOMPLETE = "-incomplete"
_REMOTE = re.compile(r"(?:(https?|ssh|git)://)?(?:[^/]*@)?([\w.-]+)(:\d+)?[:/](.+?)(?:\.git)?/?")


def run(context: Context) -> Iterator[Message | Unchanged]:
    """Send the files and commits that differ from `context.known`.

    The cursor holds the commit that was read, and under `gaps` what could not be read of it.
    """
    return with_definitions(_messages(context), context)


def _messages(context: Context) -> Iterator[Message | Unchanged]:
    yield framing.hello("git")
    folder = git_folder(context.harness_root, context.harness, context.source)
    commit = resolve(folder, context.source.get("ref") or "HEAD")
    reading = _CommitItems(context, folder, commit)
    yield from reading.files()
    yield from reading.commits()
    gaps = sorted(reading.gaps)
    yield from ({"type": "log", "level": "warning", "message": GAPS[gap]} for gap in gaps)
    yield {"type": "state", "cursor": {"commit": commit} | ({"gaps": gaps} if gaps else {})}
    yield {"type": "closed", "status": "ok"}


class _CommitItems:
    """Makes the items of one commit of a repository."""

    def __init__(self, context: Context, folder: Path, commit: str) -> None:
        self._context, self._folder, self._commit = context, folder, commit
        self._repo = context.source.get("repo") or folder.name
        self._choice = file_items.Choice(context)
        self._commits = history.recent_commits(folder, commit, MAX_COMMITS)
        self._taken: dict[str, str] = {}
        self.gaps: set[str] = set()

    def files(self) -> Iterator[Message | Unchanged]:
        scope = f"{self._context.source_id}:file:"
        changed: dict[str, tuple[str, bool]] = {}
        count, known = 0, self._context.known
        for path, blob, size in self._tree():
            if known.get(scope + path) == blob:
                count += 1
                yield Unchanged(scope + path)
            else:
                read = self._choice.reads(path, file_items.kind_of(path) is not None)
                if size is None and read:
                    self.gaps.add("files")
                    changed[path] = blob + _INCOMPLETE, False
                else:
                    changed[path] = blob, read and (size or 0) <= file_items.MAX_FILE_BYTES
        times = history.last_changes(self._folder, self._commit, changed)
        contents = read_blobs(self._folder, [blob for blob, read in changed.values() if read])
        link, fallback = self._link(), self._commits[self._commit]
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
        yield framing.listing(scope, count)

    def commits(self) -> Iterator[Message | Unchanged]:
        scope, known = f"{self._context.source_id}:commit:", self._context.known
        commits = self._commits
        yield from (Unchanged(scope + each) for each in commits if known.get(scope + each) == each)
        new = [each for each in commits if known.get(scope + each) != each]
        changes = history.changed_paths(self._folder, new)
        for commit in new:
            time, touched = commits[commit], changes.get(commit)
            if touched is None:
                self.gaps.add("history")
            paths = [path for path in touched or () if path in self._taken]
            props = {"repo": self._repo, "sha": commit, "paths": paths[:MAX_CHANGED_PATHS]}
            yield seal(
                {
                    "id": scope + commit,
                    "kind": "commit",
                    "rev": commit + _INCOMPLETE if touched is None else commit,
                    "rev_time": time,
                    "rev_exact": True,
                    "props": props if touched is None else props | {"changed": len(paths)},
                }
            )
        yield framing.listing(scope, len(commits))

    def _tree(self) -> Iterator[tuple[str, str, int | None]]:
        """Give each taken file's path and blob, and its size if the blob is new and is here."""
        files = {}
        for entry in os.fsdecode(git(self._folder, "ls-tree", "-rz", self._commit)).split("\0"):
            about, _, path = entry.partition("\t")
            if about.startswith("100"):
                files[path] = about.split()[2]
            elif about.startswith("160"):
                self.gaps.add("submodules")

        def read(path: str) -> bytes | None:
            with contextlib.suppress(GuidanceError):
                return next(read_blobs(self._folder, [files[path]])) if path in files else None
            return None

        self._taken = {path: files[path] for path in self._choice.taken(files, read)}
        known, scope = self._context.known, f"{self._context.source_id}:file:"
        new = {blob for path, blob in self._taken.items() if known.get(scope + path) != blob}
        sizes = history.blob_sizes(self._folder, self._commit, new)
        return ((path, blob, sizes.get(blob)) for path, blob in self._taken.items())

    def _link(self) -> str:
        """Give the start of each file's address at the forge, without any user or password."""
        declared = declared_repo(self._context.harness, self._context.source.get("repo"))
        asked = "config", "--default", "", "--get", "remote.origin.url"
        origin = declared.get("origin") or os.fsdecode(git(self._folder, *asked)).strip()
        found = _REMOTE.fullmatch(origin) if ":" in origin and origin.isprintable() else None
        if not found or "." not in found[2]:
            return ""
        port = found[3] if found[3] and found[1] in ("http", "https") else ""
        branch = (
            self._context.source.get("branch") or declared.get("default_branch") or self._branch()
        )
        view = "-/blob" if "gitlab" in found[2] else "blob"
        inside = git(self._folder, "rev-parse", "--show-prefix").rstrip(b"\n")
        return f"https://{found[2]}{port}/{found[4]}/{view}/{quote(branch)}/{quote(inside)}"

    def _branch(self) -> str:
        """Give the branch for links: the one that `ref` names, or else the forge's default."""
        ref = self._context.source.get("ref") or "HEAD"
        if ref != "HEAD":
            return str(ref).removeprefix("refs/heads/").removeprefix("origin/")
        likely = [f"refs/remotes/origin/{name}" for name in ("HEAD", "main", "master")]
        asked = "for-each-ref", "--format=%(symref) %(refname)", *likely
        if found := os.fsdecode(git(self._folder, *asked)).split():
            return found[0].removeprefix("refs/remotes/origin/")
        # With no branch checked out this is `HEAD`, which forges take for their default branch.
        return os.fsdecode(git(self._folder, "rev-parse", "--abbrev-ref", "HEAD")).strip()
