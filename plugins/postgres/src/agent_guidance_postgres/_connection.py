"""One connection, which never waits long for a silent server."""

from __future__ import annotations

import math
import time
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen

from . import _tables
from ._address import Address

T = TypeVar("T")
Row = tuple[Any, ...]


class Silence(psycopg.OperationalError):
    """The server has stopped answering."""


class Connection(psycopg.Connection[Row]):
    """A connection with a time-out on every query, which libpq itself does not offer.

    Attributes:
        patience: How many seconds the server may be silent. A long
            answer that keeps arriving may take any time.
        used: When it last became idle.
    """

    patience = math.inf
    used = 0.0

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        """Run one exchange, or raise `Silence`, after which the connection must be closed."""
        return super().wait(self._watched(gen), *args, **kwargs)

    def _watched(self, exchange: PQGen[T]) -> PQGen[T]:
        try:
            wanted = next(exchange)
            while True:
                deadline = time.monotonic() + self.patience
                while not (ready := (yield wanted)):
                    if time.monotonic() > deadline:
                        raise Silence(f"no answer for {self.patience:g} s")
                wanted = exchange.send(ready)
        except StopIteration as stop:
            result: T = stop.value
            return result


def connect(address: Address, patience: float) -> Connection:
    """Connect, and see that the tables are there and of our format."""
    parameters: dict[str, Any] = {"connect_timeout": math.ceil(patience)}
    parameters |= dict(address.parameters) | {"client_encoding": "UTF8"}
    connection = Connection.connect(autocommit=True, **parameters)
    connection.patience = patience
    try:
        if _is_pooled(connection):
            # A pooler may run each transaction in another session, which lacks what we prepared.
            connection.prepare_threshold = None
        _tables.prepare(connection)
    except BaseException:
        connection.close()
        raise
    return connection


def _is_pooled(connection: Connection) -> bool:
    """Whether a pooler such as PgBouncer stands between: it makes up the process id it reports."""
    real = connection.execute("SELECT pg_backend_pid()").fetchone()
    return real != (connection.info.backend_pid,)
