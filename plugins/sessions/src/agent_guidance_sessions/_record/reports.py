"""Shows the record to its owner."""

from __future__ import annotations

import sqlite3
from datetime import UTC, datetime
from typing import Any

from agent_guidance import SectionRequest, Services, counted

from .._settings import Settings
from .storage import existing_file, record_path

_PAGE = 50
_COLUMNS = {
    "briefing": "Briefings",
    "check": "Checks",
    "fix_offered": "Fixes offered",
    "fix_learned": "Fixes learned",
}


def dashboard(request: SectionRequest, services: Services) -> dict[str, Any]:
    """Give the caller's sessions, the latest first.

    Options: `here` keeps to this worktree, `offset` skips some of the 50 to a page, and `session`
    (an `id`) adds that one's `entries`.

    The data has `recording`, `days`, `total` and `sessions`. Each of those has `id`, `client`,
    `name` (the client's id for it), `project` (the folder), `started`, `seen`, `hooked`, `task`,
    `stage`, `counts` (of entries by kind) and `dropped` (entries that are no longer kept).

    An entry has `at`, `kind`, `via` (the tool or the hook's event), `asked`, `agent` (a subagent's
    id), `about` and `text`. For a `briefing`, `check` or `notice`, `text` is what the agent was
    given and `about` is the prompt, command or files. For `fix_offered`, `fix_learned` and
    `fix_rated`, `about` is the pattern's id. For `stage`, `text` is the new stage.
    """
    chosen, options = services.get(Settings), request.options
    offset = max(0, int(options.get("offset") or 0))
    rows = _sessions(services, here=bool(options.get("here")))
    page = _described(rows[offset : offset + _PAGE], services)
    data = {"recording": chosen.record, "days": chosen.days, "total": len(rows), "sessions": page}
    if wanted := options.get("session"):
        own = [row["id"] for row in rows if str(row["id"]) == str(wanted)]
        data["entries"] = _entries(own[0], services) if own else None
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


def _described(rows: list[sqlite3.Row], services: Services) -> list[dict[str, Any]]:
    if (storage := existing_file(services)) is None:
        return []
    query = "SELECT kind, count(*) FROM entries WHERE session = ? GROUP BY kind"
    with storage.read() as db:
        counts = [dict(map(tuple, db.execute(query, [row["id"]]).fetchall())) for row in rows]
    return [
        {name: row[name] for name in ("id", "client", "name", "task", "stage")}
        | {"project": row["root"], "started": _time(row["started"]), "seen": _time(row["seen"])}
        | {"hooked": bool(row["hooked"]), "counts": kinds}
        | {"dropped": row["written"] - sum(kinds.values())}
        for row, kinds in zip(rows, counts, strict=True)
    ]


def _entries(session: int, services: Services) -> list[dict[str, Any]]:
    if (storage := existing_file(services)) is None:
        return []
    query = "SELECT at, kind, via, asked, agent, about, text FROM entries WHERE session = ?"
    with storage.read() as db:
        rows = db.execute(f"{query} ORDER BY id", [session]).fetchall()
    return [dict(row) | {"at": _time(row["at"]), "asked": bool(row["asked"])} for row in rows]


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
