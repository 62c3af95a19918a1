"""The graph's parts of the briefing, `diagnose` and the dashboard."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from agent_guidance import GuidanceError, Reply, SectionRequest, Services

from .._query.access import Access, was_synced
from .._query.answer import as_text, node_line
from .._query.handles import guarded
from .._query.status import Status, ago
from .._query.task import touched

_SHOWN = 8
_TASK_CHARACTERS = 5_000


def briefing(request: SectionRequest, services: Services) -> Reply | None:
    """List the requirements, plan steps, contracts and documents that a task touches."""
    task = request.task.strip()[:_TASK_CHARACTERS]
    with _quiet_without_graph(services):
        access = Access.of(services)
        with access.answering() as answer:
            found = touched(answer, access.finder(answer.view), task) if task else []
            lines = [node_line(answer.node(n)) for n in found[:_SHOWN]]
        if len(found) > _SHOWN:
            lines.append(f"{len(found) - _SHOWN:,} more: kg_context(query=…)")
        reply = Reply(as_text(lines), kind="record")
        return guarded(access, reply, answer.view.build, answer.label) if lines else None
    return None


def diagnosis(_: SectionRequest, services: Services) -> Reply | None:
    """Give the graph's state in a line."""
    status = _status(services)
    return status.line() if status else None


def dashboard(_: SectionRequest, services: Services) -> dict[str, Any]:
    """Give the graph's freshness."""
    status = _status(services)
    if not status or not status.data["graph"]["ready"]:
        return {"empty": "No knowledge graph yet. Run `agent-guidance kg sync --build`."}
    graph, sources = status.data["graph"], status.data["sources"]
    rows = [
        [
            each["id"],
            each["connector"],
            each["state"],
            each["items"],
            len(each["held"]),
            _synced(each),
        ]
        for each in sources[:100]
    ]
    columns = ["Source", "Connector", "State", "Items", "Held", "Synced"]
    return {
        "stats": {
            "Nodes": graph["nodes"],
            "Last changed": ago(graph["changed_at"]) if graph["changed_at"] else "never",
            "Build": "behind the log" if graph["stale"] else "current",
            "Clearance": status.data["clearance"]["level"],
        },
        "tables": [{"title": f"Sources ({len(sources)})", "columns": columns, "rows": rows}],
    }


def _synced(source: dict[str, Any]) -> str:
    return ago(source["last_run"]["finished_at"]) if source["last_run"] else "never"


def _status(services: Services) -> Status | None:
    with _quiet_without_graph(services):
        return Status(Access.of(services), thorough=False).shown()
    return None


@contextlib.contextmanager
def _quiet_without_graph(services: Services) -> Iterator[None]:
    """Someone who never synced here should hear nothing of a harness.yaml of another tool's."""
    try:
        yield
    except GuidanceError as error:
        if error.code not in ("NO_PROJECT", "NO_GRAPH") and was_synced(services):
            raise
