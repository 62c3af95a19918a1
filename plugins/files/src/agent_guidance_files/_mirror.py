"""A cache of the files as last read, numbered in the order in which they changed."""

from __future__ import annotations

import hashlib
import json
import os
import secrets
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from agent_guidance import Changes, Database, Record

from . import _format
from ._conflicts import decode_merged

# A deleted file stays as a row with no stamp, so that its deletion can be reported. A record
# that holds a secret is not copied: its body is `_UNCACHED` and a digest of it.
_SCHEMA = """
CREATE TABLE files (
    change INTEGER PRIMARY KEY AUTOINCREMENT, collection TEXT NOT NULL, name BLOB NOT NULL,
    id TEXT NOT NULL, stamp TEXT, body TEXT, fault TEXT, UNIQUE (collection, name));
CREATE INDEX files_by_change ON files (collection, change);
CREATE INDEX faulty_files ON files (collection, id, fault) WHERE fault IS NOT NULL;
CREATE TABLE marks (
    collection TEXT NOT NULL, change INTEGER NOT NULL, token TEXT NOT NULL,
    PRIMARY KEY (collection, change)) WITHOUT ROWID;
"""
# The first version of the cache copied secrets too.
_FORGET = "PRAGMA secure_delete = ON; DELETE FROM files; DELETE FROM marks;"
_CHANGES_KEPT = 10_000
_UNCACHED = "#"
# The coarsest clock of a file system: a file this fresh can change again and keep its times.
_TICK_NS = 2_000_000_000


class Mirror:
    """The cache. All of the user's processes share it, so a mark stays valid across restarts.

    Refresh it only under the store's lock.
    """

    def __init__(self, path: Path) -> None:
        self.database = Database(path, [_SCHEMA, _FORGET], cache=True)

    def refresh(self, collection: str, folder: Path, names: Collection[str] | None) -> None:
        """Read the named files again; with None, all whose size, times or inode differ."""
        with self.database.write() as db:
            last = None
            for name, stamp in self._stale(collection, folder, names):
                key = collection, os.fsencode(name)
                id_, body, fault = _load(folder, name)
                row = db.execute(
                    "SELECT body, fault, change FROM files WHERE collection = ? AND name = ?", key
                ).fetchone() or (None, None, None)
                kept = stamp if body else "" if fault else None
                if row[:2] == (body, fault):
                    db.execute("UPDATE files SET stamp = ? WHERE change = ?", (kept, row[2]))
                else:
                    last = db.execute(
                        "INSERT OR REPLACE INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                        (*key, id_, kept, body, fault),
                    ).lastrowid
            if last:
                # The token makes a mark void once the cache is replaced or loses its last writes.
                mark = collection, last, secrets.token_hex(6)
                db.execute("INSERT INTO marks VALUES (?, ?, ?)", mark)
                old = "DELETE FROM marks WHERE collection = ? AND change < ?"
                db.execute(old, (collection, last - _CHANGES_KEPT))

    def changes(self, collection: str, folder: Path, since: str | None) -> Changes:
        """Give what `refresh` found after a mark."""
        change, _, token = (since or "").partition(":")
        with self.database.read() as db:
            after = db.execute(
                "SELECT change FROM marks WHERE collection = ? AND change = ? AND token = ?",
                (collection, change, token),
            ).fetchone()
            rows = db.execute(
                "SELECT id, body FROM files WHERE collection = ? AND change > ? AND fault IS NULL",
                (collection, after[0] if after else 0),
            )
            records = {
                id_: body and _record(folder, id_, body) for id_, body in rows if after or body
            }
            faults = "SELECT id, fault FROM files WHERE collection = ? AND fault IS NOT NULL"
            unreadable = dict(db.execute(faults, [collection]))
            last = db.execute(
                "SELECT change || ':' || token FROM marks WHERE collection = ? "
                "ORDER BY change DESC LIMIT 1",
                [collection],
            ).fetchone()
        return Changes(last[0] if last else "", records, not after, unreadable)

    def _stale(
        self, collection: str, folder: Path, names: Collection[str] | None
    ) -> Iterator[tuple[str, str]]:
        known = {}
        if names is None:
            with self.database.read() as db:
                query = "SELECT name, stamp FROM files WHERE collection = ? AND stamp IS NOT NULL"
                known = {
                    os.fsdecode(name): stamp for name, stamp in db.execute(query, [collection])
                }
            names = {*os.listdir(folder), *known}
        settled, prefix = time.time_ns() - _TICK_NS, f"{folder}{os.sep}"
        for name in filter(is_record, names):
            stamp = _stamp(prefix + name, settled)
            if not stamp or stamp != known.get(name):
                yield name, stamp


def is_record(name: str) -> bool:
    """Tell a record's file from what editors and merge tools leave beside it."""
    return name.endswith(_format.SUFFIX) and not name.startswith(".")


def describe(path: str | Path, cause: object) -> str:
    """Name an unreadable file, in one printable line."""
    return f"{repr(str(path))[1:-1]}: {cause}"


def _stamp(path: str, settled: int) -> str:
    """Give what changes when the file does; nothing where that cannot be relied on."""
    try:
        status = os.lstat(path)
    except OSError:
        return ""
    if status.st_ctime_ns > settled or status.st_mtime_ns > settled:
        return ""
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"


def _load(folder: Path, name: str) -> tuple[str, str | None, str | None]:
    """Give a file's id, with its record as JSON, or its fault, or neither if it is gone."""
    path = f"{folder}{os.sep}{name}"
    id_ = _format.unescape(name.removesuffix(_format.SUFFIX))
    label = id_ or ascii(name)
    try:
        if (content := _format.read(path)) is None:
            return label, None, None
        if id_ is None:
            raise ValueError("its name is no id; use only a-z, 0-9, _ and -")
        body = json.dumps(decode_merged(path, content), separators=(",", ":"))
        if _format.may_hold_secret(body):
            body = _UNCACHED + hashlib.blake2b(content, digest_size=8).hexdigest()
        return label, body, None
    except (ValueError, RecursionError) as error:
        return label, None, describe(path, error)


def _record(folder: Path, id_: str, body: str) -> Record | None:
    if not body.startswith(_UNCACHED):
        record: Record = json.loads(body)
        return record
    path = folder / (_format.escape(id_) + _format.SUFFIX)
    try:
        return decode_merged(path, _format.read(path) or b"")
    except ValueError:
        return None  # It changed just now, which the next refresh reports.
