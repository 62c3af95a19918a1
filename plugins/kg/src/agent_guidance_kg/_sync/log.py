"""A project's log: a record for each version of each item, and which one is the newest.

Each run is one transaction: its items, removals and cursor last together or not at all. A record
is never changed, and only compaction deletes one, once a newer record has replaced it.
"""

from __future__ import annotations

import hashlib
import json
import marshal
import sqlite3
import tempfile
import time
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

from agent_guidance import Database

from .._config.harness import Source
from .._connectors.reader import Reader, moment, under
from ..protocol import Message
from . import audit
from .guard import PEAK_SECONDS, Guard

_SCHEMA = """
CREATE TABLE records (
    seq INTEGER PRIMARY KEY, run TEXT NOT NULL, id TEXT NOT NULL, message BLOB NOT NULL);
CREATE TRIGGER records_stay BEFORE UPDATE ON records BEGIN SELECT raise(ABORT, 'append only'); END;
CREATE TRIGGER records_last BEFORE DELETE ON records BEGIN SELECT raise(ABORT, 'append only'); END;
CREATE TABLE items (
    source TEXT, id TEXT, seq INTEGER, live INTEGER, rev TEXT, moment INTEGER, stamp TEXT,
    label TEXT, origin TEXT, PRIMARY KEY (source, id)) WITHOUT ROWID;
CREATE TABLE sources (id TEXT PRIMARY KEY, state TEXT NOT NULL);
CREATE TABLE holds (
    source TEXT, id TEXT, tombstone TEXT, PRIMARY KEY (source, id)) WITHOUT ROWID;
CREATE TABLE peaks (
    source TEXT, scope TEXT, live INTEGER, at REAL, PRIMARY KEY (source, scope, live));
"""
_NEVER = -(1 << 62)
_DAY_SECONDS = 24 * 3600
REPLACED_KEPT_DAYS = 7
# The log's own state is saved like a source's, under a name that no source can have.
_OWN_STATE = ":log"


class Record(NamedTuple):
    """An item or a tombstone, ready to append."""

    id: str
    live: bool
    rev: str
    moment: int
    stamp: str
    label: str
    message: bytes

    @classmethod
    def of(cls, message: Message, rev: str = "", at: int = _NEVER) -> Record:
        """Make a record; `rev` and `at` stand in where a tombstone names none."""
        rev = message.get("rev", rev)
        at = moment(message["rev_time"]) if "rev_time" in message else at
        raw = json.dumps(message, separators=(",", ":"), sort_keys=True).encode()
        label = json.dumps(message.get("label", {}), sort_keys=True)
        stamp = hashlib.sha256(raw).hexdigest()[:32]
        live = message["type"] == "item"
        return cls(message["id"], live, rev, at, stamp, label, zlib.compress(raw, 1))


class Head(NamedTuple):
    """The current version of an item: which record it is, and what decides if a new one wins."""

    seq: int
    live: bool
    rev: str
    moment: int
    stamp: str
    label: str
    origin: str


