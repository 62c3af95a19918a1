"""One session's part of the record, and how a hook or a call finds it."""

from __future__ import annotations

import functools
import hashlib
import sqlite3
import time
from collections.abc import Collection, Iterable
from typing import Literal

from agent_guidance import Project, Services, printable, redact

from .._settings import Settings
from .clearance import Clearance
from .storage import MOST_ENTRIES, MOST_SESSIONS, keep_newest, open_storage

Kind = Literal["briefing", "check", "notice", "fix_offered", "fix_learned", "fix_rated", "stage"]

_ENTRIES, _TOLD, _FAILURES = 200, 2_000, 20
_TEXT_CHARACTERS, _LINE_CHARACTERS, _NAME_CHARACTERS = 8_000, 300, 200
# A turn with no event for this long was cut off, and takes no more calls.
_TURN_SECONDS = 3_600
# To spare writes, a session's last activity is noted only this often.
_SEEN_SECONDS = 30


class Session:
    """The caller's session in its project. Get it with `services.get(Session)`.

    Attributes:
        id: Its row, which is made if need be.
        hooked: The client's hooks have told of it.
        stage: The workflow's stage when it was last heard of.
    """

    def __init__(self, services: Services) -> None:
        self._services = services
        self._storage = open_storage(services)
        self._place = services.caller.owner, services.get(Project).key
        with self._storage.read() as db:
            row = self._find(db)
        row = row or self._create()
        self.id: int = row["id"]
        self.hooked = bool(row["hooked"])
        self._task: tuple[str, str] = row["task"], row["task_clearance"]
        self.stage: str = row["stage"]
        self._seen, self._in_turn = row["seen"], bool(row["in_turn"])

    @property
    def task(self) -> str:
        """The task that it was last given, on one line."""
        task, clearance = self._task
        return task if task and self._clearance.covers(clearance) else ""

    def touch(self, in_turn: bool | None = None) -> None:
        """Note that the session is active, and whether its agent is now working on a prompt."""
        now, by_hook = time.time(), self._services.caller.interface == "hook"
        state = self._in_turn if in_turn is None else in_turn, self.hooked or by_hook
        if state != (self._in_turn, self.hooked) or now - self._seen > _SEEN_SECONDS:
            self._seen, (self._in_turn, self.hooked) = now, state
            self._update(seen=now, in_turn=self._in_turn, hooked=self.hooked)

    def set_task(self, task: str) -> None:
        """Note the task at hand."""
        self._task = task, clearance = one_line(task), self._clearance.name
        self._update(task=task, task_clearance=clearance, task_at=time.time())

    def set_stage(self, stage: str) -> None:
        """Note the workflow's stage, with an entry if it has changed."""
        if stage != self.stage:
            self.stage = stage
            self.add("stage", "workflow", stage or "none")
            self._update(stage=stage)

    def add(
        self,
        kind: Kind,
        via: str,
        text: str,
        *,
        about: str = "",
        asked: bool = False,
        agent: str = "",
    ) -> None:
        """Write an entry. `reports.dashboard` describes its fields."""
        if not self._services.get(Settings).record:
            return
        text, now = _storable(redact(text)), time.time()
        if (extra := len(text) - _TEXT_CHARACTERS) > 0:
            text = f"{text[:_TEXT_CHARACTERS]}\n… {extra:,} more characters were not recorded"
        entry = [self.id, now, kind, via, asked, _name(agent), one_line(about), text]
        entry.append(self._clearance.name)
        with self._storage.write() as db:
            db.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", entry)
            db.execute("DELETE FROM entries WHERE id <= last_insert_rowid() - ?", [MOST_ENTRIES])
            keep_newest(db, "entries", self.id, _ENTRIES)
            query = "UPDATE sessions SET written = written + 1, seen = ? WHERE id = ?"
            db.execute(query, [now, self.id])

    def untold(self, things: Iterable[str], agent: str = "") -> list[str]:
        """Give those of the things that this agent has not been told."""
        query = "SELECT 1 FROM told WHERE session = ? AND agent = ? AND digest = ?"
        with self._storage.read() as db:
            return [
                thing
                for thing in dict.fromkeys(things)
                if not db.execute(query, [self.id, _name(agent), _digest(thing)]).fetchone()
            ]

    def mark_told(self, things: Collection[str], agent: str = "") -> None:
        """Note that an agent was told these. Only their hashes are kept."""
        if self._services.caller.cancelled.is_set():
            return  # Nobody waits for the answer any more.
        rows = [(self.id, time.time(), _name(agent), _digest(thing)) for thing in things]
        with self._storage.write() as db:
            db.executemany("REPLACE INTO told VALUES (?, ?, ?, ?)", rows)
            keep_newest(db, "told", self.id, _TOLD)

    def forget_told(self, agent: str = "") -> None:
        """Start afresh for an agent that has lost its context."""
        with self._storage.write() as db:
            db.execute("DELETE FROM told WHERE session = ? AND agent = ?", [self.id, _name(agent)])

    def last_worked(self) -> sqlite3.Row | None:
        """Give the session whose task is to be taken up: this, or the latest in the worktree."""
        query = f"""SELECT * FROM sessions WHERE {self._visible} AND task != ''
            ORDER BY id = {self.id} DESC, seen DESC, task_at DESC"""
        with self._storage.read() as db:
            rows = db.execute(query, self._place).fetchall()
        return next((row for row in rows if self._clearance.covers(row["task_clearance"])), None)

    def failures(self) -> list[sqlite3.Row]:
        """List this worktree's failed commands that have not passed since, newest first."""
        query = f"""SELECT failures.* FROM failures JOIN sessions ON id = session
            WHERE {self._visible} ORDER BY at DESC"""
        with self._storage.read() as db:
            rows = db.execute(query, self._place).fetchall()
        return [row for row in rows if self._clearance.covers(row["clearance"])]

    def add_failure(self, identity: str, command: str, exit_code: int | None) -> None:
        """Note a failed command. `identity` is equal for all ways to write it."""
        row = [self.id, time.time(), _storable(identity), one_line(command), exit_code]
        row.append(self._clearance.name)
        with self._storage.write() as db:
            db.execute("REPLACE INTO failures VALUES (?, ?, ?, ?, ?, ?)", row)
            keep_newest(db, "failures", self.id, _FAILURES)

    def clear_failures(self, failures: Iterable[sqlite3.Row]) -> None:
        """Forget failures that have been mended."""
        if rows := [(each["session"], each["identity"]) for each in failures]:
            with self._storage.write() as db:
                db.executemany("DELETE FROM failures WHERE session = ? AND identity = ?", rows)

    @functools.cached_property
    def _clearance(self) -> Clearance:
        return Clearance.of(self._services)

    @property
    def _visible(self) -> str:
        """A condition on sessions. With the record off, none learns of another."""
        mine = "owner = ? AND project = ?"
        return mine if self._services.get(Settings).record else f"{mine} AND id = {self.id}"

    @property
    def _client_and_name(self) -> tuple[str, str]:
        caller = self._services.caller
        unnamed = "" if caller.interface == "hook" else caller.id
        return _name(caller.client), _name(caller.session or unnamed)

    def _find(self, db: sqlite3.Cursor) -> sqlite3.Row | None:
        """Find the row. A hook names its session truly, whereas a call may not.

        Some clients give their MCP servers no session id, and Claude Code's keep the first one
        after `/clear`. So a call goes to a session of its client whose agent is at work on a
        prompt: the one that it names, or else the latest. Failing that, its id decides.
        """
        client, name = self._client_and_name
        query = "SELECT * FROM sessions WHERE owner = ? AND project = ?"
        if self._services.caller.interface == "hook":
            query += " AND client = ? AND name = ?"
            rows = db.execute(query, [*self._place, client, name]).fetchall()
            return next(iter(rows), None)
        query += " AND (name = ? OR (client = ? AND in_turn AND seen > ?))"
        since = time.time() - _TURN_SECONDS
        rows = db.execute(query, [*self._place, name, client, since]).fetchall()
        return max(
            rows,
            key=lambda row: (
                row["in_turn"] and row["seen"] > since,
                row["name"] == name,
                row["seen"],
            ),
            default=None,
        )

    def _create(self) -> sqlite3.Row:
        now, root = time.time(), _storable(str(self._services.get(Project).root))
        key = [*self._place, *self._client_and_name]
        with self._storage.write() as db:
            db.execute(
                """INSERT OR IGNORE INTO sessions
                (owner, project, client, name, root, started, seen) VALUES (?, ?, ?, ?, ?, ?, ?)""",
                [*key, root, now, now],
            )
            query = "SELECT * FROM sessions WHERE (owner, project, client, name) = (?, ?, ?, ?)"
            row: sqlite3.Row = db.execute(query, key).fetchone()
            beyond = "SELECT id FROM sessions ORDER BY seen DESC LIMIT -1 OFFSET ?"
            db.execute(f"DELETE FROM sessions WHERE id IN ({beyond})", [MOST_SESSIONS])
        return row

    def _update(self, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        with self._storage.write() as db:
            query = f"UPDATE sessions SET {assignments} WHERE id = ?"
            db.execute(query, [*columns.values(), self.id])


def one_line(text: str) -> str:
    """Give the start of a text on one line, without secrets."""
    # Redacted before it is cut, since half of a secret is no longer recognised.
    start = redact(text)[: 4 * _LINE_CHARACTERS]
    line = " ".join(printable(start).split())
    return line if len(line) <= _LINE_CHARACTERS else f"{line[:_LINE_CHARACTERS]}…"


def _storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _name(text: str) -> str:
    return _storable(text[:_NAME_CHARACTERS])


def _digest(thing: str) -> str:
    return hashlib.blake2b(thing.encode(errors="backslashreplace"), digest_size=8).hexdigest()
