"""Who may go through the gate.

A pass is held by a connection that has had its briefing, or by a client whose session has started.
It is for one token holder, in all worktrees of one project. Passes are stored, as they must outlive
the daemon.
"""

from __future__ import annotations

import time

from agent_guidance import Database, Folders, Services

_SCHEMA = "CREATE TABLE passes (holder TEXT, project TEXT, expires, PRIMARY KEY (holder, project));"
_CLIENT_SECONDS = 24 * 3600
_CONNECTION_SECONDS = 30 * 24 * 3600  # Only so that the rows of closed connections go some day.


class Passes:
    """The passes of one caller in one project."""

    def __init__(self, services: Services) -> None:
        path = services.get(Folders).data / "gate.sqlite"
        self._database = services.keep(
            (Passes, path), lambda: Database(path, [_SCHEMA], cache=True)
        )
        self._caller = services.caller
        self._project = services.project.shared_key if services.project else None

    @property
    def by_connection(self) -> bool:
        """Whether this connection has had its briefing."""
        return self._holds(f"connection {self._caller.owner} {self._caller.id}")

    @property
    def by_client(self) -> bool:
        """Whether a session's start has opened the gate for this client, or for any."""
        return any(
            self._holds(f"client {self._caller.owner} {name}") for name in (self._caller.client, "")
        )

    def grant_connection(self) -> None:
        """Open the gate for this connection."""
        holder = f"connection {self._caller.owner} {self._caller.id}"
        # Most briefings are a connection's second or later, and need not write.
        if not (self._project and self._holds(holder, _CONNECTION_SECONDS - _CLIENT_SECONDS)):
            self._grant(holder, _CONNECTION_SECONDS)

    def grant_client(self) -> None:
        """Open it for 24 hours for this client; for every client if the caller names none."""
        self._grant(f"client {self._caller.owner} {self._caller.client}", _CLIENT_SECONDS)

    def _holds(self, holder: str, seconds: float = 0) -> bool:
        # A call with no project has none to be briefed on, so a pass for any project serves.
        query = "SELECT 1 FROM passes WHERE holder = ? AND project = coalesce(?, project)"
        with self._database.read() as db:
            return bool(
                db.execute(
                    f"{query} AND expires > ?", [holder, self._project, time.time() + seconds]
                ).fetchone()
            )

    def _grant(self, holder: str, seconds: float) -> None:
        now = time.time()
        with self._database.write() as db:
            db.execute("DELETE FROM passes WHERE expires < ?", [now])
            db.execute(
                "REPLACE INTO passes VALUES (?, ?, ?)", [holder, self._project or "", now + seconds]
            )
