"""The section of a skill that best serves a task."""

from __future__ import annotations

import functools
import hashlib
import re
from collections.abc import Sequence

from agent_guidance import Services
from agent_guidance_search import Document, Search, Task
from agent_guidance_stack import Stack

from .._reading.entry import Entry
from .._reading.markdown import code_blocks, sections
from .candidates import query_for, subject
from .suitability import passage_suits, suits

_FIELDS = {"heading": 2.5, "text": 1.0}
_SEMANTIC = 0.5
_SMALLEST, _TRIED = 300, 3
# The briefing waits while sections are embedded, and their opening words choose as well as more.
_EMBEDDED_CHARACTERS = 50
# Authors lead with the main decision, and close with checks that only matter afterwards.
_OPENING, _CLOSING = 1.2, 0.75
_CLOSES = re.compile(r"(verif\w+|test|check|confirm)\b", re.IGNORECASE)
_SAYS_NOTHING = re.compile(r"# |#+ (when to use|related|references|resources)\b", re.IGNORECASE)


def passage(services: Services, entry: Entry, task: Task, room: int) -> str:
    """Give the best section that suits the project, indented; or as many of its lines as fit."""
    stack = services.get(Stack)
    if room < _SMALLEST or not suits(entry, stack):
        return ""
    parts = _quotable(entry.body())
    ranked = (parts[number] for number in _ranked(services, entry, parts, query_for(task)))
    best = next((part for part in ranked if passage_suits(part, stack, task.title)), None)
    return _quoted(best, room) if best else ""


@functools.lru_cache(64)
def _quotable(body: str) -> Sequence[str]:
    parts = [part for part in sections(body) if "\n" in part]
    return [part for part in parts if not _SAYS_NOTHING.match(part)] or parts


def _quoted(part: str, room: int) -> str:
    """Cut a section to fit, but never inside a code block."""
    unfinished = {number for _, lines in code_blocks(part) for number in lines[:-1]}
    heading, *lines = part.split("\n")
    kept, size, whole = [f"  {heading.lstrip('# ')}:"], len(heading) + 10, 0
    for number, text in enumerate(lines, 1):
        if not text.strip():
            continue
        if (size := size + len(text.encode()) + 3) > room:
            return "\n".join([*kept[:whole], "  …"]) if whole else ""
        kept.append(f"  {text}")
        whole = whole if number in unfinished else len(kept)
    return "\n".join(kept)


def _ranked(services: Services, entry: Entry, parts: Sequence[str], task: str) -> list[int]:
    """Index a skill's sections when it is first inlined, as most skills never are."""
    index = services.get(Search).index("skill-sections", _FIELDS, semantic=_SEMANTIC)
    source = f"{entry.origin} {entry.id!a}"
    version = hashlib.sha256("\0".join(parts).encode()).hexdigest()
    if index.versions().get(source) != version:
        index.update(_document(source, version, *each) for each in enumerate(parts))
    hits = index.search(task, _TRIED, where=[version]).hits
    return [hit.data for hit in hits] or list(range(len(parts)))[:1]


def _document(source: str, version: str, number: int, part: str) -> Document:
    heading, _, text = part.lstrip("# ").partition("\n")
    return Document(
        f"{source} {number}",
        # A verb such as "add" is no keyword, but tells the model something.
        {"heading": subject(heading), "text": subject(text)},
        passage=f"{heading}: {text.strip()[:_EMBEDDED_CHARACTERS]}",
        tags=[version],
        source=source,
        version=version,
        boost=_OPENING if number == 0 else _CLOSING if _CLOSES.match(heading) else 1.0,
        data=number,
    )
