"""The tools that read memories."""

from __future__ import annotations

from datetime import datetime
from typing import Annotated, Any

from agent_guidance import Clamp, GuidanceError, Next, Reply, Services
from agent_guidance_search import Search

from . import _render
from ._memory import Memory, clean
from ._notebook import Notebook, Place, open_notebook
from ._recall import recall
from ._ties.freshness import Freshness

_THRESHOLD = 0.3
_GUESSES = 3


def search_memories(
    query: str,
    limit: Annotated[int, Clamp(1, 100)] = 10,
    threshold: float = _THRESHOLD,
    category: str = "",
    *,
    services: Services,
) -> Reply:
    """Search notes by words and meaning."""
    if not 0 <= threshold <= 1:
        raise GuidanceError("INVALID_ARGUMENT", f"'threshold' is {threshold:g}; give 0 to 1.")
    query, category = clean("query", query), clean("category", category)
    notebook = open_notebook(services)
    freshness = Freshness(services, notebook.store)
    ranked, note = recall(services, freshness, query, limit, category=category)
    found = [each for each in ranked if each.score >= threshold]
    # No figure tells an answer in other words from an unrelated note, but the answer ranks first.
    unsure = all(each.relevance < Search.FITS for each in found)
    cut = unsure and threshold >= _THRESHOLD and len(found) > _GUESSES
    found, width = found[:_GUESSES] if cut else found, 150 if unsure else 300
    hits = [(each.memory, each.score, freshness.reasons(each.memory)) for each in found]
    lines = [_render.entry(m, width, stale, score=score, query=query) for m, score, stale in hits]
    if not found:
        with notebook.reading():
            near = f" The best scores {ranked[0].score:.2f}, below the threshold." if ranked else ""
            lines = [f"No memory fits.{near} {_totals(notebook)}"]
    elif unsure:
        lines.insert(0, "No sure match; these are the nearest, and may be unrelated.")
        if cut:
            lines.append("threshold=0 lists weaker ones.")
    lines = [*_render.warnings(services, notebook), *lines, *filter(None, [note, freshness.note()])]
    data = [_data(memory, stale) | {"score": score} for memory, score, stale in hits]
    return Reply("\n".join(lines), {"memories": data}, kind="record")


def get_memory(id: str, *, services: Services) -> Reply:
    """Read a note."""
    notebook = open_notebook(services)
    with notebook.reading():
        memory = notebook.require(id)
    stale = (freshness := Freshness(services, notebook.store)).reasons(memory)
    text = "\n\n".join(filter(None, [_render.record(memory, stale), freshness.note()]))
    return Reply(text, _data(memory, stale), kind="record", large=True)


def list_memories(
    category: str = "", limit: Annotated[int, Clamp(1, 1000)] = 50, *, services: Services
) -> Reply:
    """List notes, newest first."""
    return _list(services, clean("category", category), limit, None)


def older_memories(category: str, limit: int, time: str, id: str, *, services: Services) -> Reply:
    """Go on with a list from a memory's place, whatever has been added or deleted since."""
    return _list(services, category, limit, (datetime.fromisoformat(time), id))


def _data(memory: Memory, stale: list[str]) -> dict[str, Any]:
    return memory.to_data() | {"stale": stale}


def _list(services: Services, category: str, limit: int, before: Place | None) -> Reply:
    notebook = open_notebook(services)
    with notebook.reading():
        page, left = notebook.page(category, limit, before)
        totals = {"total": len(notebook.items), "categories": notebook.categories()}
        chosen = f"{len(page) + left:,} in '{_render.one_line(category)}'. " if category else ""
        head = [] if before else [chosen + _totals(notebook), *_render.repeats(notebook)]
    freshness = Freshness(services, notebook.store)
    marked = [(memory, freshness.reasons(memory)) for memory in page]
    lines = [*head, *_render.warnings(services, notebook), *filter(None, [freshness.note()])]
    lines += [_render.entry(memory, 150, stale) for memory, stale in marked]
    rest = None
    if left:
        after = {"time": page[-1].created_at.isoformat(), "id": page[-1].id}
        arguments = {"category": category, "limit": limit, **after}
        rest = Next(f"{left:,} older", older_memories.__name__, arguments)
    data = {"memories": [_data(*each) for each in marked], "left": left, **totals}
    return Reply("\n".join(lines) or "No older memories.", data, kind="record", next=rest)


def _totals(notebook: Notebook) -> str:
    counts = [f"{_render.one_line(name)} {n:,}" for name, n in notebook.categories().items()]
    categories = f" Categories: {_render.few(counts, 10)}." if counts else ""
    return f"The store has {_render.count(len(notebook.items))}.{categories}"
