"""The section of a skill that best serves a task."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence

from agent_guidance import Services
from agent_guidance_search import Document, Search

from .._reading.entry import Entry
from .._reading.markdown import sections
from .offer import gist

_FIELDS = {"heading": 2.5, "text": 1.0}
_SEMANTIC = 0.5
_SMALLEST = 300
# The briefing waits while sections are embedded, and their opening words choose as well as more.
_EMBEDDED_CHARACTERS = 50
# Authors lead with the main decision, and close with checks that only matter afterwards.
_OPENING, _CLOSING = 1.2, 0.75
_CLOSES = re.compile(r"(verif\w+|test|check|confirm)\b", re.IGNORECASE)
_SAYS_NOTHING = re.compile(r"# |#+ (when to use|related|references|resources)\b", re.IGNORECASE)


def passage(services: Services, entry: Entry, task: str, room: int) -> str:
    """Give the best section, indented; or as many of its lines as fit."""
    parts = [part for part in sections(entry.body()) if "\n" in part]
    parts = [part for part in parts if not _SAYS_NOTHING.match(part)] or parts
    if not parts or room < _SMALLEST:
        return ""
    heading, *lines = parts[_best(services, entry, parts, task)].splitlines()
    kept, size, whole, fenced = [f"  {heading.lstrip('# ')}:"], len(heading) + 10, 0, False
    for text in filter(str.strip, lines):
        if (size := size + len(text.encode()) + 3) > room:
            return "\n".join([*kept[:whole], "  …"]) if whole else ""
        kept.append(f"  {text}")
        fenced ^= text.lstrip().startswith(("```", "~~~"))
        whole = whole if fenced else len(kept)
    return "\n".join(kept)


def _best(services: Services, entry: Entry, parts: Sequence[str], task: str) -> int:
    """Index a skill's sections when it is first inlined, as most skills never are."""
    index = services.get(Search).index("skill-sections", _FIELDS, semantic=_SEMANTIC)
    source = f"{entry.origin} {entry.id!a}"
    version = hashlib.sha256("\0".join(parts).encode()).hexdigest()
    if index.versions().get(source) != version:
        index.update(_document(source, version, *each) for each in enumerate(parts))
    hits = index.search(task, 1, where=[version]).hits
    return int(hits[0].data) if hits else 0


def _document(source: str, version: str, number: int, part: str) -> Document:
    heading, _, text = part.lstrip("# ").partition("\n")
    return Document(
        f"{source} {number}",
        # A verb such as "add" is no keyword, but tells the model something.
        {"heading": gist(heading), "text": gist(text)},
        passage=f"{heading}: {text.strip()[:_EMBEDDED_CHARACTERS]}",
        tags=[version],
        source=source,
        version=version,
        boost=_OPENING if number == 0 else _CLOSING if _CLOSES.match(heading) else 1.0,
        data=number,
    )
