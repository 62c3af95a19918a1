"""The `Store` protocol on SQLite, in the user's data folder."""

from __future__ import annotations

import contextlib
import json
import secrets
from collections.abc import Iterator
from pathlib import Path

from .._call.services import Services
from .database import Database
from .protocol import Changes, Location, Record, Store, Transaction

_SCHEMA = """
CREATE TABLE records (
    change INTEGER PRIMARY KEY AUTOINCREMENT,
    collection TEXT NOT NULL, id TEXT NOT NULL, body TEXT, UNIQUE (collection, id));
CREATE INDEX records_by_change ON records (collection, change);
CREATE TABLE commits (change INTEGER PRIMARY KEY, token TEXT NOT NULL);
"""
_COMMITS_KEPT = 10_000


class SqliteStore:
    """A deleted record stays as a row with no body, so that `changes` can report it."""

    def __init__(self, path: Path) -> None:
        self._database = Database(path, [_SCHEMA])

    def get(self, collection: str, id: str) -> Record | None:
        """Read one record."""
        if not self._database.path.exists():
            return None
        with self._database.read() as db:
            query = "SELECT body FROM records WHERE collection = ? AND id = ?"
            row = db.execute(query, (collection, id)).fetchone()
        return json.loads(row[0]) if row and row[0] else None

    def put(self, collection: str, id: str, record: Record | None) -> None:
        """Create or replace a record, within a transaction."""
        with self._database.write() as db:
            db.execute(
                "INSERT OR REPLACE INTO records (collection, id, body) VALUES (?, ?, ?)",
                (collection, id, None if record is None else json.dumps(record)),
            )

    def delete(self, collection: str, id: str) -> None:
        """Delete a record, within a transaction."""
        if self.get(collection, id) is not None:
            self.put(collection, id, None)

    def changes(self, collection: str, since: str | None = None) -> Changes:
        """Give what changed after a mark."""
        if not self._database.path.exists():
            return Changes("", {}, complete=True)
        with self._database.read() as db:
            # The random token makes a mark void once the file is replaced or restored from a copy.
            change, _, token = (since or "").partition(":")
            known = "SELECT change FROM commits WHERE change = ? AND token = ?"
            after = db.execute(known, (change, token)).fetchone()
            rows = db.execute(
                "SELECT id, body FROM records WHERE collection = ? AND change > ? ORDER BY change",
                (collection, after[0] if after else 0),
            )
            records = {id: body and json.loads(body) for id, body in rows if after or body}
            last = db.execute("SELECT * FROM commits ORDER BY change DESC LIMIT 1").fetchone()
        return Changes(f"{last[0]}:{last[1]}" if last else "", records, complete=not after)

    def collections(self) -> list[str]:
        """Name the collections that hold records."""
        if not self._database.path.exists():
            return []
        with self._database.read() as db:
            query = "SELECT DISTINCT collection FROM records WHERE body IS NOT NULL ORDER BY 1"
            return [name for (name,) in db.execute(query)]

    def deleted(self, collection: str) -> list[str]:
        """Give the ids of records that it once held."""
        with self._database.read() as db:
            query = "SELECT id FROM records WHERE collection = ? AND body IS NULL"
            return [id_ for (id_,) in db.execute(query, (collection,))]

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Be the only writer until the block ends."""
        with self._database.write() as db:
            before = db.total_changes
            yield self
            if db.total_changes > before:
                (last,) = db.execute("SELECT max(change) FROM records").fetchone()
                db.execute(
                    "INSERT OR IGNORE INTO commits VALUES (?, ?)", (last, secrets.token_hex(6))
                )
                db.execute("DELETE FROM commits WHERE change < ?", (last - _COMMITS_KEPT,))

    def close(self) -> None:
        """Let go of the file."""
        self._database.close()


def open_store(location: Location, services: Services) -> Store:
    """Give the one store of a location."""
    folder = str(services.app.folders.data)
    if project := location.project:
        folder += f"/projects/{project.key if location.per_worktree else project.shared_key}"
    path = f"{folder}/{location.name}.sqlite"
    return services.keep((SqliteStore, path), lambda: SqliteStore(Path(path)), idle=3600)
