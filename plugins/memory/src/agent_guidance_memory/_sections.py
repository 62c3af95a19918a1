"""The memories' parts of pages that all plugins share, such as the briefing and `status`."""

from __future__ import annotations

import os
import time
from typing import Any

from agent_guidance import GuidanceError, Project, Reply, SectionRequest, Services, find_commit
from agent_guidance_files import short
from agent_guidance_search import Search, read_task

from . import _render
from ._browsing import browse_memories, stale_memories
from ._memory import Memory
from ._notebook import open_notebook
from ._recall import recall
from ._settings import Settings, has_store, owner, scope
from ._ties.changes import Change
from ._ties.freshness import Freshness
from ._ties.tying import Tie

_BRIEFED = 4
_SHOWN = 5
_LEAST_RELEVANCE = 0.5  # Text that nobody asked for must clear a higher bar than a search's.


def briefing(request: SectionRequest, services: Services) -> str | None:
    """List the memories that bear on the task; from the user's store, only this project's."""
    query = read_task(request.task).text
    if services.project is None or not query:
        return None
    notebook = open_notebook(services)
    with notebook.reading() as memories:
        empty = not memories
    project, lines = "" if owner(services) else services.project.shared_key, []
    freshness = _freshness(request, services)
    ranked = [] if empty else recall(services, freshness, query, _BRIEFED, project=project)[0]
    for each in ranked:
        if each.relevance >= _LEAST_RELEVANCE:
            stale = freshness.reasons(each.memory)
            lines.append(_render.entry(each.memory, 240, stale, query=query))
            if request.options.get("explain"):
                words = ", ".join(sorted(each.matched)[:5])
                lines.append(f"  why: {f'shares {words}' if words else 'near in meaning'}")
    if lines:
        lines.append(freshness.note())
    if notebook.unreadable:
        lines += _render.warnings(services, notebook)
    return "\n".join(filter(None, lines)) or None


def search(request: SectionRequest, services: Services) -> Reply | None:
    """List the memories that surely fit a person's query."""
    if not has_store(services) or not request.task.strip():
        return None
    freshness, limit = _freshness(request, services), int(request.options.get("limit") or _SHOWN)
    ranked, _ = recall(services, freshness, request.task, limit)
    found = [(r.memory, freshness.reasons(r.memory)) for r in ranked if r.relevance >= Search.FITS]
    lines = [_render.entry(memory, 150, stale, query=request.task) for memory, stale in found]
    data = {"memories": [memory.to_data() | {"stale": stale} for memory, stale in found]}
    return Reply("\n".join([*lines, freshness.note()]).strip(), data) if found else None


def edit(request: SectionRequest, services: Services) -> str | None:
    """Name the memories that are tied to the files about to be edited. Nobody asked: no content."""
    if services.project is None or not (paths := _paths(request, services.project)):
        return None
    freshness, lines = _freshness(request, services), []
    for memory in open_notebook(services).newest_first():
        ties = freshness.ties(memory)
        if not (named := [tie for tie in ties if _touches(tie, None, paths)]):
            continue
        subjects = (tie.subject for tie in named)
        stale = "".join(f"; stale: {short(why, 200)}" for why in freshness.reasons(memory)[:1])
        about = short(", ".join(dict.fromkeys(subjects)), 200)
        lines.append(f'- {memory.id} titled "{short(memory.title, 60)}" names {about}{stale}')
    if len(lines) > _SHOWN:
        lines[_SHOWN:] = [f"{len(lines) - _SHOWN:,} older memories name it too."]
    return "\n".join([*lines, "get_memory has the text."]) if lines else None


def check(request: SectionRequest, services: Services) -> Reply | None:
    """List the memories that the change under review has made stale."""
    if services.project is None or not (paths := _paths(request, services.project)):
        return None
    freshness, base = _freshness(request, services), _base(request, services.project)
    found: list[tuple[Memory, list[str]]] = []
    for memory in open_notebook(services).newest_first():
        if not any(
            _touches(tie, None, paths) or _is_gone(tie, services) for tie in freshness.ties(memory)
        ):
            continue
        reasons = [
            change.reason
            for tie, change in freshness.changes(memory).items()
            if _touches(tie, change, paths) and not (base and freshness.had_changed_at(tie, base))
        ]
        if reasons:
            found.append((memory, list(dict.fromkeys(reasons))))
    lines = [_render.heading(memory, reasons) for memory, reasons in found]
    if lines:
        lines.append("Restate each with update_memory, or delete it.")
    text = "\n".join([*lines, freshness.note()]).strip()
    data = [{"id": m.id, "title": m.shown.title, "stale": reasons} for m, reasons in found]
    return Reply(text, {"memories": data}) if text else None


