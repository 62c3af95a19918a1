"""How memories look in replies."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence

from agent_guidance import Services, counted
from agent_guidance_files import import_hint, short
from agent_guidance_search import closest

from ._memory import Memory
from ._notebook import Notebook

_NAMED = 3
_SEARCHED_CHARACTERS = 100_000


def heading(memory: Memory, stale: Sequence[str] = (), score: float | None = None) -> str:
    """Give a memory's line in a list, with the reasons for which it is stale."""
    facts = [memory.category and short(memory.category), memory.written_at.date().isoformat()]
    if score is not None:
        facts.append(f"score {score:.2f}")
    line = f"- {memory.id} {memory.short_title} ({', '.join(filter(None, facts))})"
    return f"{line} stale: {short(few(stale, 2), 400)}" if stale else line


def entry(
    memory: Memory, room: int, stale: Sequence[str], *, score: float | None = None, query: str = ""
) -> str:
    """Give a memory as an item of a list, with an excerpt of `room` characters."""
    return f"{heading(memory, stale, score)}\n  {excerpt(memory.shown.content, room, query)}"


def excerpt(content: str, room: int, query: str = "") -> str:
    """Give the content's start, or else the part that bears most on the query."""
    start = 0
    if query and len(content) > room:
        starts = range(0, min(len(content), _SEARCHED_CHARACTERS) - room // 2, room // 2)
        start = starts[closest(query, [content[n : n + room - 20] for n in starts])]
        if start:
            start = max(start - 20, content.rfind(" ", start - 20, start) + 1)
    text = one_line(content[start : start + room])
    return f"{'…' if start else ''}{text}{'…' if start + room < len(content) else ''}"


def record(memory: Memory, stale: Sequence[str]) -> str:
    """Give a memory whole, with the reasons for which it is stale."""
    memory = memory.shown
    data = memory.to_data()
    facts = {
        "id": memory.id,
        "title": one_line(memory.title),
        "stale": stale and f"{one_line('; '.join(stale))}. Restate it with update_memory.",
        "also saved as": one_line("; ".join(memory.other_titles)),
        "category": one_line(memory.category),
        "created": data["createdAt"],
        "updated": memory.updated_at != memory.created_at and data["updatedAt"],
        "metadata": memory.metadata and json.dumps(memory.metadata, ensure_ascii=False),
    }
    head = "\n".join(f"{name}: {value}" for name, value in facts.items() if value)
    return f"{head}\n\n{memory.content}"


def one_line(text: str) -> str:
    """Keep a user's text from starting a line of its own in a list."""
    return " ".join(text.split())


def count(number: int) -> str:
    """Count memories."""
    return counted(number, "memory", "memories")


def few(items: Collection[str], most: int = _NAMED) -> str:
    """Name the first items, and count the others."""
    rest = f"; and {len(items) - most:,} more" if len(items) > most else ""
    return "; ".join(list(items)[:most]) + rest


def warnings(services: Services, notebook: Notebook) -> list[str]:
    """Give the lines that any reply about the store should carry."""
    if causes := [one_line(cause).rstrip(".") for cause in notebook.unreadable.values()]:
        return [f"Unreadable, and left as it is: {few(causes)}."]
    hint = "" if notebook.items else import_hint(services, "memories", notebook.store)
    return [hint] if hint else []


def repeats(notebook: Notebook) -> list[str]:
    """Give a line on the memories that have the same text, if any do."""
    groups = [" = ".join(ids if len(ids) <= 5 else [*ids[:5], "…"]) for ids in notebook.repeats()]
    return [f"Same text, all kept: {few(groups)}."] if groups else []
