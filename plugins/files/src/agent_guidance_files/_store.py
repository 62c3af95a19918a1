"""The `Store` protocol on a folder of folders of files."""

from __future__ import annotations

import contextlib
import os
import re
import stat
import threading
from collections.abc import Iterator
from pathlib import Path

from agent_guidance import (
    Changes,
    Folders,
    GuidanceError,
    Record,
    Transaction,
    Watch,
    git,
    refuse_secret,
    secrets_in,
)
from filelock import FileLock, Timeout

from . import _format
from ._conflicts import decode_merged
from ._journal import FileEdit, Journal, holds
from ._mirror import Mirror, describe, is_record
from ._sparse import SparseGuard

BUSY_SECONDS = 60
_TEMPORARY = re.compile(r"\.[0-9a-f]{12}\.tmp")


class FileStore:
    """Records as `<root>/<collection>/<id>.json`.

    Args:
        root: Made by the first write.
        private: A folder of this store's own, for its lock and journal.
        cache: The file of its mirror.
        sparse: Given for a store that is committed with a project.
    """

    def __init__(self, root: Path, private: Path, cache: Path, sparse: SparseGuard | None) -> None:
        self.root = root
        self.is_committed = sparse is not None
        self._sparse = sparse
        self._private = private
        self._threads = threading.RLock()
        self._processes = FileLock(private / "lock", BUSY_SECONDS, thread_local=False)
        self._journal = Journal(private / "journal.json", root)
        self._mirror = Mirror(cache)
        self._generation = 0
        self._watches: dict[Path, Watch] = {}
        self._unread: dict[Path, set[str]] = {}
        self._open: _Transaction | None = None
        self._swept = False

    def get(self, collection: str, id: str) -> Record | None:
        """Read one record."""
        with self._using():
            return _Transaction(self).get(collection, id)

    def changes(self, collection: str, since: str | None = None) -> Changes:
        """Give what changed after a mark."""
        with self._using():
            folder, database = self.folder(collection), self._mirror.database
            if not folder.exists():
                return Changes("", {}, complete=True)
            if self._touched(folder) == set():
                changes = self._mirror.changes(collection, folder, since)
                if self._generation == database.generation:
                    return changes
            # The lock keeps out a commit half done, and other processes' older readings.
            with self._locked(), database.write():
                if self._generation != database.generation:
                    self._generation = database.generation
                    self._unread.clear()
                self._mirror.refresh(collection, folder, self._touched(folder))
                changes = self._mirror.changes(collection, folder, since)
            self._unread[folder] = set()
            return changes

    def collections(self) -> list[str]:
        """Name the collections that hold records."""
        with self._using():
            return sorted(
                name for name, folder in self._folders() if any(map(is_record, os.listdir(folder)))
            )

    def deleted(self, collection: str) -> list[str]:
        """Give the ids whose files were deleted in the branch's history, and are still gone."""
        folder, listed = self.folder(collection), b""
        if self.is_committed:
            with contextlib.suppress(GuidanceError):  # There may be no repository, or no commit.
                deletions = "--diff-filter=D", "--no-renames", "--name-only", "--format=", "-z"
                listed = git(folder, "log", *deletions, "--", ".")
        names = {os.path.basename(path) for path in os.fsdecode(listed).split("\0") if path}
        gone = [name for name in names if is_record(name) and not (folder / name).exists()]
        return list(filter(None, (_format.unescape(n.removesuffix(_format.SUFFIX)) for n in gone)))

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Be the only writer until the block ends. One inside another is part of it."""
        with self._using(), self._locked():
            if self._open:
                yield self._open
                return
            self._open = _Transaction(self)
            try:
                yield self._open
                if edits := self._open.edits():
                    if self._sparse:
                        self._sparse.check(writing=True)
                    self._sweep()
                    self._journal.commit(edits)
            finally:
                self._open = None

    def close(self) -> None:
        """Let go of the mirror and the kernel's queues, until the next use."""
        with self._threads:
            while self._watches:
                self._watches.popitem()[1].close()
            self._mirror.database.close()

    def folder(self, collection: str) -> Path:
        """Give a collection's folder, which may not exist yet."""
        return _plain(self.root / _format.escape(collection))

    @contextlib.contextmanager
    def _using(self) -> Iterator[None]:
        with self._threads:
            try:
                _plain(self.root)
                if self._sparse:
                    self._sparse.check(writing=False)
                if self._journal.path.exists():
                    with self._locked():
                        pass
                yield
            except Timeout as error:
                raise GuidanceError(
                    "STORE_UNAVAILABLE",
                    f"Another process has been writing to {self.root} for {BUSY_SECONDS} s. "
                    "Try again.",
                ) from error
            except OSError as error:
                raise GuidanceError("STORE_UNAVAILABLE", f"{self.root}: {error}.") from error

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        """Keep other processes out, and take back what a dead one left half done."""
        Folders.private(self._private)
        with self._processes.acquire(poll_interval=0.003):
            self._journal.undo()
            yield

    def _folders(self) -> Iterator[tuple[str, Path]]:
        for folder in self.root.iterdir() if self.root.exists() else ():
            name = _format.unescape(folder.name)
            if name and folder.is_dir() and not folder.is_symlink():
                yield name, folder

    def _sweep(self) -> None:
        """Once, delete the temporary files of killed writers, lest they be committed."""
        for _, folder in () if self._swept else self._folders():
            for name in filter(_TEMPORARY.fullmatch, os.listdir(folder)):
                with contextlib.suppress(OSError):
                    os.unlink(folder / name)
        self._swept = True

    def _touched(self, folder: Path) -> set[str] | None:
        """Name the files changed since the mirror was refreshed; None when any may have been."""
        paths = self._watches.setdefault(folder, Watch(folder)).drain()
        if paths is None or str(folder) in paths:
            self._unread.pop(folder, None)
        elif folder in self._unread:
            self._unread[folder].update(map(os.path.basename, paths))
        return self._unread.get(folder)


