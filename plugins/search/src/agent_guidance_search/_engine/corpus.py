"""An index's documents: stored in SQLite, with their segments held in memory."""

from __future__ import annotations

import contextlib
import itertools
import json
import secrets
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
from agent_guidance import Database, GuidanceError
from numpy.typing import NDArray

from .._values import Document
from .segments import MAX_DOCUMENTS, TAG_FIELD, Ints, Segment, key, spans
from .vectors import Vectors

_SCHEMA = """
CREATE TABLE documents (
    n INTEGER PRIMARY KEY, id TEXT NOT NULL, source TEXT NOT NULL, data TEXT, passage TEXT);
CREATE INDEX documents_by_source ON documents (source);
CREATE TABLE sources (source TEXT PRIMARY KEY, version TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE segments (first INTEGER PRIMARY KEY, keys, offsets, postings, lengths, boosts);
CREATE TABLE state (identity TEXT NOT NULL, stamp TEXT NOT NULL, mark TEXT);
INSERT INTO state VALUES (hex(randomblob(8)), hex(randomblob(8)), NULL);
"""
_LARGEST_MERGE = 600_000  # Postings. It bounds the time and memory of any one update.


class Corpus:
    """Use it within `reading` or `writing`, which hold its lock and bring it up to date.

    Attributes:
        identity: Changes when the file is made anew.
        stamp: Changes with every write, by any process.
    """

    def __init__(self, path: Path, fields: Sequence[str]) -> None:
        self.fields = fields
        self.identity = ""
        self.stamp: str | None = None
        self.vectors = Vectors()
        self._database = Database(path, [_SCHEMA], cache=True)
        self._segments: list[Segment] = []
        self._layout: tuple[str | None, tuple[list[str], dict[str, int], Ints, Ints]] | None = None
        self._arrange(np.zeros(0, bool))

    def copy_from(self, path: Path) -> None:
        """Take over the documents of another index with the same fields."""
        self._database.copy_from(path)

    def close(self) -> None:
        """Let go of the file and stop embedding."""
        self.vectors.reset()
        self._database.close()

    @contextlib.contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """See one state of the index."""
        with self._database.read() as db:
            self._refresh(db)
            yield db

    @contextlib.contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Change the index as a whole or not at all."""
        with self._database.write() as db:
            self._refresh(db)
            # If the write is rolled back, the stamps differ and the next use loads afresh.
            self.stamp = secrets.token_hex(8)
            db.execute("UPDATE state SET stamp = ?", [self.stamp])
            yield db
            self._compact(db)

    def remove(self, db: sqlite3.Connection, sources: Collection[str]) -> None:
        """Drop every document of some sources."""
        listed = [json.dumps(list(sources))]
        chosen = "WHERE source IN (SELECT value FROM json_each(?))"
        self.alive[[n for (n,) in db.execute(f"SELECT n FROM documents {chosen}", listed)]] = False
        db.execute(f"DELETE FROM documents {chosen}", listed)
        db.execute(f"DELETE FROM sources {chosen}", listed)

    def add(self, db: sqlite3.Connection, documents: Sequence[Document], segment: Segment) -> None:
        """Add documents with the segment that was built from them."""
        first = len(self.alive)
        if first + len(documents) > MAX_DOCUMENTS:
            raise GuidanceError("TOO_LARGE", f"An index holds at most {MAX_DOCUMENTS:,} documents.")
        rows = [
            (n, each.id, each.source, json.dumps(each.data), _storable(each.passage) or None)
            for n, each in enumerate(documents, first)
        ]
        db.executemany("INSERT INTO documents VALUES (?, ?, ?, ?, ?)", rows)
        versions = {each.source: each.version for each in documents}
        db.executemany("INSERT OR REPLACE INTO sources VALUES (?, ?)", versions.items())
        self._append(db, first, segment)
        self._arrange(np.concatenate([self.alive, np.ones(len(documents), bool)]))

    def postings(self, keys: NDArray[np.uint64]) -> Iterator[tuple[Ints, NDArray[np.uint32]]]:
        """For each segment, give how many postings each key has, and those postings."""
        for first, segment in zip(self._firsts, self._segments, strict=False):
            starts, counts = segment.find(keys)
            yield counts, segment.postings[spans(starts, counts)] + np.uint32(first << 8)

    def matches(
        self, keys: NDArray[np.uint64], visible: NDArray[np.bool_]
    ) -> tuple[Ints, Ints, NDArray[np.float64]]:
        """Give the key's place, the document and the count of each posting that is visible."""
        found = list(self.postings(keys)) or [(np.zeros(len(keys), int), np.zeros(0, np.uint32))]
        place = np.concatenate([np.repeat(np.arange(len(keys)), counts) for counts, _ in found])
        postings = np.concatenate([postings for _, postings in found])
        document = (postings >> 8).astype(np.int64)
        if not (shown := visible[document]).all():
            place, postings, document = place[shown], postings[shown], document[shown]
        return place, document, (postings & 255).astype(np.float64)

    def layout(self, db: sqlite3.Connection) -> tuple[list[str], dict[str, int], Ints, Ints]:
        """Give the sources, their numbers, their first documents and each document's source."""
        if self._layout is None or self._layout[0] != self.stamp:
            query = "SELECT min(n), source FROM documents GROUP BY source ORDER BY 1"
            rows = db.execute(query).fetchall()
            sources = [source for _, source in rows]
            starts = np.array([first for first, _ in rows], np.int64)
            owners = (starts.searchsorted(np.arange(len(self.alive)), "right") - 1).clip(0)
            numbers = {source: number for number, source in enumerate(sources)}
            self._layout = self.stamp, (sources, numbers, starts, owners)
        return self._layout[1]

    def tagged(self, tags: Collection[str]) -> NDArray[np.bool_]:
        """Mark the documents that have any of the tags."""
        marks = np.zeros(len(self.alive), bool)
        for _, postings in self.postings(np.array([key(t) | TAG_FIELD for t in tags], np.uint64)):
            marks[postings >> 8] = True
        return marks

    def _append(self, db: sqlite3.Connection, first: int, segment: Segment) -> None:
        # Merging neighbours of like size keeps the segments few and the work per posting small.
        while self._segments:
            before, size = len(self._segments[-1].postings), len(segment.postings)
            if before > 2 * size + 1000 or before + size > _LARGEST_MERGE:
                break
            first -= len(self._segments[-1])
            segment = self._segments.pop().joined(segment)
        self._segments.append(segment)
        db.execute("DELETE FROM segments WHERE first >= ?", [first])
        db.execute("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?)", [first, *segment.blobs()])

    def _compact(self, db: sqlite3.Connection) -> None:
        """Once most documents are dead, drop their postings and number the rest anew."""
        living = np.flatnonzero(self.alive)
        if len(self.alive) <= 2 * len(living) + 64:
            return
        old, self._segments, count = self._segments, [], 0
        db.execute("DELETE FROM segments")
        for first, segment in zip(self._firsts, old, strict=False):
            if kept := segment.only(self.alive[first : first + len(segment)]):
                self._append(db, count, kept)
                count += len(kept)
        db.executemany("UPDATE documents SET n = ? WHERE n = ?", enumerate(living.tolist()))
        self._arrange(np.ones(count, bool))
        self.vectors.reset()

    def _refresh(self, db: sqlite3.Connection) -> None:
        self.identity, stamp = db.execute("SELECT identity, stamp FROM state").fetchone()
        if stamp != self.stamp:
            rows = db.execute("SELECT * FROM segments ORDER BY first")
            self._segments = [Segment.from_blobs(row[1:]) for row in rows]
            alive = np.zeros(sum(map(len, self._segments)), bool)
            alive[[n for (n,) in db.execute("SELECT n FROM documents")]] = True
            self._arrange(alive)
            self.vectors.reset()
            self.stamp = stamp

    def _arrange(self, alive: NDArray[np.bool_]) -> None:
        none = np.zeros(0, np.float32)
        self.alive = alive
        self.boosts = np.concatenate([none, *(each.boosts for each in self._segments)])
        lengths = np.concatenate([none, *(each.lengths for each in self._segments)])
        self.lengths = lengths.reshape(-1, len(self.fields))
        self._firsts = list(itertools.accumulate(map(len, self._segments), initial=0))


def _storable(passage: str) -> str:
    """The model reads no further than this."""
    return passage[:2000].encode(errors="replace").decode()
