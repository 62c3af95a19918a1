"""The record's file: its format, and the bounds on its age and size."""

from __future__ import annotations

import contextlib
import sqlite3
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from agent_guidance import Database, Folders, Services

from .._settings import Settings

MOST_SESSIONS = 500
MOST_ENTRIES = 5_000
_PURGE_SECONDS = 600
_DAY = 86_400
_FORMAT_1 = """
CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    owner TEXT NOT NULL, project TEXT NOT NULL, client TEXT NOT NULL, name TEXT NOT NULL,
    root TEXT NOT NULL, started REAL NOT NULL, seen REAL NOT NULL,
    hooked INTEGER NOT NULL DEFAULT 0, in_turn INTEGER NOT NULL DEFAULT 0,
    stage TEXT NOT NULL DEFAULT '', task TEXT NOT NULL DEFAULT '', task_at REAL NOT NULL DEFAULT 0,
    written INTEGER NOT NULL DEFAULT 0,
    UNIQUE (owner, project, client, name)
);
CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL, at REAL NOT NULL, kind TEXT NOT NULL, via TEXT NOT NULL,
    asked INTEGER NOT NULL, agent TEXT NOT NULL, about TEXT NOT NULL, text TEXT NOT NULL
);
CREATE INDEX entries_of_session ON entries (session, id);
CREATE TABLE told (
    session INTEGER NOT NULL, at REAL NOT NULL, agent TEXT NOT NULL, digest TEXT NOT NULL,
    UNIQUE (session, agent, digest)
);
CREATE TABLE failures (
    session INTEGER NOT NULL, at REAL NOT NULL, identity TEXT NOT NULL, command TEXT NOT NULL,
    exit_code INTEGER,
    UNIQUE (session, identity)
);
CREATE TRIGGER session_deleted AFTER DELETE ON sessions BEGIN
    DELETE FROM entries WHERE session = old.id;
    DELETE FROM told WHERE session = old.id;
    DELETE FROM failures WHERE session = old.id;
END;
"""
_FORMAT_2 = """
ALTER TABLE sessions ADD COLUMN task_clearance TEXT NOT NULL DEFAULT '';
ALTER TABLE entries ADD COLUMN clearance TEXT NOT NULL DEFAULT '';
ALTER TABLE failures ADD COLUMN clearance TEXT NOT NULL DEFAULT '';
"""
_FORMATS = _FORMAT_1, _FORMAT_2


class _InMemory:
    """Stands in for the file while the record is off, so that nothing is said twice even then."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._connection = sqlite3.connect(":memory:", check_same_thread=False)
        self._connection.executescript("".join(_FORMATS))

    @contextlib.contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._connection:
            yield self._connection

    read = write

    def close(self) -> None:
        self._connection.close()


class Storage:
    """The tables of all sessions. Whatever has expired is deleted before it could be read."""

    def __init__(self, path: Path | None) -> None:
        self._database = Database(path, _FORMATS, flush=False) if path else _InMemory()
        self._purged = 0.0, 0.0

    @contextlib.contextmanager
    def read(self) -> Iterator[sqlite3.Cursor]:
        """Give a cursor whose rows have named columns."""
        with self._database.read() as db:
            yield _cursor(db)

    @contextlib.contextmanager
    def write(self) -> Iterator[sqlite3.Cursor]:
        """Like `read`, in a transaction. What it deletes is overwritten, not just unlinked."""
        with self._database.write() as db:
            db.execute("PRAGMA secure_delete = ON")
            yield _cursor(db)

    def purge(self, days: float) -> None:
        """Delete what is older than that, unless this was done a moment ago."""
        now, (last, last_days) = time.time(), self._purged
        if days == last_days and now - last < min(_PURGE_SECONDS, days * _DAY / 100):
            return
        oldest = [now - days * _DAY]
        with self.write() as db:
            db.execute("DELETE FROM sessions WHERE seen < ?", oldest)
            db.execute("UPDATE sessions SET task = '' WHERE task != '' AND task_at < ?", oldest)
            for table in ("entries", "told", "failures"):
                db.execute(f"DELETE FROM {table} WHERE at < ?", oldest)
        self._purged = now, days

    def close(self) -> None:
        """Let go of the file."""
        self._database.close()


def record_path(services: Services) -> Path:
    """Give the place of the record's file."""
    return services.get(Folders).data / "sessions.sqlite"


def open_storage(services: Services) -> Storage:
    """Give the file, or with the record off its stand-in in memory."""
    if services.get(Settings).record:
        return _open(record_path(services), services)
    existing_file(services)  # What was recorded earlier still has to expire.
    return _open(None, services)


def existing_file(services: Services) -> Storage | None:
    """Give the file, even with the record off; None if there is none."""
    path = record_path(services)
    return _open(path, services) if path.exists() else None


def keep_newest(db: sqlite3.Cursor, table: str, session: int, most: int) -> None:
    """Delete all but the newest rows that a session has in a table."""
    newest = f"SELECT rowid FROM {table} WHERE session = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?"
    db.execute(f"DELETE FROM {table} WHERE rowid IN ({newest})", [session, most])


def _open(path: Path | None, services: Services) -> Storage:
    storage = services.keep((Storage, path), lambda: Storage(path))
    storage.purge(services.get(Settings).days)
    return storage


def _cursor(db: sqlite3.Connection) -> sqlite3.Cursor:
    cursor = db.cursor()
    cursor.row_factory = sqlite3.Row
    return cursor