class Spool:
    """A run's items, on disk until it ends, so that a slow connector keeps no lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: IO[bytes] | None = None
        self._count = 0

    def add(self, item: Message) -> None:
        """Keep an item."""
        self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        marshal.dump(tuple(Record.of(item)), self._file)
        self._count += 1

    def __iter__(self) -> Iterator[Record]:
        if self._file:
            self._file.seek(0)
            for _ in range(self._count):
                yield Record(*marshal.load(self._file))

    def close(self) -> None:
        """Forget the items."""
        if self._file:
            self._file.close()


class Log:
    """A project's synced items. The graph can always be built again from it."""

    def __init__(self, folder: Path) -> None:
        self.database = Database(folder / "log.sqlite", [_SCHEMA])

    def close(self) -> None:
        """Let go of the file."""
        self.database.close()

    def mark(self) -> list[Any]:
        """Give a value that changes with every record."""
        with self.database.read() as db:
            return list(db.execute("SELECT max(seq), run FROM records").fetchone())

    def state(self, source: str) -> dict[str, Any]:
        """Give what was saved of a source: its cursor, and how its runs went."""
        with self.database.read() as db:
            row = db.execute("SELECT state FROM sources WHERE id = ?", [source]).fetchone()
        return dict(json.loads(row[0])) if row else {}

    def save(self, source: str, state: Mapping[str, Any]) -> None:
        """Replace a source's state."""
        with self.database.write() as db:
            db.execute("INSERT OR REPLACE INTO sources VALUES (?, ?)", [source, json.dumps(state)])

    def heads(self, source: str) -> dict[str, Head]:
        """Give the winning record of each id, tombstones included."""
        with self.database.read() as db:
            query = f"SELECT id, {', '.join(Head._fields)} FROM items WHERE source = ?"
            return {row[0]: Head._make(row[1:]) for row in db.execute(query, [source])}

    def revs(self, source: str) -> dict[str, str]:
        """Give the rev of each live item whose removal is not held."""
        query = """SELECT id, rev FROM items WHERE source = ?1 AND live
            AND id NOT IN (SELECT id FROM holds WHERE source = ?1)"""
        with self.database.read() as db:
            return dict(db.execute(query, [source]))

    def live(self, source: str) -> list[tuple[str, str, str, int]]:
        """Give the id, label, stamp and record number of each live item."""
        query = "SELECT id, label, stamp, seq FROM items WHERE source = ? AND live"
        with self.database.read() as db:
            return db.execute(query, [source]).fetchall()

    def message(self, seq: int) -> Message:
        """Read one record."""
        with self.database.read() as db:
            (packed,) = db.execute("SELECT message FROM records WHERE seq = ?", [seq]).fetchone()
        return dict(json.loads(zlib.decompress(packed)))

    def holds(self, source: str) -> dict[str, str]:
        """Give the label of each item whose removal is held."""
        query = "SELECT id, label FROM holds CROSS JOIN items USING (source, id) WHERE source = ?"
        with self.database.read() as db:
            return dict(db.execute(query, [source]))

    def live_by_label(self, source: str) -> dict[str, int]:
        """Count a source's live items, commits aside, by their own label."""
        query = """SELECT label, count(*) FROM items
            WHERE source = ?1 AND live AND id NOT GLOB ?1 || ':commit:*' GROUP BY label"""
        with self.database.read() as db:
            return dict(db.execute(query, [source]))

    def signatures(self, source: str) -> dict[str, str]:
        """Give, for each label of a source's live items, a value that changes when they do."""
        query = """SELECT label, count(*) || '-' || sum(seq) FROM items
            WHERE source = ? AND live GROUP BY label"""
        with self.database.read() as db:
            return dict(db.execute(query, [source]))

    def merge(
        self,
        source: Source,
        run: str,
        origin: str,
        reader: Reader,
        items: Spool | list[Record],
        *,
        guarded: bool = True,
    ) -> tuple[int, int]:
        """Apply a run; give how many items changed and how many were removed.

        Args:
            origin: A hash of the source's connector, command and place. Records from before a
                change of those lose to this run, whatever their time.
            guarded: Whether the deletion guard may hold removals back.
        """
        if reader.void or not (reader.seen or reader.tombstones or reader.listings):
            return 0, 0
        with self.database.write() as db:
            merge = _Merge(db, source, run, origin)
            changed = sum(map(merge.offer, items))
            returned = [
                (source["id"], id_) for id_ in self.holds(source["id"]) if id_ in reader.seen
            ]
            db.executemany("DELETE FROM holds WHERE source = ? AND id = ?", returned)
            return changed, merge.remove(reader, guarded) if reader.ok else 0

    def accept_removals(self, source: Source, run: str) -> int:
        """Apply the held removals, and measure later ones from what is left."""
        with self.database.write() as db:
            merge = _Merge(db, source, run, "")
            query = "SELECT tombstone FROM holds WHERE source = ?"
            held = [json.loads(each) for (each,) in db.execute(query, [source["id"]])]
            for tombstone in held:
                merge.append(merge.record(tombstone))
            if held:
                db.execute("DELETE FROM holds WHERE source = ?", [source["id"]])
                db.execute("DELETE FROM peaks WHERE source = ?", [source["id"]])
        return len(held)

    def withdraw(self, source: Source, run: str, chosen: Callable[[str], bool]) -> int:
        """Remove the chosen items that have no label of their own, at once and past the guard."""
        with self.database.write() as db:
            merge = _Merge(db, source, run, "")
            ids = [
                id_ for id_, label, *_ in self.live(source["id"]) if label == "{}" and chosen(id_)
            ]
            for id_ in ids:
                merge.append(merge.record({"type": "tombstone", "id": id_}))
                db.execute("DELETE FROM holds WHERE source = ? AND id = ?", [source["id"], id_])
            if ids:
                db.execute("DELETE FROM peaks WHERE source = ?", [source["id"]])
        return len(ids)

    def tidy(self) -> None:
        """Compact when it is due: after a week, or sooner if the log has doubled in length."""
        state, now, newest = self.state(_OWN_STATE), time.time(), self.mark()[0] or 0
        doubled = newest - state.get("newest", 0) > state.get("records", newest) + 100
        if doubled or now - state.get("at", 0) > _DAY_SECONDS:
            self.compact(None if doubled else now - REPLACED_KEPT_DAYS * _DAY_SECONDS)

    def compact(self, before: float | None = None, sources: Collection[str] | None = None) -> int:
        """Erase the records that newer ones have replaced, and give how many there were.

        Args:
            before: Only those that were replaced before this time.
            sources: Also erase all that came from any source but these.
        """
        # A run's id starts with its time, so ids sort by time.
        cutoff = "~" if before is None else audit.run_id(before)
        with self.database.write() as db:
            db.execute("PRAGMA secure_delete = ON")
            if sources is not None:
                kept, listed = (
                    [json.dumps([*sources, _OWN_STATE])],
                    "SELECT value FROM json_each(?)",
                )
                for table in ("items", "holds", "peaks"):
                    db.execute(f"DELETE FROM {table} WHERE source NOT IN ({listed})", kept)
                db.execute(f"DELETE FROM sources WHERE id NOT IN ({listed})", kept)
            erased = _erase(db, cutoff)
            (records,) = db.execute("SELECT count(*) FROM items").fetchone()
            newest = self.mark()[0] or 0
            self.save(_OWN_STATE, {"at": time.time(), "records": records, "newest": newest})
        return erased


