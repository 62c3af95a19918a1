"""A versioned SQLite file that threads and processes share."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from .._errors import GuidanceError
from .._project.disk import Folders

BUSY_SECONDS = 30


class Database:
    """A SQLite file with a format version, which threads and processes can share.

    It holds one connection behind a lock, opened on first use and again if the file is replaced.

    Args:
        path: Its folder is made private.
        migrations: SQL scripts; the file's format version is how many it has had. Only append.
        cache: A damaged or newer file is replaced, and writes are not flushed to disk. Otherwise
            it is named and left alone, and a committed write survives a power cut.
        flush: If false, writes do not wait for the disk, and a power cut may undo the latest.

    Attributes:
        generation: Rises each time the file is opened, so that copies in memory can be dropped.
    """

    def __init__(
        self, path: Path, migrations: Sequence[str], *, cache: bool = False, flush: bool = True
    ) -> None:
        self.path = path
        self.generation = 0
        self._migrations = migrations
        self._cache, self._flush = cache, flush and not cache
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None

    def read(self) -> contextlib.AbstractContextManager[sqlite3.Connection]:
        """Use the connection, seeing one state of the file throughout."""
        return self._transaction("BEGIN")

    def write(self) -> contextlib.AbstractContextManager[sqlite3.Connection]:
        """Use the connection as the only writer; commit at the end, or roll back on an error."""
        return self._transaction("BEGIN IMMEDIATE")

    def copy_from(self, path: Path) -> None:
        """Become a copy of another file of the same format, if that exists."""
        if not path.exists():
            return
        other = Database(path, self._migrations, cache=self._cache)
        with self._lock, contextlib.closing(other), other.read() as source:
            source.backup(self._connect())
            self.generation += 1

    def close(self) -> None:
        """Let go of the file until the next use."""
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._lock:
            if self._connection and self._connection.in_transaction:
                yield self._connection
                return
            try:
                connection = self._connect()
                connection.execute(begin)
                with connection:
                    yield connection
            except sqlite3.DatabaseError as error:
                if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                    raise
                if self._cache and _damaged(error):
                    self._discard()
                raise GuidanceError("STORE_UNAVAILABLE", f"{self.path}: {error}.") from error

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None or self._inode != self._identify():
            self.close()
            try:
                self._connection = self._open()
            except (sqlite3.DatabaseError, GuidanceError) as error:
                if not self._cache or (isinstance(error, sqlite3.Error) and not _damaged(error)):
                    raise
                self._discard()
                self._connection = self._open()
            self._inode = self._identify()
            if self._cache:
                # The cache folder is trimmed by these times.
                with contextlib.suppress(OSError):
                    os.utime(self.path)
            self.generation += 1
        return self._connection

    def _identify(self) -> int | None:
        try:
            return os.stat(self.path).st_ino
        except OSError:
            return None

    def _discard(self) -> None:
        self.close()
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def _open(self) -> sqlite3.Connection:
        Folders.private(self.path.parent)
        connection = sqlite3.connect(
            self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            current = self._version(connection) == len(self._migrations)
            _use_wal(connection)
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._flush else 'NORMAL'}")
            # The system caches the file too, and a daemon has dozens of these open.
            connection.execute("PRAGMA cache_size = -512")
            connection.execute("PRAGMA journal_size_limit = 4000000")
            if not current:
                connection.execute("BEGIN IMMEDIATE")
                with connection:
                    for script in self._migrations[self._version(connection) :]:
                        for statement in _statements(script):
                            connection.execute(statement)
                    connection.execute(f"PRAGMA user_version = {len(self._migrations)}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(self._migrations):
            raise GuidanceError(
                "NEWER_FORMAT",
                f"{self.path} has format {version}, from a newer release. Upgrade agent-guidance.",
            )
        return version


def _damaged(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _use_wal(connection: sqlite3.Connection) -> None:
    """Switch to WAL, with retries: unlike other statements, it does not wait for a lock."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _statements(script: str) -> Iterator[str]:
    """Split a script, as `executescript` would commit the transaction that guards it."""
    statement = ""
    for part in script.split(";"):
        statement += part + ";"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