class _Transaction:
    def __init__(self, store: FileStore) -> None:
        self._store = store
        self._seen: dict[Path, bytes | None] = {}
        self._written: dict[Path, bytes | None] = {}

    def get(self, collection: str, id: str) -> Record | None:
        return self._read(self._path(collection, id))

    def put(self, collection: str, id: str, record: Record) -> None:
        path, content = self._path(collection, id), _format.encode(record)
        if self._store.is_committed and _format.may_hold_secret(content.decode()):
            self._refuse_new_secrets(path, record)
        self._write(path, content)

    def delete(self, collection: str, id: str) -> None:
        self._write(self._path(collection, id), None)

    def edits(self) -> list[FileEdit]:
        edits = [FileEdit(path, self._seen[path], after) for path, after in self._written.items()]
        for edit in edits:
            # Git and editors take no lock of ours.
            if not holds(edit.path, edit.before):
                raise GuidanceError(
                    "CONFLICT", f"{edit.path} changed just now, so nothing was written. Try again."
                )
        return [edit for edit in edits if edit.before != edit.after]

    def _refuse_new_secrets(self, path: Path, record: Record) -> None:
        """One that the file already holds may stay, so that the record can still be edited."""
        for key, text in secrets_in(record):
            if (key, text) not in secrets_in(self._read(path)):
                refuse_secret(f"{path.stem}.{key}", text)

    def _path(self, collection: str, id: str) -> Path:
        return self._store.folder(collection) / (_format.escape(id) + _format.SUFFIX)

    def _read(self, path: Path) -> Record | None:
        try:
            if path not in self._seen:
                self._seen[path] = _format.read(path)
            content = self._written.get(path, self._seen[path])
            return None if content is None else decode_merged(path, content)
        except ValueError as error:
            raise GuidanceError(
                "UNREADABLE", f"{describe(path, error)}. Repair or delete the file."
            ) from None

    def _write(self, path: Path, content: bytes | None) -> None:
        self._read(path)
        self._written[path] = content


def _plain(folder: Path) -> Path:
    """Refuse a link, by which a cloned repository could lead reads and writes anywhere."""
    with contextlib.suppress(FileNotFoundError):
        if not stat.S_ISDIR(os.lstat(folder).st_mode):
            raise GuidanceError(
                "STORE_UNAVAILABLE", f"{folder} is a link or a file. Put a plain folder there."
            )
    return folder
