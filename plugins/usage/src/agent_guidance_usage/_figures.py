"""Sums over the history, for the tools and the dashboard alike."""

from __future__ import annotations

import collections
import math
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from ._causes import cause
from ._record import BYTES_PER_TOKEN

Row = dict[str, Any]
_SUMS = "count(*) calls, sum(sent) sent, sum(removed) removed, sum(fetched) fetched"
_MOST_BUCKETS = 60
_BUCKET_MINUTES = 1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1_440


@attrs.frozen
class Figures:
    """Sums over the calls of one owner, project, session or period. None selects them all.

    Attributes:
        since: Seconds since the epoch.
    """

    _db: sqlite3.Connection
    owner: str | None = None
    project: str | None = None
    session: str | None = None
    since: float | None = None

    def usage(self) -> Row:
        """Count calls, failures and tokens: in `totals`, and for each of the `operations`."""
        counts = "sum(error != '') errors, sum(embed_queries) embed_queries, sum(ms) ms"
        rows = self._select(
            f"tool, operation, {_SUMS}, {counts}",
            "GROUP BY tool, operation ORDER BY calls DESC, tool, operation",
        )
        return {
            "totals": _summed(rows),
            "operations": [{"name": _name(row), **_summed([row])} for row in rows],
        }

    def savings(self) -> Row:
        """Count the calls, and the tokens that they sent and saved."""
        return _tokens(self._select(_SUMS))

    def lifetime(self) -> Row:
        """Give the savings of all time, with the calls that have left the history."""
        whole = attrs.evolve(self, session=None, since=None)
        return _tokens(whole._select("*", table="lifetime"))

    def skills(self, limit: int) -> list[Row]:
        """Give the skills that were loaded most."""
        loads: collections.Counter[str] = collections.Counter()
        for row in self._select("skills, count(*) calls", "AND skills != '' GROUP BY skills"):
            loads.update(dict.fromkeys(row["skills"].split("\n"), row["calls"]))
        return [{"id": id_, "loads": count} for id_, count in loads.most_common(limit)]

    def recent(self, limit: int, *, failed: bool = False, filtered: bool = False) -> list[Row]:
        """List the last calls, newest first. `filtered` keeps those that changed the savings."""
        only = "AND error != '' " if failed else ""
        if filtered:
            only += "AND (removed OR fetched) "
        plain = "at", "client", "interface", "session", "error", "embed_queries"
        return [
            {key: row[key] for key in plain}
            | {"name": _name(row), "ms": round(row["ms"], 2), "skills": row["skills"].splitlines()}
            | {"cause": cause(row["error"], row["detail"])}
            | _tokens([row])
            for row in self._select("*, 1 calls", f"{only}ORDER BY at DESC, id DESC LIMIT {limit}")
        ]

    def sessions(self, limit: int) -> list[Row]:
        """Give the sessions that were last active."""
        columns = "session id, max(client) client, max(interface) interface, min(at) started"
        rest = f"GROUP BY session ORDER BY max(at) DESC LIMIT {limit}"
        return list(map(dict, self._select(f"{columns}, count(*) calls", rest)))

    def projects(self) -> list[str]:
        """Give the folders of the projects that have had calls."""
        rows = self._select("DISTINCT project", "AND project != '' ORDER BY 1", table="lifetime")
        return [row["project"] for row in rows]

    def span(self) -> tuple[float, float] | None:
        """Give the times of the first call and the last."""
        first, last = self._select("min(at), max(at)")[0]
        return None if first is None else (first, last)

    def timeline(self, start: float, end: float) -> Row:
        """Split a period into `buckets` of `step` seconds for a chart, and give its latency."""
        least = (end - start) / _MOST_BUCKETS / 60
        days = math.ceil(least / 1_440)
        step = 60 * next((each for each in _BUCKET_MINUTES if each >= least), days * 1_440)
        rows = self._select(
            f"CAST(at / {step} AS INTEGER) number, {_SUMS}, sum(embed_queries) embed_queries, "
            "group_concat(CAST(ms * 1000 AS INTEGER)) times",
            "GROUP BY number",
        )
        found = {row["number"]: row for row in rows}
        buckets, everything = [], []
        for number in range(int(start // step), int(end // step) + 1):
            row = found.get(number)
            times = sorted(map(int, row["times"].split(","))) if row else []
            everything += times
            about = {"at": number * step, "embed_queries": row["embed_queries"] if row else 0}
            buckets.append(about | _tokens([row] if row else []) | _latency(times))
        return {"step": step, "buckets": buckets} | _latency(sorted(everything))

    def _select(self, columns: str, rest: str = "", table: str = "calls") -> list[sqlite3.Row]:
        filters = {
            "owner = ?": self.owner,
            "project = ?": self.project,
            "session = ?": self.session,
            "at >= ?": self.since,
        }
        given = {test: value for test, value in filters.items() if value is not None}
        query = f"SELECT {columns} FROM {table} WHERE {' AND '.join(['1', *given])} {rest}"
        return self._db.execute(query, list(given.values())).fetchall()


def _name(row: sqlite3.Row) -> str:
    return f"{row['tool']}.{row['operation']}" if row["operation"] else str(row["tool"])


def _add(rows: Sequence[sqlite3.Row], keys: Iterable[str]) -> Mapping[str, Any]:
    return {key: sum(row[key] or 0 for row in rows) for key in keys}


def _summed(rows: Sequence[sqlite3.Row]) -> Row:
    sums = dict(_add(rows, ("errors", "embed_queries", "ms")))
    tokens = _tokens(rows)
    mean = sums.pop("ms") / (tokens["calls"] or 1)
    return tokens | sums | {"mean_ms": round(mean, 2)}


def _tokens(rows: Sequence[sqlite3.Row]) -> Row:
    """Round the three sums of bytes and derive the rest, so that the figures add up."""
    sizes = _add(rows, ("sent", "removed", "fetched"))
    sent, removed, fetched = (round(size / BYTES_PER_TOKEN) for size in sizes.values())
    saved = removed - fetched
    original = sent + saved
    return {
        **_add(rows, ["calls"]),
        "original": original,
        "optimized": sent,
        "removed": removed,
        "fetched_back": fetched,
        "saved": saved,
        "percent": round(100 * saved / original, 1) if original else 0.0,
    }


def _latency(microseconds: Sequence[int]) -> Row:
    """Give percentiles of sorted times, by nearest rank."""
    count = len(microseconds)
    return {
        f"p{rank}": microseconds[math.ceil(count * rank / 100) - 1] / 1000 if count else None
        for rank in (50, 95)
    }