def status(request: SectionRequest, services: Services) -> Reply | None:
    """Count the memories, and name the stale ones."""
    if not has_store(services):
        return None
    notebook, freshness = open_notebook(services), _freshness(request, services)
    stale = stale_memories(notebook, freshness)
    with notebook.reading() as memories:
        total, repeated = len(memories), len(notebook.repeats())
    lines = [_render.heading(memory, reasons) for memory, reasons in stale[:_SHOWN]]
    if total:
        counts = f"{_render.count(total)}, {len(stale):,} stale, {repeated:,} repeated"
        advice = ": see `agent-guidance memories review`" if stale or repeated else ""
        lines.insert(0, counts + advice)
    text = "\n".join([*lines, *_render.warnings(services, notebook), freshness.note()]).strip()
    listed = [{"id": m.id, "title": m.shown.title, "stale": reasons} for m, reasons in stale]
    return Reply(text, {"total": total, "repeated": repeated, "stale": listed}) if text else None


def dashboard(request: SectionRequest, services: Services) -> dict[str, Any] | None:
    """Give a page of memories. The options `query`, `category`, `stale` and `offset` choose it."""
    if not has_store(services):
        return None
    options = request.options
    page = browse_memories(
        str(options.get("query") or ""),
        str(options.get("category") or ""),
        bool(options.get("stale")),
        offset=int(options.get("offset") or 0),
        services=services,
    ).data
    if not page["total"]:
        return {"empty": "No memories yet. Ask your agent to keep a decision with create_memory."}
    rows = [
        [each["id"], each["title"], short(each["content"], 200), "; ".join(each["stale"])]
        for each in page["memories"]
    ]
    title = f"Memories: {len(rows):,} of {page['matching']:,}"
    table = {"title": title, "columns": ["Id", "Title", "Text", "Stale"], "rows": rows}
    stats = {"Memories": page["total"], "Stale": page["staleCount"]}
    return {"stats": stats, "tables": [table], **page}


def diagnose(_: SectionRequest, services: Services) -> str | None:
    """Count the memories, and name those that need care."""
    if not has_store(services):
        return None
    notebook, store = open_notebook(services), services.get(Settings).store
    with notebook.reading() as memories:
        lines = [f"{len(memories):,} in the {scope(services)}'s {store} store"]
        lines += [f"Unreadable: {cause}" for cause in notebook.unreadable.values()]
        return "\n".join(lines + _render.repeats(notebook))


def doctor(_: SectionRequest, services: Services) -> None:
    """Fail if a stored memory holds a secret."""
    if has_store(services) and (lines := open_notebook(services).secrets()):
        advice = (
            "Replies redact these, but the store has them. Revoke each secret, and remove it with "
            "`agent-guidance memories edit ID`."
        )
        raise GuidanceError("SECRET", "\n- ".join([advice, *lines]))


def _freshness(request: SectionRequest, services: Services) -> Freshness:
    seconds = min((request.deadline - time.monotonic()) / 2, 2.0)
    return Freshness(services, open_notebook(services).store, seconds)


def _paths(request: SectionRequest, project: Project) -> set[str]:
    """Give the request's paths, absolute or not, relative to the project."""
    paths = (project.root / path for path in request.options.get("paths") or ())
    real = (path.parent.resolve() / path.name for path in paths)
    return {p.relative_to(project.root).as_posix() for p in real if p.is_relative_to(project.root)}


def _base(request: SectionRequest, project: Project) -> str:
    try:
        return find_commit(project.root, request.options.get("base") or "HEAD")
    except GuidanceError:
        return ""


def _touches(tie: Tie, change: Change | None, paths: set[str]) -> bool:
    if tie.path.endswith("/"):
        return any(path.startswith(tie.path) for path in paths)
    return tie.path in paths or (change is not None and change.new_path in paths)


def _is_gone(tie: Tie, services: Services) -> bool:
    return not os.path.exists(services.get(Project).root / tie.path)
