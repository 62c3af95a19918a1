"""The `Store` protocol on one data set of a database."""

from __future__ import annotations

import collections
import contextlib
import json
import re
from collections.abc import Iterator, Mapping

from agent_guidance import Changes, GuidanceError, Record, Transaction, View

from . import _tables
from ._database import Database, Session
from ._tables import DataSet, escape, unescape

MAX_BYTES = 100_000_000
# An index entry holds about 2,700 bytes.
MAX_NAME = 1_000
_MARK = re.compile(r"([0-9]{1,18}):([0-9a-f]+)")
_SINGLE_READS = 4


class PostgresStore:
    """Every read asks the server, so a teammate's write is seen by the next call."""

    def __init__(self, database: Database, data_set: DataSet) -> None:
        self._database = database
        self._data_set = data_set
        self._key = data_set.key()
        self._views: dict[str, View[Record]] = {}

    def get(self, collection: str, id: str) -> Record | None:
        """Read one record."""
        which = {"collection": escape(collection), "id": escape(id)}
        rows = self._database.query(_tables.GET, self._key | which)
        return _decode(rows[0][0]) if rows else None

    def changes(self, collection: str, since: str | None = None) -> Changes:
        """Give what changed after a mark."""
        given = _MARK.fullmatch(since or "")
        change, token = given.groups() if given else ("0", "")
        which = {"collection": escape(collection), "change": change, "token": token}
        mark, complete, records = "", True, {}
        for id_, text, known in self._database.query(_tables.CHANGES, self._key | which):
            if id_ is None:
                mark, complete = text, not known
            else:
                records[unescape(id_)] = _decode(text)
        return Changes(mark, records, complete)

    def collections(self) -> list[str]:
        """Name the collections that hold records."""
        rows = self._database.query(_tables.COLLECTIONS, self._key)
        return sorted(unescape(name) for (name,) in rows)

    def deleted(self, collection: str) -> list[str]:
        """Give the ids that were deleted within the last 10,000 or so commits."""
        rows = self._database.query(_tables.DELETED, self._key | {"collection": escape(collection)})
        return [unescape(id_) for (id_,) in rows]

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Be the only writer on any machine. A transaction inside another commits with that."""
        with self._database.writing(self._data_set) as session:
            yield _Transaction(self, session, self._data_set)

    def close(self) -> None:
        """Let go of the views. The connections belong to the database, which stores share."""
        self._views.clear()

    def snapshot(self, collection: str) -> Mapping[str, Record]:
        """Give a whole collection to the store's one writer, fetching only what has changed."""
        view = self._views.setdefault(collection, View(self, collection, lambda _, it: it))
        view.catch_up()
        return view.items


class _Transaction:
    def __init__(self, store: PostgresStore, session: Session, data_set: DataSet) -> None:
        self._store = store
        self._session = session
        self._data_set = data_set
        self._reads: collections.Counter[str] = collections.Counter()
        self._snapshots: dict[str, Mapping[str, Record]] = {}

    def get(self, collection: str, id: str) -> Record | None:
        edits = self._session.edits[self._data_set]
        if edits and (key := (escape(collection), escape(id))) in edits:
            return _decode(edits[key])
        if collection not in self._snapshots:
            self._reads[collection] += 1
            if self._reads[collection] <= _SINGLE_READS:
                return self._store.get(collection, id)
            # The whole team waits while we hold the lock, so a scan must not cost a trip a record.
            self._snapshots[collection] = self._store.snapshot(collection)
        return self._snapshots[collection].get(id)

    def put(self, collection: str, id: str, record: Record) -> None:
        key = escape(collection), escape(id)
        try:
            body = json.dumps(record, allow_nan=False, separators=(",", ":"))
        except ValueError as error:
            raise GuidanceError("INVALID_ARGUMENT", f"{id[:40]!r} is not JSON: {error}.") from None
        if max(map(len, key)) > MAX_NAME or len(body) > MAX_BYTES:
            raise GuidanceError(
                "INVALID_ARGUMENT",
                f"{id[:40]!r} is too large: an id may take {MAX_NAME:,} bytes, and a record "
                f"{MAX_BYTES:,}.",
            )
        self._session.edits[self._data_set][key] = body

    def delete(self, collection: str, id: str) -> None:
        if self.get(collection, id) is not None:
            self._session.edits[self._data_set][escape(collection), escape(id)] = ""


def _decode(text: str | None) -> Record | None:
    return json.loads(text) if text else None
