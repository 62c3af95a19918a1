"""Queries and transactions on one database."""

from __future__ import annotations

import contextlib
import secrets
import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import psycopg
from agent_guidance import GuidanceError

from . import _tables
from ._address import Address
from ._connection import Connection, Row
from ._pool import Pool
from ._tables import DataSet

# By escaped collection and id, a record's JSON; an empty text deletes it.
Edits = dict[tuple[str, str], str]

LOCK_SECONDS = 20
# The server then ends the transaction, so that a laptop that went to sleep does not stop the team.
STALL_SECONDS = 15
_PRUNE_EVERY = 500


class Session:
    """A transaction of the database. Its edits are sent when it commits."""

    def __init__(self, pool: Pool, first: DataSet, lock_seconds: float) -> None:
        self.edits: dict[DataSet, Edits] = {}
        self._pool = pool
        self._lock_seconds = lock_seconds
        self._connection, free = pool.start(lambda each: self._begin(each, first))
        if not free:
            self.lock(first)
        self.edits[first] = {}

    def lock(self, data_set: DataSet) -> None:
        """Become a data set's only writer."""
        if data_set not in self.edits:
            self._connection.patience += self._lock_seconds
            self.query("SELECT pg_advisory_xact_lock(%(key)s)", {"key": data_set.lock})
            self._connection.patience = self._pool.patience
            self.edits[data_set] = {}

    def query(self, statement: str, parameters: Mapping[str, Any] | None = None) -> list[Row]:
        """Run a statement. A failure ends the transaction."""
        try:
            cursor = self._connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.rownumber is not None else []
        except psycopg.Error as error:
            raise self._pool.discard(self._connection, error) from None

    def send(self, token: str) -> DataSet | None:
        """Write the edits. Give a data set that will hold the token if the commit succeeds."""
        written = [data_set for data_set, edits in self.edits.items() if edits]
        for data_set in written:
            edits = self.edits[data_set]
            collections, ids = map(list, zip(*edits, strict=True))
            rows = {"collections": collections, "ids": ids, "bodies": list(edits.values())}
            # The server says nothing while it works through a large import.
            work = len(edits) // 2_000 + sum(map(len, edits.values())) // 2_000_000
            self._connection.patience = self._pool.patience + work
            [(change,)] = self.query(_tables.WRITE, data_set.key() | rows | {"token": token})
            if change % _PRUNE_EVERY == 0:
                oldest = {"change": change - _tables.COMMITS_KEPT}
                self.query(_tables.PRUNE, data_set.key() | oldest)
        return next(iter(written), None)

    def end(self, how: Literal["COMMIT", "ROLLBACK"]) -> None:
        """End the transaction, and give back its connection."""
        self.query(how)
        self._connection.patience = self._pool.patience
        self._pool.release(self._connection)

    def _begin(self, connection: Connection, first: DataSet) -> bool:
        cursor = connection.execute(
            "BEGIN ISOLATION LEVEL READ COMMITTED;"
            f"SET LOCAL lock_timeout = {round(self._lock_seconds * 1000)};"
            f"SET LOCAL idle_in_transaction_session_timeout = {round(STALL_SECONDS * 1000)};"
            f"SELECT pg_try_advisory_xact_lock({first.lock})",
            prepare=False,
        )
        while cursor.nextset():
            pass
        return cursor.fetchone() == (True,)


class _Current(threading.local):
    session: Session | None = None


class Database:
    """One database, shared by threads. A thread's queries join its open transaction, if any."""

    def __init__(self, address: Address, patience: float) -> None:
        self.address = address
        self._pool = Pool(address, patience)
        self._current = _Current()

    def query(self, statement: str, parameters: Mapping[str, Any] | None = None) -> list[Row]:
        """Run a statement that only reads."""
        if session := self._current.session:
            return session.query(statement, parameters)
        connection, rows = self._pool.start(
            lambda each: each.execute(statement, parameters).fetchall()
        )
        self._pool.release(connection)
        return rows

    @contextlib.contextmanager
    def writing(self, data_set: DataSet) -> Iterator[Session]:
        """Be a data set's only writer. An inner block commits with the outermost, all or none."""
        if session := self._current.session:
            session.lock(data_set)
            before = {each: dict(edits) for each, edits in session.edits.items()}
            try:
                yield session
            except BaseException:
                session.edits = {each: before.get(each, {}) for each in session.edits}
                raise
            return
        try:
            with self._outermost(data_set) as session:
                yield session
        except GuidanceError as error:
            if error.code != "STORE_UNAVAILABLE":
                raise
            # Said only here: a read that fails may follow a write that its call has committed.
            raise GuidanceError(error.code, f"Nothing was written. {error.message}") from None

    def close(self) -> None:
        """Close the idle connections."""
        self._pool.close()

    @contextlib.contextmanager
    def _outermost(self, data_set: DataSet) -> Iterator[Session]:
        session = self._current.session = Session(self._pool, data_set, LOCK_SECONDS)
        token = secrets.token_hex(8)
        try:
            yield session
            witness = session.send(token)
        except BaseException:
            with contextlib.suppress(GuidanceError):
                session.end("ROLLBACK")
            raise
        finally:
            self._current.session = None
        try:
            session.end("COMMIT")
        except GuidanceError:
            if witness and not self._landed(witness, token):
                raise

    def _landed(self, data_set: DataSet, token: str) -> bool:
        """Find out what became of a commit whose answer never came."""
        deadline = time.monotonic() + self._pool.patience
        while time.monotonic() < deadline:
            with contextlib.suppress(GuidanceError):
                # Once the lock is ours, the old transaction has ended one way or the other.
                session = Session(self._pool, data_set, self._pool.patience)
                found = session.query(_tables.LANDED, data_set.key() | {"token": token})
                session.end("COMMIT")
                return bool(found)
            time.sleep(0.05)
        raise GuidanceError(
            "WRITE_UNCERTAIN",
            f"PostgreSQL at {self.address} went away while it was committing, so this write may "
            "or may not be stored. When it is back, look before you repeat the write.",
        ) from None
