"""Internal tools that give a person the memories: for the `memories` command and the dashboard."""

from __future__ import annotations

from typing import Any

from agent_guidance import Reply, Services

from . import _render
from ._memory import Memory, clean, fold
from ._notebook import Notebook, open_notebook
from ._recall import close_to, recall
from ._ties.freshness import Freshness

_MATCHES = 100
_LEAST_SCORE = 0.3
_COMPARED = 500
_PATIENCE_SECONDS = 60


def browse_memories(
    query: str = "",
    category: str = "",
    stale: bool = False,
    limit: int = 100,
    offset: int = 0,
    *,
    services: Services,
) -> Reply:
    """Give a page of memories with their stale marks: the newest, or the best for a query."""
    notebook = open_notebook(services)
    freshness = Freshness(services, notebook.store, 2)
    if query.strip():
        ranked, _ = recall(services, freshness, clean("query", query), _MATCHES, category=category)
        chosen = [each.memory for each in ranked if each.score >= _LEAST_SCORE]
    else:
        wanted = fold(category)
        chosen = [m for m in notebook.newest_first() if not wanted or fold(m.category) == wanted]
    reasons = {memory.id: why for memory, why in stale_memories(notebook, freshness)}
    chosen = [memory for memory in chosen if memory.id in reasons] if stale else chosen
    page = chosen[offset : offset + limit]
    with notebook.reading() as memories:
        data = {"total": len(memories), "categories": notebook.categories()}
    notes = list(filter(None, [*_render.warnings(services, notebook), freshness.note()]))
    data |= {
        "matching": len(chosen),
        "staleCount": len(reasons),
        "memories": [_data(memory, freshness) for memory in page],
        "notes": notes,
    }
    lines = [_render.entry(each, 150, reasons.get(each.id, ()), query=query) for each in page]
    if (left := len(chosen) - offset - len(page)) > 0:
        lines.append(f"{left:,} more: raise --limit.")
    return Reply("\n".join([*(lines or ["No memories."]), *notes]), data, kind="record")


def review_memories(*, services: Services) -> Reply:
    """Give the stale memories, and the groups that say the same or nearly so, newest first."""
    notebook = open_notebook(services)
    freshness = Freshness(services, notebook.store, _PATIENCE_SECONDS)
    stale = stale_memories(notebook, freshness)
    with notebook.reading() as memories:
        groups = [[memories[id_] for id_ in reversed(ids)] for ids in notebook.repeats()]
    grouped, newest = {each.id for group in groups for each in group}, notebook.newest_first()
    for memory in newest[:_COMPARED]:
        services.check_cancelled()
        close = [] if memory.id in grouped else close_to(services, notebook, memory)
        if group := [each for each in close if each.id not in grouped]:
            groups.append(sorted([memory, *group], key=lambda m: m.written_at, reverse=True))
            grouped.update(each.id for each in groups[-1])
    notes = [*_render.warnings(services, notebook), freshness.note()]
    if len(newest) > _COMPARED:
        notes.append(f"Near repeats were looked for only from the newest {_COMPARED}.")
    lines = [_render.entry(memory, 150, reasons) for memory, reasons in stale]
    if lines:
        lines.insert(0, "## Stale")
    for group in groups:
        lines += ["## Repeated", *(_render.entry(m, 150, freshness.reasons(m)) for m in group)]
    data = {
        "stale": [_data(memory, freshness) for memory, _ in stale],
        "repeated": [[_data(memory, freshness) for memory in group] for group in groups],
        "notes": list(filter(None, notes)),
    }
    text = "\n".join(filter(None, [*(lines or ["No memory is stale or repeated."]), *notes]))
    return Reply(text, data, kind="record")


def stale_memories(notebook: Notebook, freshness: Freshness) -> list[tuple[Memory, list[str]]]:
    """Give every stale memory with its reasons, newest first."""
    checked = ((memory, freshness.reasons(memory)) for memory in notebook.newest_first())
    return [(memory, reasons) for memory, reasons in checked if reasons]


def _data(memory: Memory, freshness: Freshness) -> dict[str, Any]:
    ties = [{"path": tie.path, "symbol": tie.symbol} for tie in freshness.ties(memory)]
    return memory.to_data() | {"stale": freshness.reasons(memory), "ties": ties}
