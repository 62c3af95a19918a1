"""Shows the record to its owner."""

from __future__ import annotations

import sqlite3
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from agent_guidance import Project, SectionRequest, Services, counted

from .._settings import Settings
from .clearance import Clearance
from .storage import existing_file, record_path

_PAGE = 50
_COLUMNS = {
    "briefing": "Briefings",
    "check": "Checks",
    "fix_offered": "Fixes offered",
    "fix_learned": "Fixes learned",
}


class _Clearances:
    """The caller's clearance in the project of each session."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._known: dict[str, Clearance] = {}

    def at(self, session: sqlite3.Row) -> Clearance:
        if (key := session["project"]) not in self._known:
            self._known[key] = self._find(key, Path(session["root"]))
        return self._known[key]

    def _find(self, key: str, root: Path) -> Clearance:
        services = self._services
        if services.project is None or services.project.key != key:
            services = services.app.services(services.caller, Project.at(root))
        if root.is_dir() or services is self._services:
            return Clearance.of(services)
        # The labels went with the folder, so what was recorded under any is only for a person.
        return Clearance("", services.caller.terminal)


def dashboard(request: SectionRequest, services: Services) -> dict[str, Any]:
    """Give the caller's sessions, the latest first.

    Options: `here` keeps to this worktree, `offset` skips some of the 50 to a page, and `session`
    (an `id`) adds that session as `opened`, and its `entries`.

    The data has `recording`, `days`, `total` and `sessions`. Each of those has `id`, `client`,
    `name` (the client's id for it), `project` (the folder), `started`, `seen`, `hooked`, `task`,
    `stage`, `counts` (of entries by kind), `dropped` (entries that are no longer kept) and
    `withheld` (entries that were recorded at a clearance other than the caller's).

    An entry has `at`, `kind`, `via` (the tool or the hook's event), `asked`, `agent` (a subagent's
    id), `about` and `text`. For a `briefing`, `check` or `notice`, `text` is what the agent was
    given and `about` is the prompt, command or files. For `fix_offered`, `fix_learned` and
    `fix_rated`, `about` is the pattern's id. For `stage`, `text` is the new stage.
    """
    chosen, options = services.get(Settings), request.options
    offset = max(0, int(options.get("offset") or 0))
    rows = _sessions(services, here=bool(options.get("here")))
    clearances = _Clearances(services)
    page = _described(rows[offset : offset + _PAGE], clearances, services)
    data = {"recording": chosen.record, "days": chosen.days, "total": len(rows), "sessions": page}
    if wanted := options.get("session"):
        own = [row for row in rows if str(row["id"]) == str(wanted)]
        data["entries"] = _entries(own[0]["id"], clearances.at(own[0]), services) if own else None
        data["opened"] = next(iter(_described(own, clearances, services)), None)
    if not rows:
        why = "Run `agent-guidance setup`, then start an agent."
        off = "The record is off: see `record` in the [sessions] settings."
        return data | {"empty": f"No sessions are recorded. {why if chosen.record else off}"}
    table = {
        "title": f"Sessions: {len(page):,} of {len(rows):,}",
        "columns": ["Last active", "Client", "Task", "Stage", *_COLUMNS.values()],
        "rows": [
            [each["seen"], each["client"], each["task"], each["stage"]]
            + [each["counts"].get(kind, 0) for kind in _COLUMNS]
            for each in page
        ],
    }
    return data | {"tables": [table]}


def diagnose(_: SectionRequest, services: Services) -> str:
    """Say whether sessions are recorded."""
    chosen, held = services.get(Settings), counted(len(_sessions(services, here=False)), "session")
    where = "" if services.caller.confined else f" in {record_path(services)}"
    return f"{held}{where}, kept for {chosen.days:g} days" + ("" if chosen.record else "; now off")


def forget(services: Services, *, here: bool) -> int:
    """Delete the caller's sessions, and give their number."""
    rows = _sessions(services, here=here)
    if storage := existing_file(services):
        with storage.write() as db:
            db.executemany("DELETE FROM sessions WHERE id = ?", [(row["id"],) for row in rows])
    return len(rows)


def _sessions(services: Services, *, here: bool) -> list[sqlite3.Row]:
    if (storage := existing_file(services)) is None:
        return []
    query, values = "SELECT * FROM sessions WHERE owner = ?", [services.caller.owner]
    if here or services.caller.confined:
        query += " AND project = ?"
        values.append(services.project.key if services.project else "")
    with storage.read() as db:
        return db.execute(f"{query} ORDER BY seen DESC", values).fetchall()


def _described(
    rows: list[sqlite3.Row], clearances: _Clearances, services: Services
) -> list[dict[str, Any]]:
    if (storage := existing_file(services)) is None:
        return []
    query = "SELECT kind, clearance, count(*) FROM entries WHERE session = ? GROUP BY 1, 2"
    with storage.read() as db:
        groups = [db.execute(query, [row["id"]]).fetchall() for row in rows]
    return [_one(row, own, clearances.at(row)) for row, own in zip(rows, groups, strict=True)]


def _one(row: sqlite3.Row, groups: list[sqlite3.Row], reader: Clearance) -> dict[str, Any]:
    counts: Counter[str] = Counter()
    for kind, clearance, count in groups:
        if reader.covers(clearance):
            counts[kind] += count
    kept = sum(count for *_, count in groups)
    return {name: row[name] for name in ("id", "client", "name", "stage")} | {
        "task": row["task"] if reader.covers(row["task_clearance"]) else "",
        "project": row["root"],
        "started": _time(row["started"]),
        "seen": _time(row["seen"]),
        "hooked": bool(row["hooked"]),
        "counts": dict(counts),
        "dropped": row["written"] - kept,
        "withheld": kept - counts.total(),
    }


def _entries(session: int, reader: Clearance, services: Services) -> list[dict[str, Any]]:
    if (storage := existing_file(services)) is None:
        return []
    with storage.read() as db:
        rows = db.execute("SELECT * FROM entries WHERE session = ? ORDER BY id", [session])
        return [
            {"at": _time(row["at"]), "asked": bool(row["asked"])}
            | {name: row[name] for name in ("kind", "via", "agent", "about", "text")}
            for row in rows
            if reader.covers(row["clearance"])
        ]


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
