"""A cache of what was worked out from a file's content, shared by all projects and worktrees."""

from __future__ import annotations

import contextlib
import hashlib
import json
from collections.abc import Collection, Mapping
from pathlib import Path

from agent_guidance import Database, Folders, GuidanceError, Services

MAX_BYTES = 400_000_000
_SCHEMA = "CREATE TABLE entries (key TEXT NOT NULL UNIQUE, value BLOB NOT NULL);"
_USED_BYTES = """SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
_DROP_OLDEST_QUARTER = """DELETE FROM entries
    WHERE rowid <= (SELECT (3 * min(rowid) + max(rowid)) / 4 FROM entries)"""


def digest_of(content: bytes) -> str:
    """Give a short name for some content. Projects share the cache, so it must not be forgeable."""
    return hashlib.sha256(content).hexdigest()[:32]


class ContentCache:
    """Values by key. It only saves time, so a failure to read or write it is a miss."""

    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "code-contents-1.sqlite", [_SCHEMA], cache=True)

    @classmethod
    def of(cls, services: Services) -> ContentCache:
        """Give the cache that all calls share."""
        return services.keep(ContentCache, lambda: cls(services.get(Folders).cache))

    def get(self, keys: Collection[str]) -> dict[str, bytes]:
        """Give the values that are there."""
        query = "SELECT key, value FROM entries WHERE key IN (SELECT value FROM json_each(?))"
        with contextlib.suppress(GuidanceError, OSError), self._database.read() as db:
            return dict(db.execute(query, [json.dumps(list(keys))]))
        return {}

    def put(self, values: Mapping[str, bytes]) -> None:
        """Store values, and drop the oldest if the cache is then over its size."""
        if not values:
            return
        with contextlib.suppress(GuidanceError, OSError), self._database.write() as db:
            db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", values.items())
            if db.execute(_USED_BYTES).fetchone()[0] > MAX_BYTES:
                db.execute(_DROP_OLDEST_QUARTER)

    def clear(self) -> None:
        """Erase every value."""
        with self._database.write() as db:
            db.execute("PRAGMA secure_delete = ON")
            db.execute("DELETE FROM entries")

    def close(self) -> None:
        """Let go of the file."""
        self._database.close()
