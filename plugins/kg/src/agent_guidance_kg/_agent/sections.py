"""The graph's parts of the briefing, `check`, `status`, `diagnose` and the dashboard."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from agent_guidance import GuidanceError, Reply, SectionRequest, Services
from agent_guidance_search import read_task

from .._query.access import Access, was_synced
from .._query.answer import as_text, node_line
from .._query.caller import home_for
from .._query.changes import obligations
from .._query.handles import guarded
from .._query.hiding import harnesses_over, hidden_claims
from .._query.status import Status, ago
from .._query.task import touched

_SHOWN = 8


def briefing(request: SectionRequest, services: Services) -> Reply | None:
    """List the requirements, plan steps, contracts and documents that a task touches."""
    if not home_for(services).projects():
        return None
    task = read_task(request.task)
    with _quiet_without_graph(services):
        access = Access.of(services)
        with access.answering() as answer:
            found = touched(answer, access.finder(answer.view), task)
            lines = []
            for n, reason in list(found.items())[:_SHOWN]:
                lines.append(node_line(answer.node(n)))
                if request.options.get("explain"):
                    lines.append(f"  why: {reason}")
        if len(found) > _SHOWN:
            lines.append(f"{len(found) - _SHOWN:,} more: kg_context(query=…)")
        reply = Reply(as_text([*lines, *answer.notes]), kind="record")
        return guarded(access, reply, answer.view.build, answer.label) if lines else None
    return None


def diagnosis(_: SectionRequest, services: Services) -> Reply | None:
    """Give the graph's state in a line."""
    status = _status(services)
    return status.line() if status else None


def hidden_sources(_: SectionRequest, services: Services) -> str | None:
    """Tell a person at a terminal which files their agents cannot see, as no agent is told."""
    project = services.project
    if project is None or not sys.stdout.isatty():
        return None
    sources = {
        claim.source
        for harness in harnesses_over(services, project)
        for claim in hidden_claims(services, harness, project)
    }
    if not sources:
        return None
    return (
        "Agents with the default clearance see no file of these sources, in any tool: "
        f"{', '.join(sorted(sources))}. The labels and sinks are in knowledge.yaml."
    )


def status_line(_: SectionRequest, services: Services) -> Reply | None:
    """Give the graph's state in a line, if this project has a graph or has tried to build one."""
    status = _status(services)
    if status and (status.data["graph"]["ready"] or status.data["graph"]["failure"]):
        return status.line()
    return None


def check(request: SectionRequest, services: Services) -> Reply | None:
    """List the requirements and contracts that the changed files touch."""
    paths, project = request.options.get("paths"), services.project
    if not paths or project is None:
        return None
    with _quiet_without_graph(services):
        access = Access.of(services)
        with access.answering() as answer:
            lines = [] if access.harness.plain else obligations(answer, project, paths)
        reply = Reply(as_text([*lines, *answer.notes]), kind="record")
        return guarded(access, reply, answer.view.build, answer.label) if lines else None
    return None


def dashboard(_: SectionRequest, services: Services) -> dict[str, Any]:
    """Give the graph's size and state, and for each problem its cause and next step."""
    status = _status(services)
    if not status or not any(each["last_run"] for each in status.data["sources"]):
        return {"empty": "No knowledge graph yet. Run `agent-guidance kg sync --build`."}
    graph, sources, problems = (status.data[key] for key in ("graph", "sources", "problems"))
    states = {each["subject"]: each["state"] for each in problems}
    rows = [
        [
            each["id"],
            each["connector"],
            states.get(each["id"], "ok"),
            each["items"],
            len(each["held"]),
            _synced(each),
        ]
        for each in sources
    ]
    columns = ["Source", "Connector", "State", "Items", "Held", "Synced"]
    tables = [{"title": f"Sources ({len(sources)})", "columns": columns, "rows": rows}]
    if problems:
        rows = [list(each.values()) for each in problems]
        columns = ["What", "State", "Cause", "Next step"]
        tables.insert(0, {"title": "Needs attention", "columns": columns, "rows": rows})
    state = "failed" if "failed" in states.values() else "behind" if problems else "current"
    stats = {
        "Nodes": graph.get("nodes", 0),
        "Last changed": ago(graph["changed_at"]) if graph.get("changed_at") else "never",
        "Build": state,
        "Clearance": status.data["clearance"]["level"],
    }
    return {"stats": stats, "tables": tables}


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
