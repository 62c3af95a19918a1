"""The connections to one database, and what happens when it is away."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

import psycopg
from agent_guidance import GuidanceError

from ._address import Address
from ._connection import Connection, Silence, connect

T = TypeVar("T")
_IDLE_KEPT = 4
# Routers forget a quiet connection without telling either end.
_IDLE_SECONDS = 120
_GLANCE_SECONDS = 0.25


class Pool:
    """Hands out connections, and opens them on demand: the first call after an outage works.

    If the server hangs, only one call waits for the whole time-out. Later calls wait a quarter of
    a second for an attempt to reconnect, which goes on in the background.
    """

    def __init__(self, address: Address, patience: float) -> None:
        self.address = address
        self.patience = patience
        self._lock = threading.Lock()
        self._idle: list[Connection] = []
        self._attempt: Future[None] | None = None
        self._hung = False

    def start(self, first: Callable[[Connection], T]) -> tuple[Connection, T]:
        """Take a connection and run a step that is safe to repeat. Hand it back with `release`."""
        retried = False
        while True:
            connection = self._take()
            try:
                return connection, first(connection)
            except psycopg.Error as error:
                # It may have died while idle, or its tables have been dropped.
                stale = connection.broken or isinstance(error, psycopg.errors.UndefinedTable)
                failure = self.discard(connection, error)
                if retried or not stale:
                    raise failure from None
                self.close()
                retried = True

    def release(self, connection: Connection) -> None:
        """Take back a connection that is in no transaction."""
        connection.used = time.monotonic()
        with self._lock:
            self._idle.append(connection)
            if len(self._idle) > _IDLE_KEPT:
                self._idle.pop(0).close()

    def discard(self, connection: Connection, error: psycopg.Error) -> GuidanceError:
        """Close a connection that has failed, and give the error to raise."""
        connection.close()
        if isinstance(error, Silence):
            self._hung = True
            self.close()
        return self._failure(error)

    def close(self) -> None:
        """Close the idle connections. The pool stays usable."""
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _take(self) -> Connection:
        while True:
            with self._lock:
                while self._idle:
                    connection = self._idle.pop()
                    if time.monotonic() - connection.used < _IDLE_SECONDS:
                        return connection
                    connection.close()
                if self._attempt is None or self._attempt.done():
                    self._attempt = Future()
                    # On a thread, as libpq's timeout covers neither DNS nor the sum of all hosts.
                    threading.Thread(target=self._dial, args=[self._attempt], daemon=True).start()
                attempt = self._attempt
            try:
                error = attempt.exception(_GLANCE_SECONDS if self._hung else self.patience)
            except TimeoutError:
                self._hung = True
                error = Silence("it does not answer")
            if error:
                raise self._failure(error)

    def _dial(self, attempt: Future[None]) -> None:
        try:
            self.release(connect(self.address, self.patience))
        except Exception as error:
            self._hung = isinstance(error, Silence | psycopg.errors.ConnectionTimeout)
            attempt.set_exception(error)
        else:
            self._hung = False
            attempt.set_result(None)

    def _failure(self, error: BaseException) -> GuidanceError:
        if isinstance(error, GuidanceError):
            return GuidanceError(error.code, error.message)
        cause = self.address.explain(error)
        advice = "Check the server and postgres.url, then try again."
        if isinstance(error, psycopg.errors.LockNotAvailable):
            cause, advice = "another client has been writing for too long", "Try again."
        elif isinstance(error, psycopg.errors.InsufficientPrivilege):
            advice = "Your role must be able to create, read and write the schema agent_guidance."
        return GuidanceError(
            "STORE_UNAVAILABLE", f"PostgreSQL at {self.address}: {cause}. {advice}"
        )
