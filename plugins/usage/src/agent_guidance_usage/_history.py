"""The bounded history of calls, which all of the user's processes write to."""

from __future__ import annotations

import atexit
import collections
import contextlib
import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from agent_guidance import Database, GuidanceError, Services

from ._record import Record
from ._settings import Settings

log = logging.getLogger(__name__)
_FEWEST_CALLS = 100
_BATCH_SECONDS = 0.25
_MOST_PENDING = 50_000
_SCHEMA = """
CREATE TABLE calls (
    id INTEGER PRIMARY KEY, at REAL, owner TEXT, project TEXT, session TEXT, client TEXT,
    interface TEXT, tool TEXT, operation TEXT, error TEXT, ms REAL, skills TEXT,
    embed_queries INTEGER, sent INTEGER, removed INTEGER, fetched INTEGER
);
CREATE INDEX calls_by_time ON calls (at);
CREATE INDEX calls_by_session ON calls (session, at);
CREATE TABLE lifetime (
    owner TEXT, project TEXT, calls INTEGER, sent INTEGER, removed INTEGER, fetched INTEGER,
    PRIMARY KEY (owner, project)
) WITHOUT ROWID;
"""
_ADD_DETAIL = "ALTER TABLE calls ADD COLUMN detail TEXT NOT NULL DEFAULT '';"
_INSERT = f"INSERT INTO calls VALUES (NULL{', ?' * len(Record._fields)})"
_ADD_UP = """
INSERT INTO lifetime
SELECT owner, project, count(*), sum(sent), sum(removed), sum(fetched)
FROM calls WHERE id > ? GROUP BY owner, project
ON CONFLICT (owner, project) DO UPDATE SET
    calls = calls + excluded.calls, sent = sent + excluded.sent,
    removed = removed + excluded.removed, fetched = fetched + excluded.fetched
"""


class History:
    """Takes records at once and writes them in batches, so that no call waits for the disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = Database(path, [_SCHEMA, _ADD_DETAIL])
        self._pending: collections.deque[Record] = collections.deque(maxlen=_MOST_PENDING)
        self._settings = Settings()
        self._writing = threading.Lock()
        self._due, self._closed = threading.Event(), threading.Event()
        threading.Thread(target=self._write_behind, name="usage", daemon=True).start()
        # A command that runs the app in a thread of its own may end without closing it.
        atexit.register(self.close)

    @staticmethod
    def of(services: Services) -> History:
        """Give the app's history."""
        return services.keep(History, lambda: History(services.app.folders.data / "usage.sqlite"))

    def add(self, record: Record, settings: Settings) -> None:
        """Queue a record. The history is then held to the limits of these settings."""
        self._settings = settings
        self._pending.append(record)
        if not self._due.is_set():
            self._due.set()

    @contextlib.contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """Write this process's queued calls, then give a consistent view of the history."""
        self._flush()
        with self._database.read() as db:
            db.row_factory = sqlite3.Row
            yield db

    def close(self) -> None:
        """Write what is queued, and stop."""
        self._closed.set()
        self._due.set()
        self._try_flush()
        self._database.close()
        atexit.unregister(self.close)

    def _write_behind(self) -> None:
        while self._due.wait() and not self._closed.wait(_BATCH_SECONDS):
            self._due.clear()
            self._try_flush()

    def _try_flush(self) -> None:
        try:
            self._flush()
        except (GuidanceError, OSError) as error:
            # The reports name the fault. A warning would land in a sandboxed command's output.
            log.info("usage is not recorded: %s", error)

    def _flush(self) -> None:
        with self._writing:
            if not self._pending:
                return
            settings = self._settings
            with self._database.write() as db:
                batch = list(self._pending)
                last = db.execute("SELECT coalesce(max(id), 0) FROM calls").fetchone()[0]
                db.executemany(_INSERT, batch)
                db.execute(_ADD_UP, [last])
                kept = min(max(settings.max_calls, _FEWEST_CALLS), last + len(batch))
                db.execute("DELETE FROM calls WHERE id <= ?", [last + len(batch) - kept])
                if settings.keep_days > 0:
                    oldest = time.time() - settings.keep_days * 86_400
                    db.execute("DELETE FROM calls WHERE at < ?", [oldest])
            # Records leave the queue only once committed, so they outlast a busy or full disk.
            for _ in batch:
                self._pending.popleft()