def _erase(db: sqlite3.Connection, cutoff: str) -> int:
    """Delete what runs before the cutoff replaced, and the tombstones that decide nothing."""
    # For `git` and `harness` the latest read wins, so a removal needs no record. The newest record
    # stays all the same, as builds tell by it whether the log has changed.
    db.execute(
        """DELETE FROM items WHERE NOT live AND seq < (SELECT max(seq) FROM records)
            AND (SELECT run FROM records WHERE records.seq = items.seq) < ?
            AND source IN (SELECT id FROM sources
                WHERE json_extract(state, '$.last_run.connector') IN ('git', 'harness'))""",
        [cutoff],
    )
    (trigger,) = db.execute("SELECT sql FROM sqlite_master WHERE name = 'records_last'").fetchone()
    db.execute("DROP TRIGGER records_last")
    erased = db.execute(
        """DELETE FROM records WHERE seq IN (
            SELECT seq FROM (
                SELECT seq, run, lead(run) OVER (PARTITION BY id ORDER BY seq) AS next_run
                FROM records)
            WHERE coalesce(next_run, run) < ? AND seq NOT IN (SELECT seq FROM items))""",
        [cutoff],
    ).rowcount
    db.execute(trigger)
    return erased


class _Merge:
    """One run's changes to one source."""

    def __init__(self, db: sqlite3.Connection, source: Source, run: str, origin: str) -> None:
        self._db, self._source, self._run, self._origin = db, source, run, origin
        self._id: str = source["id"]
        self._before = self._live()

    def offer(self, record: Record) -> bool:
        """Append a record if it wins and says something new."""
        head = self._head(record.id)
        if head and (head.stamp, head.origin) == (record.stamp, self._origin):
            return False
        if wins := self._wins(record):
            self.append(record)
        return wins

    def append(self, record: Record) -> None:
        row = [self._run, record.id, record.message]
        seq = self._db.execute("INSERT INTO records VALUES (NULL, ?, ?, ?)", row).lastrowid or 0
        origin = self._origin or (old.origin if (old := self._head(record.id)) else "")
        head = Head(seq, record.live, record.rev, record.moment, record.stamp, record.label, origin)
        query = "INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._db.execute(query, [self._id, record.id, *head])

    def record(self, tombstone: Message) -> Record:
        head = self._head(tombstone["id"])
        return Record.of(tombstone, head.rev, head.moment) if head else Record.of(tombstone)

    def remove(self, reader: Reader, guarded: bool) -> int:
        """Apply the tombstones and absences that the guard lets pass, and hold the rest."""
        live = sorted(self._live())
        doomed = {
            id_: {"type": "tombstone", "id": id_}
            for scope in reader.listings
            for id_ in under(live, scope)
            if id_ not in reader.seen and id_ not in reader.excused
        }
        for id_, tombstone in reader.tombstones.items():
            if not ((head := self._head(id_)) and head.live):
                self.offer(self.record(tombstone))
            elif self._wins(self.record(tombstone)):
                doomed[id_] = tombstone
        scopes: dict[str, int | None] = {f"{self._id}:": None}
        scopes |= {":".join(id_.split(":", 2)[:2]) + ":": None for id_ in live}
        scopes |= reader.listings
        held = self._hold(doomed, scopes, live) if guarded else set()
        for id_, tombstone in doomed.items():
            if id_ in held:
                row = [self._id, id_, json.dumps(tombstone)]
                self._db.execute("INSERT OR REPLACE INTO holds VALUES (?, ?, ?)", row)
            else:
                self.append(self.record(tombstone))
                self._db.execute("DELETE FROM holds WHERE source = ? AND id = ?", [self._id, id_])
        return len(self._guarded(doomed)) - len(held)

    def _hold(
        self, doomed: Mapping[str, Message], scopes: dict[str, int | None], live: list[str]
    ) -> set[str]:
        now, before = time.time(), sorted(self._guarded(self._before))
        self._db.execute("DELETE FROM peaks WHERE at < ?", [now - PEAK_SECONDS])
        sizes = [(self._id, scope, len(under(before, scope)), now) for scope in scopes]
        self._db.executemany("INSERT OR REPLACE INTO peaks VALUES (?, ?, ?, ?)", sizes)
        query = "SELECT scope, max(live) FROM peaks WHERE source = ? GROUP BY scope"
        peaks = dict(self._db.execute(query, [self._id]))
        if not doomed:
            return set()
        limits = self._source.get("deletion") or {}
        guard = Guard(limits, before, self._guarded(live), peaks)
        return guard.held(self._guarded(doomed), scopes)

    def _guarded(self, ids: Mapping[str, object] | list[str]) -> list[str]:
        """A repository's commits come and go with every change of branch."""
        if self._source["connector"] != "git":
            return list(ids)
        commits = f"{self._id}:commit:"
        return [id_ for id_ in ids if not id_.startswith(commits)]

    def _live(self) -> list[str]:
        query = "SELECT id FROM items WHERE source = ? AND live ORDER BY id"
        return [id_ for (id_,) in self._db.execute(query, [self._id])]

    def _head(self, id_: str) -> Head | None:
        query = f"SELECT {', '.join(Head._fields)} FROM items WHERE source = ? AND id = ?"
        row = self._db.execute(query, [self._id, id_]).fetchone()
        return Head._make(row) if row else None

    def _wins(self, record: Record) -> bool:
        head = self._head(record.id)
        if not head or head.origin != self._origin:
            return True
        # A checkout of an older commit is still the present state.
        return self._source["connector"] in ("git", "harness") or _order(record) >= _order(head)


def _order(record: Record | Head) -> tuple[int, int, str]:
    """Digits are compared as text of equal length, as a rev may be too long for `int`."""
    if not (record.rev.isascii() and record.rev.isdigit()):
        return record.moment, -1, ""
    digits = record.rev.lstrip("0")
    return record.moment, len(digits), digits
